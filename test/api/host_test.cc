// The host stays in charge of threads, memory and the stack.
#include <pthread.h>

#include <algorithm>
#include <cstddef>

#include "test/api/expectations.h"
#include "test/api/heap.h"
#include "test/support/graph_runner.h"
#include "test/support/random_cases.h"
#include "test/support/random_graphs.h"
#include "test/support/random_inputs.h"

namespace spk::test {
namespace {

TEST(Version, IsThatOfTheHeader) { EXPECT_EQ(spk_get_version(), uint32_t{SPK_VERSION}); }

size_t CountTasks(const Case& c, size_t threads) {
  size_t tasks = 0;
  ExpectRight(c, OnExecutor(threads, [&](size_t count, const Task& task) {
                for (size_t i = 0; i < count; ++i) task(i);
                tasks += count;
              }));
  return tasks;
}

TEST(Executor, SharesEvenASingleLongRow) {
  constexpr size_t kLength = 1 << 18;
  for (const Case& c : {
           Slice({kLength}, {1}, {-1}),
           StridedSlice({kLength}, {-1}, {0}, {-1}),
           Pad(spk_pad_reflect, {kLength}, {9}, {9}),
           Pad(spk_pad_wrap, {3}, {0}, {kLength}),
           Split({kLength}, 0, {1, -1}),
           Concat({{kLength}, {1}}, 0),
           Transpose({512, 512}),
           Broadcast({}, {kLength}),
           Reduce(spk_reduce_sum, spk_datatype_f32, {kLength}, {0}),
           Reduce(spk_reduce_max, spk_datatype_f32, {kLength / 2, 2}, {0}),
           Convert(spk_datatype_f32, spk_datatype_i32, {kLength}),
           Gather({2, kLength}, {}, 0),
           Gather({2, kLength}, {}, 0).WithKind(Kind::kScatter),
           ArgReduce(spk_reduce_max, spk_datatype_f32, {kLength}, 0),
       }) {
    EXPECT_GE(CountTasks(c, 4), 4U) << ToString(c);
    EXPECT_GE(CountTasks(c, 0), 2U) << ToString(c);
  }
}

TEST(Executor, IsSkippedForSmallWork) {
  for (const Kind kind : kAllKinds) EXPECT_EQ(CountTasks(SmallCase(kind), 4), 0U);
}

TEST(Executor, MayClaimAnyNumberOfThreads) {
  for (const size_t threads : {size_t{1}, kMaxSize + 1, SIZE_MAX}) {
    ExpectRight(Transpose({300, 300}), OnShuffledTasks(threads));
  }
}

TEST(Executor, NullIsTheCallingThread) {
  ExpectRight(Transpose({300, 300}),
              [](spk_operator_t op) { return spk_run_operator_on(op, nullptr); });
}

TEST(Executor, NeedsItsFunction) {
  ExpectRight(SmallCase(Kind::kSlice), [](spk_operator_t op) {
    const spk_executor executor{nullptr, nullptr, 2};
    ExpectFailure(spk_run_operator_on(op, &executor), kInvalid, "spk_run_operator_on",
                  {"parallel_for", "NULL"});
    return spk_run_operator(op, nullptr);
  });
}

TEST(Allocator, EachAllocationMayFail) {
  for (size_t failing = 0; failing <= kAllKinds.size(); ++failing) {
    const Heap heap(failing);
    for (size_t i = 0; i < kAllKinds.size(); ++i) {
      const Case c = SmallCase(kAllKinds[i]);
      if (i == failing) {
        spk_operator_t op = nullptr;
        ExpectFailure(Create(c, &op), spk_status_out_of_memory, "spk_create_" + Name(c.kind));
        EXPECT_EQ(op, nullptr);
      } else {
        ExpectRight(c);
      }
    }
    EXPECT_EQ(heap.calls(), kAllKinds.size());
  }
}

TEST(Allocator, OnlyCreateAllocatesAndOnlyOnce) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(600); i > 0; --i) {
    const Heap heap;
    const Case c =
        RandomCase(random, kAllKinds[i % kAllKinds.size()], size_t{64} << random.Below(13));
    ASSERT_EQ(Check(c, OnShuffledTasks(8), random), "");
    ASSERT_EQ(heap.calls(), 1U);
    ASSERT_LE(heap.total_size(), SPK_MAX_OPERATOR_BYTES + (c.pieces - 1) * 4 * sizeof(void*));
  }
}

TEST(Allocator, ARefusedCreateLeaksNothing) {
  const Heap heap;
  for (const Kind kind : kAllKinds)
    EXPECT_EQ(Operator(SmallCase(kind).WithFlags(0x80)).get(), nullptr);
  EXPECT_EQ(Operator(Reduce(spk_reduce_l2, spk_datatype_i8, {}, {})).get(), nullptr);
}

TEST(Allocator, FreesWhatItMadeAfterItIsReplaced) {
  const Case c = SmallCase(Kind::kPad);
  const Heap first;
  std::optional<Operator> op(c);
  {
    const Heap second;
    op.reset();
    EXPECT_EQ(first.live(), 0U);
  }
  ExpectRight(c);
  EXPECT_EQ(first.calls(), 1U);
}

TEST(Allocator, NeedsBothFunctions) {
  const Heap heap;
  const spk_allocator no_allocate{nullptr, [](void*, void*) {}, nullptr};
  const spk_allocator no_deallocate{[](void*, size_t) -> void* { return nullptr; }, nullptr,
                                    nullptr};
  ExpectFailure(spk_set_allocator(&no_allocate), kInvalid, "spk_set_allocator",
                {"allocate", "NULL"});
  ExpectFailure(spk_set_allocator(&no_deallocate), kInvalid, "spk_set_allocator",
                {"deallocate", "NULL"});
  ExpectRight(SmallCase(Kind::kSlice));
  EXPECT_EQ(heap.calls(), 1U);
}

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SPK_TEST_SANITIZED
#endif
#endif

// How deep into a stack of canaries a thread that calls `work` writes.
size_t StackDepth(std::function<void()> work) {
  const GuardedBuffer stack(size_t{8} * SPK_MAX_STACK_BYTES, Guard::kStart);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, start, &work) == 0) {
    pthread_join(thread, nullptr);
  } else {
    ADD_FAILURE() << "pthread_create failed";
  }
  pthread_attr_destroy(&attributes);
  const uint8_t* bottom = stack.data();
  const uint8_t* top = bottom + stack.size();
  return static_cast<size_t>(
      top - std::find_if(bottom, top, [](uint8_t byte) { return byte != GuardedBuffer::kCanary; }));
}

// The compiler bounds each frame. This bounds their sum.
TEST(Stack, StaysWithinTheStatedBound) {
#if !defined(__OPTIMIZE__) || defined(SPK_TEST_SANITIZED) || defined(__SANITIZE_ADDRESS__) || \
    defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "Not checked: the stack bound, which is for optimized builds without sanitizers";
#endif
  const size_t idle = StackDepth([] {});
  const size_t busy = StackDepth([] {
    Random random(VariedSeed(1));
    for (size_t i = ScaledByEffort(400); i > 0; --i) {
      const Case c =
          RandomCase(random, kAllKinds[i % kAllKinds.size()], size_t{1024} << random.Below(9));
      EXPECT_EQ(Execute(Operator(c).get(), c, RandomInputs(c, i)).fault, "");
    }
    for (size_t i = ScaledByEffort(60); i > 0; --i) {
      const Graph graph = RandomGraph(random, size_t{1024} << random.Below(7));
      const Operator op(graph);
      ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
      EXPECT_EQ(GraphBuffers(op.get(), graph, RandomInputs(graph, i)).Apply(op.get()), kSuccess);
    }
  });
  EXPECT_GT(busy, idle);
  EXPECT_LE(busy - idle, size_t{SPK_MAX_STACK_BYTES});
}

}  // namespace
}  // namespace spk::test
