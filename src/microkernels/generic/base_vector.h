// The primitives that the compiler's vector extension can express at any width. A vector layer
// derives from this, and replaces those for which its instruction set has something better.
#ifndef SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_
#define SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_

#include <utility>

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

template <size_t kVectorBytes>
struct BaseVector {
  static constexpr size_t kBytes = kVectorBytes;
  using Vec = Bits<kBytes>;
  using Floats = Vector<float, kBytes>;
  using Words = Vector<uint32_t, kBytes>;

  static constexpr size_t kWindowBytes = kLaneBytes;  // what LookupInWindow can reach
  static constexpr size_t kLookupCost = 1;            // in loads
  static constexpr bool kPermutes = true;   // if so: Permute, which picks bytes within lanes
  static constexpr bool kHasMasks = false;  // if so: MoveFirst
  static constexpr bool kStreams = false;   // if so: Stream and FinishStreaming

  // The units of the low or high halves of each lane, from a and b in turn.
  template <size_t kUnit>
  static SPK_INLINE Vec ZipLow(Vec a, Vec b) {
    return ZipFrom<kUnit, 0>(a, b, std::make_index_sequence<kBytes / kUnit>{});
  }
  template <size_t kUnit>
  static SPK_INLINE Vec ZipHigh(Vec a, Vec b) {
    return ZipFrom<kUnit, kLaneBytes / kUnit / 2>(a, b, std::make_index_sequence<kBytes / kUnit>{});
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

  static SPK_INLINE Floats Add(Floats a, Floats b) { return a + b; }
  static SPK_INLINE Floats Multiply(Floats a, Floats b) { return a * b; }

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

 private:
  template <size_t kUnit, size_t kFirst, size_t... kPlace>
  static SPK_INLINE Vec ZipFrom(Vec a, Vec b, std::index_sequence<kPlace...> /*places*/) {
    using Units = Vector<Bits<kUnit>, kBytes>;
    constexpr size_t kPerLane = kLaneBytes / kUnit;
#define SPK_ZIP_INDEX \
  (kPlace / kPerLane * kPerLane + kFirst + kPlace % kPerLane / 2 + kPlace % 2 * (kBytes / kUnit))
#ifdef __clang__
    return As<Vec>(__builtin_shufflevector(As<Units>(a), As<Units>(b), SPK_ZIP_INDEX...));
#else
    return As<Vec>(__builtin_shuffle(As<Units>(a), As<Units>(b), Units{SPK_ZIP_INDEX...}));
#endif
#undef SPK_ZIP_INDEX
  }
};

// The lane primitives where a vector is one lane.
struct OneLaneVector : BaseVector<kLaneBytes> {
  // Loads lane i from address_of(i).
  template <class AddressOf>
  static SPK_INLINE Vec LoadLanes(AddressOf address_of) {
    return Load<Vec>(address_of(0));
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
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_BASE_VECTOR_H_
