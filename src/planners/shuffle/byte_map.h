#ifndef SRC_PLANNERS_SHUFFLE_BYTE_MAP_H_
#define SRC_PLANNERS_SHUFFLE_BYTE_MAP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace spk {

// Four entries of a ByteMap, for the compiler's vector operators.
using Quad = int32_t __attribute__((vector_size(16)));

// Where each byte of a contiguous target comes from: an offset in the source, or a constant.
struct ByteMap {
  static constexpr size_t kMaxBytes = 1024;
  static constexpr size_t kMaxReach = size_t{1} << 28;
  static constexpr int32_t kConstant = INT32_MAX - UINT8_MAX;  // plus the byte's value
  static constexpr int kPieceShift = 16;  // in a join, the bits above the offset name the piece

  void Reset(size_t unit) {
    size = unit;
    for (size_t i = 0; i < unit; ++i) sources[i] = static_cast<int32_t>(i);
  }

  // Entries whose sources lie `distance` further on.
  void Append(const int32_t* entries, size_t count, ptrdiff_t distance) {
    const auto step = static_cast<int32_t>(distance);
    int32_t* target = sources + size;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      Quad quad;
      std::memcpy(&quad, entries + i, sizeof(quad));
      quad += (quad < kConstant) & step;
      std::memcpy(target + i, &quad, sizeof(quad));
    }
    for (; i < count; ++i) target[i] = entries[i] + (entries[i] < kConstant ? step : 0);
    size += count;
  }

  void AppendConstants(const uint8_t* value, size_t value_bytes, size_t count) {
    for (size_t i = 0; i < count; i += value_bytes) {
      for (size_t at = 0; at < value_bytes; ++at) sources[size + i + at] = kConstant + value[at];
    }
    size += count;
  }

  // Lays `count` copies end to end, whose sources lie `stride` apart.
  void Repeat(size_t count, ptrdiff_t stride) {
    const size_t one = size;
    for (size_t done = 1; done < count; done *= 2) {
      Append(sources, std::min(done, count - done) * one, static_cast<ptrdiff_t>(done) * stride);
    }
  }

  size_t size;
  int32_t sources[kMaxBytes];
};

}  // namespace spk

#endif  // SRC_PLANNERS_SHUFFLE_BYTE_MAP_H_
