// The NEON vector layer, for AArch64 and ARMv7.
#ifndef SRC_MICROKERNELS_NEON_VECTOR_H_
#define SRC_MICROKERNELS_NEON_VECTOR_H_

#include <arm_neon.h>

#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/lanewise_channels.h"

namespace spk {
namespace {

// The structure loads and stores, ld2 to ld4 and st2 to st4.
template <size_t kUnit, size_t kChannels>
struct Structure {
  static constexpr bool kExists = false;
};

#define SPK_STRUCTURE(bits, lanes, channels)                                       \
  template <>                                                                      \
  struct Structure<(bits) / 8, channels> {                                         \
    static constexpr bool kExists = true;                                          \
    using Vectors = uint##bits##x##lanes##x##channels##_t;                         \
    using Channel = uint##bits##x##lanes##_t;                                      \
    static SPK_INLINE Vectors Read(const void* source) {                           \
      return vld##channels##q_u##bits(static_cast<const uint##bits##_t*>(source)); \
    }                                                                              \
    static SPK_INLINE void Write(void* target, Vectors vectors) {                  \
      vst##channels##q_u##bits(static_cast<uint##bits##_t*>(target), vectors);     \
    }                                                                              \
  };
#define SPK_STRUCTURES(bits, lanes) \
  SPK_STRUCTURE(bits, lanes, 2) SPK_STRUCTURE(bits, lanes, 3) SPK_STRUCTURE(bits, lanes, 4)
SPK_STRUCTURES(8, 16)
SPK_STRUCTURES(16, 8)
SPK_STRUCTURES(32, 4)
#ifdef __aarch64__
SPK_STRUCTURES(64, 2)
#endif
#undef SPK_STRUCTURES
#undef SPK_STRUCTURE

struct Neon : OneLaneVector {
  static SPK_INLINE uint8x16_t Raw(Vec vector) { return As<uint8x16_t>(vector); }
  static SPK_INLINE float32x4_t Raw(Floats values) { return As<float32x4_t>(values); }

  static SPK_INLINE Vec Permute(Vec vector, Vec indices) {
#ifdef __aarch64__
    return As<Vec>(vqtbl1q_u8(Raw(vector), Raw(indices)));
#else
    return LookupInWindow(Vec{}, vector, indices);
#endif
  }

  static SPK_INLINE Vec LookupInWindow(Vec others, Vec window, Vec indices) {
#ifdef __aarch64__
    return others | Permute(window, indices);  // tbx takes twice as long as tbl on most cores
#else
    const uint8x8x2_t table = {{vget_low_u8(Raw(window)), vget_high_u8(Raw(window))}};
    return As<Vec>(
        vcombine_u8(vtbx2_u8(vget_low_u8(Raw(others)), table, vget_low_u8(Raw(indices))),
                    vtbx2_u8(vget_high_u8(Raw(others)), table, vget_high_u8(Raw(indices)))));
#endif
  }

  static SPK_INLINE Vec Select(Vec mask, Vec if_set, Vec if_clear) {
    return As<Vec>(vbslq_u8(Raw(mask), Raw(if_set), Raw(if_clear)));
  }

  template <size_t kUnit, size_t kChannels>
  static SPK_INLINE void LoadChannels(const uint8_t* source, Vec (&vectors)[kChannels]) {
    using Pixels = Structure<kUnit, kChannels>;
    if constexpr (Pixels::kExists) {
      const auto channels = Pixels::Read(source);
      SPK_UNROLL
      for (size_t i = 0; i < kChannels; ++i) vectors[i] = As<Vec>(channels.val[i]);
    } else {
      LanewiseChannels<Neon>::LoadChannels<kUnit>(source, vectors);
    }
  }

  template <size_t kUnit, size_t kChannels>
  static SPK_INLINE void StoreChannels(uint8_t* target, Vec (&vectors)[kChannels]) {
    using Pixels = Structure<kUnit, kChannels>;
    if constexpr (Pixels::kExists) {
      typename Pixels::Vectors channels;
      SPK_UNROLL
      for (size_t i = 0; i < kChannels; ++i) {
        channels.val[i] = As<typename Pixels::Channel>(vectors[i]);
      }
      Pixels::Write(target, channels);
    } else {
      LanewiseChannels<Neon>::StoreChannels<kUnit>(target, vectors);
    }
  }

  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    const uint8x8_t half = vld1_u8(source);
    if constexpr (sizeof(Narrow) == 1) return As<Vec>(vmovl_u8(half));
    if constexpr (sizeof(Narrow) == 2) return As<Vec>(vmovl_u16(vreinterpret_u16_u8(half)));
    if constexpr (sizeof(Narrow) == 4) return As<Vec>(vmovl_u32(vreinterpret_u32_u8(half)));
  }
  static SPK_INLINE Vec SumBytes(Vec bytes) { return As<Vec>(vpaddlq_u16(vpaddlq_u8(Raw(bytes)))); }

  // On ARMv7 the compiler leaves float operators to the scalar unit, as NEON flushes denormals.
  static SPK_INLINE Floats Add(Floats a, Floats b) { return As<Floats>(vaddq_f32(Raw(a), Raw(b))); }
  static SPK_INLINE Floats Subtract(Floats a, Floats b) {
    return As<Floats>(vsubq_f32(Raw(a), Raw(b)));
  }
  static SPK_INLINE Floats Multiply(Floats a, Floats b) {
    return As<Floats>(vmulq_f32(Raw(a), Raw(b)));
  }
  static SPK_INLINE Floats Max(Floats best, Floats value) {
    return As<Floats>(vmaxq_f32(Raw(best), Raw(value)));
  }

  static constexpr bool kTruncatesAny = true;
  static SPK_INLINE Ints TruncateAny(Floats values) { return As<Ints>(vcvtq_s32_f32(Raw(values))); }

  static constexpr size_t kBitsPerByte = 4;
  static SPK_INLINE uint64_t MaskBits(Vec mask) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(As<uint16x8_t>(mask), 4)), 0);
  }

  template <class T>
  static SPK_INLINE Vec Pack(Vec a, Vec b) {
    const auto narrow = [](Vec wide) SPK_LAMBDA {
      if constexpr (std::is_same_v<T, int8_t>)
        return As<uint8x8_t>(vqmovn_s16(As<int16x8_t>(wide)));
      if constexpr (std::is_same_v<T, uint8_t>) return vqmovun_s16(As<int16x8_t>(wide));
      if constexpr (std::is_same_v<T, int16_t>)
        return As<uint8x8_t>(vqmovn_s32(As<int32x4_t>(wide)));
      if constexpr (std::is_same_v<T, uint16_t>)
        return As<uint8x8_t>(vqmovun_s32(As<int32x4_t>(wide)));
    };
    return As<Vec>(vcombine_u8(narrow(a), narrow(b)));
  }

#ifdef __aarch64__
  static SPK_INLINE Floats SquareRoot(Floats values) { return As<Floats>(vsqrtq_f32(Raw(values))); }
  static SPK_INLINE Floats RoundToWhole(Floats values) {
    return As<Floats>(vrndnq_f32(Raw(values)));
  }
  static SPK_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats addend) {
    return As<Floats>(vfmaq_f32(Raw(addend), Raw(a), Raw(b)));
  }

  // The table is 256 bytes. An index past a quarter of it gives 0.
  static SPK_INLINE Vec LookUpBytes(const Vec (&table)[16], Vec indices) {
    Vec found = {};
    SPK_UNROLL
    for (size_t i = 0; i < 16; i += 4, indices -= 64) {
      const uint8x16x4_t quarter = {
          { Raw(table[i]),
            Raw(table[i + 1]),
            Raw(table[i + 2]),
            Raw(table[i + 3]) }};
      found |= As<Vec>(vqtbl4q_u8(quarter, Raw(indices)));
    }
    return found;
  }
#else
  static SPK_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats addend) {
    return Add(Multiply(a, b), addend);
  }
#endif

#if defined(__aarch64__) || (defined(__ARM_FP16_FORMAT_IEEE) && (__ARM_FP & 2))
  template <class>
  static SPK_INLINE Floats LoadHalves(const uint8_t* source) {
    return As<Floats>(vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(source))));
  }
  static SPK_INLINE void StoreHalves(uint8_t* target, Floats values) {
    vst1_u8(target, vreinterpret_u8_f16(vcvt_f16_f32(Raw(values))));
  }
#endif
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_NEON_VECTOR_H_
