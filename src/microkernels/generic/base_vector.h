// The primitives that the compiler's vector extension can express at any width. A vector layer
// derives from this, and replaces those for which its instruction set has something better.
#ifndef SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_
#define SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_

#include <type_traits>
#include <utility>

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

template <size_t kVectorBytes>
struct BaseVector {
  static constexpr size_t kBytes = kVectorBytes;
  using Vec = Bits<kBytes>;
  using Floats = Vector<float, kBytes>;
  using Shorts = Vector<uint16_t, kBytes>;
  using Words = Vector<uint32_t, kBytes>;
  using Ints = Vector<int32_t, kBytes>;

  // LookupInWindow(others, windows, indices) takes byte indices[i] of its window, where that is not
  // kNoByte and `others` therefore holds 0.
  static constexpr size_t kWindowBytes = kLaneBytes;
  static constexpr size_t kLookupCost = 1;       // in loads
  static constexpr bool kPermutes = true;        // if so: LookupInWindow, and Permute within lanes
  static constexpr size_t kMinChannelBytes = 1;  // for LoadChannels and StoreChannels
  static constexpr bool kStreams = false;        // if so: Stream and StreamLane
  // If so: TruncateAny, for which a NaN or a value out of range gives 0, INT32_MIN or saturates.
  static constexpr bool kTruncatesAny = false;
  static constexpr size_t kBitsPerByte = 1;       // of MaskBits
  static constexpr bool kComparesToBits = false;  // if so: its own GreaterBits

  // The units of the low or high halves of each lane, from a and b in turn.
  template <size_t kUnit>
  static SPK_INLINE Vec ZipLow(Vec a, Vec b) {
    return Pick<Bits<kUnit>, ZipPattern<kUnit, 0>>(a, b,
                                                   std::make_index_sequence<kBytes / kUnit>{});
  }
  template <size_t kUnit>
  static SPK_INLINE Vec ZipHigh(Vec a, Vec b) {
    return Pick<Bits<kUnit>, ZipPattern<kUnit, kLaneBytes / kUnit / 2>>(
        a, b, std::make_index_sequence<kBytes / kUnit>{});
  }

  // Two 32-bit words of each lane of a, and then two of b.
  template <size_t kA0, size_t kA1, size_t kB0, size_t kB1>
  static SPK_INLINE Vec PickPairs(Vec a, Vec b) {
#ifdef __SSE2__
    using Word = float;  // so that the compiler finds shufps, which moves any bits unchanged
#else
    using Word = uint32_t;
#endif
    return Pick<Word, PairsPattern<kA0, kA1, kB0, kB1>>(a, b,
                                                        std::make_index_sequence<kBytes / 4>{});
  }

  // Mask bytes are 0 or 0xFF.
  static SPK_INLINE Vec Select(Vec mask, Vec if_set, Vec if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
  }

  // Half a vector of unsigned values, each extended to twice its size.
  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    return As<Vec>(__builtin_convertvector(Load<Vector<Narrow, kBytes / 2>>(source),
                                           Vector<Bits<2 * sizeof(Narrow)>, kBytes>));
  }

  // 32-bit values whose sum is that of the unsigned bytes.
  static SPK_INLINE Vec SumBytes(Vec bytes) {
    const auto halves = As<Vector<uint16_t, kBytes>>(bytes);
    const auto pairs = As<Words>((halves & 0xFF) + (halves >> 8));
    return As<Vec>((pairs & 0xFFFF) + (pairs >> 16));
  }

  // The upper halves of the products of unsigned 16-bit values.
  static SPK_INLINE Shorts MultiplyHigh(Shorts a, Shorts b) {
    const Words even = (As<Words>(a) & 0xFFFF) * (As<Words>(b) & 0xFFFF);
    const Words odd = (As<Words>(a) >> 16) * (As<Words>(b) >> 16);
    return As<Shorts>(even >> 16 | (odd & 0xFFFF0000));
  }

  static constexpr bool kIsCompact = false;  // long sequences stay in loops
  static constexpr bool kPacksUpperHalves = false;
  static constexpr bool kHasMaxOfThree = false;
  static SPK_INLINE Floats Add(Floats a, Floats b) { return a + b; }
  static SPK_INLINE Floats Subtract(Floats a, Floats b) { return a - b; }
  static SPK_INLINE Floats Multiply(Floats a, Floats b) { return a * b; }
  // Fused or not, so only for estimates.
  static SPK_INLINE Floats MultiplyAdd(Floats a, Floats b, Floats addend) { return a * b + addend; }

  // To the nearest even. From 2^23 on, every float is whole.
  static SPK_INLINE Floats RoundToWhole(Floats values) {
    const Words sign = As<Words>(values) & 0x80000000;
    const auto magnitude = As<Floats>(As<Words>(values) ^ sign);
    const auto shifter = As<Floats>((As<Words>(magnitude < 0x1p23F) & 0x4B000000) | sign);
    return values + shifter - shifter;
  }

  // NaN if either is.
  static SPK_INLINE Floats Max(Floats best, Floats value) { return MaxOrNan(best, value); }
  template <class Reals>
  static SPK_INLINE Reals MaxOrNan(Reals best, Reals value) {
    // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
    return As<Reals>(As<Vec>(value > best ? value : best) | As<Vec>(value != value));
  }

  static SPK_INLINE Floats SquareRoot(Floats values) {
    for (size_t i = 0; i < kBytes / sizeof(float); ++i) values[i] = __builtin_sqrtf(values[i]);
    return values;
  }

  // Half a vector of f16 values. Denormals go through 0.5 + m * 2^-24, which is normal in f32.
  template <class V>
  static SPK_INLINE Floats LoadHalves(const uint8_t* source) {
    constexpr uint32_t kRebias = 112U << 23;
    const auto bits = As<Words>(V::template LoadWidened<uint16_t>(source));
    const Words magnitude = bits & 0x7FFF;
    const auto ordered = As<Vector<int32_t, kBytes>>(magnitude);
    const Words normal = (magnitude << 13) + kRebias + (As<Words>(ordered > 0x7BFF) & kRebias);
    const Floats denormal = V::Add(As<Floats>(magnitude | 0x3F000000), Floats{} - 0.5F);
    const Vec result = V::Select(As<Vec>(ordered < 0x400), As<Vec>(denormal), As<Vec>(normal));
    return As<Floats>(As<Words>(result) | (bits ^ magnitude) << 16);
  }

  // Rounds to nearest even.
  static SPK_INLINE void StoreHalves(uint8_t* target, Floats values) {
    const auto bits = As<Words>(values);
    const Words magnitude = bits & 0x7FFFFFFF;
    const auto ordered = As<Vector<int32_t, kBytes>>(magnitude);
    const Words denormal = As<Words>(As<Floats>(magnitude) + 0.5F) - 0x3F000000;
    const Words normal = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    const Words special = 0x7C00 | (As<Words>(ordered > 0x7F800000) & 0x200);
    const Words result = ordered < 0x38800000 ? denormal : ordered < 0x47800000 ? normal : special;
    Store(target,
          __builtin_convertvector(result | (bits ^ magnitude) >> 16, Vector<uint16_t, kBytes / 2>));
  }

 protected:
  // Pattern::At describes one lane: it counts units through a's lane, and then through b's.
  template <class Unit, class Pattern, size_t... kPlace>
  static SPK_INLINE Vec Pick(Vec a, Vec b, std::index_sequence<kPlace...> /*places*/) {
    using Units = Vector<Unit, kBytes>;
#ifdef __clang__
    return As<Vec>(
        __builtin_shufflevector(As<Units>(a), As<Units>(b), Origin<Unit, Pattern>(kPlace)...));
#else
    using Places = Vector<Bits<sizeof(Unit)>, kBytes>;
    return As<Vec>(
        __builtin_shuffle(As<Units>(a), As<Units>(b), Places{Origin<Unit, Pattern>(kPlace)...}));
#endif
  }

  template <class Unit, class Pattern>
  static constexpr Bits<sizeof(Unit)> Origin(size_t place) {
    constexpr size_t kPerLane = kLaneBytes / sizeof(Unit);
    const size_t origin = Pattern::At(place % kPerLane);
    return place / kPerLane * kPerLane + origin % kPerLane +
           origin / kPerLane * (kBytes / sizeof(Unit));
  }

  template <size_t kUnit, size_t kFirst>
  struct ZipPattern {
    static constexpr size_t At(size_t i) { return kFirst + i / 2 + i % 2 * (kLaneBytes / kUnit); }
  };
  template <size_t kA0, size_t kA1, size_t kB0, size_t kB1>
  struct PairsPattern {
    static constexpr size_t At(size_t i) {
      return i == 0 ? kA0 : i == 1 ? kA1 : 4 + (i == 2 ? kB0 : kB1);
    }
  };
};

// kGreaterBits bits for each element, in order, which are set where a is greater than b.
template <class V, class T>
constexpr size_t kGreaterBits = V::kComparesToBits ? 1 : sizeof(T) * V::kBitsPerByte;
template <class V, class T>
SPK_INLINE uint64_t GreaterBits(Vector<T, V::kBytes> a, Vector<T, V::kBytes> b) {
  static_assert(std::is_signed_v<T>);
  if constexpr (V::kComparesToBits) {
    return V::template GreaterBits<T>(As<typename V::Vec>(a), As<typename V::Vec>(b));
  } else {
    return V::MaskBits(As<typename V::Vec>(a > b));
  }
}

// The lane primitives where a vector is one lane.
struct OneLaneVector : BaseVector<kLaneBytes> {
  // Lane 0 comes first, and leaves the others undefined.
  static SPK_INLINE Vec InsertLane(Vec /*vector*/, const uint8_t* source, size_t /*lane*/) {
    return Load<Vec>(source);
  }

  static SPK_INLINE void StoreLane(uint8_t* target, Vec vector, size_t /*lane*/) {
    Store(target, vector);
  }

  // Stores the first lane of every vector, then the second of every vector, and so on.
  template <size_t kCount>
  static SPK_INLINE void StoreByLane(uint8_t* target, const Vec (&vectors)[kCount]) {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) Store(target + i * kBytes, vectors[i]);
  }

  // Of a mask whose bytes are 0 or 0xFF: kBitsPerByte bits for each byte, in order.
  static SPK_INLINE uint64_t MaskBits(Vec mask) {
    const auto halves = As<Vector<uint64_t, kBytes>>(mask) & 0x8040201008040201;
    constexpr uint64_t kAddBytes = 0x0101010101010101;
    return halves[0] * kAddBytes >> 56 | halves[1] * kAddBytes >> 56 << 8;
  }

  // Integers of 8 or 16 bits, each extended to 32. A layer with two lanes also takes two vectors.
  template <class T>
  static SPK_INLINE void LoadExtended(const uint8_t* source, Ints (&vectors)[4]) {
    // A signed value goes to the top of its word, to be shifted down.
    const auto upper = [](Vec values) SPK_LAMBDA { return std::is_signed_v<T> ? values : Vec{}; };
    const auto first = Load<Vec>(source);
    const Vec shorts[] = {sizeof(T) == 1 ? ZipLow<1>(first, upper(first)) : first,
                          sizeof(T) == 1 ? ZipHigh<1>(first, upper(first))
                                         : Load<Vec>(source + (sizeof(T) - 1) * kBytes)};
    SPK_UNROLL
    for (size_t i = 0; i < 4; ++i) {
      const Vec half = shorts[i / 2];
      const Vec words = i % 2 == 0 ? ZipLow<2>(half, upper(half)) : ZipHigh<2>(half, upper(half));
      vectors[i] = As<Ints>(words) >> (std::is_signed_v<T> ? 32 - 8 * sizeof(T) : 0);
    }
  }

  // The signed values of a and then of b, saturated to T, which is half their size. A layer with
  // more lanes packs lane by lane, and OrderPacked undoes that for the result of kCount vectors.
  template <class T>
  static SPK_INLINE Vec Pack(Vec a, Vec b) {
    using Wide = Vector<std::make_signed_t<Bits<2 * sizeof(T)>>, kBytes>;
    const auto clamp = [](Vec vector) SPK_LAMBDA {
      const Wide low = Wide{} + kLowest<T>;
      const Wide high = Wide{} + kHighest<T>;
      const Wide raised = As<Wide>(vector) > low ? As<Wide>(vector) : low;
      return As<Vec>(raised < high ? raised : high);
    };
    return Pick<T, EvenPattern>(clamp(a), clamp(b), std::make_index_sequence<kBytes / sizeof(T)>{});
  }
  template <size_t kCount>
  static SPK_INLINE Vec OrderPacked(Vec packed) {
    return packed;
  }

 private:
  struct EvenPattern {
    static constexpr size_t At(size_t i) { return 2 * i; }
  };
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_
