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

// Which task wrote each output byte, and with what.
class Ledger {
 public:
  explicit Ledger(const Buffers& buffers) : buffers_(buffers), values_(buffers.Outputs()) {
    for (const Bytes& output : values_) writers_.emplace_back(output.size(), kNobody);
  }

  // Credits `writer` with the bytes that differ from the background, and restores the background.
  void Collect(uint16_t writer, uint8_t background) {
    const Tensors outputs = buffers_.Outputs();
    const Bytes clean(kBlock, background);
    for (size_t i = 0; i < outputs.size(); ++i) {
      for (size_t start = 0; start < outputs[i].size(); start += kBlock) {
        const size_t end = std::min(outputs[i].size(), start + kBlock);
        if (std::memcmp(&outputs[i][start], clean.data(), end - start) == 0) continue;
        for (size_t byte = start; byte < end; ++byte) {
          if (outputs[i][byte] != background) Record(i, byte, writer, outputs[i][byte]);
        }
      }
    }
    buffers_.FillOutputs(background);
  }

  // Puts back what the tasks wrote, for the caller's last step to read.
  void Replay(uint8_t background) const {
    Tensors outputs = values_;
    for (size_t i = 0; i < outputs.size(); ++i) {
      for (size_t byte = 0; byte < outputs[i].size(); ++byte) {
        if (writers_[i][byte] >= kCaller) outputs[i][byte] = background;
      }
    }
    buffers_.WriteOutputs(outputs);
  }

  const Tensors& values() const { return values_; }
  size_t shared_bytes() const { return shared_bytes_; }

  static constexpr uint16_t kCaller = UINT16_MAX - 1;

 private:
  static constexpr uint16_t kNobody = UINT16_MAX;
  static constexpr size_t kBlock = 256;

  void Record(size_t output, size_t byte, uint16_t writer, uint8_t value) {
    uint16_t& known = writers_[output][byte];
    if (writer == kCaller && known < kCaller && value == values_[output][byte]) return;  // replayed
    if (known != kNobody && known != writer) ++shared_bytes_;
    known = writer;
    values_[output][byte] = value;
  }

  const Buffers& buffers_;
  Tensors values_;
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
  for (const uint8_t background : {0x00, 0xFF}) {
    buffers.FillOutputs(background);
    const Launcher launch = OnExecutor(threads, [&](size_t count, const Task& task) {
      tasks = count;
      for (size_t i = 0; i < count; ++i) {
        task(i);
        ledger.Collect(static_cast<uint16_t>(i), background);
      }
      ledger.Replay(background);
    });
    EXPECT_EQ(launch(op.get()), spk_status_success);
    // Small work, and the last step of a reduction or a pad, run on the calling thread.
    ledger.Collect(Ledger::kCaller, background);
  }
  EXPECT_EQ(ledger.shared_bytes(), 0U) << Describe(op.get());
  EXPECT_EQ(CheckOutputs(c, inputs, ledger.values()), "") << Describe(op.get());
  return tasks;
}

using DisjointTasks = testing::TestWithParam<Kind>;

TEST_P(DisjointTasks, CoverTheOutput) {
  Random random(VariedSeed(static_cast<uint64_t>(GetParam())));
  const size_t wanted = ScaledByEffort(12);
  size_t divided = 0;
  for (size_t tries = 0; divided < wanted; ++tries) {
    ASSERT_LT(tries, 20 * wanted) << "too few plans have more than one task";
    const Case c = RandomCase(random, GetParam(), random.Between(150000, 500000));
    const size_t threads = random.Pick<size_t>({0, 2, 3, 16});
    if (CheckTasksAlone(c, threads, RandomPlacement(random)) > 1) ++divided;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, DisjointTasks, testing::ValuesIn(kAllKinds),
                         [](const auto& kind) { return Name(kind.param); });

}  // namespace
}  // namespace spk::test
