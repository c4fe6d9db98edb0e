// Each reduction, written once: a format reads and writes values, and an operation combines them.
#ifndef SRC_MICROKERNELS_GENERIC_REDUCE_POLICIES_H_
#define SRC_MICROKERNELS_GENERIC_REDUCE_POLICIES_H_

#include <type_traits>

#include "src/microkernels/generic/formats.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

using ReduceDraft = Draft<ReduceKernel>;

constexpr ReduceKernel AccumulatingKernel(const char* name, size_t key, AccumulateFn accumulate,
                                          FinishFn finish, size_t step, size_t chains) {
  ReduceKernel kernel = {};
  kernel.name = name;
  kernel.key = key;
  kernel.min_columns = kernel.block_columns = step;
  kernel.accumulate = accumulate;
  kernel.finish = finish;
  kernel.chains = chains;
  return kernel;
}

// ---- Operations: on one T, and on a vector of them ----

struct Sum {
  // Minus zero is what leaves every float as it is.
  template <class T>
  static constexpr T kIdentity = kIsFloat<T> ? -T{0} : T{0};

  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec modifier) {
    return kIsFloat<T> ? values : values ^ modifier;
  }
  template <class V, class Values>
  static SPK_INLINE Values Combine(Values a, Values b) {
    if constexpr (std::is_same_v<Values, typename V::Floats>) return V::Add(a, b);
    return a + b;
  }
};

struct Product {
  template <class T>
  static constexpr T kIdentity = 1;

  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec /*modifier*/) {
    return values;
  }
  template <class V, class Values>
  static SPK_INLINE Values Combine(Values a, Values b) {
    if constexpr (std::is_same_v<Values, typename V::Floats>) return V::Multiply(a, b);
    return a * b;
  }
};

struct SumSquares : Sum {
  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec /*modifier*/) {
    const auto typed = As<Vector<T, V::kBytes>>(values);
    return As<Vec>(Product::Combine<V>(typed, typed));
  }
};

struct SumMagnitudes : Sum {
  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec /*modifier*/) {
    constexpr size_t kSignBit = 8 * sizeof(T) - 1;
    const auto bits = As<Vector<Bits<sizeof(T)>, V::kBytes>>(values);
    if constexpr (kIsFloat<T>) return As<Vec>(bits & ~(Bits<sizeof(T)>{1} << kSignBit));
    const auto negative = bits >> kSignBit;
    return As<Vec>((bits ^ -negative) + negative);
  }
};

// Of i32 values, widened to 64 bits. It stops at a sum whose root is too large for i32 anyway.
struct SaturatingSumSquares : Sum {
  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec modifier) {
    const auto magnitudes =
        As<Vector<T, V::kBytes>>(SumMagnitudes::Map<V, uint32_t>(values, modifier));
    return As<Vec>(magnitudes * magnitudes);
  }
  template <class V, class Values>
  static SPK_INLINE Values Combine(Values a, Values b) {
    const Values limit = Values{} + (uint64_t{1} << 62);
    return a + b < limit ? a + b : limit;
  }
};

struct Max {
  template <class T>
  static constexpr T Lowest() {
    if constexpr (kIsFloat<T>) {
      return -static_cast<T>(__builtin_inff());
    } else {
      return kLowest<T>;
    }
  }
  template <class T>
  static constexpr T kIdentity = Lowest<T>();

  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec /*modifier*/) {
    return values;
  }
  template <class V, class Values>
  static SPK_INLINE Values Combine(Values best, Values value) {
    if constexpr (std::is_same_v<Values, typename V::Floats>) {
      return V::Max(best, value);
    } else if constexpr (std::is_same_v<Values, Vector<double, V::kBytes>>) {
      return V::MaxOrNan(best, value);
    } else {
      return value > best ? value : best;
    }
  }
};

struct ModifiedMax : Max {
  template <class V, class T, class Vec>
  static SPK_INLINE Vec Map(Vec values, Vec modifier) {
    return values ^ modifier;
  }
};

// ---- A format and an operation on a vector layer: what the shared loops are given ----

template <class Layer, class FormatT, class OperationT,
          class AccumulatorT = typename FormatT::Value>
class Policy {
 public:
  using V = Layer;
  using Vec = typename V::Vec;
  using Format = FormatT;
  using Operation = OperationT;
  using Value = typename Format::Value;
  using Accumulator = AccumulatorT;  // wider than Value only in sums of bytes
  static constexpr size_t kElement = sizeof(typename Format::Stored);
  static constexpr size_t kStep = V::kBytes / sizeof(Value);

  // The last vector of a run overlaps the one before it, and only its last `tail` values count.
  SPK_INLINE Policy(uint64_t modifier, size_t tail)
      : modifier_(Splat<V>(static_cast<Bits<sizeof(Value)>>(modifier))) {
    static constexpr Indices<2 * V::kBytes> kEdge(
        [](size_t i) { return i < V::kBytes ? 0 : 0xFF; });
    tail_mask_ = Load<Vec>(kEdge.values + tail * sizeof(Value));
  }

  SPK_INLINE Vec Map(Vec values) const {
    return Operation::template Map<V, Value>(values, modifier_);
  }
  SPK_INLINE Vec Read(const uint8_t* source) const { return Map(Format::template Read<V>(source)); }

  SPK_INLINE Vec KeepTail(Vec values) const {
    if constexpr (std::is_base_of_v<Max, Operation>) return values;  // a repeat does no harm
    return V::Select(tail_mask_, values, Splat<V>(Operation::template kIdentity<Value>));
  }

  template <class T>
  static SPK_INLINE Vec Combine(Vec a, Vec b) {
    using Values = Vector<T, V::kBytes>;
    return As<Vec>(Operation::template Combine<V>(As<Values>(a), As<Values>(b)));
  }

 private:
  Vec modifier_;
  Vec tail_mask_;
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDUCE_POLICIES_H_
