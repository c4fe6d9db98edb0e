// Finds the tensors that must be written, gives each a place, and plans the steps that write them.
#include "src/graph/graph.h"
#include "src/operators/copy_operator.h"

namespace spk {
namespace {

class Scheduler {
 public:
  explicit Scheduler(GraphOperator& op) : op_(op) {}

  spk_status Run() {
    op_.step_count = op_.workspace_bytes = 0;
    MarkNeeded();
    // The first output that names a tensor is its place, unless the host may skip that output.
    for (size_t i = op_.num_outputs - 1; i-- != 0;) {
      GraphTensor& tensor = op_.StorageOf(op_.outputs[i]);
      if (op_.AliasOf(i).buffer == Location::kNowhere) tensor.location = {op_.num_inputs + i, 0};
    }
    for (size_t i = 0; i < op_.num_nodes; ++i) SPK_TRY(AddNode(op_.nodes[i]));
    for (size_t i = 0; i + 1 < op_.num_outputs; ++i) {
      const GraphTensor& tensor = op_.StorageOf(op_.outputs[i]);
      if (tensor.elements != 0 && tensor.location.buffer != op_.num_inputs + i) {
        AddBytes(tensor.location, {op_.num_inputs + i, 0}, tensor.bytes());
      }
    }
    return spk_status_success;
  }

 private:
  // From the outputs back. A tensor for whose boxes there are no plans left is not fused after all.
  void MarkNeeded() {
    size_t plans_left = op_.plan_capacity;
    for (size_t i = op_.num_tensors; i-- > op_.num_inputs;) {
      GraphTensor& tensor = op_.tensors[i];
      tensor.is_needed = (tensor.is_needed || tensor.is_output) && tensor.elements != 0;
      if (!tensor.is_needed) continue;
      size_t plans = 0;
      for (size_t b = 0; b < tensor.box_count; ++b)
        plans += tensor.boxes[b].is_contiguous() ? 0 : 1;
      tensor.is_fused = tensor.is_fused && plans <= plans_left;
      if (tensor.is_fused) {
        plans_left -= plans;
        for (size_t b = 0; b < tensor.box_count; ++b) {
          op_.tensors[tensor.boxes[b].source].is_needed |= tensor.boxes[b].value == nullptr;
        }
      } else {
        const GraphNode& node = op_.nodes[tensor.node];
        for (size_t input = 0; input < node.num_inputs(); ++input)
          op_.StorageOf(node.input(input)).is_needed = true;
      }
    }
  }

  spk_status AddNode(GraphNode& node) {
    bool runs = false;
    for (size_t i = 0; i < node.num_results(); ++i) {
      GraphTensor& tensor = op_.tensors[node.first_result + i];
      if (!tensor.is_needed) continue;
      if (tensor.location.buffer == Location::kNowhere) {
        if (tensor.is_part()) {
          tensor.location = SourceOf(*tensor.boxes);
          continue;
        }
        tensor.location.buffer = op_.workspace_buffer();
        SPK_TRY(TakeWorkspace(tensor.bytes(), &tensor.location.offset));
      }
      runs |= !tensor.is_fused;
      for (size_t b = 0; b < tensor.box_count && tensor.is_fused; ++b)
        AddBox(tensor.boxes[b], tensor.location);
    }
    if (!runs) return spk_status_success;
    if (node.is_copy()) static_cast<CopyOperator*>(node.op)->PlanDeferred();
    op_.steps[op_.step_count++] = {GraphStep::kNode, &node, nullptr, nullptr, {}, {}, 0};
    const size_t pointers = node.op->num_inputs + node.op->num_outputs;
    if (pointers <= GraphOperator::kStackPointers) return spk_status_success;
    return TakeWorkspace(pointers * sizeof(void*), &node.pointers_at);
  }

  spk_status TakeWorkspace(size_t bytes, size_t* offset) {
    *offset = RoundUp(op_.workspace_bytes, kCacheLine);
    if (CheckedAdd(*offset, bytes, &op_.workspace_bytes)) return spk_status_success;
    return SPK_INVALID("the graph's tensors need a workspace of more than PTRDIFF_MAX bytes");
  }

  Location SourceOf(const GraphBox& box) const {
    const Location& start = op_.tensors[box.source].location;
    return {start.buffer, start.offset + static_cast<size_t>(box.offsets[GraphBox::kSource]) *
                                             SizeOf(box.conversion.from)};
  }

  void AddBytes(Location source, Location target, size_t bytes) {
    op_.steps[op_.step_count++] = {
        GraphStep::kBytes, nullptr, nullptr, nullptr, source, target, bytes};
  }

  void AddBox(const GraphBox& box, Location target) {
    const size_t sizes[] = {SizeOf(box.conversion.from), SizeOf(box.conversion.to), sizeof(float),
                            sizeof(float)};
    const auto in_bytes = [&](const int64_t* columns, size_t column) {
      return Signed(static_cast<size_t>(columns[column]) * sizes[column]);
    };
    const auto elements = static_cast<size_t>(box.elements());
    target.offset += in_bytes(box.offsets, GraphBox::kTarget);
    if (box.is_contiguous()) return AddBytes(SourceOf(box), target, elements * sizes[0]);

    TwinNest nest;
    nest.Reset(sizes[0]);
    nest.twin.Reset(0, in_bytes(box.offsets, GraphBox::kInputScaling),
                    in_bytes(box.offsets, GraphBox::kOutputScaling));
    for (size_t i = 0; i < box.depth; ++i) {
      const int64_t* strides = box.loops[i].strides;
      nest.Wrap({static_cast<size_t>(box.loops[i].count), in_bytes(strides, GraphBox::kSource),
                 in_bytes(strides, GraphBox::kTarget)},
                in_bytes(strides, GraphBox::kInputScaling),
                in_bytes(strides, GraphBox::kOutputScaling));
    }
    BoxPlan& plan = op_.plans[plans_++];
    plan.arena.ReleaseAll();
    if (box.converts) {
      plan.convert.Plan(*op_.cpu, RecipeOf(*op_.cpu, box.conversion), nest, elements, false,
                        plan.arena);
    } else {
      plan.copy.nest() = nest.data;
      plan.copy.Plan(*op_.cpu, elements * sizes[0], plan.arena);
    }
    op_.steps[op_.step_count++] = {box.converts ? GraphStep::kConvert : GraphStep::kCopy,
                                   nullptr,
                                   &box,
                                   &plan,
                                   SourceOf(box),
                                   target,
                                   0};
  }

  GraphOperator& op_;
  size_t plans_ = 0;
};

}  // namespace

spk_status Schedule(GraphOperator& op) { return Scheduler(op).Run(); }

}  // namespace spk
