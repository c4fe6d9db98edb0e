#include "test/support/calls.h"

#include <array>
#include <cstdlib>
#include <memory>

#include "stridepack/convert.h"

namespace spk::test {
namespace {

template <typename T>
const T* Data(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

const int64_t* Data(const std::optional<Ints>& values) { return values ? Data(*values) : nullptr; }

template <typename T>
const T* Address(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

spk_strided_slice_spec SpecOf(const Case& c) {
  return {c.begin.size(), Data(c.begin), Data(c.end),      Data(c.strides),  Data(c.axes),
          c.masks.begin,  c.masks.end,   c.masks.ellipsis, c.masks.new_axis, c.masks.shrink};
}

spk_status ReshapeConcat(spk_operator_t op, const Case& c) {
  std::vector<const size_t*> shapes;
  shapes.reserve(c.shapes.size());
  for (const Shape& shape : c.shapes) shapes.push_back(Data(shape));
  return spk_reshape_concat(op, c.shape.size(), Data(shapes), c.axis);
}

// Not NULL even at rank 0, where NULL would mean that the side is not scaled.
const size_t* ScalingShape(const std::optional<Scaling>& scaling) {
  static constexpr size_t kUnread = SIZE_MAX;
  if (!scaling) return nullptr;
  return scaling->shape.empty() ? &kUnread : scaling->shape.data();
}

spk_status SetUpConvert(spk_operator_t op, std::vector<const void*> inputs, void* output) {
  inputs.resize(5);
  const auto scaling = [&](size_t first) -> std::optional<spk_scaling> {
    if (inputs[first] == nullptr && inputs[first + 1] == nullptr) return std::nullopt;
    return spk_scaling{static_cast<const float*>(inputs[first]),
                       static_cast<const float*>(inputs[first + 1])};
  };
  return spk_setup_convert(op, inputs[0], output, Address(scaling(1)), Address(scaling(3)));
}

spk_node_list ListOf(const Ints& values) { return {values.size(), Data(values)}; }

spk_node NodeOf(const Node& source) {
  const Case& c = source.arguments;
  spk_node node{};
  node.type = source.type;
  node.input = source.type == spk_node_concat ? SPK_NO_TENSOR : source.inputs[0];
  node.flags = c.flags;
  switch (source.type) {
    case spk_node_strided_slice:
      node.as.strided_slice = SpecOf(c);
      break;
    case spk_node_transpose:
      node.as.transpose = c.perm ? ListOf(*c.perm) : spk_node_list{};
      break;
    case spk_node_reshape:
      node.as.reshape = ListOf(source.list);
      break;
    case spk_node_broadcast:
      node.as.broadcast = ListOf(source.list);
      break;
    case spk_node_tile:
      node.as.tile = ListOf(c.repeats);
      break;
    case spk_node_upsample:
      node.as.upsample = ListOf(source.list);
      break;
    case spk_node_depth_to_space:
      node.as.depth_to_space = {c.layout, c.order, c.block_size};
      break;
    case spk_node_space_to_depth:
      node.as.space_to_depth = {c.layout, c.order, c.block_size};
      break;
    case spk_node_split:
      node.as.split = {c.axis, c.pieces, Data(c.sizes)};
      break;
    case spk_node_concat:
      node.as.concat = {c.axis, source.inputs.size(), Data(source.inputs)};
      break;
    case spk_node_pad:
      node.as.pad = {c.mode,         c.before.size(), Data(c.axes),
                     Data(c.before), Data(c.after),   Data(c.value)};
      break;
    case spk_node_convert:
      node.as.convert = {c.output_type, source.input_scaling, source.output_scaling};
      break;
  }
  return node;
}

}  // namespace

spk_status Create(const Case& c, spk_operator_t* out) {
  switch (c.kind) {
    case Kind::kSlice:
      return spk_create_slice(c.element_size, c.flags, out);
    case Kind::kStridedSlice:
      return spk_create_strided_slice(c.element_size, c.flags, out);
    case Kind::kPad:
      return spk_create_pad(c.element_size, c.mode, c.flags, out);
    case Kind::kSplit:
      return spk_create_split(c.element_size, c.pieces, c.flags, out);
    case Kind::kConcat:
      return spk_create_concat(c.element_size, c.pieces, c.flags, out);
    case Kind::kTranspose:
      return spk_create_transpose(c.element_size, c.flags, out);
    case Kind::kDepthToSpace:
      return spk_create_depth_to_space(c.element_size, c.layout, c.order, c.flags, out);
    case Kind::kSpaceToDepth:
      return spk_create_space_to_depth(c.element_size, c.layout, c.order, c.flags, out);
    case Kind::kTile:
      return spk_create_tile(c.element_size, c.flags, out);
    case Kind::kBroadcast:
      return spk_create_broadcast(c.element_size, c.flags, out);
    case Kind::kCopy:
      return spk_create_copy(c.element_size, c.flags, out);
    case Kind::kReduce:
      return spk_create_reduce(c.reduction, c.datatype, Address(c.input_quantization),
                               Address(c.output_quantization), c.flags, out);
    case Kind::kConvert:
      return spk_create_convert(c.datatype, c.output_type, c.flags, out);
    case Kind::kGather:
      return spk_create_gather(c.element_size, c.indexing, c.index_type, c.flags, out);
    case Kind::kScatter:
      return spk_create_scatter(c.element_size, c.indexing, c.index_type, c.flags, out);
    case Kind::kArgReduce:
      return spk_create_arg_reduce(c.reduction, c.datatype, c.index_type, c.flags, out);
  }
  std::abort();
}

spk_status Reshape(spk_operator_t op, const Case& c) {
  const size_t rank = c.shape.size();
  const size_t* shape = Data(c.shape);
  const spk_view* view = Address(c.input_view);
  const spk_strided_slice_spec spec = SpecOf(c);
  switch (c.kind) {
    case Kind::kSlice:
      return spk_reshape_slice(op, rank, shape, Data(c.offsets), Data(c.sizes));
    case Kind::kStridedSlice:
      return spk_reshape_strided_slice(op, rank, shape, &spec);
    case Kind::kPad:
      if (c.NamesPaddedAxes()) {
        return spk_reshape_pad_axes(op, rank, shape, c.before.size(), Data(c.axes), Data(c.before),
                                    Data(c.after), Data(c.value));
      }
      return view != nullptr
                 ? spk_reshape_pad_view(op, view, Data(c.before), Data(c.after), Data(c.value))
                 : spk_reshape_pad(op, rank, shape, Data(c.before), Data(c.after), Data(c.value));
    case Kind::kSplit:
      return spk_reshape_split(op, rank, shape, c.axis, Data(c.sizes));
    case Kind::kConcat:
      return ReshapeConcat(op, c);
    case Kind::kTranspose:
      return spk_reshape_transpose(op, rank, shape, Data(c.perm));
    case Kind::kDepthToSpace:
      return spk_reshape_depth_to_space(op, rank, shape, c.block_size);
    case Kind::kSpaceToDepth:
      return spk_reshape_space_to_depth(op, rank, shape, c.block_size);
    case Kind::kTile:
      return spk_reshape_tile(op, rank, shape, Data(c.repeats));
    case Kind::kBroadcast:
      return spk_reshape_broadcast(op, rank, shape, c.target_shape.size(), Data(c.target_shape));
    case Kind::kCopy:
      return spk_reshape_copy(op, view, Address(c.output_view));
    case Kind::kReduce:
      return view != nullptr ? spk_reshape_reduce_view(op, view, c.axes->size(), Data(c.axes))
                             : spk_reshape_reduce(op, rank, shape, c.axes->size(), Data(c.axes));
    case Kind::kConvert:
      return spk_reshape_convert(op, view, Address(c.output_view), ScalingShape(c.input_scaling),
                                 ScalingShape(c.output_scaling));
    case Kind::kGather:
      return spk_reshape_gather(op, rank, shape, c.indices_shape.size(), Data(c.indices_shape),
                                c.axis, c.batch_dims);
    case Kind::kScatter:
      return spk_reshape_scatter(op, rank, shape, c.indices_shape.size(), Data(c.indices_shape),
                                 c.axis, c.batch_dims);
    case Kind::kArgReduce:
      return spk_reshape_arg_reduce(op, rank, shape, c.axis);
  }
  std::abort();
}

spk_status SetUpAs(Kind kind, spk_operator_t op, const std::vector<const void*>& inputs,
                   const std::vector<void*>& outputs) {
  if (kind == Kind::kSplit) return spk_setup_split(op, inputs[0], Data(outputs));
  if (kind == Kind::kConcat) return spk_setup_concat(op, Data(inputs), outputs[0]);
  if (kind == Kind::kConvert) return SetUpConvert(op, inputs, outputs[0]);
  const void* indices = inputs.size() > 1 ? inputs[1] : nullptr;
  if (kind == Kind::kGather) return spk_setup_gather(op, inputs[0], indices, outputs[0]);
  if (kind == Kind::kScatter) return spk_setup_scatter(op, inputs[0], indices, outputs[0]);
  return spk_setup_operator(op, inputs[0], outputs[0]);
}

GraphArguments::GraphArguments(const Graph& source) {
  for (const TensorType& input : source.inputs) input_types.push_back(input.type);
  for (const Node& node : source.nodes) nodes.push_back(NodeOf(node));
  graph = {input_types.size(), Data(input_types),     nodes.size(),
           Data(nodes),        source.outputs.size(), Data(source.outputs)};
}

spk_status Create(const Graph& graph, spk_operator_t* out) {
  // The copy is gone before the reshape, so a sanitizer sees any array that was kept.
  const auto copy = std::make_unique<Graph>(graph);
  const GraphArguments arguments(*copy);
  return spk_create_graph(&arguments.graph, 0, out);
}

spk_status Reshape(spk_operator_t op, const Graph& graph) {
  Shape ranks;
  std::vector<const size_t*> shapes;
  for (const TensorType& input : graph.inputs) {
    ranks.push_back(input.shape.size());
    shapes.push_back(Data(input.shape));
  }
  return spk_reshape_graph(op, Data(ranks), Data(shapes));
}

spk_status CallViewFunction(spk_view* view, const ViewStep& step) {
  const Case& c = step.arguments;
  const spk_strided_slice_spec spec = SpecOf(c);
  switch (step.function) {
    case ViewStep::kSlice:
      return spk_view_slice(view, Data(c.offsets), Data(c.sizes));
    case ViewStep::kStridedSlice:
      return spk_view_strided_slice(view, &spec);
    case ViewStep::kTranspose:
      return spk_view_transpose(view, Data(c.perm));
    case ViewStep::kReshape:
      return spk_view_reshape(view, c.target_shape.size(), Data(c.target_shape));
    default:
      return spk_view_broadcast(view, c.target_shape.size(), Data(c.target_shape));
  }
}

std::vector<Shape> OutputShapesOf(spk_operator_t op, size_t outputs) {
  std::vector<Shape> shapes;
  std::array<size_t, SPK_MAX_RANK> shape{};
  size_t rank = 0;
  while (shapes.size() < outputs &&
         spk_get_output_shape(op, shapes.size(), &rank, shape.data()) == spk_status_success) {
    shapes.emplace_back(shape.data(), shape.data() + rank);
  }
  return shapes;
}

std::string Describe(spk_operator_t op) {
  std::array<char, 1024> text{};
  spk_describe_operator(op, text.data(), text.size());
  return text.data();
}

}  // namespace spk::test
