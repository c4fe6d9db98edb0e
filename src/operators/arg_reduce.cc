#include "src/operators/input_operator.h"
#include "src/planners/arg_reduce/arg_plan.h"
#include "stridepack/indexing.h"

namespace spk {
namespace {

constexpr Kind kArgReduce = {"arg_reduce", SPK_FLAG_KEEP_DIMS | SPK_FLAG_LAST_INDEX};

struct ArgOperator : InputOperator {
  ArgRecipe recipe;
  ArgPlan plan;
};

const ArgPlan& PlanOf(const spk_operator& op) { return static_cast<const ArgOperator&>(op).plan; }

constexpr Engine kArgEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      PlanOf(op).Run(buffers.input(), buffers.output(), threads);
    },
    [](const spk_operator& op, Text& text) { PlanOf(op).Describe(text); }};

ArgOrder OrderOf(spk_datatype type, bool is_min, uint32_t flags) {
  const uint64_t sign = uint64_t{1} << (8 * SizeOf(type) - 1);
  const bool takes_last = (flags & SPK_FLAG_LAST_INDEX) != 0;
  if (!IsFloat(type)) {
    const uint64_t to_signed = IsSigned(type) ? 0 : sign;
    return {is_min ? ~to_signed : to_signed, type == spk_datatype_bool ? 1U : UINT8_MAX,
            takes_last};
  }
  const int exponent_bits = type == spk_datatype_f16 ? 5 : type == spk_datatype_f64 ? 11 : 8;
  return {is_min ? sign : 0, sign - (sign >> exponent_bits), takes_last};
}

spk_status CreateArgReduce(const spk_reduction& reduction, const spk_datatype& datatype,
                           const spk_datatype& index_type, uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckEnum("reduction", reduction, spk_reduce_l2));
  if (reduction != spk_reduce_max && reduction != spk_reduce_min) {
    return SPK_INVALID("reduction is %d, but must be spk_reduce_max or spk_reduce_min",
                       static_cast<int>(reduction));
  }
  SPK_TRY(CheckEnum("datatype", datatype, spk_datatype_bool));
  SPK_TRY(CheckIndexType(index_type));
  return Create<ArgOperator>(kArgReduce, SizeOf(datatype), flags, out, [&](ArgOperator& op) {
    op.input_alignment = op.element_size;
    op.output_alignment = SizeOf(index_type);
    op.recipe = {&ArgReduceKernelsFor(op.cpu->isa), op.element_size, IsFloat(datatype),
                 SizeOf(index_type), OrderOf(datatype, reduction == spk_reduce_min, flags)};
  });
}

spk_status PlanArgReduce(ArgOperator& op, size_t rank, const size_t* shape, int64_t axis) {
  spk_view view;
  size_t reduced = 0;
  SPK_TRY(op.SetDenseInput(rank, shape, &view));
  SPK_TRY(ResolveOneAxis(axis, rank, &reduced));
  const size_t length = view.shape[reduced];
  view.shape[reduced] = 1;
  if ((op.flags & SPK_FLAG_KEEP_DIMS) == 0) {
    for (size_t i = reduced + 1; i < rank; ++i) view.shape[i - 1] = view.shape[i];
    --view.rank;
  }
  const size_t index_size = op.recipe.index_size;
  size_t bytes = 0;
  SPK_TRY(MeasureShape("the output's shape", view.rank, view.shape, index_size, &bytes));
  if (length == 0 && bytes != 0) {
    return SPK_INVALID("shape[%zu] is 0, but the axis must have an element to choose", reduced);
  }
  if (index_size == 4 && length > uint64_t{INT32_MAX} + 1) {
    return SPK_INVALID("shape[%zu] is %zu, but the positions of that axis must fit i32", reduced,
                       length);
  }
  op.SetOutput(view.rank, view.shape, bytes);
  if (bytes == 0) return spk_status_success;

  size_t outer = 1;
  for (size_t i = 0; i < reduced; ++i) outer *= shape[i];
  op.input_span = {0, Signed(view.capacity * op.element_size)};
  op.plan.Plan(*op.cpu, op.recipe, outer, length, static_cast<size_t>(view.strides[reduced]));
  op.engine = &kArgEngine;
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_arg_reduce(spk_reduction reduction, spk_datatype datatype,
                                 spk_datatype index_type, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateArgReduce(reduction, datatype, index_type, flags, out));
}

spk_status spk_reshape_arg_reduce(spk_operator_t op, size_t rank, const size_t* shape,
                                  int64_t axis) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kArgReduce, spk::PlanArgReduce, rank, shape, axis));
}
