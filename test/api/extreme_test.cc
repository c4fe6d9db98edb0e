// Reshape answers at once for any numbers, with no memory that depends on them.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "test/api/expectations.h"
#include "test/support/random_cases.h"
#include "test/support/reference.h"
#include "test/support/wild_cases.h"

namespace spk::test {
namespace {

// 2^40 where size_t has 64 bits.
constexpr size_t kHuge = size_t{1} << (5 * sizeof(size_t));
constexpr auto kHugePad = static_cast<int64_t>(kHuge);

std::vector<Case> HugeCases() {
  std::vector<Case> cases = {
      Slice({kMaxSize}, {1}, {-1}).WithElementSize(1),
      StridedSlice({kMaxSize}, {INT64_MAX}, {INT64_MIN}, {-3}).WithElementSize(1),
      Transpose({kHuge, 3, 5}),
      Transpose({kMaxSize / 2, 2}).WithElementSize(1),
      EqualSplit({kHuge, 4}, 1, 4),
      EqualSplit({kMaxSize}, 0, 7).WithFlags(SPK_FLAG_UNEVEN_SPLIT).WithElementSize(1),
      Concat({{kHuge, 1}, {kHuge, 2}}, 1),
      Tile({3}, {kHugePad}),
      Broadcast({}, {kMaxSize}).WithElementSize(1),
      DepthToSpace(spk_layout_nhwc, spk_block_order_crd, {kHuge, 1, 2, 8}, 2),
      Copy(View({kHuge, 2}, {0, 1}, 0, 2), std::nullopt),
      Reduce(spk_reduce_mean, spk_datatype_u8, {kMaxSize}, {0}),
      Reduce(spk_reduce_sum, spk_datatype_f32, {kHuge, 3}, {0}),
      Reduce(spk_reduce_sum, spk_datatype_f32, {kHuge, 3}, {1}),
      Reduce(spk_reduce_max, spk_datatype_f32, {kHuge, 0}, {1}),
      Convert(spk_datatype_u8, spk_datatype_i8, {kMaxSize}),
      Convert(spk_datatype_u8, spk_datatype_f32, {kHuge, 3})
          .WithScaling(Scaling{{1, 3}}, Scaling{{kHuge, 1}}),
      Gather({kHuge, 3}, {kHuge}, 0),
      Gather({kHuge, 3}, {5}, 1).WithKind(Kind::kScatter),
      GatherElements({kHuge, 3}, {kHuge, 2}, 0).WithKind(Kind::kScatter),
      GatherNd({kHuge, 3}, {kHuge, 2}),
      ArgReduce(spk_reduce_max, spk_datatype_u8, {kMaxSize}, 0).WithIndexType(spk_datatype_i64),
      ArgReduce(spk_reduce_min, spk_datatype_f32, {3, kHuge}, 0),
  };
  for (const spk_pad_mode mode :
       {spk_pad_constant, spk_pad_reflect, spk_pad_symmetric, spk_pad_edge, spk_pad_wrap}) {
    for (const Case& c :
         {Pad(mode, {3}, {kHugePad}, {kHugePad}), Pad(mode, {3, 2}, {kHugePad, 1}, {0, 1}),
          Pad(mode, {kMaxSize - 2}, {1}, {1}), Pad(mode, {2}, {0}, {PTRDIFF_MAX - 2})}) {
      cases.push_back(c.WithFlags(SPK_FLAG_UNBOUNDED_MIRROR).WithElementSize(1));
    }
  }
  return cases;
}

// The kernel ends a process that passes either limit, so a plan that grows with the numbers fails.
void CapMemoryAndProcessorTime() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + (rlim_t{64} << 20);
  const rlimit memory{bytes, bytes};
  const rlimit seconds{30, 30};
  if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) std::abort();
}

void PlanHugeCases() {
  CapMemoryAndProcessorTime();
  for (const Case& c : HugeCases()) {
    AbortIfFault(reference::OutputShapes(c) ? CheckReshape(Operator(c).get(), c)
                                            : "invalid: " + ToString(c));
  }
  std::exit(0);
}

TEST(ExtremeDeathTest, HugeTensorsGetAPlanUnderACap) {
  EXPECT_EXIT(PlanHugeCases(), testing::ExitedWithCode(0), "");
}

TEST(Extreme, EmptyTensorsMayHaveHugeExtents) {
  const size_t m = kMaxSize;
  for (const Case& c : {
           Slice({m, 0, m}, {5, 0, PTRDIFF_MAX}, {-1, 0, 0}),
           StridedSlice({m, m, 0}, {-1, 7}, {0, -7}, {-5, 3}),
           Pad(spk_pad_wrap, {m - 9, m, 0}, {9, -1, 0}, {0, 1, 0}),
           EqualSplit({m, m, 0, m - 1}, -1, 2),
           Concat({{m, 0, m - 1}, {m, 0, 1}}, 2),
           Transpose({m, m, 0, m}),
           DepthToSpace(spk_layout_nchw, spk_block_order_dcr, {m, 0, m / 2, m / 2}, 2),
           SpaceToDepth(spk_layout_nhwc, spk_block_order_dcr, {m, m - 1, m - 1, 0}, 2),
           Tile({1, 1, 3}, {PTRDIFF_MAX, PTRDIFF_MAX, 0}),
           Broadcast({1}, {m, m, 0}),
           Copy(View({m, 0}, {INT64_MAX, INT64_MIN}, -1, 0), View({m, 0}, {0, 0}, INT64_MAX, 0)),
           Reduce(spk_reduce_mean, spk_datatype_f32, {m, m, 0}, {0, 1}),
           Reduce(spk_reduce_mean, spk_datatype_i8, {m, m, 0, 3}, {0, 1, 2}),
           Reduce(spk_reduce_sum, spk_datatype_f32, {m, m, 2, 0}, {2}),
           Convert(spk_datatype_f32, spk_datatype_u8, {m, m, 0})
               .WithScaling(Scaling{{1, 1, 1}}, Scaling{{m, m, 0}}),
           Gather({m, 5, m, 0}, {3}, 1),
           Gather({m, m, 0}, {m, 0}, 1, 1).WithKind(Kind::kScatter),
           GatherElements({m, m, 0}, {m, m, 0}, 1),
           GatherNd({m, m, 0}, {m, 0, m, 2}).WithKind(Kind::kScatter),
           ArgReduce(spk_reduce_max, spk_datatype_f32, {m, 3, m, 0}, 1),
           ArgReduce(spk_reduce_max, spk_datatype_f32, {m, 0, 0}, 1),
       }) {
    ExpectRight(c, OnShuffledTasks(2));
  }
}

TEST(Extreme, HugeCropsAndPadsMayCancel) {
  ExpectRight(Pad(spk_pad_constant, {4}, {-(int64_t{1} << 62)}, {int64_t{1} << 62}));
  ExpectRight(Pad(spk_pad_constant, {3, 4}, {0, int64_t{1} << 40}, {0, -(int64_t{1} << 40)}));
}

using WildNumbers = KindTest;

TEST_P(WildNumbers, AreRefusedOrGiveTheRightShape) {
  Random random(VariedSeed(static_cast<uint64_t>(GetParam())));
  for (size_t i = ScaledByEffort(3000); i > 0; --i) {
    Case c = RandomCase(random, GetParam(), 256);
    DistortReshape(random, c);
    const Operator op(c);
    ASSERT_EQ(IsRunnable(c) ? Check(op.get(), c, OnPool(0), random) : CheckReshape(op.get(), c),
              "");
  }
}

INSTANTIATE_TEST_SUITE_P(Each, WildNumbers, testing::ValuesIn(kAllKinds), KindName);

TEST(Extreme, ViewFunctionsTakeWildNumbers) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(10000); i > 0; --i) ASSERT_EQ(CheckWildViewChain(random), "");
}

TEST(Extreme, NormalizersTakeWildNumbers) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(10000); i > 0; --i) ASSERT_EQ(CheckWildNormalizers(random), "");
}

}  // namespace
}  // namespace spk::test
