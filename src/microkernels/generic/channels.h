// The transposes with a side of 2 to 4: between interleaved pixels and planes.
#ifndef SRC_MICROKERNELS_GENERIC_CHANNELS_H_
#define SRC_MICROKERNELS_GENERIC_CHANNELS_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

template <size_t kChannels>
struct Planes {
  ptrdiff_t offsets[kChannels];
};

template <class V, size_t kUnit, size_t kChannels>
void Zip(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
  const Loop batch = matrix.batch;
  const size_t plane_bytes = matrix.columns * kUnit;

  const auto planes = Load<Planes<kChannels>>(matrix.source_rows);
  for (size_t b = 0; b < batch.count; ++b) {
    const uint8_t* first = source + Signed(b) * batch.source;
    uint8_t* pixels = target + Signed(b) * batch.target;
    ForEachWindow(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      typename V::Vec channels[kChannels];
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c) {
        channels[c] = Load<typename V::Vec>(first + offset + planes.offsets[c]);
      }
      V::template StoreChannels<kUnit>(pixels + offset * kChannels, channels);
    });
  }
}

template <class V, size_t kUnit, size_t kChannels>
void Unzip(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
  const Loop batch = matrix.batch;
  const size_t plane_bytes = matrix.rows * kUnit;
  const size_t wanted = matrix.columns;
  // Hardware prefetchers lose the thread at each gap between the rows of a crop.
  const bool fetches = batch.source > Signed(plane_bytes * kChannels);
  Planes<kChannels> planes;
  SPK_UNROLL
  for (size_t c = 0; c < kChannels; ++c) planes.offsets[c] = matrix.target_rows[c < wanted ? c : 0];
  for (size_t b = 0; b < batch.count; ++b) {
    uint8_t* first = target + Signed(b) * batch.target;
    const uint8_t* pixels = source + Signed(b) * batch.source;
    ForEachWindow(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      typename V::Vec channels[kChannels];
      V::template LoadChannels<kUnit>(pixels + offset * kChannels, channels);
      if (fetches) PrefetchLines<kChannels * V::kBytes>(pixels + offset * kChannels, batch.source);
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c) {
        if (c < kMinChannels || c < wanted) Store(first + offset + planes.offsets[c], channels[c]);
      }
    });
  }
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CHANNELS_H_
