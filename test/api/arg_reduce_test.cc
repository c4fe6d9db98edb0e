// Arg reduce with its winners planted: for each type, on each kind of shape.
#include <algorithm>
#include <cmath>

#include "test/api/expectations.h"
#include "test/support/numbers.h"

namespace spk::test {
namespace {

// Encoded values. Any two neighbours are hard to order, or are equal with other bits.
Bytes Ladder(spk_datatype type) {
  if (type == spk_datatype_bool) return {0, 0, 1, 2, 128, 255, 0};
  if (!IsFloat(type)) {
    const int64_t low = Lowest(type);
    const int64_t high = Highest(type);
    // The halves of a wide element order these the other way.
    const int64_t half = int64_t{1} << (4 * SizeOf(type));
    return EncodeIntegers(type, {low, low + 1, -half - 1, -half, -1, 0, 1, half / 2 - 1, half / 2,
                                 half - 1, half, high / 2, high / 2 + 1, high - 1, high});
  }
  // As bits, which have the sign and the magnitude.
  const size_t size = SizeOf(type);
  const auto bits_of = [&](double value) {
    Bytes bytes = EncodeFloats(type, {value});
    bytes.resize(sizeof(int64_t));
    return LoadInteger(spk_datatype_i64, bytes.data(), 0);
  };
  const int64_t one = bits_of(1);
  const int64_t infinity = bits_of(HUGE_VAL);
  const int64_t sign = bits_of(-0.0);
  const int64_t all_ones = INT64_MAX >> (64 - 8 * size);
  Ints bits = {0, 1, 2, one, one + 1, infinity - 1, infinity, infinity + 1, bits_of(NAN), all_ones};
  for (size_t i = 0, positive = bits.size(); i < positive; ++i)
    bits.insert(bits.begin(), bits[2 * i] | sign);
  return EncodeIntegers(type, bits);
}

class ArgReduceOf : public testing::TestWithParam<spk_datatype> {
 protected:
  // Each row along the axis holds one value, but for a few places that hold others.
  void Expect(size_t outer, size_t length, size_t inner) {
    const spk_datatype type = GetParam();
    const size_t size = SizeOf(type);
    const Case c =
        ArgReduce(random_.Pick({spk_reduce_max, spk_reduce_min}), type, {outer, length, inner}, 1)
            .WithIndexType(random_.Pick(kIndexTypes))
            .WithFlags(random_.Pick<uint32_t>({0, SPK_FLAG_LAST_INDEX}));
    const size_t steps = ladder_.size() / size;
    Bytes input;
    for (size_t i = 0; i < outer; ++i) {
      Shape usual(inner);
      Bytes line;
      for (size_t& step : usual) {
        step = random_.Below(steps);
        line.insert(line.end(), &ladder_[step * size], &ladder_[step * size] + size);
      }
      Bytes block = Repeat(line, length);
      for (size_t j = 0; j < inner; ++j) {
        // One on each side, so that there is a winner for both reductions.
        for (size_t planted = random_.Pick<size_t>({0, 2, 2, 4, 6}); planted > 0; --planted) {
          const size_t neighbour = (usual[j] + (planted % 2 == 0 ? 1 : steps - 1)) % steps;
          const size_t step = random_.OneIn(4) ? random_.Below(steps) : neighbour;
          std::copy_n(&ladder_[step * size], size, &block[(Place(length) * inner + j) * size]);
        }
      }
      input.insert(input.end(), block.begin(), block.end());
    }
    EXPECT_EQ(
        CheckInputs(Operator(c).get(), c, {input}, OnShuffledTasks(random_.Between(1, 5)), random_),
        "");
  }

  // Often at an end, or where a narrow counter wraps.
  size_t Place(size_t length) {
    const size_t near = random_.Below(3);
    const size_t place = random_.Pick({near, length - 1 - near,
                                       (size_t{1} << random_.Pick({7, 8, 15, 16})) - 1 + near,
                                       length, length, length});
    return place < length ? place : random_.Below(length);
  }

  const Bytes ladder_ = Ladder(GetParam());
  Random random_{VariedSeed(GetParam())};
};

TEST_P(ArgReduceOf, EveryPairOfValues) {
  const size_t size = SizeOf(GetParam());
  const size_t steps = ladder_.size() / size;
  for (const size_t length : {2, 67}) {
    Bytes rows;
    for (size_t pair = 0; pair < steps * steps; ++pair) {
      const size_t odd_one = random_.Below(length);
      for (size_t i = 0; i < length; ++i) {
        const uint8_t* value = &ladder_[(i == odd_one ? pair / steps : pair % steps) * size];
        rows.insert(rows.end(), value, value + size);
      }
    }
    const Shape shape = {steps * steps, length};
    const Tensors columns = reference::Move(Transpose(shape).WithElementSize(size), {rows}, 0);
    for (const spk_reduction reduction : {spk_reduce_max, spk_reduce_min}) {
      for (const uint32_t flags : {0, SPK_FLAG_LAST_INDEX}) {
        ExpectRightFor(ArgReduce(reduction, GetParam(), shape, 1).WithFlags(flags), {rows});
        ExpectRightFor(ArgReduce(reduction, GetParam(), {shape[1], shape[0]}, 0).WithFlags(flags),
                       columns);
      }
    }
  }
}

TEST_P(ArgReduceOf, ChannelsLast) {
  for (size_t channels = 1; channels <= 34; ++channels)
    Expect(random_.Between(1, ScaledByEffort(150)), channels, 1);
}

// Short rows are packed a tile at a time, and the last tile takes the rows that are left over too.
TEST_P(ArgReduceOf, ShortRowsWithEveryRemainder) {
  const size_t size = SizeOf(GetParam());
  for (const size_t bytes : {128, 256}) {
    const size_t tile = 16384 / bytes;
    for (size_t left = 0; left <= 16 / size; ++left) Expect(tile + left, bytes / size, 1);
  }
}

TEST_P(ArgReduceOf, Rows) {
  for (size_t i = ScaledByEffort(30); i > 0; --i)
    Expect(random_.Between(1, 6), random_.Between(33, size_t{64} << random_.Below(7)), 1);
}

TEST_P(ArgReduceOf, OuterAxes) {
  for (size_t i = ScaledByEffort(30); i > 0; --i) {
    const size_t inner = random_.Between(2, random_.Pick<size_t>({4, 17, 70, 1100}));
    const size_t length =
        random_.OneIn(3) && inner < 80 ? random_.Between(250, 600) : random_.Between(1, 22);
    Expect(random_.Between(1, 2), length, inner);
  }
}

TEST_P(ArgReduceOf, AxesPast16Bits) {
  for (size_t i = ScaledByEffort(3); i > 0; --i) {
    Expect(random_.Between(1, 2), random_.Between(65537, 70000), 1);
    Expect(1, random_.Between(65537, 66000), random_.Between(2, 3));
  }
}

TEST_P(ArgReduceOf, BigAxesThatThreadsShare) {
  for (size_t i = ScaledByEffort(2); i > 0; --i)
    Expect(1, random_.Between(600000, 1200000) / SizeOf(GetParam()), 1);
  // A whole vector of columns.
  Expect(1, 65600, 32 / SizeOf(GetParam()) + 1);
}

INSTANTIATE_TEST_SUITE_P(Each, ArgReduceOf, testing::ValuesIn(kAllTypes));

}  // namespace
}  // namespace spk::test
