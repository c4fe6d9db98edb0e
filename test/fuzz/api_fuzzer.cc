// Reads the fuzzer's bytes as a sequence of API calls on a few live operators. A model of the life
// cycle predicts each status, and the reference predicts each refusal, shape and result.
#include <array>
#include <memory>

#include "test/support/calls.h"
#include "test/support/random_cases.h"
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
    const Tensors inputs = RandomInputs(*planned_, random.Below(256));
    buffers_ = std::make_unique<Buffers>(*planned_, inputs, RandomPlacement(random));
    Expect(buffers_->SetUp(op_.get()), spk_status_success);
  }

  // Pointers that may be NULL, misaligned or overlapping. Whatever setup accepts must stay inside
  // the arena when it runs.
  void SetUpInArena(Random& random) {
    if (!planned_ || !IsRunnable(*planned_)) return;
    const std::vector<size_t> inputs = reference::InputCapacities(*planned_);
    const std::vector<size_t> outputs = reference::OutputCapacities(*planned_);
    const size_t size = planned_->element_size;
    size_t elements = 0;
    for (const size_t count : inputs) elements += count;
    for (const size_t count : outputs) elements += count;
    const GuardedBuffer arena(elements * size, random.Pick({Guard::kStart, Guard::kEnd}));
    const auto place = [&](const std::vector<size_t>& counts) {
      std::vector<void*> pointers(counts.size());
      for (size_t i = 0; i < counts.size(); ++i) {
        const size_t byte = random.Between(0, (elements - counts[i]) * size);
        if (!random.OneIn(32))
          pointers[i] = arena.data() + (random.OneIn(8) ? byte : byte / size * size);
      }
      return pointers;
    };
    const std::vector<void*> sources = place(inputs);
    const spk_status status =
        SetUpAs(created_.kind, op_.get(), {sources.begin(), sources.end()}, place(outputs));
    Require(status == spk_status_success || status == spk_status_invalid_parameter,
            "setup's status");
    Expect(spk_run_operator(op_.get(), nullptr),
           status == spk_status_success ? status : spk_status_invalid_state);
    Require(arena.CanariesIntact(), "a byte outside the arena changed");
    // The arena is about to go, and a reshape drops the pointers into it.
    Expect(Reshape(op_.get(), *planned_), spk_status_success);
    buffers_.reset();
  }

  void Run(Random& random) const {
    const Launcher launch = random.OneIn(2) ? OnShuffledTasks(random.Below(9)) : OnPool(0);
    if (!buffers_) return Expect(launch(op_.get()), spk_status_invalid_state);
    const Tensors inputs = buffers_->Inputs();
    Expect(launch(op_.get()), spk_status_success);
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
    if (kind == Kind::kSplit || kind == Kind::kConcat) {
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

void MakeCall(Random& random, std::unique_ptr<Model>& model) {
  if (!model || !model->usable() || random.OneIn(8)) {
    Case created = RandomOperator(random, RandomKind(random));
    if (random.OneIn(8)) DistortCreate(random, created);
    model = std::make_unique<Model>(created);
    if (!model->usable()) return;
  }
  switch (random.Below(12)) {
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
