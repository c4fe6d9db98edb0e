#include "test/support/runner.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "test/support/calls.h"
#include "test/support/crash_note.h"
#include "test/support/random_inputs.h"

namespace spk::test {
namespace {

std::string FindWrongShape(spk_operator_t op, const Case& c, spk_status status) {
  const std::optional<std::vector<Shape>> expected = reference::OutputShapes(c);
  if (!expected) return CheckRefusal(status, "spk_reshape_" + Name(c.kind));
  if (status != spk_status_success) return Refusal();
  return CheckPlannedShapes(op, *expected);
}

std::string FindWrongByte(const Tensors& outputs, const Tensors& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (outputs[i] == expected[i]) continue;
    const auto [got, want] =
        std::mismatch(outputs[i].begin(), outputs[i].end(), expected[i].begin());
    return "byte " + std::to_string(got - outputs[i].begin()) + " of output " + std::to_string(i) +
           " is " + std::to_string(*got) + ", not " + std::to_string(*want);
  }
  return "";
}

std::string FindWrongOutput(const Case& c, const Tensors& inputs, const Tensors& outputs) {
  constexpr uint8_t kBackground = GuardedBuffer::kCanary;
  switch (c.kind) {
    case Kind::kReduce:
      return reference::FindWrongResult(c, inputs[0], outputs[0]);
    case Kind::kConvert:
      return reference::FindWrongConversion(c, inputs, outputs[0], kBackground);
    case Kind::kGather:
    case Kind::kScatter:
      return FindWrongByte(outputs, {reference::MoveByIndex(c, inputs, kBackground)});
    case Kind::kArgReduce:
      return FindWrongByte(outputs, {reference::FindExtremes(c, inputs[0])});
    default:
      return FindWrongByte(outputs, reference::Move(c, inputs, kBackground));
  }
}

// Whether the last message has `number`, and not only as a part of another.
bool MessageHas(const std::string& number) {
  std::string numbers = std::string(spk_get_error_message()) + ' ';
  for (char& letter : numbers) {
    if (letter != '-' && (letter < '0' || letter > '9')) letter = ' ';
  }
  return numbers.find(' ' + number + ' ') != std::string::npos;
}

std::string InCase(const std::string& fault, const Case& c) {
  return fault.empty() ? "" : fault + " in " + ToString(c);
}

}  // namespace

std::string Refusal() { return std::string("refused with \"") + spk_get_error_message() + '"'; }

std::string CheckRefusal(spk_status status, const std::string& function_prefix) {
  if (status != spk_status_invalid_parameter && status != spk_status_unsupported_parameter) {
    return "not refused: status " + std::to_string(status);
  }
  const std::string message = spk_get_error_message();
  return message.rfind(function_prefix, 0) == 0 ? "" : Refusal() + ", naming another function";
}

std::string Circumstances(spk_operator_t op, const Placement& placement) {
  return std::string("; guard at the ") + (placement.guard == Guard::kEnd ? "end" : "start") +
         ", misaligned by " +
         ToString(Shape{placement.input_misalignment, placement.output_misalignment}) + "; " +
         spk_get_isa() + " plan: " + Describe(op);
}

std::string CheckPlannedShapes(spk_operator_t op, const std::vector<Shape>& expected) {
  const std::vector<Shape> shapes = OutputShapesOf(op, expected.size());
  if (shapes.size() != expected.size()) return Refusal();
  const std::string plan = Describe(op);
  if (plan.empty() || plan.find('\n') != std::string::npos)
    return "the plan is not one line: " + plan;
  const auto [got, want] = std::mismatch(shapes.begin(), shapes.end(), expected.begin());
  return got == shapes.end() ? "" : "output shape " + ToString(*got) + ", not " + ToString(*want);
}

Placement RandomPlacement(Random& random) {
  const auto misalignment = [&] { return random.OneIn(4) ? random.Below(64) : 0; };
  return {random.Pick({Guard::kEnd, Guard::kStart}), misalignment(), misalignment()};
}

BufferSet::BufferSet(const std::vector<size_t>& capacities,
                     const std::function<reference::Element(size_t)>& element_of, Guard guard,
                     size_t misalignment) {
  for (size_t i = 0; i < capacities.size(); ++i)
    sizes.push_back(capacities[i] * element_of(i).size);
  // As many as a graph can have, since its buffers differ in alignment.
  constexpr size_t kMostMappings = SPK_MAX_GRAPH_NODES + 1;
  if (sizes.size() <= kMostMappings) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      pointers.push_back(
          buffers.emplace_back(sizes[i], guard, misalignment * element_of(i).alignment).data());
    }
    return;
  }
  // Backwards, so that pieces cannot pass for one tensor.
  size_t end = std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  uint8_t* shared = buffers.emplace_back(end, guard, misalignment).data();
  for (const size_t size : sizes) pointers.push_back(shared + (end -= size));
}

Tensors BufferSet::Read() const {
  Tensors tensors;
  tensors.reserve(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    tensors.emplace_back(pointers[i], pointers[i] + sizes[i]);
  return tensors;
}

Buffers::Buffers(const Case& c, const Tensors& inputs, const Placement& placement)
    : kind_(c.kind),
      unwanted_(c.unwanted),
      inputs_(
          reference::InputCapacities(c), [&](size_t i) { return reference::InputElement(c, i); },
          placement.guard, placement.input_misalignment),
      outputs_(
          reference::OutputCapacities(c), [&](size_t) { return reference::OutputElement(c); },
          placement.guard, placement.output_misalignment) {
  WriteInputs(inputs);
}

void BufferSet::Write(const Tensors& tensors) const {
  for (size_t i = 0; i < tensors.size(); ++i) {
    std::copy(tensors[i].begin(), tensors[i].end(), pointers[i]);
  }
}

std::vector<void*> BufferSet::Arguments(const std::vector<size_t>& unwanted) const {
  std::vector<void*> arguments(sizes.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (sizes[i] != 0) arguments[i] = pointers[i];
  }
  for (const size_t index : unwanted) arguments[index] = nullptr;
  return arguments;
}

spk_status Buffers::SetUp(spk_operator_t op) const {
  const std::vector<void*> inputs = inputs_.Arguments();
  return SetUpAs(kind_, op, {inputs.begin(), inputs.end()}, outputs_.Arguments(unwanted_));
}

spk_status Buffers::Apply(const spk_operator* op, const spk_executor* executor) const {
  return spk_apply_operator(op, inputs_.Arguments().data(), outputs_.Arguments(unwanted_).data(),
                            executor);
}

bool BufferSet::Holds(const Tensors& tensors) const {
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!std::equal(tensors[i].begin(), tensors[i].end(), pointers[i])) return false;
  }
  return true;
}

bool BufferSet::CanariesIntact() const {
  return std::all_of(buffers.begin(), buffers.end(),
                     [](const GuardedBuffer& buffer) { return buffer.CanariesIntact(); });
}

void Buffers::FillOutputs(uint8_t byte) const {
  for (const GuardedBuffer& buffer : outputs_.buffers)
    std::memset(buffer.data(), byte, buffer.size());
}

std::string CheckReshape(spk_operator_t op, const Case& c) {
  // The copy is gone before the operator runs, so a sanitizer sees any array that was kept.
  const spk_status status = Reshape(op, Case(c));
  return InCase(FindWrongShape(op, c, status), c);
}

std::string CheckRunStatus(const Case& c, const Tensors& inputs, spk_status status) {
  const std::optional<reference::BadIndex> bad =
      TakesIndices(c.kind) ? reference::FindBadIndex(c, inputs[1]) : std::nullopt;
  if (!bad) return status == spk_status_success ? "" : InCase(Refusal(), c);
  const std::string position = std::to_string(bad->position);
  const std::string value = std::to_string(bad->value);
  const std::string extent = std::to_string(bad->extent);
  const bool refused = status == spk_status_invalid_parameter;
  if (refused && MessageHas(position) && MessageHas(value) && MessageHas(extent)) return "";
  return InCase((refused ? Refusal() : "status " + std::to_string(status)) + ", where index " +
                    position + " is " + value + " for an extent of " + extent,
                c);
}

std::string CheckOutputs(const Case& c, const Tensors& inputs, const Tensors& outputs) {
  return InCase(FindWrongOutput(c, inputs, outputs), c);
}

Outcome Execute(spk_operator_t op, const Case& c, const Tensors& inputs, const Launcher& launch,
                const Placement& placement, const Tensors& old_outputs) {
  if (op == nullptr) return {InCase(Refusal(), c), {}};
  const CrashNote note([&] { return InCase("a memory fault", c) + Circumstances(op, placement); });
  if (std::string fault = CheckReshape(op, c); !fault.empty()) return {fault, {}};
  const Buffers buffers(c, inputs, placement);
  buffers.WriteOutputs(old_outputs);
  if (buffers.SetUp(op) != spk_status_success) return {InCase(Refusal(), c), {}};
  if (std::string fault = CheckRunStatus(c, inputs, launch(op)); !fault.empty()) return {fault, {}};
  if (!buffers.CanariesIntact()) return {InCase("a byte outside the buffers changed", c), {}};
  if (!buffers.InputsAre(inputs)) return {InCase("an input changed", c), {}};
  return {"", buffers.Outputs()};
}

std::string CheckInputs(spk_operator_t op, const Case& c, const Tensors& inputs,
                        const Launcher& launch, Random& random) {
  const Placement placement = RandomPlacement(random);
  Outcome outcome = Execute(op, c, inputs, launch, placement);
  if (outcome.fault.empty()) outcome.fault = CheckOutputs(c, inputs, outcome.outputs);
  if (outcome.fault.empty()) return "";
  return outcome.fault + Circumstances(op, placement);
}

std::string Check(spk_operator_t op, const Case& c, const Launcher& launch, Random& random) {
  if (!reference::OutputShapes(c)) return InCase("the reference refuses the arguments", c);
  return CheckInputs(op, c, RandomInputs(c, random.Bits()), launch, random);
}

std::string Check(const Case& c, const Launcher& launch, Random& random) {
  return Check(Operator(c).get(), c, launch, random);
}

std::string Check(const Case& c, const Launcher& launch) {
  Random random(ElementCount(c.shape));
  return Check(c, launch, random);
}

std::string CheckViewStep(spk_view& view, const ViewStep& step) {
  const spk_view before = view;
  const std::optional<spk_view> expected = reference::Apply(before, step);
  const spk_status status = CallViewFunction(&view, step);
  std::string fault;
  if (!expected) {
    fault = CheckRefusal(status, "spk_view_");
    if (view.rank != before.rank || ToString(view) != ToString(before)) fault += " (view changed)";
  } else if (status != spk_status_success) {
    fault = Refusal();
  } else if (!reference::IsValid(view) || !reference::AreEquivalent(view, *expected)) {
    fault = ToString(view) + ", not " + ToString(*expected);
  }
  if (spk_view_is_contiguous(&view) != reference::IsContiguous(view)) {
    fault += " (wrong contiguity of " + ToString(view) + ")";
  }
  if (fault.empty()) return "";
  return fault + " from view function " + std::to_string(step.function) + " on " +
         ToString(before) + " with " + ToString(step.arguments);
}

void AbortIfFault(const std::string& fault) {
  if (fault.empty()) return;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}

}  // namespace spk::test
