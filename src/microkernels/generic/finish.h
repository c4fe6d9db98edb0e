// The last phase of a reduction: from accumulators to outputs.
#ifndef SRC_MICROKERNELS_GENERIC_FINISH_H_
#define SRC_MICROKERNELS_GENERIC_FINISH_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"
#include "src/microkernels/generic/reduce_policies.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

template <class V>
SPK_OUTLINE void CopyTail(const uint8_t* source, uint8_t* target, size_t bytes) {
  MoveShort<V>(source, target, bytes);
}

// write(first, target) finishes kStep values. The last outputs go through a buffer.
template <class V, size_t kStep, size_t kElement, class Write>
SPK_INLINE void WriteOutputs(uint8_t* target, size_t count, Write write) {
  const size_t left = count % kStep;
  for (size_t i = 0; i < count - left; i += kStep) write(i, target + i * kElement);
  if (left != 0) {
    uint8_t tail[kStep * kElement];
    write(count - left, tail);
    CopyTail<V>(tail, target + (count - left) * kElement, left * kElement);
  }
}

// Finishes outputs of the accumulators' own kind: every float reduction, and integer max and
// product.
template <class V, class Value>
class ValueFinisher {
  using Vec = typename V::Vec;
  using Values = Vector<Value, V::kBytes>;

 public:
  SPK_INLINE explicit ValueFinisher(const Finishing& how)
      : flip_(Splat<V>(static_cast<Bits<sizeof(Value)>>(how.modifier))),
        divisor_(Values{} + static_cast<Value>(static_cast<int64_t>(how.count))),
        divides_(how.count != 1),
        root_(how.root),
        is_bool_(how.is_bool) {}

  SPK_INLINE Vec operator()(Vec accumulators) const {
    auto values = As<Values>(accumulators ^ flip_);
    if constexpr (kIsFloat<Value>) {
      // Not a reciprocal: the mean of equal values should be that value.
      if (divides_) values /= divisor_;
      if (root_) values = SquareRoot(values);
    } else if constexpr (sizeof(Value) == 1) {
      if (is_bool_) values = As<Values>(values != 0) & 1;
    }
    return As<Vec>(values);
  }

 private:
  static SPK_INLINE Values SquareRoot(Values values) {
    if constexpr (sizeof(Value) == sizeof(float)) {
      return V::SquareRoot(values);
    } else {
      for (size_t i = 0; i < V::kBytes / sizeof(Value); ++i) values[i] = __builtin_sqrt(values[i]);
      return values;
    }
  }

  Vec flip_;
  Values divisor_;
  bool divides_;
  bool root_;
  bool is_bool_;
};

template <class V, class Format>
void FinishValues(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  using Value = typename Format::Value;
  const ValueFinisher<V, Value> finish(how);
  WriteOutputs<V, V::kBytes / sizeof(Value), sizeof(typename Format::Stored)>(
      target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
        Format::template Write<V>(to,
                                  finish(Load<typename V::Vec>(values + first * sizeof(Value))));
      });
}

// Adding it to a double leaves no bits for a fraction, and so rounds to nearest even.
constexpr double kRounder = 0x1.8p52;

// The contract's formula for 8-bit and 16-bit sums, on one double or a vector of them.
class Requantizer {
 public:
  SPK_INLINE explicit Requantizer(const Finishing& how)
      : divisor_(static_cast<double>(static_cast<int64_t>(how.count))),
        divides_((how.count & (how.count - 1)) != 0),  // scaling by a power of two is exact
        scale_(divides_ ? how.scale : how.scale / divisor_),
        lowest_(how.lowest - how.zero_point),
        highest_(how.highest - how.zero_point) {}

  // The low 32 bits of the result are the output less its zero point.
  template <class Reals>
  SPK_INLINE Reals operator()(Reals sums) const {
    const Reals lowest = Reals{} + lowest_;
    const Reals highest = Reals{} + highest_;
    Reals reals = sums * scale_;
    if (divides_) reals /= divisor_;
    reals = reals > lowest ? reals : lowest;
    return (reals < highest ? reals : highest) + kRounder;
  }

 private:
  double divisor_;
  bool divides_;
  double scale_;
  double lowest_;
  double highest_;
};

// Requantizes each Sum of a vector where it is, to the output less its zero point.
template <class V, class Sum>
SPK_INLINE auto RequantizeInPlace(const Finishing& how) {
  using Packed = Vector<uint64_t, V::kBytes>;
  using Reals = Vector<double, V::kBytes>;
  const Requantizer requantize(how);
  const double offset = kRounder + static_cast<uint32_t>(how.bias * how.values);
  return [=](Vector<Sum, V::kBytes> sums) SPK_LAMBDA {
    constexpr uint64_t kMask = static_cast<Sum>(-1);
    Packed results = {};
    SPK_UNROLL
    for (size_t shift = 0; shift < 64; shift += 8 * sizeof(Sum)) {
      // Putting a number into the rounder's low bits converts it, without moving between lanes.
      const Packed bits = (As<Packed>(sums) >> shift & kMask) | As<uint64_t>(kRounder);
      results |= (As<Packed>(requantize(As<Reals>(bits) - offset)) & kMask) << shift;
    }
    return As<Vector<Sum, V::kBytes>>(results);
  };
}

template <class V, class Stored>
SPK_OUTLINE void FinishQuantized(const uint8_t* values, uint8_t* target, size_t count,
                                 const Finishing& how) {
  constexpr size_t kStep = V::kBytes / sizeof(uint32_t);
  using Shorts = Vector<uint16_t, V::kBytes / 2>;
  using Outputs = Vector<Stored, kStep * sizeof(Stored)>;
  const auto requantize = RequantizeInPlace<V, uint32_t>(how);
  const auto zero_point = static_cast<uint32_t>(how.zero_point);
  WriteOutputs<V, kStep, sizeof(Stored)>(target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
    const auto sums = Load<typename V::Words>(values + first * sizeof(uint32_t));
    const auto results = requantize(sums) + zero_point;
    Store(to, __builtin_convertvector(__builtin_convertvector(results, Shorts), Outputs));
  });
}

// Calls use(finish), where finish turns 16-bit sums of bytes into outputs, each in its low byte.
// With equal scales, as pooling layers mostly have, the formula needs only 16-bit integers.
template <class V, class Use>
SPK_INLINE void WithShortFinish(const Finishing& how, Use use) {
  using Shorts = typename V::Shorts;
  using SignedShorts = Vector<int16_t, V::kBytes>;
  assert(how.values <= kMaxShortValues);
  const auto zero_point = static_cast<uint16_t>(how.zero_point);
  if (how.scale != 1) {
    const auto requantize = RequantizeInPlace<V, uint16_t>(how);
    return use([&](Shorts sums) SPK_LAMBDA { return requantize(sums) + zero_point; });
  }
  const SignedShorts lowest = SignedShorts{} + static_cast<int16_t>(how.lowest);
  const SignedShorts highest = SignedShorts{} + static_cast<int16_t>(how.highest);
  const auto clamp = [&](Shorts unbiased) SPK_LAMBDA {
    auto results = As<SignedShorts>(unbiased + zero_point);
    results = results > lowest ? results : lowest;
    return As<Shorts>(results < highest ? results : highest);
  };
  const auto divisor = static_cast<uint16_t>(how.count);
  const auto half = static_cast<uint16_t>(divisor / 2);
  if (divisor == 1) {
    const auto bias = static_cast<uint16_t>(how.bias * how.values);
    return use([&](Shorts sums) SPK_LAMBDA { return clamp(sums - bias); });
  }
  const int shift = 31 - __builtin_clz(divisor - 1);
  // A mean that keeps its zero point needs no clamp. A tie rounds down from an even quotient.
  if (divisor == 2 << shift && how.zero_point - how.lowest == static_cast<int32_t>(how.bias)) {
    const auto even = static_cast<uint16_t>(how.bias % 2 * divisor);
    const auto offset = static_cast<uint16_t>(half + how.lowest * divisor);
    return use([&](Shorts sums) SPK_LAMBDA {
      return (sums + offset + As<Shorts>((sums & divisor) == even)) >> (shift + 1);
    });
  }
  // This reciprocal is exact for dividends below 2^15.
  const auto reciprocal =
      As<Shorts>(Splat<V>(static_cast<uint16_t>(((0x10000U << shift) - 1) / divisor + 1)));
  const auto bias = static_cast<uint16_t>(how.bias);
  const auto may_tie = static_cast<uint16_t>(1 - divisor % 2);
  use([&](Shorts sums) SPK_LAMBDA {
    const Shorts rounded_up = V::MultiplyHigh(sums + half, reciprocal) >> shift;
    const auto is_tie = As<Shorts>(rounded_up * divisor == sums + half);
    return clamp((rounded_up - bias) & ~(is_tie & may_tie));
  });
}

template <class V>
void FinishShortSums(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  WithShortFinish<V>(how, [&](auto finish) SPK_LAMBDA {
    WriteOutputs<V, V::kBytes / 2, 1>(target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
      const auto results = finish(Load<typename V::Shorts>(values + 2 * first));
      Store(to, __builtin_convertvector(results, Vector<uint8_t, V::kBytes / 2>));
    });
  });
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FINISH_H_
