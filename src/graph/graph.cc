// The graph's API, and the checks of its buffers.
#include "src/graph/graph.h"

#include "src/shapes/shape.h"

namespace spk {
namespace {

const GraphOperator& AsGraph(const spk_operator& op) {
  return static_cast<const GraphOperator&>(op);
}

// One of a run's buffers, as a Location counts them.
struct GraphBuffer {
  GraphBuffer(const GraphOperator& op, const Buffers& buffers, size_t buffer) {
    const bool is_input = buffer < op.num_inputs;
    const size_t index = is_input ? buffer : buffer - op.num_inputs;
    region.base = is_input ? buffers.inputs[index] : buffers.outputs[index];
    if (buffer == op.workspace_buffer()) {
      name = {"workspace"};
      region.span = {0, Signed(op.workspace_bytes)};
      return;
    }
    const GraphTensor& tensor = op.tensors[is_input ? index : op.outputs[index]];
    const Location alias = is_input ? Location{Location::kNowhere, 0} : op.AliasOf(index);
    const bool is_skipped =
        alias.buffer != Location::kNowhere &&
        (region.base == nullptr ||
         AddressOf(region.base) == AddressOf(buffers.inputs[alias.buffer]) + alias.offset);
    name = {is_input ? "inputs" : "outputs", index};
    region.span = {0, is_skipped ? 0 : Signed(tensor.bytes())};
    alignment = SizeOf(tensor.type);
  }

  Argument name;
  Region region;
  size_t alignment = 8;
};

spk_status CheckGraphBuffers(const spk_operator& base, Buffers& buffers) {
  const GraphOperator& op = AsGraph(base);
  for (size_t i = 0; i <= op.workspace_buffer(); ++i) {
    const GraphBuffer buffer(op, buffers, i);
    if (buffer.region.span.empty()) continue;
    if (buffer.region.base == nullptr || AddressOf(buffer.region.base) % buffer.alignment != 0) {
      char name[32];
      buffer.name.Print(name, sizeof(name));
      return CheckBuffer(name, buffer.region.base, buffer.alignment);
    }
    for (size_t j = 0; j < i && i >= op.num_inputs; ++j) {
      const GraphBuffer other(op, buffers, j);
      if (buffer.region.Meets(other.region))
        return RefuseOverlap(buffer.name, buffer.region, other.name, other.region);
    }
  }
  return spk_status_success;
}

constexpr Kind kGraph = {"graph", 0, CheckGraphBuffers, DeleteNodes};

void FindOutputShape(const spk_operator& base, size_t index, size_t* rank, size_t* shape) {
  const GraphOperator& op = AsGraph(base);
  const GraphTensor* tensor = index + 1 < op.num_outputs ? &op.tensors[op.outputs[index]] : nullptr;
  *rank = tensor != nullptr ? tensor->rank : 1;
  std::copy_n(tensor != nullptr ? tensor->shape : &op.workspace_bytes, *rank, shape);
}

spk_status SetInputShape(GraphTensor& input, size_t rank, const size_t* shape) {
  size_t bytes = 0;
  SPK_TRY(CheckRank("its rank", rank));
  SPK_TRY(MeasureShape("its shape", rank, shape, SizeOf(input.type), &bytes));
  input.rank = rank;
  std::copy_n(shape, rank, input.shape);
  input.elements = bytes / SizeOf(input.type);
  return spk_status_success;
}

spk_status PlanGraph(GraphOperator& op, const size_t* ranks, const size_t* const* shapes) {
  SPK_TRY(CheckArray("ranks", ranks, op.num_inputs));
  SPK_TRY(CheckArray("shapes", shapes, op.num_inputs));
  op.pool.size = 0;
  for (size_t i = 0; i < op.num_tensors; ++i) {
    GraphTensor& tensor = op.tensors[i];
    tensor.box_count = 0;
    tensor.cost = 0;
    tensor.is_fused = tensor.is_needed = false;
    tensor.location = {i < op.num_inputs ? i : Location::kNowhere, 0};
    const spk_status status =
        i < op.num_inputs ? SetInputShape(tensor, ranks[i], shapes[i]) : spk_status_success;
    if (status != spk_status_success) {
      char name[32];
      Argument{"shapes", i}.Print(name, sizeof(name));
      return Report(name, status);
    }
  }
  for (size_t i = 0; i < op.num_nodes; ++i) {
    const GraphNode& node = op.nodes[i];
    const spk_status status = ReshapeNode(op, node);
    if (status != spk_status_success) return BlameNode(i, node.given, status);
    for (size_t result = 0; result < node.num_results() && node.op != nullptr; ++result)
      Fuse(op, node, result);
  }
  op.find_shape = FindOutputShape;
  op.engine = &kGraphEngine;
  return Schedule(op);
}

spk_status CheckReshaped(const spk_operator* op) {
  SPK_TRY(CheckKind(op, kGraph));
  return CheckState(op, State::kReshaped);
}

spk_status GetWorkspaceSize(const spk_operator* op, size_t* bytes) {
  SPK_TRY(CheckReshaped(op));
  SPK_TRY(CheckPointer("bytes", bytes));
  *bytes = AsGraph(*op).workspace_bytes;
  return spk_status_success;
}

spk_status GetAlias(const spk_operator* op, size_t output, size_t* input, size_t* offset) {
  SPK_TRY(CheckReshaped(op));
  if (output >= op->num_outputs - 1) {
    return SPK_INVALID("output is %zu, but must be below the number of outputs, %zu", output,
                       op->num_outputs - 1);
  }
  SPK_TRY(CheckPointer("input", input));
  SPK_TRY(CheckPointer("offset", offset));
  const Location alias = AsGraph(*op).AliasOf(output);
  *input = alias.buffer;
  *offset = alias.offset;
  return spk_status_success;
}

spk_status SetUpGraph(spk_operator_t op, const void* const* inputs, void* const* outputs,
                      void* workspace) {
  SPK_TRY(CheckReshaped(op));
  op->state = State::kReshaped;
  const size_t count = op->num_outputs - 1;
  SPK_TRY(CheckArray("outputs", outputs, count));
  void** all = op->pointers + op->num_inputs;
  std::copy_n(outputs, count, all);
  all[count] = workspace;
  return SetUp(op, kGraph, inputs, all);
}

}  // namespace

Location GraphOperator::AliasOf(size_t output) const {
  const size_t index = tensors[outputs[output]].storage;
  const GraphTensor& tensor = tensors[index];
  if (index < num_inputs && tensor.elements != 0) return {index, 0};
  if (!tensor.is_part() || tensor.boxes->source >= num_inputs) return {Location::kNowhere, 0};
  return {tensor.boxes->source,
          static_cast<size_t>(tensor.boxes->offsets[GraphBox::kSource]) * SizeOf(tensor.type)};
}

}  // namespace spk

spk_status spk_create_graph(const spk_graph* graph, uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateGraph(spk::kGraph, graph, flags, out));
}

spk_status spk_reshape_graph(spk_operator_t op, const size_t* ranks, const size_t* const* shapes) {
  return spk::Report(__func__, spk::Reshape(op, spk::kGraph, spk::PlanGraph, ranks, shapes));
}

spk_status spk_get_graph_workspace_size(const spk_operator* op, size_t* bytes) {
  return spk::Report(__func__, spk::GetWorkspaceSize(op, bytes));
}

spk_status spk_get_graph_alias(const spk_operator* op, size_t output, size_t* input,
                               size_t* offset) {
  return spk::Report(__func__, spk::GetAlias(op, output, input, offset));
}

spk_status spk_setup_graph(spk_operator_t op, const void* const* inputs, void* const* outputs,
                           void* workspace) {
  return spk::Report(__func__, spk::SetUpGraph(op, inputs, outputs, workspace));
}
