// The portable vector layer: plain C++ with the compiler's vector extension.
#ifndef SRC_MICROKERNELS_PORTABLE_VECTOR_H_
#define SRC_MICROKERNELS_PORTABLE_VECTOR_H_

#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/lanewise_channels.h"

namespace spk {
namespace {

// LoadChannels splits interleaved pixels into a vector for each channel. StoreChannels joins them.
struct Portable : OneLaneVector, LanewiseChannels<Portable> {
  static constexpr bool kPermutes = false;
  static constexpr size_t kLookupCost = 48;

  // Takes byte indices[i] of its window, where that is not kNoByte and `others` therefore holds 0.
  __attribute__((noinline)) static Vec LookupInWindow(Vec others, Vec window, Vec indices) {
    uint8_t picked[kBytes];
    _Pragma("GCC unroll 1") for (size_t i = 0; i < kBytes; ++i) {
      picked[i] = window[indices[i] % kBytes];
    }
    return Select(As<Vec>(indices == kNoByte), others, Load<Vec>(picked));
  }

  // A dozen instructions, which would make the f16 kernels three times their size.
  template <class V>
  __attribute__((noinline)) static Floats LoadHalves(const uint8_t* source) {
    return BaseVector::LoadHalves<V>(source);
  }

  template <class Narrow>
  static SPK_INLINE Vec LoadWidened(const uint8_t* source) {
    const Vector<uint64_t, kBytes> half = {Load<uint64_t>(source), 0};
    return ZipLow<sizeof(Narrow)>(As<Vec>(half), Vec{});
  }
};

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels assume little-endian lanes");

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_PORTABLE_VECTOR_H_
