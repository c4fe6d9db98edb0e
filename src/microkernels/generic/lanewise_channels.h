// LoadChannels and StoreChannels for vector layers that can shuffle only within lanes. Each lane
// works on its own run of pixels.
#ifndef SRC_MICROKERNELS_GENERIC_LANEWISE_CHANNELS_H_
#define SRC_MICROKERNELS_GENERIC_LANEWISE_CHANNELS_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

// Three channels. A lane holds no multiple of 3 units, so each place in a lane holds a different
// channel in each of the three vectors: two blends collect a channel, and one shuffle orders it.
template <class V, size_t kUnit>
struct ThreeChannels {
  using Vec = typename V::Vec;
  static constexpr size_t kUnits = kLaneBytes / kUnit;

  // The places where interleaved vector kVector holds channel kChannel.
  template <size_t kVector, size_t kChannel>
  static SPK_INLINE Vec Places() {
    static constexpr Indices<V::kBytes> kMask([](size_t i) {
      return (kVector * kUnits + i % kLaneBytes / kUnit) % 3 == kChannel ? 0xFF : 0;
    });
    return Load<Vec>(kMask.values);
  }

  static constexpr size_t PlaceOf(size_t channel, size_t byte) {
    return (byte / kUnit * 3 + channel) % kUnits * kUnit + byte % kUnit;
  }

  template <size_t kChannel>
  static SPK_INLINE Vec Collect(const Vec (&pixels)[3]) {
    static constexpr Indices<V::kBytes> kOrder(
        [](size_t i) { return PlaceOf(kChannel, i % kLaneBytes); });
    const Vec two = V::Select(Places<1, kChannel>(), pixels[1], pixels[0]);
    return V::Permute(V::Select(Places<2, kChannel>(), pixels[2], two), Load<Vec>(kOrder.values));
  }

  template <size_t kChannel>
  static SPK_INLINE Vec Scatter(Vec channel) {
    static constexpr Indices<V::kBytes> kOrder([](size_t i) {
      size_t byte = 0;
      while (PlaceOf(kChannel, byte) != i % kLaneBytes) ++byte;
      return byte;
    });
    return V::Permute(channel, Load<Vec>(kOrder.values));
  }

  template <size_t kVector>
  static SPK_INLINE Vec Blend(const Vec (&scattered)[3]) {
    const Vec two = V::Select(Places<kVector, 1>(), scattered[1], scattered[0]);
    return V::Select(Places<kVector, 2>(), scattered[2], two);
  }
};

template <class V>
struct LanewiseChannels {
  template <size_t kUnit, class Vec, size_t kChannels>
  static SPK_INLINE void LoadChannels(const uint8_t* source, Vec (&vectors)[kChannels]) {
    SPK_UNROLL
    for (size_t i = 0; i < kChannels; ++i) {
      vectors[i] = LoadLanes<V>(
          [&](size_t lane) SPK_LAMBDA { return source + (lane * kChannels + i) * kLaneBytes; });
    }
    if constexpr (kUnit == kLaneBytes) {
      return;
    } else if constexpr (kChannels == 3 && kUnit == 4) {
      // From x0 y0 z0 x1 | y1 z1 x2 y2 | z2 x3 y3 z3.
      const Vec yz01 = V::template PickPairs<1, 2, 0, 1>(vectors[0], vectors[1]);
      const Vec xy23 = V::template PickPairs<2, 3, 1, 2>(vectors[1], vectors[2]);
      vectors[0] = V::template PickPairs<0, 3, 0, 2>(vectors[0], xy23);
      vectors[1] = V::template PickPairs<0, 2, 1, 3>(yz01, xy23);
      vectors[2] = V::template PickPairs<1, 3, 0, 3>(yz01, vectors[2]);
    } else if constexpr (kChannels == 2 && kUnit == 4) {
      const Vec first = vectors[0];
      vectors[0] = V::template PickPairs<0, 2, 0, 2>(first, vectors[1]);
      vectors[1] = V::template PickPairs<1, 3, 1, 3>(first, vectors[1]);
    } else if constexpr (kChannels == 3) {
      using Three = ThreeChannels<V, kUnit>;
      const Vec pixels[] = {vectors[0], vectors[1], vectors[2]};
      vectors[0] = Three::template Collect<0>(pixels);
      vectors[1] = Three::template Collect<1>(pixels);
      vectors[2] = Three::template Collect<2>(pixels);
    } else if constexpr (kUnit * kChannels * 2 < kLaneBytes && V::kPermutes) {
      // Sorting each lane by channel first saves more than one round of zips.
      constexpr size_t kRun = kLaneBytes / kChannels;
      static constexpr Indices<V::kBytes> kByChannel([](size_t i) {
        return (i % kRun / kUnit * kChannels + i % kLaneBytes / kRun) * kUnit + i % kUnit;
      });
      SPK_UNROLL
      for (Vec& vector : vectors) vector = V::Permute(vector, Load<Vec>(kByChannel.values));
      ZipRounds<V, kRun, Log2(kChannels)>(vectors);
    } else {
      ZipRounds<V, kUnit, Log2(kLaneBytes / kUnit)>(vectors);
    }
  }

  template <size_t kUnit, class Vec, size_t kChannels>
  static SPK_INLINE void StoreChannels(uint8_t* target, Vec (&vectors)[kChannels]) {
    if constexpr (kUnit < kLaneBytes && kChannels == 3) {
      using Three = ThreeChannels<V, kUnit>;
      const Vec scattered[] = {Three::template Scatter<0>(vectors[0]),
                               Three::template Scatter<1>(vectors[1]),
                               Three::template Scatter<2>(vectors[2])};
      vectors[0] = Three::template Blend<0>(scattered);
      vectors[1] = Three::template Blend<1>(scattered);
      vectors[2] = Three::template Blend<2>(scattered);
    } else if constexpr (kUnit < kLaneBytes) {
      ZipRounds<V, kUnit, Log2(kChannels)>(vectors);
    }
    V::StoreByLane(target, vectors);
  }
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_LANEWISE_CHANNELS_H_
