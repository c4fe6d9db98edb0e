#include "bench/support/conversion.h"

#include "bench/support/values.h"
#include "bench/support/views.h"
#include "stridepack/convert.h"

namespace spk::bench {
namespace {

spk_view InputView(const Case& spec) {
  spk_view view = StridedView(spec.at("shape"), spec, "input_strides");
  if (spec.contains("index")) Subscript(spec.at("index")).ApplyTo(view);
  if (spec.contains("perm")) Check(spk_view_transpose(&view, PerAxis(spec, "perm").data()));
  return view;
}

std::optional<Shape> ScalingShape(const Case& spec, const char* key) {
  if (!spec.contains(key)) return std::nullopt;
  const Int64s extents = PerAxis(spec, key);
  return Shape(extents.begin(), extents.end());
}

const size_t* DataOrNull(const std::optional<Shape>& shape) {
  return shape ? shape->data() : nullptr;
}

}  // namespace

Conversion::Conversion(const Case& spec)
    : from(Named<spk_datatype>(spec, "dtype", kDatatypes)),
      to(Named<spk_datatype>(spec, "to", kDatatypes)),
      input(InputView(spec)),
      output(StridedView(ShapeOf(input), spec, "output_strides")),
      scaling_shapes{ScalingShape(spec, "input_scaling"), ScalingShape(spec, "output_scaling")} {}

spk_status Conversion::Reshape(spk_operator_t op) const {
  return spk_reshape_convert(op, &input, &output, DataOrNull(scaling_shapes[0]),
                             DataOrNull(scaling_shapes[1]));
}

spk_status Conversion::Setup(spk_operator_t op, const Pointers& inputs, void* result) const {
  std::array<spk_scaling, 2> scalings = {};
  auto next = inputs.begin();
  for (size_t side = 0; side < 2; ++side) {
    if (!scaling_shapes[side]) continue;
    scalings[side].scales = static_cast<const float*>(*next++);
    scalings[side].zero_points = static_cast<const float*>(*next++);
  }
  return spk_setup_convert(op, *next, result, &scalings[0], &scalings[1]);
}

Binding BindConvert(const Case& spec) {
  const Conversion conversion(spec);
  Binding binding;
  for (const std::optional<Shape>& shape : conversion.scaling_shapes) {
    if (!shape) continue;
    binding.inputs.push_back(RandomScales(*shape));
    binding.inputs.push_back(RandomZeroPoints(*shape));
  }
  binding.inputs.push_back(RandomOperand(conversion.input, conversion.from, ElementSize(spec)));
  binding.outputs.push_back({conversion.output, ElementSize(spec, "to"), ElementSize(spec, "to")});
  binding.op = Create(spk_create_convert, conversion.from, conversion.to, 0);
  binding.reshape = [=](spk_operator_t op) { return conversion.Reshape(op); };
  binding.setup = [=](spk_operator_t op, const Pointers& inputs, const Pointers& outputs) {
    return conversion.Setup(op, inputs, outputs[0]);
  };
  return binding;
}

}  // namespace spk::bench
