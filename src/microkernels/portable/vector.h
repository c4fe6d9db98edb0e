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
  static constexpr bool kIsCompact = true;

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
