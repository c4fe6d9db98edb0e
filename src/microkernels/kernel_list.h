// Descriptors, the lists that hold them, and the one selector. Planners, kernel tests and kernel
// benchmarks know a kernel only by its descriptor.
#ifndef SRC_MICROKERNELS_KERNEL_LIST_H_
#define SRC_MICROKERNELS_KERNEL_LIST_H_

#include <cstddef>
#include <cstdint>

namespace spk {

// Every kernel works on rows and columns. Each role's contract says what they count.
struct Descriptor {
  const char* name = nullptr;
  const char* isa = nullptr;
  uint16_t key = 0;  // its role, and the unit or type that it serves

  uint16_t min_rows = 1;
  uint16_t min_columns = 1;
  uint16_t max_columns = 0;  // 0 if there is no limit
  // It works in blocks of this size, and part of a block costs as much as all of it.
  uint8_t block_rows = 1;
  uint8_t block_columns = 1;
  uint8_t block_cost = 0;  // in loads, where a store counts as two

  // Bytes that it may touch past the end of each source row, and of each target row.
  uint8_t overread = 0;
  uint8_t overwrite = 0;
  // It keeps so many source rows in use that they must not share cache sets.
  bool needs_spread_rows = false;
};

static constexpr bool TakesColumns(const Descriptor& kernel, size_t columns) {
  return columns >= kernel.min_columns &&
         (kernel.max_columns == 0 || columns <= kernel.max_columns);
}

// What a planner has to offer a kernel.
struct Demand {
  size_t rows = SIZE_MAX;
  size_t columns = SIZE_MAX;
  bool may_overread = false;
  bool may_overwrite = false;
  bool has_spread_rows = false;
};

// The kernels of one instruction set. It leaves out what the narrower list does as well.
template <class Kernel>
struct KernelList {
  const char* isa;
  const KernelList* narrower;
  const Kernel* begin;  // by key, and within a key the better first
  const Kernel* end;
  const uint8_t* starts;  // of each key's kernels, and one more
};

// The first kernel that fits, from the widest list down, or NULL.
template <class Kernel>
const Kernel* Select(const KernelList<Kernel>& widest, size_t key, const Demand& demand = {}) {
  for (const KernelList<Kernel>* list = &widest; list != nullptr; list = list->narrower) {
    for (size_t i = list->starts[key]; i < list->starts[key + 1]; ++i) {
      const Kernel& kernel = list->begin[i];
      if (demand.rows >= kernel.min_rows && TakesColumns(kernel, demand.columns) &&
          (kernel.overread == 0 || demand.may_overread) &&
          (kernel.overwrite == 0 || demand.may_overwrite) &&
          (!kernel.needs_spread_rows || demand.has_spread_rows)) {
        return &kernel;
      }
    }
  }
  return nullptr;
}

}  // namespace spk

#endif  // SRC_MICROKERNELS_KERNEL_LIST_H_
