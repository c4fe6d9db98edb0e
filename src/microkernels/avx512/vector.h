// The AVX-512 vector layer: F, BW, DQ and VL, and VBMI in the one file that is built with it.
//
// It has no masked loads or stores. One that hangs over into an untouched page takes 130 to 390 ns,
// and a masked load stalls behind a masked store that it overlaps.
#ifndef SRC_MICROKERNELS_AVX512_VECTOR_H_
#define SRC_MICROKERNELS_AVX512_VECTOR_H_

// GCC 12 takes its own "undefined" vectors for uninitialized ones.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include "src/microkernels/generic/base_vector.h"

namespace spk {
namespace {

struct Avx512 : BaseVector<64> {
  static constexpr bool kStreams = true;

  static SPK_INLINE __m512i Raw(Vec vector) { return As<__m512i>(vector); }

  static SPK_INLINE void Stream(uint8_t* target, Vec vector) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(target), Raw(vector));
  }
  static SPK_INLINE void StreamLane(uint8_t* target, Vec vector, size_t lane) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target), LaneOf(vector, lane));
  }

  // A masked broadcast from memory is a load and a blend, and leaves the shuffle ports to the zips.
  static SPK_INLINE Vec InsertLane(Vec vector, const uint8_t* source, size_t lane) {
    const auto bytes = Load<__m128i>(source);
    return As<Vec>(lane == 0 ? _mm512_castsi128_si512(bytes)
                             : _mm512_mask_broadcast_i32x4(
                                   Raw(vector), static_cast<__mmask16>(0xF << 4 * lane), bytes));
  }

  static SPK_INLINE __m128i LaneOf(Vec vector, size_t lane) {
    return lane == 0   ? _mm512_castsi512_si128(Raw(vector))
           : lane == 1 ? _mm512_extracti32x4_epi32(Raw(vector), 1)
           : lane == 2 ? _mm512_extracti32x4_epi32(Raw(vector), 2)
                       : _mm512_extracti32x4_epi32(Raw(vector), 3);
  }
  static SPK_INLINE void StoreLane(uint8_t* target, Vec vector, size_t lane) {
    Store(target, LaneOf(vector, lane));
  }

  template <size_t kDistance>
  static SPK_INLINE Vec ShiftLanesDown(Vec vector) {
    return As<Vec>(_mm512_alignr_epi64(Raw(vector), Raw(vector), kDistance / 8));
  }

  static SPK_INLINE Vec Permute(Vec vector, Vec indices) {
    return As<Vec>(_mm512_shuffle_epi8(Raw(vector), Raw(indices)));
  }
  static SPK_INLINE Vec Select(Vec mask, Vec if_set, Vec if_clear) {
    return As<Vec>(_mm512_ternarylogic_epi32(Raw(mask), Raw(if_set), Raw(if_clear), 0xCA));
  }

  // The table is 256 words. Five bits of an index pick from two vectors, and each further bit from
  // two halves.
  template <size_t kCount = 16>
  static SPK_INLINE Vec LookUpWords(const Vec* table, Vec indices) {
    if constexpr (kCount == 2) {
      return As<Vec>(_mm512_permutex2var_epi32(Raw(table[0]), Raw(indices), Raw(table[1])));
    } else {
      return As<Vec>(_mm512_mask_blend_epi32(
          _mm512_test_epi32_mask(Raw(indices), _mm512_set1_epi32(8 * kCount)),
          Raw(LookUpWords<kCount / 2>(table, indices)),
          Raw(LookUpWords<kCount / 2>(table + kCount / 2, indices))));
    }
  }

#ifdef __AVX512VBMI__
  static constexpr size_t kWindowBytes = kBytes;
  static constexpr size_t kLookupCost = 2;  // most unaligned loads straddle two cache lines

  static SPK_INLINE Vec LookupInWindow(Vec others, Vec window, Vec indices) {
    const __mmask64 picked = _mm512_testn_epi8_mask(Raw(indices), _mm512_set1_epi8(-kNoByte));
    return As<Vec>(_mm512_mask_permutexvar_epi8(Raw(others), picked, Raw(indices), Raw(window)));
  }

  // The table is 256 bytes.
  static SPK_INLINE Vec LookUpBytes(const Vec (&table)[4], Vec indices) {
    return As<Vec>(_mm512_mask_blend_epi8(
        _mm512_movepi8_mask(Raw(indices)),
        _mm512_permutex2var_epi8(Raw(table[0]), Raw(indices), Raw(table[1])),
        _mm512_permutex2var_epi8(Raw(table[2]), Raw(indices), Raw(table[3]))));
  }
#else
  static constexpr size_t kMinChannelBytes = 2;
#endif

  template <size_t kUnit, size_t kChannels>
  static SPK_INLINE void LoadChannels(const uint8_t* source, Vec (&vectors)[kChannels]) {
    SPK_UNROLL
    for (size_t i = 0; i < kChannels; ++i) vectors[i] = Load<Vec>(source + i * kBytes);
    Regroup<kUnit, false>(vectors, std::make_index_sequence<kChannels>{});
  }

  template <size_t kUnit, size_t kChannels>
  static SPK_INLINE void StoreChannels(uint8_t* target, Vec (&vectors)[kChannels]) {
    Regroup<kUnit, true>(vectors, std::make_index_sequence<kChannels>{});
    SPK_UNROLL
    for (size_t i = 0; i < kChannels; ++i) Store(target + i * kBytes, vectors[i]);
  }

  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    const auto half = Load<__m256i>(source);
    return As<Vec>(sizeof(Narrow) == 1   ? _mm512_cvtepu8_epi16(half)
                   : sizeof(Narrow) == 2 ? _mm512_cvtepu16_epi32(half)
                                         : _mm512_cvtepu32_epi64(half));
  }
  static SPK_INLINE Shorts MultiplyHigh(Shorts a, Shorts b) {
    return As<Shorts>(_mm512_mulhi_epu16(As<__m512i>(a), As<__m512i>(b)));
  }
  static SPK_INLINE Vec SumBytes(Vec bytes) {
    return As<Vec>(_mm512_sad_epu8(Raw(bytes), _mm512_setzero_si512()));
  }

  // vmaxps keeps its second operand if either is NaN, so only a new NaN has to be kept apart.
  static SPK_INLINE Floats Max(Floats best, Floats value) {
    return _mm512_mask_max_ps(value, _mm512_cmp_ps_mask(value, value, _CMP_ORD_Q), value, best);
  }
  static SPK_INLINE Floats SquareRoot(Floats values) { return _mm512_sqrt_ps(values); }

  static constexpr bool kTruncatesAny = true;
  static SPK_INLINE Ints TruncateAny(Floats values) {
    return As<Ints>(_mm512_cvttps_epi32(values));
  }
  static SPK_INLINE Floats RoundToWhole(Floats values) {
    return _mm512_roundscale_ps(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  }
  static SPK_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats addend) {
    return _mm512_fmadd_ps(a, b, addend);
  }

  static SPK_INLINE uint64_t MaskBits(Vec mask) { return _mm512_movepi8_mask(Raw(mask)); }
  static constexpr bool kComparesToBits = true;
  template <class T>
  static SPK_INLINE uint64_t GreaterBits(Vec a, Vec b) {
    if constexpr (sizeof(T) == 1) return _mm512_cmpgt_epi8_mask(Raw(a), Raw(b));
    if constexpr (sizeof(T) == 2) return _mm512_cmpgt_epi16_mask(Raw(a), Raw(b));
    if constexpr (sizeof(T) == 4) return _mm512_cmpgt_epi32_mask(Raw(a), Raw(b));
    if constexpr (sizeof(T) == 8) return _mm512_cmpgt_epi64_mask(Raw(a), Raw(b));
  }

  template <class T, size_t kCount>
  static SPK_INLINE void LoadExtended(const uint8_t* source, Ints (&vectors)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i, source += kBytes / 4 * sizeof(T)) {
      if constexpr (sizeof(T) == 1) {
        const auto bytes = Load<__m128i>(source);
        vectors[i] = As<Ints>(std::is_signed_v<T> ? _mm512_cvtepi8_epi32(bytes)
                                                  : _mm512_cvtepu8_epi32(bytes));
      } else {
        const auto shorts = Load<__m256i>(source);
        vectors[i] = As<Ints>(std::is_signed_v<T> ? _mm512_cvtepi16_epi32(shorts)
                                                  : _mm512_cvtepu16_epi32(shorts));
      }
    }
  }
  template <class T>
  static SPK_INLINE Vec Pack(Vec a, Vec b) {
    if constexpr (std::is_same_v<T, int8_t>) return As<Vec>(_mm512_packs_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint8_t>) return As<Vec>(_mm512_packus_epi16(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, int16_t>) return As<Vec>(_mm512_packs_epi32(Raw(a), Raw(b)));
    if constexpr (std::is_same_v<T, uint16_t>) return As<Vec>(_mm512_packus_epi32(Raw(a), Raw(b)));
  }
  // The upper halves of all words in order, saturated to bytes.
  static constexpr bool kPacksUpperHalves = true;
  template <class T>
  static SPK_INLINE Vec PackUpperHalves(const Ints (&words)[4]) {
    static constexpr Indices<32, uint16_t> kUpper([](size_t i) { return 2 * i + 1; });
    const auto upper = [&](size_t first) SPK_LAMBDA {
      return PermuteTwo<2>(As<Vec>(words[first]), As<Vec>(words[first + 1]), kUpper.values);
    };
    return OrderPacked<2>(Pack<T>(upper(0), upper(2)));
  }
  template <size_t kCount>
  static SPK_INLINE Vec OrderPacked(Vec packed) {
    constexpr size_t kWords = 4 / kCount;  // that each lane has of one vector
    static constexpr Indices<16, uint32_t> kOrder(
        [](size_t i) { return i / kWords % 4 * 4 + i / (4 * kWords) * kWords + i % kWords; });
    return As<Vec>(_mm512_permutexvar_epi32(Load<__m512i>(kOrder.values), Raw(packed)));
  }

  template <class>
  static SPK_INLINE Floats LoadHalves(const uint8_t* source) {
    return _mm512_cvtph_ps(Load<__m256i>(source));
  }
  static SPK_INLINE void StoreHalves(uint8_t* target, Floats values) {
    Store(target, _mm512_maskz_cvtps_ph(0xFFFF, values, _MM_FROUND_TO_NEAREST_INT));
  }

 private:
  // Picks units from two whole vectors.
  template <size_t kUnit>
  static SPK_INLINE Vec PermuteTwo(Vec a, Vec b, const Bits<kUnit>* indices) {
    const auto picks = Load<__m512i>(indices);
    if constexpr (kUnit == 1) return As<Vec>(_mm512_permutex2var_epi8(Raw(a), picks, Raw(b)));
    if constexpr (kUnit == 2) return As<Vec>(_mm512_permutex2var_epi16(Raw(a), picks, Raw(b)));
    if constexpr (kUnit == 4) return As<Vec>(_mm512_permutex2var_epi32(Raw(a), picks, Raw(b)));
    if constexpr (kUnit == 8) return As<Vec>(_mm512_permutex2var_epi64(Raw(a), picks, Raw(b)));
  }

  // Counts units through all the vectors: where the unit at `place` comes from.
  static constexpr size_t Origin(size_t units, size_t channels, bool zip, size_t place) {
    return zip ? place % channels * units + place / channels
               : place % units * channels + place / units;
  }

  // Vector kIndex of two or three channels: one permute takes the first two inputs, and another
  // adds the third.
  template <size_t kUnit, bool kZip, size_t kIndex, size_t kChannels>
  static SPK_INLINE Vec Regrouped(const Vec (&inputs)[kChannels]) {
    constexpr size_t kUnits = kBytes / kUnit;
    static constexpr Indices<kUnits, Bits<kUnit>> kFirstTwo([](size_t i) {
      return Origin(kUnits, kChannels, kZip, kIndex * kUnits + i) % (2 * kUnits);
    });
    const Vec two = PermuteTwo<kUnit>(inputs[0], inputs[1], kFirstTwo.values);
    if constexpr (kChannels == 2) {
      return two;
    } else {
      static constexpr Indices<kUnits, Bits<kUnit>> kThird([](size_t i) {
        const size_t origin = Origin(kUnits, kChannels, kZip, kIndex * kUnits + i);
        return origin < 2 * kUnits ? i : origin - kUnits;
      });
      return PermuteTwo<kUnit>(two, inputs[2], kThird.values);
    }
  }

  template <size_t kUnit, bool kZip, size_t... kIndex>
  static SPK_INLINE void Regroup(Vec (&vectors)[sizeof...(kIndex)],
                                 std::index_sequence<kIndex...> /*indices*/) {
    if constexpr (sizeof...(kIndex) == 4) {
      // Four channels are two, twice over.
      SPK_UNROLL
      for (size_t round = 0; round < 2; ++round) {
        Vec first[] = {vectors[0], vectors[kZip ? 2 : 1]};
        Vec second[] = {vectors[kZip ? 1 : 2], vectors[3]};
        Regroup<kUnit, kZip>(first, std::make_index_sequence<2>{});
        Regroup<kUnit, kZip>(second, std::make_index_sequence<2>{});
        vectors[0] = first[0];
        vectors[kZip ? 1 : 2] = first[1];
        vectors[kZip ? 2 : 1] = second[0];
        vectors[3] = second[1];
      }
    } else {
      const Vec inputs[] = {vectors[kIndex]...};
      ((vectors[kIndex] = Regrouped<kUnit, kZip, kIndex>(inputs)), ...);
    }
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_AVX512_VECTOR_H_
