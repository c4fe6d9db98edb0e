// The casts between floats and 64-bit types. They are rare, and few instruction sets have vector
// forms of them, so they are written for one element and left to the compiler.
#ifndef SRC_MICROKERNELS_GENERIC_WIDE_CASTS_H_
#define SRC_MICROKERNELS_GENERIC_WIDE_CASTS_H_

#include "src/microkernels/generic/convert.h"

namespace spk {
namespace {

// 32-bit x86 would convert with the x87 unit, whose rounding mode is not ours.
SPK_INLINE double NearestDouble(int64_t value) {
  if constexpr (sizeof(size_t) == 8) return static_cast<double>(value);
  return static_cast<int32_t>(value >> 32) * 0x1p32 + static_cast<uint32_t>(value);
}

// A double that rounds to the same float as the value, in either way.
template <class T>
SPK_INLINE double StandIn(T value) {
  if constexpr (std::is_same_v<T, int64_t>) {
    constexpr int64_t kExact = int64_t{1} << 53;
    constexpr int64_t kLost = 0x7FF;
    const bool is_exact = (value > -kExact && value < kExact) || (value & kLost) == 0;
    return NearestDouble(is_exact ? value : (value & ~kLost) | (kLost + 1));
  } else {
    return value;
  }
}

struct CastOne {
  template <class To, class From>
  static SPK_INLINE To Apply(From value) {
    if constexpr (!kIsFloat<To>) {
      // The upper end is one past the range if From cannot hold it.
      if (value >= static_cast<From>(kHighest<To>)) return kHighest<To>;
      if (value <= static_cast<From>(kLowest<To>)) return kLowest<To>;
      return static_cast<To>(ZeroIfNan(value));
    } else if constexpr (sizeof(size_t) == 4 && std::is_same_v<From, int64_t>) {
      return static_cast<To>(sizeof(To) == 8 ? NearestDouble(value) : StandIn(value));
    } else {
      return static_cast<To>(value);
    }
  }
};

struct RoundOneToOdd {
  template <class To, class From>
  static SPK_INLINE float Apply(From value) {
    const double exact = StandIn(value);
    const auto nearest = static_cast<float>(exact);
    const uint32_t is_above = __builtin_fabsf(nearest) > __builtin_fabs(exact) ? 1 : 0;
    const uint32_t is_inexact = nearest != exact ? 1 : 0;
    return As<float>((As<uint32_t>(nearest) - is_above) | is_inexact);
  }
};

template <class V, class From, class To, class Rule>
struct EachElement : Conversion<V, From, To> {
  SPK_INLINE EachElement(const ConvertRows& /*work*/, size_t /*row_offset*/) {}

  SPK_INLINE void operator()(const uint8_t* __restrict source, uint8_t* __restrict target,
                             size_t /*column*/) const {
    using Source = typename From::Stored;
    using Target = typename To::Stored;
    for (size_t i = 0; i < EachElement::kBlock; ++i) {
      Store(target + i * sizeof(Target),
            Rule::template Apply<Target>(Load<Source>(source + i * sizeof(Source))));
    }
  }
};

template <class V, class From, class... To>
constexpr void AddWideCasts(ConvertDraft& draft) {
  (AddConversion<EachElement<V, From, To, CastOne>>(draft, "cast", ConvertRole::kCast), ...);
}

template <class V, class... From>
constexpr void AddRoundsToOdd(ConvertDraft& draft) {
  (AddConversion<EachElement<V, From, F32, RoundOneToOdd>>(draft, "round to odd",
                                                           ConvertRole::kRoundToOdd),
   ...);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_WIDE_CASTS_H_
