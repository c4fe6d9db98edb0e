// The mean and l2 of 32-bit and 64-bit integers, which need more than 64 bits on the way.
#ifndef SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_
#define SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/reduce.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

// A sum of i64 values as the sums of their 32-bit halves, which vectors can add without carries.
struct SplitSum {
  uint64_t low;
  int64_t high;
};

// Two's complement. 32-bit targets have no __int128.
struct Int128 {
  uint64_t low;
  uint64_t high;

  Int128() = default;
  constexpr Int128(uint64_t low_bits, uint64_t high_bits) : low(low_bits), high(high_bits) {}
  constexpr explicit Int128(uint64_t value) : Int128(value, 0) {}
  constexpr explicit Int128(int64_t value) : Int128(value, value < 0 ? UINT64_MAX : 0) {}
  constexpr explicit Int128(SplitSum sum)
      : Int128(
            Int128{static_cast<uint64_t>(sum.high) << 32, static_cast<uint64_t>(sum.high >> 32)} +
            Int128(sum.low)) {}

  constexpr Int128 operator+(Int128 other) const {
    const uint64_t sum = low + other.low;
    return {sum, high + other.high + (sum < low ? 1 : 0)};
  }
  constexpr Int128 operator-() const { return Int128{~low, ~high} + Int128{1, 0}; }
  constexpr bool IsBelow(Int128 other) const {  // as unsigned numbers
    return high != other.high ? high < other.high : low < other.low;
  }

  static constexpr Int128 Product(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return {static_cast<uint64_t>(product), static_cast<uint64_t>(product >> 64)};
#else
    const uint64_t first = (a >> 32) * (b & UINT32_MAX);
    const uint64_t second = (a & UINT32_MAX) * (b >> 32);
    return Int128{(a & UINT32_MAX) * (b & UINT32_MAX), (a >> 32) * (b >> 32)} +
           Int128{first << 32, first >> 32} + Int128{second << 32, second >> 32};
#endif
  }
};

// Divides sums of `count` values by that count, with multiplications.
class MeanDivider {
 public:
  explicit MeanDivider(uint64_t count)
      : count_(count), reciprocal_(UINT64_MAX / count), remainder_(UINT64_MAX % count + 1) {}

  // Truncates toward zero.
  SPK_INLINE uint64_t operator()(Int128 sum) const {
    const uint64_t sign = 0 - (sum.high >> 63);
    Int128 rest = Int128{sum.low ^ sign, sum.high ^ sign} + Int128{sign & 1, 0};
    // 2^64 is count_ * reciprocal_ + remainder_, and each round at least halves the rest.
    uint64_t mean = 0;
    do {
      mean += rest.high * reciprocal_;
      rest = Int128::Product(rest.high, remainder_) + Int128(rest.low);
    } while (rest.high != 0);
    const uint64_t estimate = Int128::Product(rest.low, reciprocal_).high;
    mean += estimate + (rest.low - estimate * count_ >= count_ ? 1 : 0);
    return (mean ^ sign) - sign;
  }

 private:
  uint64_t count_;
  uint64_t reciprocal_;
  uint64_t remainder_;
};

// Partial is uint64_t, SplitSum or Int128. The bias of a 32-bit value is 2^31.
template <class Partial, class Stored>
void FinishExact(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  const Int128 bias = sizeof(Stored) == sizeof(uint32_t)
                          ? Int128{how.values << 31, how.values >> 33}
                          : Int128{0, 0};
  const MeanDivider divide(how.count);
  for (size_t i = 0; i < count; ++i) {
    const Int128 sum = Int128(Load<Partial>(values + i * sizeof(Partial))) + -bias;
    Store(target + i * sizeof(Stored), static_cast<Stored>(divide(sum)));
  }
}

// With few values, the parts of a sum fit doubles, and vectors can divide them as in long division.
template <class V, class Partial, class Stored>
void FinishFewExact(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  if constexpr (V::kPermutes) {
    using Integers = Vector<int64_t, V::kBytes>;
    using Bits64 = Vector<uint64_t, V::kBytes>;
    using Reals = Vector<double, V::kBytes>;
    constexpr size_t kStep = V::kBytes / sizeof(double);
    using Outputs = Vector<Stored, kStep * sizeof(Stored)>;
    constexpr uint64_t kMaxValues = 1 << 17;  // which keeps each number below 2^51
    const auto divisor = static_cast<double>(static_cast<int64_t>(how.count));
    const double reciprocal = 1 / divisor;
    const auto to_real = [](auto integers) SPK_LAMBDA {
      return As<Reals>(As<Bits64>(integers) + As<uint64_t>(kRounder)) - kRounder;
    };
    // Returns a quotient that is less than one away, and leaves the remainder.
    const auto divide = [&](Reals& rest) SPK_LAMBDA {
      const Reals rounded = rest * reciprocal + kRounder;
      rest -= (rounded - kRounder) * divisor;
      return As<Bits64>(rounded) - As<uint64_t>(kRounder);
    };
    const uint64_t bias = how.values << 31;
    const auto finish = [&](size_t first, uint8_t* to) SPK_LAMBDA {
      const uint8_t* from = values + first * sizeof(Partial);
      Reals rest;
      Bits64 quotients = {};
      if constexpr (std::is_same_v<Partial, SplitSum>) {
        typename V::Vec halves[2];
        V::template LoadChannels<sizeof(uint64_t)>(from, halves);
        rest = to_real(halves[1]);
        quotients = divide(rest) << 32;
        rest = rest * 0x1p32 + to_real(halves[0]);
      } else {
        rest = to_real(Load<Bits64>(from) - bias);
      }
      const auto means = As<Integers>(quotients + divide(rest));
      // A true comparison is -1.
      const Integers truncated =
          means + (As<Integers>(rest < 0) & (means > 0)) - (As<Integers>(rest > 0) & (means < 0));
      Store(to, __builtin_convertvector(truncated, Outputs));
    };
    if (how.values <= kMaxValues) {
      return WriteOutputs<V, kStep, sizeof(Stored)>(target, count, finish);
    }
  }
  FinishExact<Partial, Stored>(values, target, count, how);
}

// The largest root that Stored holds and whose square is at most the sum.
template <class Partial, class Stored>
void FinishRoots(const uint8_t* values, uint8_t* target, size_t count, const Finishing& /*how*/) {
  constexpr uint64_t kHighest = (uint64_t{1} << (8 * sizeof(Stored) - 1)) - 1;
  for (size_t i = 0; i < count; ++i) {
    const Int128 sum(Load<Partial>(values + i * sizeof(Partial)));
    const auto estimate = static_cast<uint64_t>(
        __builtin_sqrt(static_cast<double>(sum.high) * 0x1p64 + static_cast<double>(sum.low)));
    // A double has 53 bits, so a search finds the others.
    const uint64_t doubt = (estimate >> 50) + 1;
    uint64_t root = estimate > doubt ? estimate - doubt : 0;
    for (uint64_t step = uint64_t{2} << (63 - __builtin_clzll(doubt)); step != 0; step /= 2) {
      if (root + step <= kHighest && !sum.IsBelow(Int128::Product(root + step, root + step)))
        root += step;
    }
    Store(target + i * sizeof(Stored), static_cast<Stored>(root));
  }
}

// Of the halves of i64 values, widened to 64 bits. Each upper half keeps its sign.
struct SumOfHalves : Sum {
  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec /*modifier*/) {
    static constexpr Indices<V::kBytes / sizeof(T), T> kSigns(
        [](size_t i) { return T{i % 2} << 31; });
    const auto signs = Load<Vector<T, V::kBytes>>(kSigns.values);
    return As<Vec>((As<Vector<T, V::kBytes>>(values) ^ signs) - signs);
  }
};

template <class V>
void SplitColumns(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
  ReduceBlock halves = block;
  halves.width *= 2;
  ColumnReducer<Policy<V, Widened<uint32_t>, SumOfHalves>>::Run(source, accumulators, halves);
}

inline void SplitRows(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
  for (size_t r = 0; r < block.rows; ++r, accumulators += sizeof(SplitSum)) {
    const uint8_t* row = source + Signed(r) * block.row_stride;
    SplitSum sum = block.fresh ? SplitSum{0, 0} : Load<SplitSum>(accumulators);
    for (size_t i = 0; i < block.width; ++i) {
      const auto value = Load<int64_t>(row + i * sizeof(int64_t));
      sum = {sum.low + static_cast<uint32_t>(value), sum.high + (value >> 32)};
    }
    Store(accumulators, sum);
  }
}

template <class V>
constexpr void AddSplitSums(ReduceDraft& draft) {
  constexpr FinishFn kFinish = FinishFewExact<V, SplitSum, uint64_t>;
  draft.Add(AccumulatingKernel("rows", ReduceKey(kInt64, kExactSum, ReduceRole::kRows), SplitRows,
                               kFinish, 1, 1));
  draft.Add(AccumulatingKernel("columns", ReduceKey(kInt64, kExactSum, ReduceRole::kColumns),
                               SplitColumns<V>, kFinish, V::kBytes / sizeof(SplitSum), kChains));
}

// Of i64 values. It stops at a sum whose root is too large for i64 anyway.
struct WideSumSquares : Sum {
  template <class V = void>
  static SPK_INLINE Int128 Combine(Int128 a, Int128 b) {
    constexpr Int128 kLimit = {0, uint64_t{1} << 62};
    return (a + b).IsBelow(kLimit) ? a + b : kLimit;
  }

  // Of `count` values that lie `stride` apart.
  static void Add(const uint8_t* source, size_t count, ptrdiff_t stride, uint8_t* accumulator,
                  bool fresh) {
    Int128 sum = fresh ? Int128{0, 0} : Load<Int128>(accumulator);
    for (size_t i = 0; i < count; ++i) {
      const auto value = Load<uint64_t>(source + Signed(i) * stride);
      const uint64_t magnitude = value >> 63 != 0 ? 0 - value : value;
      sum = Combine(sum, Int128::Product(magnitude, magnitude));
    }
    Store(accumulator, sum);
  }

  static void ByRows(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    for (size_t r = 0; r < block.rows; ++r) {
      Add(source + Signed(r) * block.row_stride, block.width, sizeof(int64_t),
          accumulators + r * sizeof(Int128), block.fresh);
    }
  }

  static void ByColumns(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    for (size_t b = 0; b < block.batches; ++b) {
      for (size_t c = 0; c < block.width; ++c) {
        Add(source + Signed(b) * block.batch_stride + c * sizeof(int64_t), block.rows,
            block.row_stride, accumulators + (b * block.width + c) * sizeof(Int128), block.fresh);
      }
    }
  }
};

constexpr void AddWideSumSquares(ReduceDraft& draft) {
  constexpr FinishFn kFinish = FinishRoots<Int128, uint64_t>;
  draft.Add(AccumulatingKernel("rows", ReduceKey(kInt64, kExactSumSquares, ReduceRole::kRows),
                               WideSumSquares::ByRows, kFinish, 1, 1));
  draft.Add(AccumulatingKernel("columns", ReduceKey(kInt64, kExactSumSquares, ReduceRole::kColumns),
                               WideSumSquares::ByColumns, kFinish, 1, 1));
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_
