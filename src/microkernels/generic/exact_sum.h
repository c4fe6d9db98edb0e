// Sums of 32-bit and 64-bit integers, whose means need more than 64 bits on the way.
#ifndef SRC_MICROKERNELS_GENERIC_EXACT_SUM_H_
#define SRC_MICROKERNELS_GENERIC_EXACT_SUM_H_

#include "src/microkernels/generic/common.h"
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
                          ? Int128{how.biased_values << 31, how.biased_values >> 33}
                          : Int128{0, 0};
  const uint64_t divisor = how.count;
  for (size_t i = 0; i < count; ++i) {
    const Int128 sum = Int128(Load<Partial>(values + i * sizeof(Partial))) + -bias;
    Store(target + i * sizeof(Stored), static_cast<Stored>(sum.Over(divisor)));
  }
}

// Reduces `count` 64-bit values that lie `stride` apart into one accumulator.
SPK_INLINE void AddExactly(const uint8_t* source, size_t count, ptrdiff_t stride,
                           uint8_t* accumulator, bool fresh) {
  Int128 sum = fresh ? Int128{0, 0} : Load<Int128>(accumulator);
  for (size_t i = 0; i < count; ++i) sum = sum + Int128(Load<int64_t>(source + Signed(i) * stride));
  Store(accumulator, sum);
}

inline void ExactRows(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
  for (size_t r = 0; r < block.rows; ++r) {
    AddExactly(source + Signed(r) * block.row_stride, block.width, sizeof(int64_t),
               accumulators + r * sizeof(Int128), block.fresh);
  }
}

inline void ExactColumns(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
  for (size_t b = 0; b < block.batches; ++b) {
    for (size_t c = 0; c < block.width; ++c) {
      AddExactly(source + Signed(b) * block.batch_stride + c * sizeof(int64_t), block.rows,
                 block.row_stride, accumulators + (b * block.width + c) * sizeof(Int128),
                 block.fresh);
    }
  }
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_EXACT_SUM_H_
