#include "test/support/graph_runner.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>

#include "test/support/calls.h"
#include "test/support/crash_note.h"
#include "test/support/numbers.h"
#include "test/support/random_graphs.h"
#include "test/support/reference_graph.h"

namespace spk::test {
namespace {

using reference::Expected;

std::vector<TensorType> OutputTypes(const Graph& graph, const reference::Inference& inferred) {
  std::vector<TensorType> types;
  types.reserve(graph.outputs.size() + 1);
  for (const size_t output : graph.outputs) types.push_back(inferred.tensors[output]);
  return types;
}

BufferSet Place(const std::vector<TensorType>& tensors, Guard guard, size_t misalignment) {
  Shape counts;
  for (const TensorType& tensor : tensors) counts.push_back(ElementCount(tensor.shape));
  const auto element_of = [&](size_t i) {
    return reference::Element{SizeOf(tensors[i].type), SizeOf(tensors[i].type)};
  };
  return {counts, element_of, guard, misalignment};
}

// Whole words, since it is aligned to 8 bytes.
std::vector<TensorType> WithWorkspace(std::vector<TensorType> outputs, size_t bytes) {
  outputs.push_back({spk_datatype_i64, {(bytes + 7) / 8}});
  return outputs;
}

std::string FindWrongElement(spk_datatype type, const uint8_t* got, const Expected& expected) {
  if (std::equal(expected.bytes.begin(), expected.bytes.end(), got)) return "";
  const size_t size = SizeOf(type);
  for (size_t i = 0; i < expected.slack.size(); ++i) {
    const uint8_t* want = &expected.bytes[i * size];
    if (expected.slack[i] == Expected::kAnything || std::equal(want, want + size, got + i * size))
      continue;
    if (expected.slack[i] == Expected::kAnyNan && std::isnan(LoadFloat(type, got, i))) continue;
    return "element " + std::to_string(i) + " has the bytes " +
           ToString(Shape(got + i * size, got + (i + 1) * size)) + ", not " +
           ToString(Shape(want, want + size));
  }
  return "";
}

bool MessageNamesNode(size_t node) {
  const std::string message = spk_get_error_message();
  const std::string name = "node " + std::to_string(node);
  const size_t at = message.find(name);
  return at != std::string::npos && std::isdigit(message[at + name.size()]) == 0;
}

std::string FindWrongShape(spk_operator_t op, const Graph& graph) {
  const reference::Inference inferred = reference::Infer(graph);
  if (op == nullptr) return inferred.is_valid ? Refusal() : "";
  // The copy is gone before the operator runs, so a sanitizer sees any array that was kept.
  const spk_status status = Reshape(op, Graph(graph));
  // The workspace is then free to pass the limit on sizes.
  if (status != spk_status_success && inferred.bytes() > PTRDIFF_MAX / 2)
    return CheckRefusal(status, "spk_reshape_graph");
  if (!inferred.is_valid) {
    std::string fault = CheckRefusal(status, "spk_reshape_graph");
    if (!fault.empty() || !inferred.bad_node || MessageNamesNode(*inferred.bad_node)) return fault;
    return Refusal() + ", where the first bad node is " + std::to_string(*inferred.bad_node);
  }
  if (status != spk_status_success) return Refusal();
  std::vector<Shape> expected;
  for (const TensorType& output : OutputTypes(graph, inferred)) expected.push_back(output.shape);
  expected.push_back({WorkspaceSize(op)});
  return CheckPlannedShapes(op, expected);
}

std::string InGraph(const std::string& fault, const Graph& graph) {
  return fault.empty() ? "" : fault + " in" + ToString(graph);
}

}  // namespace

size_t WorkspaceSize(const spk_operator* op) {
  size_t bytes = SIZE_MAX;
  spk_get_graph_workspace_size(op, &bytes);
  return bytes;
}

GraphBuffers::GraphBuffers(const spk_operator* op, const Graph& graph, const Tensors& values,
                           const Placement& placement)
    : graph_(graph),
      values_(values),
      output_types_(OutputTypes(graph, reference::Infer(graph))),
      aliases_(graph.outputs.size()),
      input_set_(Place(graph.inputs, placement.guard, placement.input_misalignment)),
      output_set_(Place(WithWorkspace(output_types_, WorkspaceSize(op)), placement.guard,
                        placement.output_misalignment)) {
  input_set_.Write(values);
  inputs = input_set_.Arguments();
  outputs = output_set_.Arguments();
  for (size_t i = 0; i < aliases_.size(); ++i) {
    if (spk_get_graph_alias(op, i, &aliases_[i].input, &aliases_[i].offset) != spk_status_success)
      AbortIfFault(InGraph(Refusal(), graph));
  }
}

spk_status GraphBuffers::SetUp(spk_operator_t op) const {
  // Copies that end where the header says, and are gone before the run.
  const std::vector<void*> sources = inputs;
  const std::vector<void*> targets(outputs.begin(), outputs.end() - 1);
  return spk_setup_graph(op, sources.data(), targets.data(), outputs.back());
}

spk_status GraphBuffers::Apply(const spk_operator* op, const spk_executor* executor) const {
  return spk_apply_operator(op, inputs.data(), outputs.data(), executor);
}

void GraphBuffers::UseAliases(Random& random) {
  for (size_t i = 0; i < aliases_.size(); ++i) {
    const auto [input, offset] = aliases_[i];
    if (input >= inputs.size()) continue;
    outputs[i] = random.Pick<void*>({outputs[i], nullptr, input_set_.pointers[input] + offset});
  }
}

std::string GraphBuffers::Check() const {
  if (!input_set_.CanariesIntact() || !output_set_.CanariesIntact())
    return "a byte outside the buffers changed";
  if (!input_set_.Holds(values_)) return "an input changed";
  const std::vector<Expected> expected = reference::Evaluate(graph_, values_);
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto [input, offset] = aliases_[i];
    const spk_datatype type = output_types_[i].type;
    const std::string name = "output " + std::to_string(i);
    std::string fault;
    if (input != SPK_NO_TENSOR) {
      if (input >= values_.size() || offset + expected[i].bytes.size() > values_[input].size())
        return name + " is an alias outside the inputs";
      fault = FindWrongElement(type, values_[input].data() + offset, expected[i]);
      if (!fault.empty()) return fault.append(" in the alias of ").append(name);
    }
    if (outputs[i] != output_set_.pointers[i]) continue;
    fault = FindWrongElement(type, output_set_.pointers[i], expected[i]);
    if (!fault.empty()) return fault.append(" in ").append(name);
  }
  return "";
}

bool GraphBuffers::IsUntouched() const {
  Tensors canaries;
  for (const size_t size : output_set_.sizes) canaries.emplace_back(size, GuardedBuffer::kCanary);
  return input_set_.Holds(values_) && output_set_.Holds(canaries);
}

std::string CheckReshape(spk_operator_t op, const Graph& graph) {
  const CrashNote note([&] { return InGraph("a memory fault", graph); });
  return InGraph(FindWrongShape(op, graph), graph);
}

std::string Check(spk_operator_t op, const Graph& graph, const Launcher& launch, Random& random) {
  if (!reference::Infer(graph).is_valid) return InGraph("the reference refuses", graph);
  if (std::string fault = CheckReshape(op, graph); !fault.empty()) return fault;
  const Placement placement = RandomPlacement(random);
  const auto explain = [&](const std::string& fault) {
    return InGraph(fault, graph) + Circumstances(op, placement);
  };
  const CrashNote note([&] { return explain("a memory fault"); });
  GraphBuffers buffers(op, graph, RandomInputs(graph, random.Bits()), placement);
  if (random.OneIn(2)) buffers.UseAliases(random);
  const bool ran =
      random.OneIn(4) ? buffers.Apply(op) == spk_status_success
                      : buffers.SetUp(op) == spk_status_success && launch(op) == spk_status_success;
  const std::string fault = ran ? buffers.Check() : Refusal();
  return fault.empty() ? "" : explain(fault);
}

std::string CheckAny(spk_operator_t op, const Graph& graph, size_t most_bytes, Random& random) {
  const reference::Inference inferred = reference::Infer(graph);
  if (!inferred.is_valid || inferred.bytes() > most_bytes) return CheckReshape(op, graph);
  return Check(op, graph, OnShuffledTasks(random.Below(9)), random);
}

}  // namespace spk::test
