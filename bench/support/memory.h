// The memory that benchmarks run on, and the floor: how fast anything could move it.
#ifndef STRIDEPACK_BENCH_SUPPORT_MEMORY_H_
#define STRIDEPACK_BENCH_SUPPORT_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "stridepack/view.h"

namespace spk::bench {

inline constexpr size_t kCacheLine = 64;

// An input and an output region, allocated and touched once and then shared by all cases, so that
// no page fault is timed. The input is finite and normal when read as any float type.
class Arena {
 public:
  explicit Arena(size_t region_bytes);

  const uint8_t* input() const { return input_; }
  uint8_t* output() const { return output_; }

  // The two halves of the floor.
  void Copy(size_t bytes) const;
  void Scan(size_t bytes) const;

 private:
  std::unique_ptr<void, decltype(&std::free)> block_{nullptr, std::free};
  uint8_t* input_;
  uint8_t* output_;
};

// The bytes, in whole cache lines, that hold the view's elements.
size_t BytesTouched(const spk_view& view, size_t element_size);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_MEMORY_H_
