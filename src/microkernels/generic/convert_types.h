// Each datatype's load and store, written once. They work on a block of vectors of 32-bit values.
#ifndef SRC_MICROKERNELS_GENERIC_CONVERT_TYPES_H_
#define SRC_MICROKERNELS_GENERIC_CONVERT_TYPES_H_

#include "src/microkernels/generic/formats.h"
#include "stridepack.h"

namespace spk {
namespace {

template <class Floats>
SPK_INLINE Floats ZeroIfNan(Floats values) {
  // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
  return values == values ? values : Floats{};
}

// For a body of many instructions.
template <class V, size_t kCount, class Body>
SPK_INLINE void ForEachVector(Body body) {
  Repeat<V::kIsCompact ? 1 : kCount>(kCount, body);
}

template <spk_datatype kDatatype, class Format>
struct FloatType {
  static constexpr spk_datatype kType = kDatatype;
  using Stored = typename Format::Stored;

  template <class V, size_t kCount>
  static SPK_INLINE void Read(const uint8_t* source, typename V::Floats (&block)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      block[i] = As<typename V::Floats>(
          Format::template Read<V>(source + i * V::kBytes / 4 * sizeof(Stored)));
    }
  }
  template <class V, size_t kCount>
  static SPK_INLINE void Write(uint8_t* target, const typename V::Floats (&block)[kCount]) {
    Repeat<V::kIsCompact && kType == spk_datatype_f16 ? 1 : kCount>(
        kCount, [&](size_t i) SPK_LAMBDA {
          Format::template Write<V>(target + i * V::kBytes / 4 * sizeof(Stored),
                                    As<typename V::Vec>(block[i]));
        });
  }
};

template <spk_datatype kDatatype, class T>
struct IntegerType {
  static constexpr spk_datatype kType = kDatatype;
  using Stored = T;
  static constexpr bool kIsBool = kType == spk_datatype_bool;

  // A wider type wraps.
  template <class V, size_t kCount>
  static SPK_INLINE void Read(const uint8_t* source, typename V::Ints (&block)[kCount]) {
    using Ints = typename V::Ints;
    if constexpr (sizeof(T) < 4) V::template LoadExtended<T>(source, block);
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      if constexpr (sizeof(T) == 4) block[i] = Load<Ints>(source + i * V::kBytes);
      if constexpr (sizeof(T) == 8) {
        typename V::Vec halves[2];
        V::template LoadChannels<4>(source + 2 * i * V::kBytes, halves);
        block[i] = As<Ints>(halves[0]);
      }
      if constexpr (kIsBool) block[i] = block[i] < 1 ? block[i] : 1;
    }
  }
  template <class V, size_t kCount>
  static SPK_INLINE void Read(const uint8_t* source, typename V::Floats (&block)[kCount]) {
    static_assert(sizeof(T) <= 4);
    typename V::Ints integers[kCount];
    Read<V>(source, integers);
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      block[i] = __builtin_convertvector(integers[i], typename V::Floats);
    }
  }

  template <class V, size_t kCount>
  static SPK_INLINE void WriteSaturated(uint8_t* target, const typename V::Ints (&block)[kCount]) {
    using Vec = typename V::Vec;
    constexpr size_t kPacked = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
    SPK_UNROLL
    for (size_t i = 0; i < kCount; i += kPacked) {
      uint8_t* to = target + i * V::kBytes / 4 * sizeof(T);
      const auto at = [&](size_t j) SPK_LAMBDA { return As<Vec>(block[i + j]); };
      if constexpr (sizeof(T) == 1) {
        const Vec bytes = V::template Pack<T>(V::template Pack<int16_t>(at(0), at(1)),
                                              V::template Pack<int16_t>(at(2), at(3)));
        Store(to, V::template OrderPacked<4>(bytes));
      } else if constexpr (sizeof(T) == 2) {
        Store(to, V::template OrderPacked<2>(V::template Pack<T>(at(0), at(1))));
      } else if constexpr (sizeof(T) == 4) {
        Store(to, block[i]);
      } else {
        Vec halves[] = {at(0), As<Vec>(block[i] >> 31)};
        V::template StoreChannels<4>(to, halves);
      }
    }
  }

  // A narrower type wraps, which is the same for both signs.
  template <class V, size_t kCount>
  static SPK_INLINE void Write(uint8_t* target, typename V::Ints (&block)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      if constexpr (kIsBool) block[i] = (block[i] != 0) & 1;
      if constexpr (!kIsBool && sizeof(T) < 4) block[i] &= kHighest<Bits<sizeof(T)>>;
    }
    static_assert(sizeof(T) >= 4 || !std::is_signed_v<T>);
    WriteSaturated<V>(target, block);
  }

  // Toward zero, and saturating.
  template <class V, size_t kCount>
  static SPK_INLINE void Write(uint8_t* target, const typename V::Floats (&block)[kCount]) {
    using Floats = typename V::Floats;
    using Ints = typename V::Ints;
    static_assert(sizeof(T) <= 4);
    // The largest float that fits i32 is 127 short of its end.
    constexpr int32_t kShortfall = sizeof(T) == 4 ? 127 : 0;
    const Floats lowest = Floats{} + static_cast<float>(kLowest<T>);
    const Floats highest = Floats{} + static_cast<float>(kHighest<T> - kShortfall);
    Ints integers[kCount];
    ForEachVector<V, kCount>([&](size_t i) SPK_LAMBDA {
      if constexpr (kIsBool) {
        integers[i] = ((As<Ints>(block[i]) & INT32_MAX) != 0) & 1;
      } else {
        Floats values = ZeroIfNan(block[i]);
        const Ints rest = (values > highest) & kShortfall;
        values = values > lowest ? values : lowest;
        integers[i] = __builtin_convertvector(values < highest ? values : highest, Ints) | rest;
      }
    });
    WriteSaturated<V>(target, integers);
  }
};

using F32 = FloatType<spk_datatype_f32, Plain<float>>;
using F16 = FloatType<spk_datatype_f16, Half>;
using Bf16 = FloatType<spk_datatype_bf16, BrainFloat>;
using F64 = FloatType<spk_datatype_f64, Plain<double>>;  // only for casts of single elements
using I8 = IntegerType<spk_datatype_i8, int8_t>;
using U8 = IntegerType<spk_datatype_u8, uint8_t>;
using I16 = IntegerType<spk_datatype_i16, int16_t>;
using U16 = IntegerType<spk_datatype_u16, uint16_t>;
using I32 = IntegerType<spk_datatype_i32, int32_t>;
using I64 = IntegerType<spk_datatype_i64, int64_t>;
using Bool = IntegerType<spk_datatype_bool, uint8_t>;

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CONVERT_TYPES_H_
