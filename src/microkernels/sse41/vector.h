#ifndef SRC_MICROKERNELS_SSE41_VECTOR_H_
#define SRC_MICROKERNELS_SSE41_VECTOR_H_

#include <smmintrin.h>

#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/lanewise_channels.h"

namespace spk {
namespace {

struct Sse41 : OneLaneVector, LanewiseChannels<Sse41> {
  static constexpr bool kStreams = true;

  static SPK_INLINE __m128i Raw(Vec vector) { return As<__m128i>(vector); }

  static SPK_INLINE void Stream(uint8_t* target, Vec vector) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target), Raw(vector));
  }
  static SPK_INLINE void StreamLane(uint8_t* target, Vec vector, size_t /*lane*/) {
    Stream(target, vector);
  }

  static SPK_INLINE Vec Permute(Vec vector, Vec indices) {
    return As<Vec>(_mm_shuffle_epi8(Raw(vector), Raw(indices)));
  }
  static SPK_INLINE Vec LookupInWindow(Vec others, Vec window, Vec indices) {
    return others | Permute(window, indices);
  }
  static SPK_INLINE Vec Select(Vec mask, Vec if_set, Vec if_clear) {
    return As<Vec>(_mm_blendv_epi8(Raw(if_clear), Raw(if_set), Raw(mask)));
  }

  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    const __m128i half = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(source));
    return As<Vec>(sizeof(Narrow) == 1   ? _mm_cvtepu8_epi16(half)
                   : sizeof(Narrow) == 2 ? _mm_cvtepu16_epi32(half)
                                         : _mm_cvtepu32_epi64(half));
  }
  static SPK_INLINE Shorts MultiplyHigh(Shorts a, Shorts b) {
    return As<Shorts>(_mm_mulhi_epu16(As<__m128i>(a), As<__m128i>(b)));
  }
  static SPK_INLINE Vec SumBytes(Vec bytes) {
    return As<Vec>(_mm_sad_epu8(Raw(bytes), _mm_setzero_si128()));
  }

  // maxps keeps its second operand if either is NaN, so only a new NaN has to be added.
  static SPK_INLINE Floats Max(Floats best, Floats value) {
    return _mm_or_ps(_mm_max_ps(value, best), _mm_cmpunord_ps(value, value));
  }
  static SPK_INLINE Floats SquareRoot(Floats values) { return _mm_sqrt_ps(values); }

  static constexpr bool kTruncatesAny = true;
  static SPK_INLINE Ints TruncateAny(Floats values) { return As<Ints>(_mm_cvttps_epi32(values)); }
  static SPK_INLINE Floats RoundToWhole(Floats values) {
    return _mm_round_ps(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  }

  static SPK_INLINE uint64_t MaskBits(Vec mask) { return _mm_movemask_epi8(Raw(mask)); }

  template <class T>
  static SPK_INLINE Vec Pack(Vec a, Vec b) {
    if constexpr (std::is_same_v<T, int8_t>) return As<Vec>(_mm_packs_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint8_t>) return As<Vec>(_mm_packus_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, int16_t>) return As<Vec>(_mm_packs_epi32(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint16_t>) return As<Vec>(_mm_packus_epi32(Raw(a), Raw(b)));
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_SSE41_VECTOR_H_
