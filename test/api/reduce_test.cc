// What reductions promise about accuracy, special values and empty inputs.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

using Floats = std::vector<double>;

// `pattern` repeats to fill the input.
Bytes ReduceRepeated(const Case& c, const Bytes& pattern) {
  Tensors inputs;
  inputs.push_back(Repeat(pattern, ElementCount(c.shape) * c.element_size / pattern.size()));
  return OutputsFor(c, inputs, OnShuffledTasks(2))[0];
}

void ExpectFloats(const Case& c, const Floats& pattern, const Floats& expected) {
  const Bytes output = ReduceRepeated(c, EncodeFloats(c.datatype, pattern));
  ASSERT_EQ(output.size(), expected.size() * c.element_size) << ToString(c);
  for (size_t i = 0; i < expected.size(); ++i) {
    const double result = LoadFloat(c.datatype, output.data(), i);
    EXPECT_TRUE(std::isnan(expected[i]) ? std::isnan(result) : result == expected[i])
        << result << " is not " << expected[i] << " in " << ToString(c);
  }
}

void ExpectIntegers(const Case& c, const Ints& pattern, const Ints& expected) {
  EXPECT_EQ(ReduceRepeated(c, EncodeIntegers(c.datatype, pattern)),
            EncodeIntegers(c.datatype, expected))
      << ToString(c);
}

Case Whole(spk_reduction reduction, spk_datatype type, size_t count) {
  return Reduce(reduction, type, {count}, {0});
}

// Calls `visit` with each pair of a reduction and a type that exists.
void ForEachReduction(const Shape& shape, const Ints& axes,
                      const std::function<void(const Case&)>& visit) {
  for (int type = 0; type <= spk_datatype_bool; ++type) {
    for (int reduction = 0; reduction <= spk_reduce_l2; ++reduction) {
      const Case c = Reduce(static_cast<spk_reduction>(reduction), static_cast<spk_datatype>(type),
                            shape, axes);
      if (reference::CanCreate(c) && !testing::Test::HasFailure()) visit(c);
    }
  }
}

TEST(Reduce, EachReductionOfFloats) {
  for (const spk_datatype type : kFloatTypes) {
    const Floats results = {3, 0.75, 4, -2, 16, 25, 6.25, 9, 5};
    for (int reduction = 0; reduction <= spk_reduce_l2; ++reduction) {
      ExpectFloats(Whole(static_cast<spk_reduction>(reduction), type, 4), {2, -2, 4, -1},
                   {results[reduction]});
    }
  }
}

TEST(Reduce, EachReductionOnEachKindOfShape) {
  Random random(VariedSeed(1));
  const auto check = [&](const Shape& shape, const Ints& axes) {
    ForEachReduction(shape, axes, [&](const Case& c) {
      if (random.Below(100) >= ScaledByEffort(100)) return;
      EXPECT_EQ(Check(c, OnShuffledTasks(2), random), "");
    });
  };
  for (const size_t width : {2, 3, 4, 5, 8, 16, 49, 130, 1031}) {
    check({4000 / width, width}, {1});
    check({4000 / width, width}, {0});
  }
  check({70001}, {0});
  check({20011, 3}, {0});
  check({7, 6, 5, 21}, {0, 2});
  check({7, 6, 5, 21}, {1, 3});
  check({1000}, {});
}

TEST(Reduce, Axes) {
  const auto squares = [](const Ints& axes) {
    return Reduce(spk_reduce_sum_squares, spk_datatype_f32, {2, 2}, axes);
  };
  ExpectFloats(squares({}), {1, 2, 3, -4}, {1, 4, 9, 16});
  ExpectFloats(squares({}).WithFlags(SPK_FLAG_NO_AXES_MEANS_ALL), {1, 2, 3, -4}, {30});
  ExpectFloats(squares({1, -1, 1}), {1, 2, 3, -4}, {5, 25});
  ExpectFloats(squares(Ints(100, 0)).WithFlags(SPK_FLAG_KEEP_DIMS), {1, 2, 3, -4}, {10, 20});
  ExpectFloats(Reduce(spk_reduce_l2, spk_datatype_f32, {}, {}), {-3}, {3});
}

TEST(Reduce, OverNothing) {
  const Floats results = {0, NAN, -HUGE_VAL, HUGE_VAL, 1, 0, NAN, 0, 0};
  ForEachReduction({2, 0}, {1}, [&](const Case& c) {
    if (IsFloat(c.datatype)) return ExpectFloats(c, {1}, Floats(2, results[c.reduction]));
    const Ints integers = {0, 0, Lowest(c.datatype), Highest(c.datatype), 1, 0, 0, 0, 0};
    ExpectIntegers(c, {1}, Ints(2, integers[c.reduction]));
  });
  for (const spk_reduction reduction : {spk_reduce_sum, spk_reduce_mean}) {
    ExpectIntegers(Whole(reduction, spk_datatype_u8, 0).WithQuantization({3, 1}, {77, 2}), {1},
                   {77});
  }
  ExpectRight(Reduce(spk_reduce_mean, spk_datatype_f16, {0, 70000}, {0}), OnShuffledTasks(2));
  ExpectRight(Reduce(spk_reduce_mean, spk_datatype_f32, {0, 3}, {1}));
}

TEST(Reduce, HalvesAccumulateInSinglePrecision) {
  for (const spk_datatype type : {spk_datatype_f16, spk_datatype_bf16}) {
    ExpectFloats(Whole(spk_reduce_mean, type, 65536), {1}, {1});
    ExpectFloats(Reduce(spk_reduce_sum, type, {4096, 2}, {0}), {1}, {4096, 4096});
    ExpectFloats(Whole(spk_reduce_l2, type, 4), {1024}, {2048});
  }
  ExpectFloats(Whole(spk_reduce_sum, spk_datatype_f16, 2), {65504, 16}, {HUGE_VAL});
  ExpectFloats(Whole(spk_reduce_sum, spk_datatype_f16, 2), {65504, 15}, {65504});
}

TEST(Reduce, HalvesRoundToNearestEven) {
  ExpectFloats(Reduce(spk_reduce_sum, spk_datatype_f16, {2, 2}, {1}), {2048, 1, 2048, 3},
               {2048, 2052});
  ExpectFloats(Reduce(spk_reduce_sum, spk_datatype_bf16, {2, 2}, {1}), {256, 1, 256, 3},
               {256, 260});
  ExpectFloats(Reduce(spk_reduce_mean, spk_datatype_f16, {2, 2}, {1}), {0x1p-24, 0, 0x3p-24, 0},
               {0, 0x2p-24});
}

TEST(Reduce, EveryHalfSurvivesItsConversions) {
  Ints bits(65536);
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<int64_t>(i / 2 + i % 2 * 32768);
  const Bytes once = EncodeIntegers(spk_datatype_i16, bits);
  const Case c = Reduce(spk_reduce_max, spk_datatype_f16, {2, bits.size()}, {0});
  const Tensors inputs = {Repeat(once, 2)};
  EXPECT_EQ(CheckOutputs(c, inputs, OutputsFor(c, inputs)), "");
}

TEST(Reduce, Infinities) {
  for (const spk_datatype type : kFloatTypes) {
    for (const size_t count : {2, 70, 5000}) {
      ExpectFloats(Whole(spk_reduce_max, type, count), {-HUGE_VAL}, {-HUGE_VAL});
      ExpectFloats(Whole(spk_reduce_min, type, count), {HUGE_VAL}, {HUGE_VAL});
      ExpectFloats(Whole(spk_reduce_sum, type, count), {HUGE_VAL, 1}, {HUGE_VAL});
      ExpectFloats(Reduce(spk_reduce_sum, type, {count, 2}, {0}), {-HUGE_VAL, 1, 1, -1},
                   {-HUGE_VAL, 0});
      ExpectFloats(Whole(spk_reduce_sum, type, count), {HUGE_VAL, -HUGE_VAL}, {NAN});
    }
  }
}

// Result i has its NaN at position i, and one more result has none.
void ExpectNanReachesEachResult(spk_reduction reduction, spk_datatype type, size_t length,
                                bool along_rows) {
  const size_t results = length + 1;
  const Case c = along_rows ? Reduce(reduction, type, {results, length}, {1})
                            : Reduce(reduction, type, {length, results}, {0});
  Bytes input = Repeat(EncodeFloats(type, {1}), results * length);
  const Bytes nans = EncodeFloats(type, {NAN, -NAN});
  for (size_t i = 0; i < length; ++i) {
    const size_t index = i * (along_rows ? length : results) + i;
    std::copy_n(&nans[i % 2 * c.element_size], c.element_size, &input[index * c.element_size]);
  }
  EXPECT_EQ(CheckOutputs(c, {input}, OutputsFor(c, {input})), "");
}

TEST(Reduce, NanInAnyLaneOrTailReachesMaxAndMin) {
  for (const spk_datatype type : kFloatTypes) {
    for (const spk_reduction reduction : {spk_reduce_max, spk_reduce_min}) {
      for (const size_t length : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 49, 64, 67, 143}) {
        ExpectNanReachesEachResult(reduction, type, length, true);
        ExpectNanReachesEachResult(reduction, type, length, false);
      }
    }
  }
}

TEST(Reduce, NanSurvivesFoldedColumnsAndSplitRanges) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(60); i > 0; --i) {
    const size_t width = random.Between(1, 4);
    const size_t rows = random.Between(1, random.Pick<size_t>({300, 100000}));
    const spk_reduction reduction = random.Pick({spk_reduce_max, spk_reduce_min});
    const Case c = Reduce(reduction, kFloatTypes[i % 4], {rows, width}, {0});
    Bytes input = Repeat(EncodeFloats(c.datatype, {2}), rows * width);
    const size_t row = random.Pick({size_t{0}, rows - 1, random.Below(rows)});
    const Bytes nan = EncodeFloats(c.datatype, {NAN});
    std::copy(nan.begin(), nan.end(), &input[(row * width + random.Below(width)) * c.element_size]);
    ASSERT_EQ(CheckOutputs(c, {input}, OutputsFor(c, {input}, OnShuffledTasks(3))), "");
  }
}

TEST(Reduce, IntegerMeansDoNotOverflowAndTruncateTowardZero) {
  for (const spk_datatype type : {spk_datatype_i32, spk_datatype_i64}) {
    const int64_t low = Lowest(type);
    const int64_t high = Highest(type);
    for (const size_t count : {2, 6, 100000, 1 << 17, 140000}) {
      const Case mean = Whole(spk_reduce_mean, type, count);
      ExpectIntegers(mean, {high}, {high});
      ExpectIntegers(mean, {low}, {low});
      ExpectIntegers(mean, {high, high - 1}, {high - 1});
      ExpectIntegers(mean, {low, low + 1}, {low + 1});
      ExpectIntegers(mean, {low, high}, {0});
    }
  }
}

TEST(Reduce, IntegerSumsAndProductsWrap) {
  for (const spk_datatype type : {spk_datatype_i32, spk_datatype_i64}) {
    ExpectIntegers(Whole(spk_reduce_sum, type, 2), {Highest(type), 1}, {Lowest(type)});
    ExpectIntegers(Whole(spk_reduce_prod, type, 2), {Highest(type), 2}, {-2});
    ExpectIntegers(Whole(spk_reduce_l1, type, 2), {Lowest(type), -1}, {Lowest(type) + 1});
    ExpectIntegers(Whole(spk_reduce_sum_squares, type, 2), {Highest(type), -3}, {10});
  }
}

TEST(Reduce, IntegerNormsRoundDownAndSaturate) {
  for (const spk_datatype type : {spk_datatype_i32, spk_datatype_i64}) {
    const int64_t high = Highest(type);
    const int64_t fifth = high / 5;
    const Case pair = Whole(spk_reduce_l2, type, 2);
    ExpectIntegers(pair, {-3 * fifth, 4 * fifth}, {5 * fifth});
    ExpectIntegers(pair, {-3 * fifth, 4 * fifth - 1}, {5 * fifth - 1});
    ExpectIntegers(pair, {high - 1, 2}, {high - 1});
    ExpectIntegers(pair, {Lowest(type), 0}, {high});
    ExpectIntegers(Whole(spk_reduce_l2, type, 1 << 16), {Lowest(type)}, {high});
    ExpectIntegers(Whole(spk_reduce_l2, type, 1 << 16), {-7}, {1792});
  }
}

TEST(Reduce, AnyByteButZeroIsTrueAndTrueIsOne) {
  const Ints input = {0, 0, 0, 128, 2, 255};
  ExpectIntegers(Reduce(spk_reduce_max, spk_datatype_bool, {3, 2}, {1}), input, {0, 1, 1});
  ExpectIntegers(Reduce(spk_reduce_min, spk_datatype_bool, {3, 2}, {1}), input, {0, 0, 1});
}

TEST(Reduce, U16HasNoSign) {
  ExpectIntegers(Whole(spk_reduce_max, spk_datatype_u16, 2), {40000, 5}, {40000});
  ExpectIntegers(Whole(spk_reduce_min, spk_datatype_u16, 2), {40000, 5}, {5});
  ExpectIntegers(Whole(spk_reduce_mean, spk_datatype_u16, 2), {65535, 1}, {32768});
}

TEST(Reduce, RequantizationRoundsToEvenThenShiftsThenSaturates) {
  const Case halves = Reduce(spk_reduce_mean, spk_datatype_i8, {4, 2}, {1});
  ExpectIntegers(halves, {0, 1, 1, 2, 0, -1, -1, -2}, {0, 2, 0, -2});
  ExpectIntegers(halves.WithQuantization({0, 1}, {1, 1}), {0, 1, 1, 2, 0, -1, -1, -2},
                 {1, 3, 1, -1});
  ExpectIntegers(
      Whole(spk_reduce_sum, spk_datatype_u8, 3).WithQuantization({100, 0.3F}, {50, 0.7F}),
      {110, 120, 95}, {61});
  for (const spk_datatype type : kQuantizedTypes) {
    const Case c = Reduce(spk_reduce_sum, type, {3, 2}, {1});
    const Ints input = {4, 4, 5, 5, 6, 6};
    ExpectIntegers(c.WithQuantization({5, FLT_MAX}, {9, FLT_TRUE_MIN}), input,
                   {Lowest(type), 9, Highest(type)});
    ExpectIntegers(c.WithQuantization({5, FLT_TRUE_MIN}, {9, FLT_MAX}), input, {9, 9, 9});
  }
}

// Equal scales have an integer formula of their own.
TEST(Reduce, EverySumOfAFewBytesWithEqualScales) {
  for (size_t values = 1; values <= 129;
       values += values < 10 || values > 124 ? 1 : 100 / ScaledByEffort(100)) {
    const size_t sums = 255 * values + 1;
    Bytes input(values * sums);
    for (size_t i = 0; i < input.size(); ++i) input[i] = (i % sums + i / sums) / values;
    const auto zero_point = static_cast<int32_t>(values / 2);
    for (const spk_datatype datatype : {spk_datatype_u8, spk_datatype_i8}) {
      for (const int32_t output_zero_point : {zero_point, 40}) {
        const Case c = Reduce(spk_reduce_mean, datatype, {values, sums}, {0})
                           .WithQuantization({zero_point, 0.3F}, {output_zero_point, 0.3F});
        ASSERT_EQ(CheckOutputs(c, {input}, OutputsFor(c, {input})), "");
      }
    }
  }
}

// The last tile of each has few outputs of its own.
TEST(Reduce, FewBytesThatArePackedFirst) {
  for (size_t pixels = 8500; pixels < 8600; pixels += 7) {
    ExpectRight(Reduce(spk_reduce_mean, spk_datatype_u8, {pixels, 3}, {1}));
  }
  for (size_t rows = 17; rows < 40; ++rows) {
    ExpectRight(Reduce(spk_reduce_mean, spk_datatype_i8, {rows, 2, 111, 2, 3}, {1, 3}));
    ExpectRight(Reduce(spk_reduce_sum, spk_datatype_u8, {rows * 163, 2, 9}, {1}));
  }
}

TEST(Reduce, SixteenBitSumsAreExactPast32Bits) {
  const Case sum = Whole(spk_reduce_sum, spk_datatype_i16, 1 << 18);
  ExpectIntegers(sum.WithQuantization({0, 1}, {0, 0x1p18F}), {32767}, {32767});
  ExpectIntegers(sum.WithQuantization({32767, 1}, {0, 0x1p19F}), {-32767}, {-32767});
}

TEST(BigReduce, EightBitSumsAreExactPast31Bits) {
  constexpr size_t kCount = 9 << 20;
  const Case sum = Whole(spk_reduce_sum, spk_datatype_u8, kCount);
  ExpectIntegers(sum, {255}, {255});
  ExpectIntegers(sum.WithQuantization({0, 1}, {0, 2.0F * kCount}), {254}, {127});
  ExpectIntegers(Reduce(spk_reduce_mean, spk_datatype_u8, {kCount, 2}, {0}), {255, 254},
                 {255, 254});
  const Case signed_sum = Whole(spk_reduce_sum, spk_datatype_i8, 2 * kCount);
  ExpectIntegers(signed_sum, {-128}, {-128});
  ExpectIntegers(signed_sum.WithQuantization({0, 1}, {0, 4.0F * kCount}), {-128}, {-64});
}

TEST(BigReduce, OnesAddUpPast24Bits) {
  ExpectFloats(Reduce(spk_reduce_sum, spk_datatype_f32, {1 << 25, 2}, {0}), {1}, {0x1p25, 0x1p25});
}

// Equal terms round the same way at every step, which is the worst case for a running sum.
TEST(BigReduce, LongSumsKeepTheErrorBoundOverAnyAxes) {
  const auto check = [](const Case& c) {
    const Tensors inputs = {
        Repeat(EncodeFloats(c.datatype, {0.1}), reference::InputCapacities(c)[0])};
    EXPECT_EQ(CheckOutputs(c, inputs, OutputsFor(c, inputs, OnShuffledTasks(2))), "");
  };
  const auto sum = [](const Shape& shape, const Ints& axes) {
    return Reduce(spk_reduce_sum, spk_datatype_f32, shape, axes);
  };
  check(sum({1 << 22}, {0}));
  check(sum({1 << 20, 3}, {0}));
  check(sum({40000, 67}, {0}));
  check(sum({8000, 300}, {0}));
  check(sum({300000, 2, 3}, {0, 2}));
  check(sum({300, 2, 300, 17}, {0, 2}));
  check(sum({20000, 3, 50}, {0, 2}));
  check(sum({}, {0}).WithInputView(View({1 << 20}, {3}, 0, 3 << 20)));
  check(sum({}, {0, 1}).WithInputView(View({1 << 20, 2}, {0, 1}, 0, 2)));
}

}  // namespace
}  // namespace spk::test
