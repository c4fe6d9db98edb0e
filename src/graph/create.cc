// Checks how a graph is wired, and copies it into one block with room for all its plans.
#include <algorithm>
#include <cstring>

#include "src/graph/graph.h"

namespace spk {
namespace {

// Hands out the arrays behind the operator. Without memory, it only measures them.
class Layout {
 public:
  explicit Layout(void* memory = nullptr) : memory_(static_cast<uint8_t*>(memory)) {}

  size_t size() const { return size_; }

  template <class T>
  T* Take(size_t count) {
    return static_cast<T*>(TakeBytes(nullptr, count * sizeof(T)));
  }

  // Makes a pointer to the caller's array one to a copy of it.
  template <class T>
  void Keep(const T*& array, size_t count) {
    if (array != nullptr) array = static_cast<T*>(TakeBytes(array, count * sizeof(T)));
  }

 private:
  void* TakeBytes(const void* content, size_t bytes) {
    uint8_t* place = memory_ != nullptr ? memory_ + size_ : nullptr;
    size_ += RoundUp(bytes, alignof(BoxPlan));
    if (place != nullptr && content != nullptr) std::memcpy(place, content, bytes);
    return place;
  }

  uint8_t* memory_;
  size_t size_ = 0;
};

spk_status CheckCount(const char* name, size_t count, size_t most) {
  if (count <= most) return spk_status_success;
  return SPK_UNSUPPORTED("%s is %zu, but at most %zu are supported", name, count, most);
}

spk_status KeepArrays(spk_node& node, Layout& layout) {
  SPK_TRY(CheckEnum("type", node.type, spk_node_convert));
  auto& as = node.as;
  if (node.type == spk_node_strided_slice) {
    spk_strided_slice_spec& spec = as.strided_slice;
    SPK_TRY(CheckCount("count", spec.count, SPK_MAX_SLICE_ENTRIES));
    for (const int64_t** array : {&spec.begin, &spec.end, &spec.strides, &spec.axes})
      layout.Keep(*array, spec.count);
  } else if (node.type <= spk_node_upsample) {
    spk_node_list& list = as.transpose;  // as each of these has
    SPK_TRY(CheckCount("count", list.count, SPK_MAX_RANK));
    SPK_TRY(CheckArray("values", list.values, list.count));
    layout.Keep(list.values, list.count);
  } else if (node.type == spk_node_split) {
    SPK_TRY(CheckCount("count", as.split.count, SPK_MAX_GRAPH_TENSORS));
    layout.Keep(as.split.sizes, as.split.count);
  } else if (node.type == spk_node_concat) {
    SPK_TRY(CheckCount("count", as.concat.count, SPK_MAX_GRAPH_TENSORS));
    if (as.concat.count == 0) return SPK_INVALID("count is 0, but must be at least 1");
    SPK_TRY(CheckArray("inputs", as.concat.inputs, as.concat.count));
    layout.Keep(as.concat.inputs, as.concat.count);
  } else if (node.type == spk_node_pad) {
    SPK_TRY(CheckCount("count", as.pad.count, SPK_MAX_RANK));
    for (const int64_t** array : {&as.pad.axes, &as.pad.before, &as.pad.after})
      layout.Keep(*array, as.pad.count);
  }
  return spk_status_success;
}

// Measures the operator's arrays, or with memory also copies the nodes.
spk_status LayOut(const spk_graph& graph, Layout& layout, GraphOperator* op) {
  auto* nodes = layout.Take<GraphNode>(graph.num_nodes);
  size_t tensors = graph.num_inputs;
  size_t most_inputs = 1;
  for (size_t i = 0; i < graph.num_nodes; ++i) {
    GraphNode node = {};
    std::memcpy(&node.given, &graph.nodes[i], sizeof(spk_node));
    SPK_TRY(BlameNode(i, node.given, KeepArrays(node.given, layout)));
    node.first_result = tensors;
    tensors += node.num_results();
    SPK_TRY(BlameNode(i, node.given,
                      CheckCount("the number of tensors", tensors, SPK_MAX_GRAPH_TENSORS)));
    most_inputs = std::max(most_inputs, node.num_inputs());
    if (op != nullptr) nodes[i] = node;
  }
  // What does not fit these is not fused.
  const size_t boxes = 20 * graph.num_nodes + 2 * SPK_MAX_GRAPH_BOXES;
  const size_t plans = std::min<size_t>(3 * graph.num_nodes + 16, 4 * SPK_MAX_GRAPH_BOXES);
  const auto take = [&](auto GraphOperator::*array, size_t count) {
    auto* place = layout.Take<std::remove_pointer_t<std::decay_t<decltype(op->*array)>>>(count);
    if (op != nullptr) op->*array = place;
  };
  take(&GraphOperator::tensors, tensors);
  take(&GraphOperator::outputs, graph.num_outputs);
  take(&GraphOperator::shapes, most_inputs);
  take(&GraphOperator::steps, boxes + graph.num_nodes + graph.num_outputs);
  take(&GraphOperator::plans, plans);
  auto* pool = layout.Take<GraphBox>(boxes);
  auto* pointers = layout.Take<void*>(graph.num_inputs + graph.num_outputs + 1);
  if (op == nullptr) return spk_status_success;
  op->nodes = nodes;
  op->num_nodes = graph.num_nodes;
  op->num_tensors = tensors;
  op->pool = {pool, boxes, 0};
  op->plan_capacity = plans;
  op->pointers = pointers;
  op->num_inputs = graph.num_inputs;
  op->num_outputs = graph.num_outputs + 1;
  return spk_status_success;
}

void AddTensor(GraphOperator& op, size_t index, spk_datatype type, size_t node, size_t storage) {
  GraphTensor& tensor = op.tensors[index] = {};
  tensor.type = type;
  tensor.node = node;
  tensor.storage = storage;
}

spk_status CheckScaling(const GraphOperator& op, const char* side,
                        const spk_node_scaling& scaling) {
  for (const size_t tensor : {scaling.scales, scaling.zero_points}) {
    if (tensor != SPK_NO_TENSOR &&
        (tensor >= op.num_inputs || op.tensors[tensor].type != spk_datatype_f32)) {
      return SPK_INVALID("the %s's scaling is tensor %zu, but must be an f32 input of the graph",
                         side, tensor);
    }
  }
  return spk_status_success;
}

spk_status Connect(GraphOperator& op, size_t index) {
  GraphNode& node = op.nodes[index];
  for (size_t i = 0; i < node.num_inputs(); ++i) {
    const size_t input = node.input(i);
    if (input >= node.first_result) {
      return SPK_INVALID("input is %zu, but only the %zu tensors before the node can be read",
                         input, node.first_result);
    }
    if (op.tensors[input].type != op.tensors[node.input(0)].type) {
      return SPK_INVALID("inputs[%zu] is %s, but must have the first input's type", i,
                         NameOf(op.tensors[input].type));
    }
    if (node.given.type != spk_node_reshape) op.StorageOf(input).readers += node.num_results();
  }
  const GraphTensor& input = op.tensors[node.input(0)];
  SPK_TRY(CreateNodeOperator(node, input.type));
  const bool converts = node.given.type == spk_node_convert;
  if (converts) {
    SPK_TRY(CheckScaling(op, "input", node.given.as.convert.input));
    SPK_TRY(CheckScaling(op, "output", node.given.as.convert.output));
  }
  for (size_t i = node.first_result; i < node.first_result + node.num_results(); ++i) {
    AddTensor(op, i, converts ? node.given.as.convert.to : input.type, index,
              node.op != nullptr ? i : input.storage);
  }
  return spk_status_success;
}

spk_status Wire(GraphOperator& op, const spk_graph& graph) {
  for (size_t i = 0; i < graph.num_inputs; ++i) {
    SPK_TRY(CheckEnum("an entry of input_types", graph.input_types[i], spk_datatype_bool));
    AddTensor(op, i, graph.input_types[i], SPK_NO_TENSOR, i);
  }
  for (size_t i = 0; i < op.num_nodes; ++i)
    SPK_TRY(BlameNode(i, op.nodes[i].given, Connect(op, i)));
  for (size_t i = 0; i < graph.num_outputs; ++i) {
    if (graph.outputs[i] >= op.num_tensors) {
      return SPK_INVALID("outputs[%zu] is %zu, but the graph has %zu tensors", i, graph.outputs[i],
                         op.num_tensors);
    }
    op.outputs[i] = graph.outputs[i];
    op.StorageOf(graph.outputs[i]).is_output = true;
  }
  return spk_status_success;
}

}  // namespace

__attribute__((cold)) spk_status CreateGraph(const Kind& kind, const spk_graph* graph,
                                             uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckPointer("graph", graph));
  SPK_TRY(CheckPointer("out", out));
  SPK_TRY(CheckCount("num_inputs", graph->num_inputs, SPK_MAX_GRAPH_NODES));
  SPK_TRY(CheckCount("num_nodes", graph->num_nodes, SPK_MAX_GRAPH_NODES));
  SPK_TRY(CheckCount("num_outputs", graph->num_outputs, SPK_MAX_GRAPH_NODES));
  SPK_TRY(CheckArray("input_types", graph->input_types, graph->num_inputs));
  SPK_TRY(CheckArray("nodes", graph->nodes, graph->num_nodes));
  SPK_TRY(CheckArray("outputs", graph->outputs, graph->num_outputs));
  Layout measure;
  SPK_TRY(LayOut(*graph, measure, nullptr));
  spk_operator_t made = nullptr;
  const auto prepare = [&](GraphOperator& op) {
    Layout layout(&op + 1);
    LayOut(*graph, layout, &op);
  };
  SPK_TRY(Create<GraphOperator>(kind, 1, flags, &made, prepare, measure.size()));
  const spk_status status = Wire(static_cast<GraphOperator&>(*made), *graph);
  if (status == spk_status_success) {
    *out = made;
  } else {
    spk_delete_operator(made);
  }
  return status;
}

void DeleteNodes(spk_operator& op) {
  const auto& graph = static_cast<GraphOperator&>(op);
  for (size_t i = 0; i < graph.num_nodes; ++i) spk_delete_operator(graph.nodes[i].op);
}

spk_status BlameNode(size_t index, const spk_node& node, spk_status status) {
  static constexpr char kNames[][15] = {
      "strided_slice",  "transpose",      "reshape", "broadcast", "tile", "upsample",
      "depth_to_space", "space_to_depth", "split",   "concat",    "pad",  "convert"};
  if (status == spk_status_success) return status;
  unsigned type = 0;
  std::memcpy(&type, &node.type, sizeof(type));
  char name[40];
  Text(name, sizeof(name))
      .Append("node %zu (%s)", index, type <= spk_node_convert ? kNames[type] : "?");
  NameFunction(name);
  return status;
}

}  // namespace spk
