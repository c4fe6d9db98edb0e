#include "bench/support/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <vector>

namespace spk::bench {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Keeps input and output off the same cache sets, as two separate allocations usually are.
constexpr size_t kOutputSkew = 549 * kCacheLine;
constexpr uint8_t kInputByte = 0x3C, kByteNotInInput = 0xFF;

// Stops the compiler from dropping the work that led to `pointer`.
void Keep(const void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

struct Axis {
  size_t count, stride;
};

// Counts the lines of runs that are visited in address order.
struct LineCounter {
  void Visit(const Axis* axis, const Axis* end, size_t start) {
    if (axis == end) {
      const size_t first = std::max(start / kCacheLine, next_line);
      next_line = std::max(first, (start + run_bytes - 1) / kCacheLine + 1);
      lines += next_line - first;
      return;
    }
    for (size_t i = 0; i < axis->count; ++i) Visit(axis + 1, end, start + i * axis->stride);
  }

  size_t run_bytes, next_line = 0, lines = 0;
};

}  // namespace

Region::Region(size_t bytes, size_t skew, uint8_t fill) {
  const size_t usable = (skew + bytes) / kHugePage * kHugePage + kHugePage;
  // The extra huge page is room to align in, and what is left of it stays inaccessible.
  const size_t mapped = usable + kHugePage;
  void* mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(mapping, [mapped](void* pointer) { munmap(pointer, mapped); });
  uint8_t* start =
      static_cast<uint8_t*>(mapping) + -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  if (mprotect(start, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(start, usable, MADV_HUGEPAGE);  // As NumPy does, and so the peers' buffers.
#endif
  std::memset(start, fill, usable);
  begin_ = start + skew;
  end_ = start + usable;
}

Arena::Arena(size_t region_bytes, size_t value_bytes)
    : input_(region_bytes, 0, kInputByte),
      output_(region_bytes, kOutputSkew, 0),
      values_(value_bytes, 0, kInputByte) {}

void Arena::Copy(size_t bytes) const {
  std::memcpy(output_.begin(), input_.begin(), bytes);
  Keep(output_.begin());
}

void Arena::Scan(size_t bytes) const { Keep(std::memchr(input_.begin(), kByteNotInInput, bytes)); }

size_t BytesTouched(const spk_view& view, size_t element_size) {
  std::vector<Axis> axes;
  int64_t lowest = view.offset;
  for (size_t i = 0; i < view.rank; ++i) {
    if (view.shape[i] == 0) return 0;
    lowest += std::min<int64_t>(view.strides[i], 0) * static_cast<int64_t>(view.shape[i] - 1);
    axes.push_back({view.shape[i], static_cast<size_t>(std::abs(view.strides[i])) * element_size});
  }
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.stride > b.stride; });

  // A gap shorter than a line skips no line, so such axes make one run.
  LineCounter counter{element_size};
  for (; !axes.empty() && axes.back().stride < counter.run_bytes + kCacheLine; axes.pop_back()) {
    counter.run_bytes += (axes.back().count - 1) * axes.back().stride;
  }
  counter.Visit(axes.data(), axes.data() + axes.size(), static_cast<size_t>(lowest) * element_size);
  return counter.lines * kCacheLine;
}

}  // namespace spk::bench
