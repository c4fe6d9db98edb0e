// The contracts of the kernels of argmax and argmin. Each value becomes a signed integer of its own
// size, its key, and the highest key wins. Equal values have equal keys, as do all NaNs, so no
// kernel depends on the floating-point mode.
#ifndef SRC_MICROKERNELS_ARG_REDUCE_KERNELS_H_
#define SRC_MICROKERNELS_ARG_REDUCE_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/kernel_list.h"

namespace spk {

// How values become keys.
struct ArgOrder {
  uint64_t flip;  // XORed in: to reverse the order for min, and to make an integer signed
  // The bits of a float's infinity, or the unsigned byte at which a byte stops: 1 for a bool.
  uint64_t limit;
  bool takes_last;  // of equal keys
};

enum class ArgRole {
  kRows,
  kColumns,
  kPixels2,
  kPixels3,
  kPixels4,
  // Positions, from the size of a key to that of an index.
  kWrite32,
  kWrite64,
  kCount,
};

struct ArgBest {
  int64_t key;
  size_t position;
};

// Finds the best of each of some rows that lie end to end.
using ArgRowsFn = void (*)(const uint8_t* source, size_t rows, size_t columns,
                           const ArgOrder& order, ArgBest* results);

// Some rows of contiguous columns. A key wins only over a lower one, so of equal keys the first.
struct ArgColumns {
  size_t columns;
  size_t rows;
  ptrdiff_t row_stride;
  ptrdiff_t ahead;  // of each read, where to prefetch
  // Each column's best key so far, and its row's position in as many bytes.
  uint8_t* keys;
  uint8_t* positions;
  bool is_fresh;  // they hold nothing yet
  size_t first_position;
  ptrdiff_t position_step;
};
using ArgColumnsFn = void (*)(const uint8_t* source, const ArgColumns& work, const ArgOrder& order);

// Writes the index of each of `columns` dense rows of 2 to 4 values.
using ArgPixelsFn = void (*)(const uint8_t* source, uint8_t* target, size_t columns,
                             size_t index_size, const ArgOrder& order);

using ArgWriteFn = void (*)(const uint8_t* positions, uint8_t* target, size_t columns);

// The writes are the same for floats and integers, and are listed under the latter.
static constexpr size_t ArgReduceKey(ArgRole role, size_t element_size, bool is_float = false) {
  const size_t size_class = element_size == 8 ? 3 : element_size / 2;
  return (static_cast<size_t>(role) * 4 + size_class) * 2 + (is_float ? 1 : 0);
}

struct ArgReduceKernel : Descriptor {
  static constexpr size_t kKeys = ArgReduceKey(ArgRole::kCount, 1);

  // The role says which.
  union Function {
    constexpr Function() : rows(nullptr) {}
    constexpr explicit Function(ArgRowsFn function) : rows(function) {}
    constexpr explicit Function(ArgColumnsFn function) : columns(function) {}
    constexpr explicit Function(ArgPixelsFn function) : pixels(function) {}
    constexpr explicit Function(ArgWriteFn function) : write(function) {}

    ArgRowsFn rows;
    ArgColumnsFn columns;
    ArgPixelsFn pixels;
    ArgWriteFn write;
  } run;
};

using ArgReduceKernels = KernelList<ArgReduceKernel>;

extern const ArgReduceKernels kPortableArgReduce, kAvx2ArgReduce, kAvx512ArgReduce, kNeonArgReduce;

}  // namespace spk

#endif  // SRC_MICROKERNELS_ARG_REDUCE_KERNELS_H_
