#include "test/support/graph.h"

#include <map>

#include "test/support/numbers.h"

namespace spk::test {
namespace {

std::string ToString(const Node& node) {
  const auto scaling = [](const spk_node_scaling& s) {
    return test::ToString(
        Ints{static_cast<ptrdiff_t>(s.scales), static_cast<ptrdiff_t>(s.zero_points)});
  };
  switch (node.type) {
    case spk_node_reshape:
      return "reshape " + test::ToString(node.list);
    case spk_node_broadcast:
      return "broadcast " + test::ToString(node.list);
    case spk_node_upsample:
      return "upsample " + test::ToString(node.list);
    case spk_node_convert:
      return "convert to=" + std::to_string(node.arguments.output_type) +
             " input=" + scaling(node.input_scaling) + " output=" + scaling(node.output_scaling);
    default:
      return test::ToString(node.arguments);
  }
}

}  // namespace

size_t TensorType::bytes() const { return ElementCount(shape) * SizeOf(type); }

size_t Graph::tensors() const {
  size_t count = inputs.size();
  for (const Node& node : nodes) count += node.results();
  return count;
}

size_t Graph::Add(const Node& node) {
  const size_t first = tensors();
  nodes.push_back(node);
  return first;
}

size_t Graph::Add(size_t input, const Case& arguments) {
  const std::map<Kind, spk_node_type> types = {{Kind::kStridedSlice, spk_node_strided_slice},
                                               {Kind::kTranspose, spk_node_transpose},
                                               {Kind::kTile, spk_node_tile},
                                               {Kind::kDepthToSpace, spk_node_depth_to_space},
                                               {Kind::kSpaceToDepth, spk_node_space_to_depth},
                                               {Kind::kSplit, spk_node_split},
                                               {Kind::kPad, spk_node_pad}};
  return Add({types.at(arguments.kind), {input}, arguments});
}

size_t Graph::Slice(size_t input, int64_t axis, int64_t begin, int64_t end) {
  return Add(input, StridedSlice({}, {begin}, {end}).WithAxes({axis}));
}

size_t Graph::Transpose(size_t input, const Ints& perm) {
  return Add(input, test::Transpose({}, perm));
}

size_t Graph::Reshape(size_t input, const Ints& shape) {
  return Add({spk_node_reshape, {input}, {}, shape});
}

size_t Graph::Broadcast(size_t input, const Ints& shape) {
  return Add({spk_node_broadcast, {input}, test::Broadcast({}, {}), shape});
}

size_t Graph::Upsample(size_t input, const Ints& factors) {
  return Add({spk_node_upsample, {input}, {}, factors});
}

size_t Graph::Split(size_t input, int64_t axis, size_t pieces) {
  return Add(input, EqualSplit({}, axis, pieces));
}

size_t Graph::Concat(const Shape& pieces, int64_t axis) {
  return Add({spk_node_concat, pieces, test::Concat({Shape{}}, axis)});
}

size_t Graph::Convert(size_t input, spk_datatype to, spk_node_scaling input_scaling,
                      spk_node_scaling output_scaling) {
  const Case arguments = test::Convert(to, to, Shape{});
  return Add({spk_node_convert, {input}, arguments, {}, input_scaling, output_scaling});
}

std::string ToString(const Graph& graph) {
  std::string text;
  size_t tensor = 0;
  for (const TensorType& input : graph.inputs) {
    text += "\n  " + std::to_string(tensor++) + ": input of type " + std::to_string(input.type) +
            " " + ToString(input.shape);
  }
  for (const Node& node : graph.nodes) {
    text +=
        "\n  " + std::to_string(tensor) + ": of " + ToString(node.inputs) + " " + ToString(node);
    tensor += node.results();
  }
  return text + "\n  outputs " + ToString(graph.outputs);
}

}  // namespace spk::test
