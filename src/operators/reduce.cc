#include "src/base/datatype.h"
#include "src/cpu/float_mode.h"
#include "src/operators/input_operator.h"
#include "src/operators/reduce_recipe.h"
#include "src/planners/reduce/reduce_plan.h"

namespace spk {
namespace {

constexpr Kind kReduce = {"reduce", SPK_FLAG_KEEP_DIMS | SPK_FLAG_NO_AXES_MEANS_ALL};

struct ReduceOperator : InputOperator {
  ReduceRecipe recipe;
  ReducePlan plan;
};

const ReducePlan& PlanOf(const spk_operator& op) {
  return static_cast<const ReduceOperator&>(op).plan;
}

constexpr Engine kReduceEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      PlanOf(op).Run(buffers.input(), buffers.output(), threads);
    },
    [](const spk_operator& op, Text& text) { PlanOf(op).Describe(text); }};

spk_status CreateReduce(const spk_reduction& reduction, const spk_datatype& datatype,
                        const spk_quantization* input, const spk_quantization* output,
                        uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckEnum("reduction", reduction, spk_reduce_l2));
  SPK_TRY(CheckEnum("datatype", datatype, spk_datatype_bool));
  ReduceRecipe recipe;
  {
    const FloatMode mode;  // a scale may be denormal
    SPK_TRY(MakeRecipe(reduction, datatype, input, output, &recipe));
  }
  return Create<ReduceOperator>(kReduce, SizeOf(datatype), flags, out, [&](ReduceOperator& op) {
    op.input_alignment = op.output_alignment = op.element_size;
    op.recipe = recipe;
  });
}

spk_status PlanReduce(ReduceOperator& op, const spk_view& view, size_t num_axes,
                      const int64_t* axes) {
  SPK_TRY(CheckArray("axes", axes, num_axes));
  uint32_t reduced = num_axes == 0 && (op.flags & SPK_FLAG_NO_AXES_MEANS_ALL) != 0 ? UINT32_MAX : 0;
  for (size_t i = 0; i < num_axes; ++i) {
    size_t axis = 0;
    SPK_TRY(ResolveAxis("axes", axes, i, view.rank, &axis));
    reduced |= uint32_t{1} << axis;
  }
  size_t shape[SPK_MAX_RANK];
  shape[0] = 1;  // never read at rank 0, which GCC cannot see
  size_t rank = 0;
  for (size_t i = 0; i < view.rank; ++i) {
    const bool is_kept = (reduced >> i & 1) == 0;
    if (is_kept || (op.flags & SPK_FLAG_KEEP_DIMS) != 0) {
      shape[rank++] = is_kept ? view.shape[i] : 1;
    }
  }
  if (!op.has_input) {
    size_t bytes = 0;
    SPK_TRY(SetDenseOutput(op, rank, shape, &bytes));
    if (bytes == 0) return spk_status_success;
    op.plan.PlanOverNothing(*op.cpu, op.recipe, op.element_size, bytes);
  } else {
    Nest& nest = op.plan.nest();
    op.SetOutput(rank, shape, NestFromView(view, op.element_size, reduced, &nest));
    op.input_span = nest.SourceSpan();
    op.plan.Plan(*op.cpu, op.recipe, op.arena);
  }
  op.engine = &kReduceEngine;
  return spk_status_success;
}

spk_status PlanDenseReduce(ReduceOperator& op, size_t rank, const size_t* shape, size_t num_axes,
                           const int64_t* axes) {
  spk_view view;
  SPK_TRY(op.SetDenseInput(rank, shape, &view));
  return PlanReduce(op, view, num_axes, axes);
}

spk_status PlanViewReduce(ReduceOperator& op, const spk_view* input, size_t num_axes,
                          const int64_t* axes) {
  SPK_TRY(op.SetInput(input));
  return PlanReduce(op, *input, num_axes, axes);
}

}  // namespace
}  // namespace spk

spk_status spk_create_reduce(spk_reduction reduction, spk_datatype datatype,
                             const spk_quantization* input, const spk_quantization* output,
                             uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateReduce(reduction, datatype, input, output, flags, out));
}

spk_status spk_reshape_reduce(spk_operator_t op, size_t rank, const size_t* shape, size_t num_axes,
                              const int64_t* axes) {
  return spk::Report(
      __func__, spk::Reshape(op, spk::kReduce, spk::PlanDenseReduce, rank, shape, num_axes, axes));
}

spk_status spk_reshape_reduce_view(spk_operator_t op, const spk_view* input, size_t num_axes,
                                   const int64_t* axes) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kReduce, spk::PlanViewReduce, input, num_axes, axes));
}
