// The transposes with a side of 2 to 4: between interleaved pixels and planes.
#ifndef SRC_MICROKERNELS_GENERIC_CHANNELS_H_
#define SRC_MICROKERNELS_GENERIC_CHANNELS_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/matrix_rows.h"

namespace spk {
namespace {

template <class V, size_t kUnit, size_t kChannels>
void Zip(uintptr_t source, uintptr_t target, const Matrix& matrix) {
  assert(matrix.unit == kUnit && matrix.rows == kChannels);
  const Loop batch = matrix.batch;
  const ptrdiff_t ahead = matrix.ahead;
  const size_t plane_bytes = matrix.columns * kUnit;
  uintptr_t planes[kChannels];
  SPK_UNROLL
  for (size_t c = 0; c < kChannels; ++c) planes[c] = StartOf(matrix.source_rows, c);
  for (size_t b = 0; b < batch.count; ++b, source += batch.source, target += batch.target) {
    for (size_t line = 0; ahead != 0 && line < plane_bytes; line += kCacheLine) {
      SPK_UNROLL
      for (const uintptr_t plane : planes) PrefetchToL2(source + plane + line + ahead);
    }
    ForEachBlock(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      typename V::Vec channels[kChannels];
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c) {
        channels[c] = Load<typename V::Vec>(At(source + offset + planes[c]));
      }
      V::template StoreChannels<kUnit>(At(target + offset * kChannels), channels);
    });
  }
}

template <class V, size_t kUnit, size_t kChannels>
void Unzip(uintptr_t source, uintptr_t target, const Matrix& matrix) {
  assert(matrix.unit == kUnit && matrix.columns >= kMinChannels && matrix.columns <= kChannels);
  const Loop batch = matrix.batch;
  const size_t plane_bytes = matrix.rows * kUnit;
  const size_t wanted = matrix.columns;
  // Hardware prefetchers start over at each gap between the rows of a crop.
  const bool fetches = batch.source > Signed(plane_bytes * kChannels);
  uintptr_t planes[kChannels];
  SPK_UNROLL
  for (size_t c = 0; c < kChannels; ++c)
    planes[c] = StartOf(matrix.target_rows, c < wanted ? c : 0);
  for (size_t b = 0; b < batch.count; ++b, source += batch.source, target += batch.target) {
    ForEachBlock(plane_bytes, V::kBytes, [&](size_t offset) SPK_LAMBDA {
      const uint8_t* pixels = At(source + offset * kChannels);
      typename V::Vec channels[kChannels];
      V::template LoadChannels<kUnit>(pixels, channels);
      if (fetches) PrefetchLines<kChannels * V::kBytes>(pixels, batch.source);
      SPK_UNROLL
      for (size_t c = 0; c < kChannels; ++c) {
        if (c < kMinChannels || c < wanted) Store(At(target + offset + planes[c]), channels[c]);
      }
    });
  }
}

template <class V, size_t kUnit, size_t kChannels>
constexpr void AddZipAndUnzip(MoveDraft& draft) {
  // Three channels need byte lookups, unless each fills a lane.
  if constexpr (kChannels != 3 || kUnit == kLaneBytes || V::kPermutes) {
    constexpr size_t kPixels = V::kBytes / kUnit;
    constexpr size_t kCost = kChannels * V::kBytes / kLaneBytes;
    MoveKernel zip = MoveKernelOf("zip", WithChannels(MoveRole::kZip2, kChannels),
                                  Zip<V, kUnit, kChannels>, kUnit);
    zip.min_rows = zip.block_rows = kChannels;
    zip.min_columns = zip.block_columns = kPixels;
    zip.block_cost = kCost;
    draft.Add(zip);

    MoveKernel unzip = MoveKernelOf("unzip", WithChannels(MoveRole::kUnzip2, kChannels),
                                    Unzip<V, kUnit, kChannels>, kUnit);
    unzip.min_rows = unzip.block_rows = kPixels;
    unzip.min_columns = unzip.max_columns = unzip.block_columns = kChannels;
    unzip.block_cost = kCost;
    draft.Add(unzip);
    unzip.min_columns = kMinChannels;
    unzip.overread = (kChannels - kMinChannels) * kUnit;
    if (kChannels > kMinChannels) draft.Add(unzip);
  }
}

template <class V, size_t... kUnits>
constexpr void AddChannels(MoveDraft& draft) {
  (AddZipAndUnzip<V, kUnits, 2>(draft), ...);
  (AddZipAndUnzip<V, kUnits, 3>(draft), ...);
  (AddZipAndUnzip<V, kUnits, 4>(draft), ...);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CHANNELS_H_
