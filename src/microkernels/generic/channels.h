// The transposes with a side of 2 to 4: between interleaved pixels and planes.
#ifndef SRC_MICROKERNELS_GENERIC_CHANNELS_H_
#define SRC_MICROKERNELS_GENERIC_CHANNELS_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

template <class V, size_t kUnit, size_t kChannels>
void Zip(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
  const Loop batch = matrix.batch;
  const size_t plane_bytes = matrix.columns * kUnit;
  for (size_t b = 0; b < batch.count; ++b) {
    const uint8_t* planes[kChannels];
    SPK_UNROLL
    for (size_t c = 0; c < kChannels; ++c) {
      planes[c] = source + Signed(b) * batch.source + matrix.source_rows[c];
    }
    uint8_t* pixels = target + Signed(b) * batch.target;
    ForEachWindow(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      typename V::Vec channels[kChannels];
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c)
        channels[c] = Load<typename V::Vec>(planes[c] + offset);
      V::template StoreChannels<kUnit>(pixels + offset * kChannels, channels);
    });
  }
}

template <class V, size_t kUnit, size_t kChannels>
void Unzip(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
  const Loop batch = matrix.batch;
  const size_t plane_bytes = matrix.rows * kUnit;
  const size_t wanted = matrix.columns;
  for (size_t b = 0; b < batch.count; ++b) {
    uint8_t* planes[kChannels];
    SPK_UNROLL
    for (size_t c = 0; c < kChannels; ++c) {
      planes[c] = target + Signed(b) * batch.target + matrix.target_rows[c < wanted ? c : 0];
    }
    const uint8_t* pixels = source + Signed(b) * batch.source;
    ForEachWindow(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      typename V::Vec channels[kChannels];
      V::template LoadChannels<kUnit>(pixels + offset * kChannels, channels);
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c) {
        if (c == 0 || c < wanted) Store(planes[c] + offset, channels[c]);
      }
    });
  }
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CHANNELS_H_
