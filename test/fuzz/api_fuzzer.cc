// Reads the fuzzer's bytes as a sequence of API calls on a few live operators. A model of the life
// cycle predicts each status, and the reference predicts each refusal, shape and result.
#include <algorithm>
#include <array>
#include <memory>

#include "test/support/calls.h"
#include "test/support/graph_runner.h"
#include "test/support/random_cases.h"
#include "test/support/random_graphs.h"
#include "test/support/random_inputs.h"
#include "test/support/reference.h"
#include "test/support/runner.h"
#include "test/support/wild_cases.h"

namespace spk::test {
namespace {

// An operator, and what the calls so far must have left in it.
class Model {
 public:
  explicit Model(const Case& created) : created_(created), op_(created) {
    const bool made = op_.get() != nullptr;
    Require(made == reference::CanCreate(created), made ? "created" : spk_get_error_message());
  }

  // A million pieces are valid, but too slow to draw arguments for.
  bool usable() const { return op_.get() != nullptr && created_.pieces <= 300; }

  void ReshapeAtRandom(Random& random) {
    const size_t scale = random.OneIn(16) ? random.Below(13) : random.Below(8);
    Case c = RandomReshape(random, created_, random.Between(32, 63) << scale);
    if (random.OneIn(3)) DistortReshape(random, c);
    AbortIfFault(CheckReshape(op_.get(), c));
    buffers_.reset();
    planned_.reset();
    if (reference::OutputShapes(c)) planned_ = c;
  }

  void SetUp(Random& random) {
    if (!planned_) return Expect(SetUpWithNulls(created_.kind), spk_status_invalid_state);
    if (!IsRunnable(*planned_)) return;
    Tensors inputs = RandomInputs(*planned_, random.Below(256));
    if (TakesIndices(created_.kind) && random.OneIn(4))
      DistortIndices(random, *planned_, inputs[1]);
    buffers_ = std::make_unique<Buffers>(*planned_, inputs, RandomPlacement(random));
    Expect(buffers_->SetUp(op_.get()), spk_status_success);
  }

  // Pointers that may be NULL, misaligned or overlapping. Whatever setup accepts must stay inside
  // the arena when it runs.
  void SetUpInArena(Random& random) {
    if (!planned_ || !IsRunnable(*planned_)) return;
    const Case& c = *planned_;
    const std::vector<size_t> inputs = reference::InputCapacities(c);
    const std::vector<size_t> outputs = reference::OutputCapacities(c);
    size_t bytes = 0;
    for (size_t i = 0; i < inputs.size(); ++i)
      bytes += inputs[i] * reference::InputElement(c, i).size;
    for (const size_t count : outputs) bytes += count * reference::OutputElement(c).size;
    bytes += (0 - bytes) % sizeof(int64_t);
    const GuardedBuffer arena(bytes, random.Pick({Guard::kStart, Guard::kEnd}));
    // As indices these are 0, -1 and a bad one.
    const auto fill = random.Pick<uint8_t>({0, 0xFF, GuardedBuffer::kCanary});
    std::fill_n(arena.data(), bytes, fill);
    const auto place = [&](size_t count, size_t size) -> void* {
      const size_t byte = random.Between(0, bytes - count * size);
      if (random.OneIn(count == 0 ? 2 : 32)) return nullptr;
      return arena.data() + (random.OneIn(8) ? byte : byte / size * size);
    };
    std::vector<const void*> sources(inputs.size());
    std::vector<void*> targets(outputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      sources[i] = place(inputs[i], reference::InputElement(c, i).size);
    for (size_t i = 0; i < outputs.size(); ++i)
      targets[i] = place(outputs[i], reference::OutputElement(c).size);
    const spk_status status = SetUpAs(c.kind, op_.get(), sources, targets);
    Require(status == spk_status_success || status == spk_status_invalid_parameter,
            "setup's status");
    const spk_status ran = spk_run_operator(op_.get(), nullptr);
    if (status == spk_status_success) {
      const Bytes indices(TakesIndices(c.kind) ? inputs[1] * reference::InputElement(c, 1).size : 0,
                          fill);
      AbortIfFault(CheckRunStatus(c, {{}, indices}, ran));
    } else {
      Expect(ran, spk_status_invalid_state);
    }
    Require(arena.CanariesIntact(), "a byte outside the arena changed");
    // The arena is about to go, and a reshape drops the pointers into it.
    Expect(Reshape(op_.get(), *planned_), spk_status_success);
    buffers_.reset();
  }

  void Run(Random& random) const {
    const Launcher launch = random.OneIn(2) ? OnShuffledTasks(random.Below(9)) : OnPool(0);
    if (!buffers_) return Expect(launch(op_.get()), spk_status_invalid_state);
    const Tensors inputs = buffers_->Inputs();
    AbortIfFault(CheckRunStatus(*planned_, inputs, launch(op_.get())));
    Require(buffers_->CanariesIntact() && buffers_->InputsAre(inputs), "a stray write");
    AbortIfFault(CheckOutputs(*planned_, inputs, buffers_->Outputs()));
  }

  void Query(Random& random) const {
    const spk_status expected = planned_ ? spk_status_success : spk_status_invalid_state;
    std::vector<char> text(random.Between(1, 256));
    Expect(spk_describe_operator(op_.get(), text.data(), text.size()), expected);
    const size_t outputs = created_.kind == Kind::kSplit ? created_.pieces : 1;
    Require(OutputShapesOf(op_.get(), SIZE_MAX).size() == (planned_ ? outputs : 0), "output count");
  }

  void CallAsOtherKind(Random& random, Kind kind) const {
    if (kind == created_.kind) return;
    Expect(Reshape(op_.get(), RandomCase(random, kind, 16)), spk_status_invalid_parameter);
    if (HasOwnSetup(kind)) {
      Expect(SetUpWithNulls(kind), spk_status_invalid_parameter);
    }
  }

 private:
  spk_status SetUpWithNulls(Kind kind) const {
    return SetUpAs(kind, op_.get(), std::vector<const void*>(created_.pieces),
                   std::vector<void*>(created_.pieces));
  }

  void Require(bool holds, const std::string& fault) const {
    if (!holds) AbortIfFault(fault + " in " + ToString(planned_.value_or(created_)));
  }

  void Expect(spk_status status, spk_status expected) const {
    Require(status == expected, "status " + std::to_string(status) + ", not " +
                                    std::to_string(expected) + ", after " +
                                    spk_get_error_message());
  }

  Case created_;
  Operator op_;
  std::optional<Case> planned_;
  std::unique_ptr<Buffers> buffers_;
};

Kind RandomKind(Random& random) { return kAllKinds[random.Below(kAllKinds.size())]; }

// One graph, which may be wild, through a few reshapes.
void UseGraph(Random& random) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  const size_t scale = random.OneIn(16) ? random.Below(11) : random.Below(6);
  Graph graph = RandomGraph(random, random.Between(32, 63) << scale, 8);
  if (random.OneIn(3)) DistortGraph(random, graph);
  const Operator op(graph);
  AbortIfFault(CheckAny(op.get(), graph, kMostBytes, random));
  for (size_t more = op.get() != nullptr ? random.Below(3) : 0; more != 0; --more)
    AbortIfFault(CheckAny(op.get(), WithOtherShapes(random, graph), kMostBytes, random));
}

void MakeCall(Random& random, std::unique_ptr<Model>& model) {
  if (!model || !model->usable() || random.OneIn(8)) {
    Case created = RandomOperator(random, RandomKind(random));
    if (random.OneIn(8)) DistortCreate(random, created);
    model = std::make_unique<Model>(created);
    if (!model->usable()) return;
  }
  switch (random.Below(14)) {
    case 0:
      return model->Query(random);
    case 1:
      return model->ReshapeAtRandom(random);
    case 2:
      return model->SetUp(random);
    case 3:
      return model->SetUpInArena(random);
    case 4:
      return model->Run(random);
    case 5:
      return model->CallAsOtherKind(random, RandomKind(random));
    case 6:
      return AbortIfFault(CheckWildViewChain(random));
    case 7:
      return AbortIfFault(CheckWildNormalizers(random));
    case 8:
    case 9:
      return UseGraph(random);
    default:
      model->ReshapeAtRandom(random);
      model->SetUp(random);
      return model->Run(random);
  }
}

}  // namespace
}  // namespace spk::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  spk::test::Random random(data, size);
  std::array<std::unique_ptr<spk::test::Model>, 2> models;
  for (int calls = 0; calls < 12 && !random.exhausted(); ++calls) {
    spk::test::MakeCall(random, models[random.Below(models.size())]);
  }
  return 0;
}
