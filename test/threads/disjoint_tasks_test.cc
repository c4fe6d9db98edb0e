// Runs each task of a plan alone, to see that tasks write disjoint bytes and cover the output.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "test/support/calls.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

// Which task wrote each output byte. A run may have several phases, each of which sees what those
// before it have written.
class Ledger {
 public:
  explicit Ledger(const Buffers& buffers) : buffers_(buffers) {
    for (const Bytes& output : buffers.Outputs()) writers_.emplace_back(output.size(), kNobody);
  }

  void RunPhase(size_t count, const Task& task) {
    const Tensors before = buffers_.Outputs();
    Tensors after = before;
    for (size_t i = 0; i < count; ++i, buffers_.WriteOutputs(before)) {
      task(i);
      const Tensors outputs = buffers_.Outputs();
      for (size_t output = 0; output < outputs.size(); ++output) {
        Credit(static_cast<uint16_t>(i), before[output], outputs[output], writers_[output],
               after[output]);
      }
    }
    buffers_.WriteOutputs(after);
  }

  size_t shared_bytes() const { return shared_bytes_; }

 private:
  static constexpr uint16_t kNobody = UINT16_MAX;
  static constexpr size_t kBlock = 256;

  void Credit(uint16_t writer, const Bytes& before, const Bytes& now,
              std::vector<uint16_t>& writers, Bytes& after) {
    for (size_t start = 0; start < now.size(); start += kBlock) {
      const size_t end = std::min(now.size(), start + kBlock);
      if (std::memcmp(&now[start], &before[start], end - start) == 0) continue;
      for (size_t byte = start; byte < end; ++byte) {
        if (now[byte] == before[byte]) continue;
        if (writers[byte] != kNobody && writers[byte] != writer) ++shared_bytes_;
        writers[byte] = writer;
        after[byte] = now[byte];
      }
    }
  }

  const Buffers& buffers_;
  std::vector<std::vector<uint16_t>> writers_;
  size_t shared_bytes_ = 0;
};

// Returns the number of tasks.
size_t CheckTasksAlone(const Case& c, size_t threads, const Placement& placement) {
  SCOPED_TRACE(ToString(c));
  const Operator op(c);
  const Tensors inputs = RandomInputs(c, threads);
  const Buffers buffers(c, inputs, placement);
  EXPECT_EQ(Reshape(op.get(), c), spk_status_success);
  EXPECT_EQ(buffers.SetUp(op.get()), spk_status_success);
  Ledger ledger(buffers);
  size_t tasks = 0;
  // Every write shows against at least one of two backgrounds.
  for (const uint8_t background : {uint8_t{0}, GuardedBuffer::kCanary}) {
    buffers.FillOutputs(background);
    const Launcher launch = OnExecutor(threads, [&](size_t count, const Task& task) {
      tasks = count;
      ledger.RunPhase(count, task);
    });
    EXPECT_EQ(launch(op.get()), spk_status_success);
  }
  EXPECT_EQ(ledger.shared_bytes(), 0U) << Describe(op.get());
  EXPECT_EQ(CheckOutputs(c, inputs, buffers.Outputs()), "") << Describe(op.get());
  return tasks;
}

using DisjointTasks = testing::TestWithParam<Kind>;

TEST_P(DisjointTasks, CoverTheOutput) {
  Random random(VariedSeed(static_cast<uint64_t>(GetParam())));
  const size_t wanted = ScaledByEffort(12);
  size_t divided = 0;
  for (size_t tries = 0; divided < wanted; ++tries) {
    ASSERT_LT(tries, 20 * wanted) << "too few plans have more than one task";
    const Case c = RandomCase(random, GetParam(), random.Between(220000, 600000));
    const size_t threads = random.Pick<size_t>({0, 2, 3, 16});
    if (CheckTasksAlone(c, threads, RandomPlacement(random)) > 1) ++divided;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, DisjointTasks, testing::ValuesIn(kAllKinds),
                         [](const auto& kind) { return Name(kind.param); });

}  // namespace
}  // namespace spk::test
