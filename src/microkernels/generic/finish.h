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
        root_(how.root) {}

  SPK_INLINE Vec operator()(Vec accumulators) const {
    auto values = As<Values>(accumulators ^ flip_);
    if constexpr (kIsFloat<Value>) {
      // Not a reciprocal: the mean of equal values should be that value.
      if (divides_) values /= divisor_;
      if (root_) values = SquareRoot(values);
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

// 8-bit and 16-bit sums, by the contract's formula. Sums are first limited to a range that is wide
// enough to saturate, so that all else can be done on whole vectors of integers.
template <class V, class Stored>
class Requantizer {
  static constexpr size_t kStep = V::kBytes / sizeof(int32_t);
  using Integers = Vector<int32_t, V::kBytes>;
  using Reals = Vector<double, 2 * V::kBytes>;
  using Shorts = Vector<uint16_t, V::kBytes / 2>;
  using Outputs = Vector<Stored, kStep * sizeof(Stored)>;

 public:
  static void Run(const uint8_t* values, uint8_t* target, size_t count, const Finishing& how_in) {
    const Finishing how = how_in;
    constexpr double kSaturated = 1 << 17;
    const auto divisor = static_cast<double>(static_cast<int64_t>(how.count));
    const bool divides = (how.count & (how.count - 1)) != 0;  // else scaling is exact
    const double ceiling = kSaturated * divisor;
    const double capped = how.scale < ceiling ? how.scale : ceiling;
    const double scale = divides ? capped : capped / divisor;
    const double reach = ceiling / capped + 1;
    const int32_t limit = reach < INT32_MAX ? static_cast<int32_t>(reach) : INT32_MAX;
    const auto bias = static_cast<uint32_t>(how.bias * how.biased_values);

    WriteOutputs<V, kStep, sizeof(Stored)>(
        target, count, [&](size_t first, uint8_t* to) SPK_LAMBDA {
          const auto sums =
              As<Integers>(Load<typename V::Words>(values + first * sizeof(int32_t)) - bias);
          Reals reals = __builtin_convertvector(Clamp(sums, -limit, limit), Reals) * scale;
          if (divides) reals /= divisor;
          const Integers whole = __builtin_convertvector(reals + kRounder - kRounder, Integers);
          const Integers results = Clamp(whole + how.zero_point, how.lowest, how.highest);
          Store(to, __builtin_convertvector(__builtin_convertvector(results, Shorts), Outputs));
        });
  }

 private:
  static SPK_INLINE Integers Clamp(Integers values, int32_t low, int32_t high) {
    const Integers lows = Integers{} + low;
    const Integers highs = Integers{} + high;
    values = values > lows ? values : lows;
    return values < highs ? values : highs;
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FINISH_H_
