// Reductions whose result fits the type, although a partial sum, square or product does not.
#include <cfloat>
#include <cmath>
#include <numeric>

#include "test/api/expectations.h"
#include "test/support/numbers.h"

namespace spk::test {
namespace {

using Floats = std::vector<double>;

constexpr spk_datatype kWideRangeTypes[] = {spk_datatype_f32, spk_datatype_bf16, spk_datatype_f64};

// The largest power of two of a type is 2 to this.
int TopOf(spk_datatype type) { return type == spk_datatype_f64 ? 1023 : 127; }

Floats Times(size_t count, const Floats& pattern) {
  Floats values;
  for (; count != 0; --count) values.insert(values.end(), pattern.begin(), pattern.end());
  return values;
}

// Reduces `values` as one row, and as several equal rows and columns, which take other kernels.
void Expect(spk_reduction reduction, spk_datatype type, const Floats& values, double expected) {
  const size_t count = values.size();
  const size_t copies = count < 1000 ? 37 : 3;
  Floats columns;
  for (const double value : values) columns.insert(columns.end(), copies, value);
  for (const auto& [c, input] :
       {std::pair{Reduce(reduction, type, {count}, {0}), values},
        std::pair{Reduce(reduction, type, {copies, count}, {1}), Times(copies, values)},
        std::pair{Reduce(reduction, type, {count, copies}, {0}), columns}}) {
    const Bytes output = OutputsFor(c, {EncodeFloats(type, input)}, OnShuffledTasks(2))[0];
    const double tolerance = type == spk_datatype_bf16 ? 1e-2 : 1e-5;
    for (size_t i = 0; i < output.size() / c.element_size; ++i) {
      const double result = LoadFloat(type, output.data(), i);
      ASSERT_TRUE(result == RoundTo(type, expected) || std::fabs(result / expected - 1) < tolerance)
          << result << " is not " << expected << " in " << ToString(c);
    }
  }
}

TEST(ReduceRange, AProductWithAZeroIsZero) {
  Floats counting(512);
  std::iota(counting.begin(), counting.end(), 0);
  for (const spk_datatype type : kFloatTypes) {
    Expect(spk_reduce_prod, type, {counting.begin(), counting.begin() + 64}, 0);
    Expect(spk_reduce_prod, type, {counting.rbegin(), counting.rend()}, 0);
  }
}

TEST(ReduceRange, LargeAndSmallFactorsCancel) {
  for (const spk_datatype type : kFloatTypes) {
    Expect(spk_reduce_prod, type, Times(256, {2, 0.5}), 1);
    Expect(spk_reduce_prod, type, Times(40000, {-1024, 0x1p-10}), 1);
  }
}

TEST(ReduceRange, AProductKeepsItsDigitsThroughTheDenormals) {
  for (const spk_datatype type : kWideRangeTypes) {
    const double top = std::ldexp(1, TopOf(type) - 1);
    const double small = type == spk_datatype_f64 ? 0x1p-52 : 0x1p-23;
    Expect(spk_reduce_prod, type, {1.25 / top, small, top, 1 / small}, 1.25);
    Expect(spk_reduce_prod, type, {1 / top, 0x1p-4}, 0x1p-4 / top);
    Expect(spk_reduce_prod, type, {1 / top, 1 / top, HUGE_VAL}, HUGE_VAL);
    Expect(spk_reduce_prod, type, {top, -top, 3}, -HUGE_VAL);
  }
}

TEST(ReduceRange, Norms) {
  Expect(spk_reduce_l2, spk_datatype_f32, {3e20, 4e20}, 5e20);
  Expect(spk_reduce_l2, spk_datatype_f32, {3e-25, 4e-25}, 5e-25);
  Expect(spk_reduce_l2, spk_datatype_f32, Floats(100000, 1e17), 1e17 * std::sqrt(1e5));
  for (const spk_datatype type : kWideRangeTypes) {
    for (const int exponent : {TopOf(type) - 3, -TopOf(type) / 2 - 10, -TopOf(type) - 3}) {
      const double unit = std::ldexp(1, exponent);
      Expect(spk_reduce_l2, type, {3 * unit, -4 * unit}, 5 * unit);
    }
    Expect(spk_reduce_l2, type, Floats(100, 0), 0);
  }
}

TEST(ReduceRange, Squares) {
  for (const spk_datatype type : kWideRangeTypes) {
    const double large = std::ldexp(1, TopOf(type) / 2 + 1);
    Expect(spk_reduce_mean_squares, type, {large, 0, 0, 0}, large / 4 * large);
    Expect(spk_reduce_sum_squares, type, {large, 0}, HUGE_VAL);
    // Each square is below the least denormal, but their sum is not.
    const double small = std::ldexp(1, type == spk_datatype_f64 ? -540 : -76);
    Expect(spk_reduce_sum_squares, type, Floats(1 << 16, small), 256 * small * 256 * small);
  }
}

TEST(ReduceRange, SumsAndMeans) {
  Expect(spk_reduce_mean, spk_datatype_f32, {2.5e38, 2.5e38}, 2.5e38);
  for (const spk_datatype type : kWideRangeTypes) {
    const double top = std::ldexp(1, TopOf(type));
    Expect(spk_reduce_mean, type, Floats(70000, -top), -top);
    Expect(spk_reduce_sum, type, Times(32, {top, -top}), 0);
    Expect(spk_reduce_sum, type, {top, top, -top}, top);
    Expect(spk_reduce_sum, type, {top, top, -HUGE_VAL}, -HUGE_VAL);
    Expect(spk_reduce_l1, type, {top, -top}, HUGE_VAL);
  }
}

// Whether a redo happens at all depends on other outputs.
TEST(ReduceRange, ARedoLeavesSoundOutputsAsTheyWere) {
  const Case c = Reduce(spk_reduce_sum_squares, spk_datatype_f32, {2, 50}, {1});
  Floats input(100);
  for (size_t i = 0; i < input.size(); ++i) input[i] = 0x1p-62 * (1 + std::sqrt(i) / 11);
  const Bytes calm = OutputsFor(c, {EncodeFloats(c.datatype, input)})[0];
  input.back() = FLT_MAX;
  const Bytes redone = OutputsFor(c, {EncodeFloats(c.datatype, input)})[0];
  EXPECT_EQ(LoadFloat(c.datatype, redone.data(), 0), LoadFloat(c.datatype, calm.data(), 0));
}

}  // namespace
}  // namespace spk::test
