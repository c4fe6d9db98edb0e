// Seeded random cases of every operator against the reference, at each size where plans change.
#include "test/api/expectations.h"
#include "test/support/random_cases.h"

namespace spk::test {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

void CheckRandomCases(Kind kind, size_t count, size_t least_bytes, size_t most_bytes,
                      const Launcher& launch, uint64_t seed = 0) {
  Random random(VariedSeed(static_cast<uint64_t>(kind) + 100 * (seed + most_bytes)));
  // Reduce has some sixty pairs of a reduction and a type.
  if (kind == Kind::kReduce) count *= 3;
  for (size_t i = ScaledByEffort(count); i > 0; --i) {
    const Case c = RandomCase(random, kind, random.Between(least_bytes, most_bytes));
    ASSERT_EQ(Check(c, launch, random), "");
  }
}

using RandomCases = KindTest;

TEST_P(RandomCases, Tiny) { CheckRandomCases(GetParam(), 1500, 1, kKiB, OnPool(0)); }

TEST_P(RandomCases, Small) { CheckRandomCases(GetParam(), 1500, kKiB, 12 * kKiB, OnPool(0)); }

TEST_P(RandomCases, Medium) { CheckRandomCases(GetParam(), 200, 12 * kKiB, 160 * kKiB, OnPool(0)); }

TEST_P(RandomCases, DividedIntoTasks) {
  for (const size_t threads : {0, 2, 3, 64}) {
    CheckRandomCases(GetParam(), 16, 160 * kKiB, 700 * kKiB, OnShuffledTasks(threads), threads);
  }
}

TEST_P(RandomCases, OnPoolsOfUpToFourThreads) {
  for (size_t threads = 0; threads <= 4; ++threads) {
    CheckRandomCases(GetParam(), 3, 200 * kKiB, 600 * kKiB, OnPool(threads), threads);
  }
}

// Nothing of one plan may leak into the next.
TEST_P(RandomCases, OneOperatorReshapedAgainAndAgain) {
  Random random(VariedSeed(static_cast<uint64_t>(GetParam())));
  for (size_t i = ScaledByEffort(20); i > 0; --i) {
    const Case created = RandomOperator(random, GetParam());
    const Operator op(created);
    for (size_t reshapes = 0; reshapes < 10; ++reshapes) {
      const Case c = RandomReshape(random, created, size_t{4} << random.Below(16));
      ASSERT_EQ(Check(op.get(), c, OnShuffledTasks(2), random), "");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, RandomCases, testing::ValuesIn(kAllKinds), KindName);

using BigRandomCases = KindTest;

TEST_P(BigRandomCases, PastTheInnerCaches) {
  CheckRandomCases(GetParam(), 3, kMiB, 5 * kMiB, OnShuffledTasks(4));
}

INSTANTIATE_TEST_SUITE_P(Each, BigRandomCases, testing::ValuesIn(kAllKinds), KindName);

}  // namespace
}  // namespace spk::test
