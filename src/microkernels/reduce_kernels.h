// The contracts of the reduction kernels.
//
// A reduction has three phases. Vector kernels add a bounded number of elements to narrow
// accumulators. Before those could lose accuracy or overflow, they are flushed into wide totals.
// Last, accumulators or totals are finished into outputs.
#ifndef SRC_MICROKERNELS_REDUCE_KERNELS_H_
#define SRC_MICROKERNELS_REDUCE_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/cpu/float_mode.h"
#include "src/microkernels/move_kernels.h"

namespace spk {

// Integers of one size share kernels, whatever their sign.
enum Storage { kF32, kF16, kBf16, kF64, kInt8, kInt16, kInt32, kInt64, kStorageCount };

// Some formulas first XOR each value with a modifier, which lets them serve several reductions.
enum Formula {
  kSum,       // the modifier makes integers unsigned
  kShortSum,  // the same of up to kMaxShortValues bytes, in 16 bits and by columns only
  kSumMagnitudes,
  kSumSquares,
  kFloatMax,  // of f32, which is common enough to be spared the modifier
  // The modifier goes on again at the end. It reverses the order for min, or adapts the sign: 8-bit
  // values compare as unsigned, and wider ones as signed.
  kModifiedMax,
  kProduct,
  // For the mean and l2 of 32-bit and 64-bit integers, whose other sums wrap.
  kExactSum,
  kExactSumSquares,
  kFormulaCount,
};

// An f32 sum rounds at most 64 + 48 + 8 + 32 times on any value's way: in a part of a row, in the
// row, across lanes, and over calls. That is within 1e-5 / 2^-24.
constexpr size_t kMaxRowVectors = size_t{48} * 64;  // in a row of a kRows call
constexpr size_t kMaxColumnRows = 64;               // in a kColumns call
constexpr size_t kMaxCallsPerFlush = 32;
constexpr size_t kMaxShortValues = 128;
constexpr size_t kMaxFewRows = 8;

// Kernels may read and write this far past the accumulators that they are asked for.
constexpr size_t kAccumulatorSlack = 128;

struct ReduceBlock {
  size_t width;  // contiguous elements
  size_t rows;
  ptrdiff_t row_stride;
  size_t batches;
  ptrdiff_t batch_stride;
  // Of each read, where to prefetch. With 0, a kRows kernel reads several long rows at once.
  ptrdiff_t ahead;
  uint64_t modifier;
  bool fresh;  // the accumulators hold nothing yet
};

using AccumulateFn = void (*)(const uint8_t* source, uint8_t* accumulators, const ReduceBlock&);

struct Finishing {
  uint64_t modifier;
  uint64_t count;   // a mean's divisor; otherwise 1
  uint64_t values;  // for each output
  bool root;
  bool is_bool;
  uint64_t bias;  // what the modifier and the input's zero point have added to each integer
  // 8-bit and 16-bit sums:
  double scale;
  int32_t zero_point;
  int32_t lowest;
  int32_t highest;
};

// Turns `count` accumulators or totals into as many contiguous outputs.
using FinishFn = void (*)(const uint8_t* values, uint8_t* target, size_t count, const Finishing&);

// Reduces and finishes `count` dense rows of 2 to 4 elements.
using PixelsFn = void (*)(const uint8_t* source, uint8_t* target, size_t count, uint64_t modifier,
                          const Finishing&);

using FewRowsFn = void (*)(const uint8_t* source, uint8_t* target, const ReduceBlock&,
                           const Finishing&);

// A descriptor's columns are a block's width, and its block_columns the elements of one vector.
enum class ReduceRole {
  kRows,  // reduces each row into its own accumulator, and takes one batch
  // Reduces each batch's rows into `width` accumulators. It also takes a width below min_columns:
  // it then reads the missing elements from before each row, and rewrites as many accumulators
  // before the first.
  kColumns,
  kFewRows,  // reduces and finishes each batch's rows, of which there are at most kMaxFewRows
  // The columns are the pixels.
  kPixels2,
  kPixels3,
  kPixels4,
  kCount,
};

static constexpr size_t ReduceKey(Storage storage, Formula formula, ReduceRole role) {
  return (static_cast<size_t>(storage) * kFormulaCount + formula) *
             static_cast<size_t>(ReduceRole::kCount) +
         static_cast<size_t>(role);
}
static constexpr ReduceRole PixelsOf(size_t channels) {
  return static_cast<ReduceRole>(static_cast<size_t>(ReduceRole::kPixels2) + channels -
                                 kMinChannels);
}

struct ReduceKernel : Descriptor {
  static constexpr size_t kKeys = ReduceKey(kStorageCount, kSum, ReduceRole::kRows);

  uint8_t chains = 1;  // vectors that it works on at once
  AccumulateFn accumulate = nullptr;
  FinishFn finish = nullptr;
  // Either of these takes the place of both.
  PixelsFn pixels = nullptr;
  FewRowsFn few_rows = nullptr;
};

static constexpr ReduceRole RoleOf(const ReduceKernel& kernel) {
  return static_cast<ReduceRole>(kernel.key % static_cast<size_t>(ReduceRole::kCount));
}

using ReduceKernels = KernelList<ReduceKernel>;

// Looks at a loop of finished outputs, and reduces again, slowly and safely, those that an overflow
// or a flushed underflow may have spoiled. An output that was not spoiled keeps its bits.
using RedoFn = void (*)(const uint8_t* source, uint8_t* target, const Loop& outputs,
                        const Loop* reduced, size_t depth, const Finishing&);

// The second phase is too rare to need an instruction set of its own.
struct TotalKernel {
  // totals = accumulators if fresh, and else the two combined.
  void (*flush)(const uint8_t* accumulators, uint8_t* totals, size_t count, bool fresh);
  void (*combine)(const uint8_t* others, uint8_t* totals, size_t count);
  // Combines each `length` neighbours into one total, and closes the gaps.
  void (*combine_neighbours)(uint8_t* totals, size_t count, size_t length);
  void (*clear)(uint8_t* accumulators, size_t count);
  FinishFn finish;
  // All three phases run under this watch. If it reports anything, `redo` follows them.
  RangeWatch watch;
  RedoFn redo;
  uint8_t accumulator_bytes;
  uint8_t total_bytes;
  size_t max_values;  // that an accumulator can take; 0 if there is no limit and no rounding
};

struct TotalKernels {
  TotalKernel kernels[kStorageCount][kFormulaCount];
};

extern const ReduceKernels kPortableReduce, kSse41Reduce, kAvx2Reduce, kAvx512Reduce, kNeonReduce,
    kNeonFp16Reduce;
extern const TotalKernels kPortableTotals;

}  // namespace spk

#endif  // SRC_MICROKERNELS_REDUCE_KERNELS_H_
