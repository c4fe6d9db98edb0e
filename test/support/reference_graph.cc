#include "test/support/reference_graph.h"

#include <algorithm>
#include <cstring>

#include "test/support/numbers.h"

namespace spk::test::reference {
namespace {

using Types = std::vector<TensorType>;

std::optional<Shape> ToShape(const Ints& list) {
  const Shape shape(list.begin(), list.end());
  const bool fits = Ints(shape.begin(), shape.end()) == list && IsValid(shape);
  return fits ? std::optional(shape) : std::nullopt;
}

std::optional<Shape> ReshapedShape(const Shape& input, Ints list) {
  const auto rest = static_cast<size_t>(std::find(list.begin(), list.end(), -1) - list.begin());
  for (size_t axis = 0; axis < list.size(); ++axis) {
    if (list[axis] != 0) continue;
    if (axis >= input.size()) return std::nullopt;
    list[axis] = static_cast<int64_t>(input[axis]);
  }
  if (rest < list.size()) list[rest] = 1;
  std::optional<Shape> shape = ToShape(list);
  if (!shape) return std::nullopt;
  if (rest < list.size()) {
    if (IsEmpty(*shape)) return std::nullopt;
    (*shape)[rest] = ElementCount(input) / ElementCount(*shape);
  }
  return ElementCount(*shape) == ElementCount(input) ? shape : std::nullopt;
}

// Returns false if the node may not have that scaling.
bool SetScaling(const Graph& graph, const spk_node_scaling& named, size_t rank,
                std::optional<Scaling>& scaling) {
  for (const size_t input : {named.scales, named.zero_points}) {
    if (input == SPK_NO_TENSOR) continue;
    if (input >= graph.inputs.size() || graph.inputs[input].type != spk_datatype_f32) return false;
    Shape shape = graph.inputs[input].shape;
    if (shape.size() > rank) return false;
    if (scaling && shape != graph.inputs[named.scales].shape) return false;
    shape.insert(shape.begin(), rank - shape.size(), 1);
    scaling = Scaling{shape, named.scales != SPK_NO_TENSOR, named.zero_points != SPK_NO_TENSOR};
  }
  return true;
}

// The separate operator with the node's shapes. A reshape is a copy, and an upsample has the shapes
// of a tile. Absent if the node breaks a rule that only graphs have.
std::optional<Case> CaseOf(const Graph& graph, const Node& node, const Types& tensors) {
  const auto is_known = [&](size_t tensor) { return tensor < tensors.size(); };
  if (node.inputs.empty() || !std::all_of(node.inputs.begin(), node.inputs.end(), is_known))
    return std::nullopt;
  const auto& [type, shape] = tensors[node.inputs[0]];
  Case c = node.arguments;
  c.shape = shape;
  bool is_valid = true;
  switch (node.type) {
    case spk_node_transpose:
      if (c.perm && c.perm->empty()) c.perm.reset();
      is_valid = !c.perm || c.perm->size() == shape.size();
      break;
    case spk_node_reshape: {
      const std::optional<Shape> reshaped = ReshapedShape(shape, node.list);
      if (!reshaped) return std::nullopt;
      c = Broadcast(*reshaped, *reshaped);
      break;
    }
    case spk_node_broadcast:
      c.target_shape.assign(node.list.begin(), node.list.end());
      is_valid = Ints(c.target_shape.begin(), c.target_shape.end()) == node.list;
      break;
    case spk_node_upsample:
      c = Tile(shape, node.list);
      is_valid = node.list.size() == shape.size() &&
                 std::count(node.list.begin(), node.list.end(), 0) == 0;
      break;
    case spk_node_tile:
      is_valid = c.repeats.size() == shape.size();
      break;
    case spk_node_concat:
      c.shapes.clear();
      c.pieces = node.inputs.size();
      for (const size_t input : node.inputs) {
        c.shapes.push_back(tensors[input].shape);
        if (tensors[input].type != type || c.shapes.back().size() != shape.size()) is_valid = false;
      }
      break;
    case spk_node_convert:
      c = Convert(type, c.output_type, shape);
      is_valid = SetScaling(graph, node.input_scaling, shape.size(), c.input_scaling) &&
                 SetScaling(graph, node.output_scaling, shape.size(), c.output_scaling);
      break;
    default:
      break;
  }
  c.element_size = SizeOf(type);
  c.flags = node.arguments.flags;
  return is_valid && CanCreate(c) ? std::optional(c) : std::nullopt;
}

Bytes Upsample(const Case& c, const Bytes& input) {
  const Shape shape = OutputShapes(c).value()[0];
  const size_t size = c.element_size;
  Bytes output(ElementCount(shape) * size);
  if (output.empty()) return output;
  const spk_view view = DenseView(c.shape);
  const Addressing nearest = {0, [&](size_t axis, size_t index) {
                                return static_cast<int64_t>(index) / c.repeats[axis] *
                                       view.strides[axis];
                              }};
  ForEachElement(
      {0, 0, shape, nearest, AddressingOf(DenseView(shape))}, [&](int64_t source, size_t target) {
        std::memcpy(&output[target * size], &input[static_cast<size_t>(source) * size], size);
      });
  return output;
}

Tensors MoveAs(spk_node_type type, const Case& c, const Tensors& inputs) {
  if (type == spk_node_reshape) return inputs;
  return type == spk_node_upsample ? Tensors{Upsample(c, inputs[0])} : Move(c, inputs, 0);
}

// Each element's slack moves with it.
std::vector<Expected> MoveNode(const Node& node, const Case& c,
                               const std::vector<Expected>& values) {
  Tensors bytes;
  Tensors slack;
  bool is_exact = true;
  for (const size_t input : node.inputs) {
    bytes.push_back(values[input].bytes);
    slack.push_back(values[input].slack);
    is_exact = is_exact && slack.back() == Bytes(slack.back().size(), Expected::kExact);
  }
  if (!is_exact) slack = MoveAs(node.type, c.WithValue({Expected::kExact}), slack);
  std::vector<Expected> results;
  for (Bytes& result : MoveAs(node.type, c, bytes)) {
    const size_t count = result.size() / c.element_size;
    results.push_back({std::move(result), is_exact ? Bytes(count) : slack[results.size()]});
  }
  return results;
}

Expected ConvertNode(const Node& node, const Case& c, const std::vector<Expected>& values) {
  const Expected& input = values[node.inputs[0]];
  Tensors operands = {input.bytes};
  for (const size_t array : {node.input_scaling.scales, node.input_scaling.zero_points,
                             node.output_scaling.scales, node.output_scaling.zero_points}) {
    operands.push_back(array == SPK_NO_TENSOR ? Bytes() : values[array].bytes);
  }
  Expected result = Converted(c, operands);
  for (size_t i = 0; i < input.slack.size(); ++i) {
    if (input.slack[i] == Expected::kAnything) result.slack[i] = Expected::kAnything;
  }
  return result;
}

}  // namespace

size_t Inference::bytes() const {
  size_t total = 0;
  for (const TensorType& tensor : tensors) total += std::min(tensor.bytes(), SIZE_MAX - total);
  return total;
}

Inference Infer(const Graph& graph) {
  Inference result;
  for (const TensorType& input : graph.inputs) {
    if (!IsValid(input.shape, SizeOf(input.type))) return result;
    result.tensors.push_back(input);
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const std::optional<Case> c = CaseOf(graph, node, result.tensors);
    const std::optional<std::vector<Shape>> shapes = c ? OutputShapes(*c) : std::nullopt;
    if (!shapes) {
      result.bad_node = i;
      return result;
    }
    const spk_datatype type =
        node.type == spk_node_convert ? c->output_type : result.tensors[node.inputs[0]].type;
    for (const Shape& shape : *shapes) result.tensors.push_back({type, shape});
  }
  result.is_valid = std::all_of(graph.outputs.begin(), graph.outputs.end(),
                                [&](size_t output) { return output < result.tensors.size(); });
  return result;
}

std::vector<Expected> Evaluate(const Graph& graph, const Tensors& inputs) {
  const Types tensors = Infer(graph).tensors;
  std::vector<Expected> values;
  values.reserve(tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    values.push_back({inputs[i], Bytes(ElementCount(tensors[i].shape))});
  for (const Node& node : graph.nodes) {
    const Case c = CaseOf(graph, node, tensors).value();
    if (node.type == spk_node_convert) {
      values.push_back(ConvertNode(node, c, values));
    } else {
      for (Expected& result : MoveNode(node, c, values)) values.push_back(std::move(result));
    }
  }
  std::vector<Expected> outputs;
  outputs.reserve(graph.outputs.size());
  for (const size_t output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

}  // namespace spk::test::reference
