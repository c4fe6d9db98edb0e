// Uses of the library from several threads at once. ThreadSanitizer watches them for races.
#include <gtest/gtest.h>
#include <pthreadpool.h>

#include <cstdlib>

#include "test/support/calls.h"
#include "test/support/graph_runner.h"
#include "test/support/numbers.h"
#include "test/support/random_cases.h"
#include "test/support/random_graphs.h"
#include "test/support/random_indices.h"
#include "test/support/random_inputs.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

// Large enough to be shared among threads.
constexpr size_t kSharedBytes = 300000;

void CheckEachKind(size_t seed, const Launcher& launch) {
  Random random(VariedSeed(seed));
  for (const Kind kind : kAllKinds) {
    EXPECT_EQ(Check(RandomCase(random, kind, kSharedBytes), launch, random), "");
  }
}

void UseFirstFromManyThreads() {
  std::vector<std::string> isas(kAllKinds.size());
  std::vector<Case> cases;
  cases.reserve(kAllKinds.size());
  Random random(1);
  for (const Kind kind : kAllKinds) cases.push_back(RandomCase(random, kind, 4000));
  OnThreads(cases.size(), [&](size_t i) {
    if (i % 4 == 0) spk_get_isa();
    AbortIfFault(Check(cases[i]));
    isas[i] = spk_get_isa();
  });
  std::exit(isas == std::vector<std::string>(isas.size(), spk_get_isa()) ? 0 : 1);
}

// GoogleTest starts death tests first, so each child finds the library unused.
TEST(ConcurrencyDeathTest, FirstUseFromManyThreads) {
  for (size_t i = ScaledByEffort(10); i > 0; --i) {
    EXPECT_EXIT(UseFirstFromManyThreads(), testing::ExitedWithCode(0), "");
  }
}

TEST(Concurrency, ManyOperatorsOnOnePool) {
  const Launcher pool = OnPool(3);
  OnThreads(4, [&](size_t i) { CheckEachKind(i, pool); });
}

TEST(Concurrency, ManyThreadsApplyOneOperator) {
  Random random(VariedSeed(5));
  pthreadpool* pool = pthreadpool_create(2);
  const spk_executor executor = spk_pthreadpool_executor(pool, true);
  for (size_t i = ScaledByEffort(8) * kAllKinds.size(); i > 0; --i) {
    const Case c =
        RandomCase(random, kAllKinds[i % kAllKinds.size()], kSharedBytes >> random.Below(8));
    const Operator op(c);
    ASSERT_EQ(Reshape(op.get(), c), spk_status_success);
    OnThreads(3, [&](size_t thread) {
      const Tensors inputs = RandomInputs(c, thread);
      const Buffers buffers(c, inputs);
      EXPECT_EQ(buffers.Apply(op.get(), thread != 0 ? &executor : nullptr), spk_status_success);
      EXPECT_EQ(CheckOutputs(c, inputs, buffers.Outputs()), "");
    });
  }
  pthreadpool_destroy(pool);
}

TEST(Concurrency, ManyThreadsApplyOneGraph) {
  Random random(VariedSeed(8));
  pthreadpool* pool = pthreadpool_create(2);
  const spk_executor executor = spk_pthreadpool_executor(pool, true);
  for (size_t i = ScaledByEffort(40); i > 0; --i) {
    const Graph graph = RandomGraph(random, kSharedBytes >> random.Below(8), 6);
    const Operator op(graph);
    ASSERT_EQ(CheckReshape(op.get(), graph), "");
    OnThreads(3, [&](size_t thread) {
      const GraphBuffers buffers(op.get(), graph, RandomInputs(graph, thread));
      EXPECT_EQ(buffers.Apply(op.get(), thread != 0 ? &executor : nullptr), spk_status_success);
      EXPECT_EQ(buffers.Check(), "") << ToString(graph);
    });
  }
  pthreadpool_destroy(pool);
}

TEST(Concurrency, ManyPools) {
  OnThreads(3, [](size_t i) { CheckEachKind(10 + i, OnPool(2 + i)); });
}

// No two neighbouring tasks are ordered, so a race between them shows however they are scheduled.
Launcher OnThreadsInTurn() {
  constexpr size_t kThreads = 5;
  return OnExecutor(kThreads, [](size_t count, const Task& task) {
    OnThreads(kThreads, [&](size_t first) {
      for (size_t i = first; i < count; i += kThreads) task(i);
    });
  });
}

TEST(Concurrency, TasksOnTheHostsThreads) {
  for (size_t i = ScaledByEffort(10); i > 0; --i) CheckEachKind(20 + i, OnThreadsInTurn());
}

TEST(Concurrency, TasksOfAGraphOnTheHostsThreads) {
  Random random(VariedSeed(9));
  for (size_t i = ScaledByEffort(20); i > 0; --i) {
    const Graph graph = RandomGraph(random, kSharedBytes, 6);
    ASSERT_EQ(Check(Operator(graph).get(), graph, OnThreadsInTurn(), random), "");
  }
}

TEST(Concurrency, TheLastOfDuplicateUpdatesWins) {
  Random random(VariedSeed(6));
  const Launcher pool = OnPool(3);
  for (const Case& gather :
       {Gather({5000}, {100000}, 0), Gather({40, 64}, {2000}, 0), Gather({4, 20000}, {9}, 0),
        Gather({3000, 8}, {40}, 1), GatherElements({40, 64}, {2000, 64}, 0),
        GatherElements({3, 500}, {3, 40000}, 1), GatherNd({9, 7, 16}, {8000, 2})}) {
    for (const Pattern pattern : {Pattern::kAny, Pattern::kFew, Pattern::kRepeating}) {
      const Case c = gather.WithKind(Kind::kScatter).WithIndexType(random.Pick(kIndexTypes));
      Tensors inputs = RandomInputs(c, random.Bits());
      inputs[1] = EncodeIntegers(c.index_type, IndicesWith(pattern, false, c, random));
      const Launcher launch = pattern == Pattern::kFew ? pool : OnThreadsInTurn();
      EXPECT_EQ(CheckInputs(Operator(c).get(), c, inputs, launch, random), "");
    }
  }
}

// Other threads may find them, but the message is the caller's and names the first.
TEST(Concurrency, BadIndicesInSeveralTasks) {
  Random random(VariedSeed(7));
  Ints indices(300000);
  for (size_t i = 123456; i < indices.size(); i += 9999) indices[i] = static_cast<int64_t>(i) + 1;
  for (const Kind kind : {Kind::kGather, Kind::kScatter}) {
    const Case c = Gather({1000}, {indices.size()}, 0).WithKind(kind);
    Tensors inputs = RandomInputs(c, 1);
    inputs[1] = EncodeIntegers(c.index_type, indices);
    EXPECT_EQ(CheckInputs(Operator(c).get(), c, inputs, OnThreadsInTurn(), random), "");
  }
}

TEST(Concurrency, EachThreadHasItsOwnMessage) {
  OnThreads(4, [](size_t i) {
    const std::string size = std::to_string(1000 + i);
    for (int round = 0; round < 1000; ++round) {
      spk_operator_t op = nullptr;
      ASSERT_EQ(spk_create_slice(1000 + i, 0, &op), spk_status_unsupported_parameter);
      ASSERT_NE(std::string(spk_get_error_message()).find(size), std::string::npos);
    }
  });
}

// A copy that wrote a gap's old value back would race with the copy that owns the gap.
TEST(Concurrency, CopiesIntoInterleavedTargets) {
  constexpr size_t kPixels = 3000;
  for (const size_t width : {1, 2, 3, 4, 12}) {
    for (const size_t channels : {2, 3, 4}) {
      Bytes image(kPixels * channels * width);
      OnThreads(channels, [&](size_t channel) {
        const Case c = Copy(std::nullopt, View({kPixels}, {static_cast<int64_t>(channels)},
                                               static_cast<int64_t>(channel), kPixels * channels))
                           .WithElementSize(width);
        const Operator op(c);
        ASSERT_EQ(Reshape(op.get(), c), spk_status_success);
        for (uint8_t round = 1; round <= 50; ++round) {
          const Bytes plane(kPixels * width, round);
          ASSERT_EQ(spk_setup_operator(op.get(), plane.data(), image.data()), spk_status_success);
          ASSERT_EQ(spk_run_operator(op.get(), nullptr), spk_status_success);
          size_t lost = 0;
          for (size_t i = 0; i < kPixels; ++i)
            lost += image[(i * channels + channel) * width] != round;
          ASSERT_EQ(lost, 0U);
        }
      });
    }
  }
}

}  // namespace
}  // namespace spk::test
