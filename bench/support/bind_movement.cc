// The operators from slice to broadcast, whose speed does not depend on the values.
#include "bench/support/binding.h"
#include "bench/support/views.h"

namespace spk::bench {
namespace {

Binding OneToOne(const Case& spec) {
  Binding binding;
  binding.inputs.push_back(
      {StridedView(spec.at("shape"), spec, "input_strides"), ElementSize(spec)});
  binding.derived_outputs = 1;
  return binding;
}

}  // namespace

Binding BindSlice(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  spk_view& window = binding.inputs[0].view;
  Subscript(spec.at("index")).ApplyTo(window);
  const spk_view whole = DenseView(shape);
  const Int64s sizes(window.shape, window.shape + window.rank);
  Int64s offsets(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] <= 1 || whole.capacity == 0) continue;
    offsets[i] = window.offset / whole.strides[i] % static_cast<int64_t>(shape[i]);
  }
  binding.op = Create(spk_create_slice, ElementSize(spec), 0);
  binding.reshape = [=](spk_operator_t op) {
    return spk_reshape_slice(op, shape.size(), shape.data(), offsets.data(), sizes.data());
  };
  return binding;
}

Binding BindStridedSlice(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const Subscript subscript(spec.at("index"));
  subscript.ApplyTo(binding.inputs[0].view);
  binding.op = Create(spk_create_strided_slice, ElementSize(spec), 0);
  binding.reshape = [=](spk_operator_t op) {
    const spk_strided_slice_spec slice = subscript.Spec();
    return spk_reshape_strided_slice(op, shape.size(), shape.data(), &slice);
  };
  return binding;
}

Binding BindPad(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const auto mode = Named<spk_pad_mode>(spec, "mode", kPadModes);
  const Int64s before = PerAxis(spec, "before"), after = PerAxis(spec, "after");
  // Only whether the value is zero can change the speed.
  const std::vector<uint8_t> value(ElementSize(spec), static_cast<uint8_t>(spec.value("value", 0)));
  const bool strided = spec.contains("input_strides");
  binding.op = Create(spk_create_pad, ElementSize(spec), mode, SPK_FLAG_UNBOUNDED_MIRROR);
  binding.reshape = [=, view = binding.inputs[0].view](spk_operator_t op) {
    return strided ? spk_reshape_pad_view(op, &view, before.data(), after.data(), value.data())
                   : spk_reshape_pad(op, shape.size(), shape.data(), before.data(), after.data(),
                                     value.data());
  };
  return binding;
}

Binding BindSplit(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const Int64s sizes = spec.at("sizes");
  const int64_t axis = spec.at("axis");
  binding.derived_outputs = sizes.size();
  binding.setup = [](spk_operator_t op, const Pointers& inputs, const Pointers& outputs) {
    return spk_setup_split(op, inputs[0], outputs.data());
  };
  binding.op = Create(spk_create_split, ElementSize(spec), sizes.size(), 0);
  binding.reshape = [=](spk_operator_t op) {
    return spk_reshape_split(op, shape.size(), shape.data(), axis, sizes.data());
  };
  return binding;
}

Binding BindConcat(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const int64_t axis = spec.at("axis");
  const auto pieces = std::make_shared<std::vector<Shape>>(spec.at("sizes").size(), shape);
  std::vector<const size_t*> shapes;
  binding.inputs.clear();
  for (Shape& piece : *pieces) {
    piece.at(static_cast<size_t>(axis)) = spec.at("sizes").at(shapes.size());
    shapes.push_back(piece.data());
    binding.inputs.push_back({DenseView(piece), ElementSize(spec)});
  }
  binding.setup = [](spk_operator_t op, const Pointers& inputs, const Pointers& outputs) {
    return spk_setup_concat(op, inputs.data(), outputs[0]);
  };
  binding.op = Create(spk_create_concat, ElementSize(spec), shapes.size(), 0);
  binding.reshape = [=](spk_operator_t op) {
    return spk_reshape_concat(op, pieces->front().size(), shapes.data(), axis);
  };
  return binding;
}

Binding BindTranspose(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  binding.op = Create(spk_create_transpose, ElementSize(spec), 0);
  binding.reshape = [=, perm = PerAxis(spec, "perm")](spk_operator_t op) {
    return spk_reshape_transpose(op, shape.size(), shape.data(), perm.data());
  };
  return binding;
}

Binding BindReduce(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const Int64s axes = spec.at("axes");
  std::array<spk_quantization, 2> scales = {};
  std::array<const spk_quantization*, 2> given = {};
  for (size_t side = 0; side < 2 && spec.contains("quantization"); ++side) {
    const Case& pair = spec.at("quantization").at(side);
    scales[side] = {pair.at(0), pair.at(1)};
    given[side] = &scales[side];
  }
  const bool strided = spec.contains("input_strides");
  binding.op = Create(spk_create_reduce, Named<spk_reduction>(spec, "fn", kReductions),
                      Named<spk_datatype>(spec, "dtype", kDatatypes), given[0], given[1], 0);
  binding.reshape = [=, view = binding.inputs[0].view](spk_operator_t op) {
    return strided ? spk_reshape_reduce_view(op, &view, axes.size(), axes.data())
                   : spk_reshape_reduce(op, shape.size(), shape.data(), axes.size(), axes.data());
  };
  return binding;
}

Binding BindCopy(const Case& spec) {
  Binding binding = OneToOne(spec);
  binding.outputs.push_back(
      {StridedView(spec.at("shape"), spec, "output_strides"), ElementSize(spec)});
  binding.derived_outputs = 0;
  binding.op = Create(spk_create_copy, ElementSize(spec), 0);
  binding.reshape = [input = binding.inputs[0].view, output = binding.outputs[0].view](
                        spk_operator_t op) { return spk_reshape_copy(op, &input, &output); };
  return binding;
}

Binding BindBlocks(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const bool to_space = spec.at("op") == "depth_to_space";
  const auto reshape = to_space ? spk_reshape_depth_to_space : spk_reshape_space_to_depth;
  const size_t block = spec.at("block");
  binding.op = Create(to_space ? spk_create_depth_to_space : spk_create_space_to_depth,
                      ElementSize(spec), Named<spk_layout>(spec, "layout", kLayouts),
                      Named<spk_block_order>(spec, "order", kBlockOrders), 0);
  binding.reshape = [=](spk_operator_t op) {
    return reshape(op, shape.size(), shape.data(), block);
  };
  return binding;
}

Binding BindTile(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  binding.op = Create(spk_create_tile, ElementSize(spec), 0);
  binding.reshape = [=, repeats = PerAxis(spec, "repeats")](spk_operator_t op) {
    return spk_reshape_tile(op, shape.size(), shape.data(), repeats.data());
  };
  return binding;
}

Binding BindBroadcast(const Case& spec) {
  Binding binding = OneToOne(spec);
  const Shape shape = spec.at("shape");
  const Shape target = spec.at("target");
  binding.op = Create(spk_create_broadcast, ElementSize(spec), 0);
  binding.reshape = [=](spk_operator_t op) {
    return spk_reshape_broadcast(op, shape.size(), shape.data(), target.size(), target.data());
  };
  return binding;
}

}  // namespace spk::bench
