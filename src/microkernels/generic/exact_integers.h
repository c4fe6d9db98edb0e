// The mean and l2 of 32-bit and 64-bit integers, which need more than 64 bits on the way.
#ifndef SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_
#define SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/reduce_policies.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

// Two's complement. 32-bit targets have no __int128.
struct Int128 {
  uint64_t low;
  uint64_t high;

  Int128() = default;
  constexpr Int128(uint64_t low_bits, uint64_t high_bits) : low(low_bits), high(high_bits) {}
  constexpr explicit Int128(uint64_t value) : Int128(value, 0) {}
  constexpr explicit Int128(int64_t value) : Int128(value, value < 0 ? UINT64_MAX : 0) {}

  constexpr Int128 operator+(Int128 other) const {
    const uint64_t sum = low + other.low;
    return {sum, high + other.high + (sum < low ? 1 : 0)};
  }
  constexpr Int128 operator-() const { return Int128{~low, ~high} + Int128{1, 0}; }
  constexpr bool IsBelow(Int128 other) const {  // as unsigned numbers
    return high != other.high ? high < other.high : low < other.low;
  }

  // `value` is at most 2^63.
  static constexpr Int128 Square(uint64_t value) {
    const uint64_t upper = value >> 32;
    const uint64_t lower = value & UINT32_MAX;
    return Int128{lower * lower, upper * upper} + Int128{upper * lower << 33, upper * lower >> 31};
  }

  // The low bits of the quotient, truncated toward zero. The divisor is below 2^63.
  uint64_t Over(uint64_t divisor) const {
    if (divisor == 1) return low;
    const bool negative = high >> 63 != 0;
    Int128 rest = negative ? -*this : *this;
    if (rest.high == 0) {
      rest.low /= divisor;
    } else if (divisor <= UINT32_MAX) {
      // Long division by 32-bit digits. `high` is below the divisor, since a mean fits 64 bits.
      const uint64_t upper = rest.high << 32 | rest.low >> 32;
      rest.low =
          (upper / divisor) << 32 | (upper % divisor << 32 | (rest.low & UINT32_MAX)) / divisor;
    } else {
      // Long division by bits. As the dividend is shifted out of `low`, the quotient is shifted in.
      for (int bit = 0; bit < 64; ++bit) {
        rest = rest + rest;
        const uint64_t fits = rest.high >= divisor ? 1 : 0;
        rest = {rest.low | fits, rest.high - fits * divisor};
      }
    }
    return negative ? 0 - rest.low : rest.low;
  }
};

// Partial is uint64_t or Int128. The bias of a 32-bit value is 2^31.
template <class Partial, class Stored>
void FinishExact(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  const Int128 bias = sizeof(Stored) == sizeof(uint32_t)
                          ? Int128{how.values << 31, how.values >> 33}
                          : Int128{0, 0};
  const uint64_t divisor = how.count;
  for (size_t i = 0; i < count; ++i) {
    const Int128 sum = Int128(Load<Partial>(values + i * sizeof(Partial))) + -bias;
    Store(target + i * sizeof(Stored), static_cast<Stored>(sum.Over(divisor)));
  }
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
      if (root + step <= kHighest && !sum.IsBelow(Int128::Square(root + step))) root += step;
    }
    Store(target + i * sizeof(Stored), static_cast<Stored>(root));
  }
}

// The operations on i64 values. No instruction set has vectors of 128-bit numbers.
struct WideSum : Sum {
  static SPK_INLINE Int128 Widen(int64_t value) { return Int128(value); }
};

// It stops at a sum whose root is too large for i64 anyway.
struct WideSumSquares : Sum {
  static SPK_INLINE Int128 Widen(int64_t value) {
    return Int128::Square(value < 0 ? 0 - static_cast<uint64_t>(value) : value);
  }
  template <class V>
  static SPK_INLINE Int128 Combine(Int128 a, Int128 b) {
    constexpr Int128 kLimit = {0, uint64_t{1} << 62};
    return (a + b).IsBelow(kLimit) ? a + b : kLimit;
  }
};

template <class V, class Operation>
class WideReducer {
 public:
  static constexpr void Add(ReduceDraft& draft, Formula formula, FinishFn finish) {
    draft.Add(AccumulatingKernel("rows", ReduceKey(kInt64, formula, ReduceRole::kRows), ByRows,
                                 finish, 1, 1));
    draft.Add(AccumulatingKernel("columns", ReduceKey(kInt64, formula, ReduceRole::kColumns),
                                 ByColumns, finish, 1, 1));
  }

 private:
  static void ByRows(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    for (size_t r = 0; r < block.rows; ++r) {
      Accumulate(source + Signed(r) * block.row_stride, block.width, sizeof(int64_t),
                 accumulators + r * sizeof(Int128), block.fresh);
    }
  }

  static void ByColumns(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    for (size_t b = 0; b < block.batches; ++b) {
      for (size_t c = 0; c < block.width; ++c) {
        Accumulate(source + Signed(b) * block.batch_stride + c * sizeof(int64_t), block.rows,
                   block.row_stride, accumulators + (b * block.width + c) * sizeof(Int128),
                   block.fresh);
      }
    }
  }

  // Reduces `count` values that lie `stride` apart into one accumulator.
  static SPK_INLINE void Accumulate(const uint8_t* source, size_t count, ptrdiff_t stride,
                                    uint8_t* accumulator, bool fresh) {
    Int128 sum = fresh ? Int128{0, 0} : Load<Int128>(accumulator);
    for (size_t i = 0; i < count; ++i) {
      const Int128 term = Operation::Widen(Load<int64_t>(source + Signed(i) * stride));
      sum = Operation::template Combine<V>(sum, term);
    }
    Store(accumulator, sum);
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_EXACT_INTEGERS_H_
