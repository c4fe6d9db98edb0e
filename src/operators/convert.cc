#include "stridepack/convert.h"

#include "src/operators/view_pair.h"
#include "src/planners/convert/convert_plan.h"
#include "src/planners/copy/copy_plan.h"
#include "src/shapes/views.h"

namespace spk {
namespace {

// The data, and then each side's scales and zero points.
constexpr size_t kInputs = 5;

struct ConvertOperator : spk_operator {
  spk_datatype from;
  spk_datatype to;
  void* all_pointers[kInputs + 1];

  bool is_scaled[2];        // the input, the output
  size_t scaling_bytes[2];  // of each array that a run reads
  bool may_be_in_place;
  union {
    ConvertPlan plan;
    CopyPlan copy;  // of a cast that changes no bit
  };
};

const ConvertOperator& AsConvert(const spk_operator& op) {
  return static_cast<const ConvertOperator&>(op);
}

constexpr Engine kConvertEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      AsConvert(op).plan.Run(buffers.input(), buffers.output(), buffers.inputs + 1,
                             buffers.overlap == Overlap::kInPlace, threads);
    },
    [](const spk_operator& op, Text& text) { AsConvert(op).plan.Describe(text); }};

constexpr Engine kSameBitsEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      if (buffers.overlap == Overlap::kInPlace) return;
      AsConvert(op).copy.Run(buffers.input(), buffers.output(), threads);
    },
    [](const spk_operator& op, Text& text) { AsConvert(op).copy.Describe(text); }};

spk_status CheckConvertBuffers(const spk_operator& base, Buffers& buffers) {
  static constexpr char kNames[kInputs - 1][28] = {
      "input_scaling->scales", "input_scaling->zero_points", "output_scaling->scales",
      "output_scaling->zero_points"};
  const ConvertOperator& op = AsConvert(base);
  const Region written = {buffers.output(), op.output_span};
  const Region read = {buffers.input(), op.input_span};
  if (op.has_input) {
    SPK_TRY(CheckBuffer("input", read.base, SizeOf(op.from)));
    SPK_TRY(CheckBuffer("output", written.base, op.element_size));
  }
  for (size_t i = 0; i + 1 < kInputs; ++i) {
    const Region array = {buffers.inputs[i + 1], {0, Signed(op.scaling_bytes[i / 2])}};
    if (array.base == nullptr) continue;
    if (!op.is_scaled[i / 2]) {
      return SPK_INVALID("%s is %p, but must be NULL, since reshape had no shape for it", kNames[i],
                         array.base);
    }
    SPK_TRY(CheckBuffer(kNames[i], array.base, sizeof(float)));
    if (written.Meets(array)) return RefuseOverlap({"output"}, written, {kNames[i]}, array);
  }
  if (!written.Meets(read)) return spk_status_success;
  if (!op.may_be_in_place || written.start() != read.start()) {
    return RefuseOverlap({"output"}, written, {"input"}, read);
  }
  buffers.overlap = Overlap::kInPlace;
  return spk_status_success;
}

constexpr Kind kConvert = {"convert", 0, CheckConvertBuffers};

spk_status CreateConvert(const spk_datatype& from, const spk_datatype& to, uint32_t flags,
                         spk_operator_t* out) {
  SPK_TRY(CheckEnum("from", from, spk_datatype_bool));
  SPK_TRY(CheckEnum("to", to, spk_datatype_bool));
  return Create<ConvertOperator>(kConvert, SizeOf(to), flags, out, [&](ConvertOperator& op) {
    op.from = from;
    op.to = to;
    op.num_inputs = kInputs;
    op.pointers = op.all_pointers;
  });
}

spk_status CheckScaling(const ConvertOperator& op, const char* name, const size_t* shape,
                        size_t* bytes) {
  *bytes = 0;
  if (shape == nullptr) return spk_status_success;
  for (const spk_datatype type : {op.from, op.to}) {
    if (SizeOf(type) == 8 || type == spk_datatype_bool) {
      return SPK_UNSUPPORTED("%s is given, but scaling is not supported for %s", name,
                             NameOf(type));
    }
  }
  for (size_t i = 0; i < op.output_rank; ++i) {
    if (shape[i] != 1 && shape[i] != op.output_shape[i]) {
      return SPK_INVALID("%s[%zu] is %zu, but must be 1 or the view's extent, %zu", name, i,
                         shape[i], op.output_shape[i]);
    }
  }
  if (!op.has_input) return spk_status_success;
  return MeasureShape(name, op.output_rank, shape, sizeof(float), bytes);
}

void MakeNest(const ViewPair& views, const ConvertRecipe& recipe,
              const size_t* const (&scaling_shapes)[2], TwinNest& nest) {
  nest.Reset(recipe.source_size, OffsetBytes(*views.input, recipe.source_size),
             OffsetBytes(*views.output, recipe.target_size));
  size_t dense[] = {sizeof(float), sizeof(float)};
  for (size_t axis = views.output->rank; axis-- != 0;) {
    ptrdiff_t strides[2] = {};
    for (size_t side = 0; side < 2; ++side) {
      if (scaling_shapes[side] == nullptr || scaling_shapes[side][axis] == 1) continue;
      strides[side] = Signed(dense[side]);
      dense[side] *= scaling_shapes[side][axis];
    }
    nest.Wrap({views.output->shape[axis], StrideBytes(*views.input, axis, recipe.source_size),
               StrideBytes(*views.output, axis, recipe.target_size)},
              strides[0], strides[1]);
  }
  nest.Order(&Loop::target);
}

spk_status PlanConvert(ConvertOperator& op, const spk_view* input, const spk_view* output,
                       const size_t* input_scaling_shape, const size_t* output_scaling_shape) {
  ViewPair views;
  SPK_TRY(views.Set(op, input, output, SizeOf(op.from)));
  SPK_TRY(CheckScaling(op, "input_scaling_shape", input_scaling_shape, &op.scaling_bytes[0]));
  SPK_TRY(CheckScaling(op, "output_scaling_shape", output_scaling_shape, &op.scaling_bytes[1]));
  op.is_scaled[0] = input_scaling_shape != nullptr;
  op.is_scaled[1] = output_scaling_shape != nullptr;
  if (!op.has_input) return spk_status_success;

  const ConvertRecipe recipe(ConvertKernelsFor(op.cpu->isa), op.from, op.to, op.is_scaled[0],
                             op.is_scaled[1]);
  TwinNest nest;
  MakeNest(views, recipe, {input_scaling_shape, output_scaling_shape}, nest);
  const Nest& data = nest.data;
  op.input_span = data.SourceSpan();
  op.output_span = data.TargetSpan();
  op.output_span.end += Signed(recipe.target_size) - Signed(recipe.source_size);
  op.may_be_in_place = recipe.source_size == recipe.target_size && data.HasEqualStrides();
  if (recipe.step_count == 0) {
    op.copy.nest() = data;
    op.copy.Plan(*op.cpu, views.output_bytes, op.arena);
    op.engine = &kSameBitsEngine;
  } else {
    const size_t elements = views.output_bytes >> __builtin_ctzl(recipe.target_size);
    op.plan.Plan(*op.cpu, recipe, nest, elements, op.may_be_in_place, op.arena);
    op.engine = &kConvertEngine;
  }
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_convert(spk_datatype from, spk_datatype to, uint32_t flags,
                              spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateConvert(from, to, flags, out));
}

spk_status spk_reshape_convert(spk_operator_t op, const spk_view* input, const spk_view* output,
                               const size_t* input_scaling_shape,
                               const size_t* output_scaling_shape) {
  return spk::Report(__func__, spk::Reshape(op, spk::kConvert, spk::PlanConvert, input, output,
                                            input_scaling_shape, output_scaling_shape));
}

spk_status spk_setup_convert(spk_operator_t op, const void* input, void* output,
                             const spk_scaling* input_scaling, const spk_scaling* output_scaling) {
  const spk_scaling from = input_scaling != nullptr ? *input_scaling : spk_scaling{};
  const spk_scaling to = output_scaling != nullptr ? *output_scaling : spk_scaling{};
  const void* const inputs[] = {input, from.scales, from.zero_points, to.scales, to.zero_points};
  return spk::Report(__func__, spk::SetUp(op, spk::kConvert, inputs, &output));
}
