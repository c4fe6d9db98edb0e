// The last stage of a reduction: from accumulators to outputs.
#ifndef SRC_MICROKERNELS_GENERIC_FINISH_H_
#define SRC_MICROKERNELS_GENERIC_FINISH_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"
#include "src/microkernels/generic/reduce_policies.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

template <class V>
__attribute__((noinline)) void CopyTail(const uint8_t* source, uint8_t* target, size_t bytes) {
  MoveShort<V>(source, target, bytes);
}

// write(first, target) finishes kStep values. The last outputs go through a buffer.
template <class V, size_t kStep, size_t kElement, class Write>
SPK_INLINE void WriteOutputs(uint8_t* target, size_t count, Write write) {
  uint8_t tail[kStep * kElement];
  for (size_t i = 0; i < count; i += kStep) {
    write(i, i + kStep <= count ? target + i * kElement : tail);
  }
  if (const size_t left = count % kStep; left != 0) {
    CopyTail<V>(tail, target + (count - left) * kElement, left * kElement);
  }
}

// Outputs of the accumulators' own kind: every float reduction, and integer max and product.
template <class V, class Format>
void FinishValues(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  using Value = typename Format::Value;
  using Values = Vector<Value, V::kBytes>;
  const auto flip = Splat<V>(static_cast<Bits<sizeof(Value)>>(how.modifier));
  [[maybe_unused]] const bool divides = how.count != 1;
  [[maybe_unused]] const bool root = how.root;
  [[maybe_unused]] const auto divisor = static_cast<Value>(static_cast<int64_t>(how.count));
  WriteOutputs<V, V::kBytes / sizeof(Value), sizeof(typename Format::Stored)>(
      target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
        auto result = As<Values>(Load<typename V::Vec>(values + first * sizeof(Value)) ^ flip);
        if constexpr (kIsFloat<Value>) {
          // Not a reciprocal: the mean of equal values should be that value.
          if (divides) result /= divisor;
          if constexpr (sizeof(Value) == sizeof(float)) {
            if (root) result = V::SquareRoot(result);
          } else if (root) {
            for (size_t i = 0; i < V::kBytes / sizeof(Value); ++i) {
              result[i] = __builtin_sqrt(result[i]);
            }
          }
        }
        Format::template Write<V>(to, As<typename V::Vec>(result));
      });
}

// The contract's formula, on one double or a vector of them. The result is a whole number.
template <class Reals>
SPK_INLINE Reals Requantize(Reals sum, const Finishing& how) {
  constexpr double kRounder = 0x1.8p52;  // adding it leaves no bits for a fraction
  const Reals lowest = Reals{} + static_cast<double>(how.lowest - how.zero_point);
  const Reals highest = Reals{} + static_cast<double>(how.highest - how.zero_point);
  Reals real = sum * how.scale;
  if (how.count != 1) real /= static_cast<double>(static_cast<int64_t>(how.count));
  real = real > lowest ? real : lowest;
  real = real < highest ? real : highest;
  return real + kRounder - (kRounder - how.zero_point);
}

// 8-bit and 16-bit sums.
template <class V, class Stored>
void FinishQuantized(const uint8_t* values, uint8_t* target, size_t count,
                     const Finishing& how_in) {
  using Integers = Vector<int32_t, V::kBytes / 2>;
  using Reals = Vector<double, V::kBytes>;
  constexpr size_t kStep = V::kBytes / sizeof(int32_t);
  using Shorts = Vector<uint16_t, V::kBytes / 2>;
  using Outputs = Vector<Stored, kStep * sizeof(Stored)>;
  const Finishing how = how_in;
  const auto bias = static_cast<uint32_t>(how.bias * how.biased_values);
  WriteOutputs<V, kStep, sizeof(Stored)>(target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
    const auto sums = Load<typename V::Words>(values + first * sizeof(int32_t)) - bias;
    Vector<int32_t, V::kBytes> results;
    SPK_UNROLL
    for (size_t half = 0; half < V::kBytes; half += V::kBytes / 2) {
      const auto part = Load<Integers>(reinterpret_cast<const uint8_t*>(&sums) + half);
      const Reals rounded = Requantize(__builtin_convertvector(part, Reals), how);
      Store(reinterpret_cast<uint8_t*>(&results) + half,
            __builtin_convertvector(rounded, Integers));
    }
    Store(to, __builtin_convertvector(__builtin_convertvector(results, Shorts), Outputs));
  });
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FINISH_H_
