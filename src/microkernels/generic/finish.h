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

template <class V, class Stored, class Accumulator = uint32_t>
SPK_OUTLINE void FinishQuantized(const uint8_t* values, uint8_t* target, size_t count,
                                 const Finishing& how) {
  constexpr size_t kStep = V::kBytes / sizeof(uint32_t);
  using Pairs = Vector<uint64_t, V::kBytes>;
  using Reals = Vector<double, V::kBytes>;
  using Shorts = Vector<uint16_t, V::kBytes / 2>;
  using Outputs = Vector<Stored, kStep * sizeof(Stored)>;
  const Requantizer requantize(how);
  const double offset = kRounder + static_cast<uint32_t>(how.bias * how.values);
  const auto zero_point = static_cast<uint32_t>(how.zero_point);
  // Putting a number into the rounder's low bits converts it, without moving between lanes.
  const auto finish = [&](Pairs sums) SPK_LAMBDA {
    return As<Pairs>(requantize(As<Reals>(sums | As<uint64_t>(kRounder)) - offset));
  };
  WriteOutputs<V, kStep, sizeof(Stored)>(target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
    const uint8_t* from = values + first * sizeof(Accumulator);
    const auto sums = sizeof(Accumulator) == sizeof(uint32_t)
                          ? Load<Pairs>(from)
                          : As<Pairs>(V::template LoadWidened<uint16_t>(from));
    const Pairs both = (finish(sums & UINT32_MAX) & UINT32_MAX) | finish(sums >> 32) << 32;
    const auto results = As<typename V::Words>(both) + zero_point;
    Store(to, __builtin_convertvector(__builtin_convertvector(results, Shorts), Outputs));
  });
}

// With equal scales, as pooling layers mostly have, the formula needs only 16-bit integers.
template <class V>
void FinishShortSums(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how) {
  using Shorts = typename V::Shorts;
  using SignedShorts = Vector<int16_t, V::kBytes>;
  if (how.scale != 1) return FinishQuantized<V, uint8_t, uint16_t>(values, target, count, how);
  assert(how.values <= kMaxShortValues);
  const auto divisor = static_cast<uint16_t>(how.count);
  const auto bias = static_cast<uint16_t>(how.count == 1 ? how.bias * how.values : how.bias);
  const auto zero_point = static_cast<uint16_t>(how.zero_point);
  const SignedShorts lowest = SignedShorts{} + static_cast<int16_t>(how.lowest);
  const SignedShorts highest = SignedShorts{} + static_cast<int16_t>(how.highest);
  // unbiased(sums) is the output less its zero point.
  const auto write = [&](auto unbiased) SPK_LAMBDA {
    WriteOutputs<V, V::kBytes / 2, 1>(target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
      auto results = As<SignedShorts>(unbiased(Load<Shorts>(values + 2 * first)) + zero_point);
      results = results > lowest ? results : lowest;
      results = results < highest ? results : highest;
      Store(to, __builtin_convertvector(As<Shorts>(results), Vector<uint8_t, V::kBytes / 2>));
    });
  };
  if (divisor == 1) return write([&](Shorts sums) SPK_LAMBDA { return sums - bias; });
  // This reciprocal is exact for dividends below 2^15.
  const int shift = 31 - __builtin_clz(divisor - 1);
  const Shorts reciprocal =
      Shorts{} + static_cast<uint16_t>(((0x10000U << shift) - 1) / divisor + 1);
  const auto half = static_cast<uint16_t>(divisor / 2);
  const auto may_tie = static_cast<uint16_t>(1 - divisor % 2);
  write([&](Shorts sums) SPK_LAMBDA {
    const Shorts rounded_up = V::MultiplyHigh(sums + half, reciprocal) >> shift;
    const auto is_tie = As<Shorts>(rounded_up * divisor == sums + half);
    return (rounded_up - bias) & ~(is_tie & may_tie);
  });
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FINISH_H_
