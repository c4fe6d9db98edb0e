// The contracts of the kernels of gather and scatter. Indices are first checked, then resolved to
// offsets, and then units move by those. An offset counts units of the indexed tensor.
#ifndef SRC_MICROKERNELS_INDEX_KERNELS_H_
#define SRC_MICROKERNELS_INDEX_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/kernel_list.h"
#include "src/microkernels/loop.h"
#include "stridepack.h"

namespace spk {

// A descriptor's columns are the indices or offsets of one call.
enum class IndexRole {
  kCheck32,
  kCheck64,
  kResolve32,
  kResolve64,
  kRunLength,
  // For units of up to kShortUnitBytes, and for longer ones.
  kGatherShort,
  kScatterShort,
  kGather,
  kScatter,
  // LookUpFn, for units of 1 and of 4 bytes.
  kLookUp1,
  kLookUp4,
  kCount,
};

constexpr size_t kWidestIndexBlock = 32;  // no check or resolve has a higher min_columns
constexpr size_t kShortUnitBytes = 8;
constexpr size_t kLookUpUnits = 256;
// A kernel that moves may prefetch by this many offsets past its own, whatever they hold.
constexpr size_t kOffsetsAhead = 16;

// Indices come in tuples of `period`, with one for each indexed axis. A pattern has a value for
// each index of a tuple, over and over, so that a vector can be loaded from any of the first
// `period`.
template <class T>
struct IndexPattern {
  alignas(kCacheLine) T values[SPK_MAX_RANK + kWidestIndexBlock];
};

// Whether every index lies in [-extent, extent). The pattern has the indices' type, and no extent
// is above 2^30, or 2^62 for i64.
using CheckFn = bool (*)(const uint8_t* indices, size_t count, const void* extents, size_t period);

struct Resolving {
  size_t period;
  IndexPattern<uint32_t> extents;  // at most 2^31
  IndexPattern<uint32_t> strides;
};

// offsets[i] = (indices[i] + (indices[i] < 0 ? extent : 0)) * stride + (bases ? bases[i] : 0).
using ResolveFn = void (*)(const uint8_t* indices, uint32_t* offsets, size_t count,
                           const Resolving& how, const uint32_t* bases);

// How many offsets from the first on count up by 1.
using RunLengthFn = size_t (*)(const uint32_t* offsets, size_t count);

// In each row, unit i of the dense buffer goes with unit offsets[i] of the tensor, in that order.
// The tensor is a gather's source and a scatter's target.
struct IndexedRows {
  const uint32_t* offsets;
  size_t count;
  size_t unit;
  Loop rows;
  // A gather may move 4 or 8 bytes for each unit that is a little less. It then reads past each
  // unit, and writes less than a unit past its last.
  size_t widened_unit;

  // Prefetching. The tensor is likely to be far from the core.
  bool is_far;
  // Unless it is 0, units of up to 8 bytes so nearly fill the tensor that it is best prefetched in
  // order: this many bytes for each unit, from `ahead` bytes after the row's start on.
  size_t tensor_step;
  ptrdiff_t ahead;
};
using IndexedMoveFn = void (*)(const uint8_t* source, uint8_t* target, const IndexedRows& work);

// Gathers unit offsets[i] - base of a table that it holds in registers. It reads kLookUpUnits of
// the table, and may prefetch as many from `ahead` bytes on.
using LookUpFn = void (*)(const uint8_t* table, uint8_t* target, const uint32_t* offsets,
                          size_t count, uint32_t base, ptrdiff_t ahead);

struct IndexKernel : Descriptor {
  static constexpr size_t kKeys = static_cast<size_t>(IndexRole::kCount);

  // The role says which.
  union Function {
    constexpr Function() : check(nullptr) {}
    constexpr explicit Function(CheckFn function) : check(function) {}
    constexpr explicit Function(ResolveFn function) : resolve(function) {}
    constexpr explicit Function(RunLengthFn function) : run_length(function) {}
    constexpr explicit Function(LookUpFn function) : look_up(function) {}
    constexpr explicit Function(IndexedMoveFn function) : move(function) {}

    CheckFn check;
    ResolveFn resolve;
    RunLengthFn run_length;
    LookUpFn look_up;
    IndexedMoveFn move;
  } run;
};

using IndexKernels = KernelList<IndexKernel>;

static inline const IndexKernel* Select(const IndexKernels& widest, IndexRole role,
                                        size_t columns) {
  return Select(widest, static_cast<size_t>(role), {SIZE_MAX, columns});
}

extern const IndexKernels kPortableIndex, kAvx2Index, kAvx512Index, kAvx512VbmiIndex, kNeonIndex;

}  // namespace spk

#endif  // SRC_MICROKERNELS_INDEX_KERNELS_H_
