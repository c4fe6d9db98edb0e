#ifndef SRC_MICROKERNELS_AVX2_VECTOR_H_
#define SRC_MICROKERNELS_AVX2_VECTOR_H_

#include <immintrin.h>

#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/lanewise_channels.h"

namespace spk {
namespace {

struct Avx2 : BaseVector<32>, LanewiseChannels<Avx2> {
  static constexpr bool kStreams = true;

  static SPK_INLINE __m256i Raw(Vec vector) { return As<__m256i>(vector); }

  static SPK_INLINE void Stream(uint8_t* target, Vec vector) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(target), Raw(vector));
  }
  static SPK_INLINE void StreamLane(uint8_t* target, Vec vector, size_t lane) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target), LaneOf(vector, lane));
  }

  static SPK_INLINE Vec InsertLane(Vec vector, const uint8_t* source, size_t lane) {
    const auto bytes = Load<__m128i>(source);
    return As<Vec>(lane == 0 ? _mm256_castsi128_si256(bytes)
                             : _mm256_inserti128_si256(Raw(vector), bytes, 1));
  }

  static SPK_INLINE Vec LoadRepeatedLane(const uint8_t* source) {
    return As<Vec>(_mm256_broadcastsi128_si256(Load<__m128i>(source)));
  }

  static SPK_INLINE __m128i LaneOf(Vec vector, size_t lane) {
    return lane == 0 ? _mm256_castsi256_si128(Raw(vector))
                     : _mm256_extracti128_si256(Raw(vector), 1);
  }
  static SPK_INLINE void StoreLane(uint8_t* target, Vec vector, size_t lane) {
    Store(target, LaneOf(vector, lane));
  }

  template <size_t kCount>
  static SPK_INLINE void StoreByLane(uint8_t* target, const Vec (&vectors)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < 2 * kCount; i += 2) {
      const __m256i first = Raw(vectors[i % kCount]);
      const __m256i second = Raw(vectors[(i + 1) % kCount]);
      Store(target + i * kLaneBytes,
            i + 1 < kCount ? _mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1)
            : i < kCount   ? _mm256_blend_epi32(first, second, 0xF0)
                           : _mm256_permute2x128_si256(first, second, 0x31));
    }
  }

  // Brings bytes [kDistance, 2 * kDistance) to the front.
  template <size_t kDistance>
  static SPK_INLINE Vec ShiftLanesDown(Vec vector) {
    return As<Vec>(_mm256_permute2x128_si256(Raw(vector), Raw(vector), 0x01));
  }

  static SPK_INLINE Vec Permute(Vec vector, Vec indices) {
    return As<Vec>(_mm256_shuffle_epi8(Raw(vector), Raw(indices)));
  }
  static SPK_INLINE Vec LookupInWindow(Vec others, Vec windows, Vec indices) {
    return others | Permute(windows, indices);
  }
  static SPK_INLINE Vec Select(Vec mask, Vec if_set, Vec if_clear) {
    return As<Vec>(_mm256_blendv_epi8(Raw(if_clear), Raw(if_set), Raw(mask)));
  }

  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    const auto half = Load<__m128i>(source);
    return As<Vec>(sizeof(Narrow) == 1   ? _mm256_cvtepu8_epi16(half)
                   : sizeof(Narrow) == 2 ? _mm256_cvtepu16_epi32(half)
                                         : _mm256_cvtepu32_epi64(half));
  }
  static SPK_INLINE Shorts MultiplyHigh(Shorts a, Shorts b) {
    return As<Shorts>(_mm256_mulhi_epu16(As<__m256i>(a), As<__m256i>(b)));
  }
  static SPK_INLINE Vec SumBytes(Vec bytes) {
    return As<Vec>(_mm256_sad_epu8(Raw(bytes), _mm256_setzero_si256()));
  }

  // vmaxps keeps its second operand if either is NaN, so only a new NaN has to be added.
  static SPK_INLINE Floats Max(Floats best, Floats value) {
    return _mm256_or_ps(_mm256_max_ps(value, best), _mm256_cmp_ps(value, value, _CMP_UNORD_Q));
  }
  // One comparison finds a NaN in either of two values.
  static constexpr bool kHasMaxOfThree = true;
  static SPK_INLINE Floats MaxOfThree(Floats best, Floats a, Floats b) {
    return _mm256_or_ps(_mm256_max_ps(_mm256_max_ps(a, b), best),
                        _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
  }
  static SPK_INLINE Floats SquareRoot(Floats values) { return _mm256_sqrt_ps(values); }

  static constexpr bool kTruncatesAny = true;
  static SPK_INLINE Ints TruncateAny(Floats values) {
    return As<Ints>(_mm256_cvttps_epi32(values));
  }
  static SPK_INLINE Floats RoundToWhole(Floats values) {
    return _mm256_round_ps(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  }
  static SPK_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats addend) {
    return _mm256_fmadd_ps(a, b, addend);
  }

  static SPK_INLINE uint64_t MaskBits(Vec mask) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(Raw(mask)));
  }

  template <class T, size_t kCount>
  static SPK_INLINE void LoadExtended(const uint8_t* source, Ints (&vectors)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i, source += kBytes / 4 * sizeof(T)) {
      if constexpr (sizeof(T) == 1) {
        const auto bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(source));
        vectors[i] = As<Ints>(std::is_signed_v<T> ? _mm256_cvtepi8_epi32(bytes)
                                                  : _mm256_cvtepu8_epi32(bytes));
      } else {
        const auto shorts = Load<__m128i>(source);
        vectors[i] = As<Ints>(std::is_signed_v<T> ? _mm256_cvtepi16_epi32(shorts)
                                                  : _mm256_cvtepu16_epi32(shorts));
      }
    }
  }
  template <class T>
  static SPK_INLINE Vec Pack(Vec a, Vec b) {
    if constexpr (std::is_same_v<T, int8_t>) return As<Vec>(_mm256_packs_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint8_t>) return As<Vec>(_mm256_packus_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, int16_t>) return As<Vec>(_mm256_packs_epi32(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint16_t>) return As<Vec>(_mm256_packus_epi32(Raw(a), Raw(b)));
  }
  template <size_t kCount>
  static SPK_INLINE Vec OrderPacked(Vec packed) {
    return As<Vec>(kCount == 2 ? _mm256_permute4x64_epi64(Raw(packed), 0xD8)
                               : _mm256_permutevar8x32_epi32(
                                     Raw(packed), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }

  template <class>
  static SPK_INLINE Floats LoadHalves(const uint8_t* source) {
    return _mm256_cvtph_ps(Load<__m128i>(source));
  }
  static SPK_INLINE void StoreHalves(uint8_t* target, Floats values) {
    Store(target, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_AVX2_VECTOR_H_
