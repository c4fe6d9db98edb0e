#include "src/graph/graph.h"

namespace spk {
namespace {

class GraphRun {
 public:
  GraphRun(const spk_operator& op, const Buffers& buffers, const Threads& threads)
      : op_(static_cast<const GraphOperator&>(op)), buffers_(buffers), threads_(threads) {}

  void Run() const {
    for (const GraphStep* step = op_.steps; step != op_.steps + op_.step_count; ++step) {
      if (step->kind == GraphStep::kNode) {
        RunNode(*step->node);
        continue;
      }
      uint8_t* target = At(step->target);
      if (step->kind == GraphStep::kBytes) {
        CopyBytes(SourceOf(*step), target, step->bytes);
      } else if (step->kind == GraphStep::kCopy) {
        step->plan->copy.Run(SourceOf(*step), target, threads_);
      } else {
        const void* scalings[4];
        FindScaling(step->box->conversion.input, scalings);
        FindScaling(step->box->conversion.output, scalings + 2);
        step->plan->convert.Run(SourceOf(*step), target, scalings, false, threads_);
      }
    }
  }

 private:
  // Nothing is written through an input's pointer. That of an empty tensor or a skipped output is
  // NULL.
  uint8_t* At(Location location) const {
    if (location.buffer == Location::kNowhere) return nullptr;
    void* base = location.buffer < op_.num_inputs
                     ? const_cast<void*>(buffers_.inputs[location.buffer])
                     : buffers_.outputs[location.buffer - op_.num_inputs];
    return base != nullptr ? static_cast<uint8_t*>(base) + location.offset : nullptr;
  }

  const uint8_t* SourceOf(const GraphStep& step) const {
    return step.box != nullptr && step.box->value != nullptr ? step.box->value : At(step.source);
  }

  void FindScaling(const spk_node_scaling* scaling, const void** arrays) const {
    arrays[0] = scaling != nullptr ? At({scaling->scales, 0}) : nullptr;
    arrays[1] = scaling != nullptr ? At({scaling->zero_points, 0}) : nullptr;
  }

  void CopyBytes(const uint8_t* source, uint8_t* target, size_t bytes) const {
    if (target == nullptr || target == source) return;
    const RowMover mover = {op_.cpu, ShouldStream(*op_.cpu, bytes)};
    threads_.Share(DivideRoundingUp(bytes, kOnePassTileBytes), bytes,
                   [&](size_t begin, size_t end) {
                     const size_t start = begin * kOnePassTileBytes;
                     mover.Move(source + start, target + start,
                                std::min(end * kOnePassTileBytes, bytes) - start, kOnce, kOnce);
                     if (mover.streams) FinishStreaming();
                   });
  }

  void RunNode(const GraphNode& node) const {
    const spk_operator& op = *node.op;
    void* on_stack[GraphOperator::kStackPointers];
    void** inputs = op.num_inputs + op.num_outputs <= GraphOperator::kStackPointers
                        ? on_stack
                        : reinterpret_cast<void**>(At({op_.workspace_buffer(), node.pointers_at}));
    void** outputs = inputs + op.num_inputs;
    for (size_t i = 0; i < node.num_inputs(); ++i)
      inputs[i] = At(op_.StorageOf(node.input(i)).location);
    if (node.given.type == spk_node_convert) {
      FindScaling(&node.given.as.convert.input, const_cast<const void**>(inputs + 1));
      FindScaling(&node.given.as.convert.output, const_cast<const void**>(inputs + 3));
    }
    for (size_t i = 0; i < op.num_outputs; ++i) {
      const GraphTensor& result = op_.tensors[node.first_result + i];
      outputs[i] = result.is_needed && !result.is_fused ? At(result.location) : nullptr;
    }
    op.engine->run(op, {inputs, outputs, Overlap::kNone}, threads_);
  }

  const GraphOperator& op_;
  const Buffers& buffers_;
  const Threads& threads_;
};

__attribute__((cold)) void Describe(const spk_operator& base, Text& text) {
  const auto& op = static_cast<const GraphOperator&>(base);
  text.Append("%zu steps, %zu bytes of workspace", op.step_count, op.workspace_bytes);
  for (const GraphStep* step = op.steps; step != op.steps + op.step_count; ++step) {
    text.Append(" | ");
    if (step->kind == GraphStep::kNode) {
      text.Append("node %td, %s: ", step->node - op.nodes, step->node->op->kind->name);
      step->node->op->engine->describe(*step->node->op, text);
    } else if (step->kind == GraphStep::kBytes) {
      text.Append("%zu bytes", step->bytes);
    } else if (step->kind == GraphStep::kCopy) {
      step->plan->copy.Describe(text);
    } else {
      step->plan->convert.Describe(text);
    }
  }
}

}  // namespace

constexpr Engine kGraphEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      GraphRun(op, buffers, threads).Run();
    },
    Describe};

}  // namespace spk
