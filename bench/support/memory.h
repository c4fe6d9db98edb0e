// The memory that benchmarks run on, and the floor: how fast anything could move it.
#ifndef STRIDEPACK_BENCH_SUPPORT_MEMORY_H_
#define STRIDEPACK_BENCH_SUPPORT_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "stridepack/view.h"

namespace spk::bench {

inline constexpr size_t kCacheLine = 64;
// How far into a cache line malloc's large blocks start.
inline constexpr size_t kMallocMisalignment = 16;

// Touched memory that starts at a cache line, and ends at a page with an untouched page behind it.
class Region {
 public:
  // At least `bytes`, which start `skew` bytes into a huge page.
  Region(size_t bytes, size_t skew, uint8_t fill);

  uint8_t* begin() const { return begin_; }
  uint8_t* end() const { return end_; }

 private:
  std::shared_ptr<void> mapping_;
  uint8_t* begin_;
  uint8_t* end_;
};

// An input and an output region, allocated and touched once and then shared by all cases, so that
// no page fault is timed. The input is finite and normal when read as any float type.
class Arena {
 public:
  Arena(size_t region_bytes, size_t value_bytes);

  const Region& input() const { return input_; }
  const Region& output() const { return output_; }
  // For inputs that a case writes itself, since the floor's scan needs `input` unchanged.
  const Region& values() const { return values_; }

  // The two halves of the floor.
  void Copy(size_t bytes) const;
  void Scan(size_t bytes) const;

 private:
  Region input_, output_, values_;
};

// The bytes, in whole cache lines, that hold the view's elements.
size_t BytesTouched(const spk_view& view, size_t element_size);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_MEMORY_H_
