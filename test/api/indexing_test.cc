// Gather and scatter on each kind of shape that has a fast path, with each pattern of indices.
#include <algorithm>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/random_indices.h"

namespace spk::test {
namespace {

class Indexing : public KindTest {
 protected:
  void Expect(const Case& gather, size_t element_size, Pattern pattern, bool flawed) {
    const Case c = gather.WithKind(GetParam())
                       .WithElementSize(element_size)
                       .WithIndexType(random_.Pick(kIndexTypes));
    Bytes data(reference::InputCapacities(c)[0] * element_size);
    random_.Fill(data.data(), data.size());
    const Tensors inputs = {data,
                            EncodeIntegers(c.index_type, IndicesWith(pattern, flawed, c, random_))};
    EXPECT_EQ(
        CheckInputs(Operator(c).get(), c, inputs, OnShuffledTasks(random_.Between(1, 4)), random_),
        "")
        << "pattern " << static_cast<int>(pattern);
  }

  void Expect(const Case& gather, size_t element_size) {
    const Pattern pattern = random_.OneIn(3) ? Pattern::kAny : random_.Pick(kAllPatterns);
    Expect(gather, element_size, pattern, random_.OneIn(4));
  }

  size_t UsualSize() { return random_.Pick<size_t>({1, 1, 2, 4, 4, 8}); }
  // Mostly near the widths of vectors.
  size_t UpTo(size_t most) {
    const size_t power = size_t{2} << random_.Below(8);
    return std::min(most, random_.Pick({power - 1, power, power + 1, random_.Between(1, most)}));
  }

  Random random_{VariedSeed(static_cast<uint64_t>(GetParam()))};
};

TEST_P(Indexing, EveryElementSize) {
  for (size_t size = 1; size <= SPK_MAX_ELEMENT_SIZE; ++size) {
    Expect(Gather({3, 21}, {19}, 1), size);
    Expect(GatherElements({4, 21}, {3, 19}, static_cast<int64_t>(size % 2)), size);
    Expect(GatherNd({2, 5, 7}, {2, 19, 2}, 1), size);
  }
}

TEST_P(Indexing, EveryShortRow) {
  for (size_t bytes = 1; bytes <= 260; ++bytes) Expect(Gather({23, bytes}, {37}, 0), 1);
}

TEST_P(Indexing, LongRows) {
  for (size_t i = ScaledByEffort(20); i > 0; --i) {
    const size_t bytes =
        random_.Between(1, 2) * (size_t{500} << random_.Below(10)) + random_.Below(64);
    const size_t most = std::min<size_t>(2 + 300000 / bytes, 40);
    Expect(Gather({random_.Between(1, most), bytes}, {random_.Between(1, most)}, 0), 1);
  }
}

TEST_P(Indexing, OneShortListForManyRows) {
  for (size_t i = ScaledByEffort(400); i > 0 && !HasFailure(); --i) {
    const auto most = random_.Pick<size_t>({4, 16, 70, 600});
    const size_t rows = random_.Between(1, (random_.OneIn(30) ? 200000 : 6000) / most);
    const size_t inner = random_.Pick<size_t>({1, 1, 1, 2, 3});
    Expect(Gather({rows, UpTo(most), inner}, {UpTo(most)}, 1), UsualSize());
  }
}

TEST_P(Indexing, EachBatchHasItsOwnList) {
  for (size_t i = ScaledByEffort(60); i > 0 && !HasFailure(); --i) {
    const size_t batches = random_.Between(2, 5);
    Expect(Gather({batches, UpTo(300), UpTo(20)}, {batches, UpTo(20)}, 2, 1), UsualSize());
  }
}

TEST_P(Indexing, SmallTablesWithManyIndices) {
  for (size_t i = ScaledByEffort(150); i > 0 && !HasFailure(); --i) {
    const size_t row = random_.Pick<size_t>({1, 1, 1, 3, 4});
    Expect(Gather({UpTo(260), row}, {random_.Between(1, 5000)}, 0),
           random_.Pick<size_t>({1, UsualSize()}));
  }
}

TEST_P(Indexing, ElementsThatRepeatOrCountUpOrAlmostDo) {
  for (const Pattern pattern :
       {Pattern::kRepeating, Pattern::kCounting, Pattern::kCountingThroughZero}) {
    for (size_t i = ScaledByEffort(120); i > 0 && !HasFailure(); --i) {
      const size_t length = UpTo(random_.OneIn(10) ? 5000 : 200);
      const Shape indices = {random_.Between(1, 2), random_.Between(1, 7), length};
      const Shape shape = {2, 7 + random_.Below(3), length + random_.Pick<size_t>({0, 0, 1, 40})};
      Expect(GatherElements(shape, indices, random_.Signed(0, 2)), UsualSize(), pattern,
             i % 2 == 0);
    }
  }
}

TEST_P(Indexing, LongLists) {
  for (size_t i = ScaledByEffort(4); i > 0; --i) {
    const size_t count = random_.Between(10001, 70000);
    for (const Case& c :
         {Gather({70000}, {count}, 0), Gather({3, 900, 2}, {count}, 1),
          GatherElements({2, 40000}, {2, count}, 1), GatherElements({50, 3}, {count, 2}, 0),
          GatherNd({300, 7, 2}, {count, 2})}) {
      Expect(c, UsualSize());
    }
  }
}

TEST_P(Indexing, EmptyTensors) {
  for (const Case& c :
       {Gather({5, 3}, {0}, 0), Gather({0, 3}, {2, 0}, 0), Gather({5, 0}, {4}, 0),
        Gather({0, 5}, {4}, 1), Gather({0, 5}, {0, 4}, 1, 1), GatherElements({4, 3}, {0, 3}, 0),
        GatherElements({4, 3}, {9, 0}, 0), GatherElements({0, 0}, {0, 0}, 1),
        GatherNd({4, 3}, {0, 2}), GatherNd({4, 0}, {6, 1})}) {
    Expect(c, 4);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Indexing, testing::Values(Kind::kGather, Kind::kScatter), KindName);

}  // namespace
}  // namespace spk::test
