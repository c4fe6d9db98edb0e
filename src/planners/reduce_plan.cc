#include "src/planners/reduce_plan.h"

#include <algorithm>
#include <cstring>

#include "src/base/arithmetic.h"
#include "src/cpu/float_mode.h"

namespace spk {
namespace {

// Of input. These are constants and not cache sizes, so that results depend on no more than the
// shape and the instruction set.
constexpr size_t kTileBytes = size_t{48} << 10;
constexpr size_t kMinCallBytes = 256;
constexpr size_t kMinFoldedBytes = size_t{8} << 10;

// The kernels work on this many vectors at once.
constexpr size_t kBlockVectors = 4;

}  // namespace

void ReducePlan::Plan(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& nest,
                      TableArena& arena) {
  outputs_ = values_ = 1;
  for (size_t i = 0; i < nest.depth; ++i) {
    const Loop& loop = nest.loops[i];
    (loop.target != 0 ? outputs_ : values_) *= loop.count;
  }
  nest_ = &nest;
  totals_ = &kPortableTotals.kernels[recipe.storage][recipe.formula];
  left_range_ = false;
  element_ = nest.unit;
  source_offset_ = nest.source_offset;
  modifier_ = recipe.modifier;
  finishing_ = recipe.finishing;
  finishing_.count = recipe.is_mean ? values_ : 1;
  finishing_.values = values_;
  fold_ = run_ = chunks_ = items_ = 1;
  if (PlanOneCall(recipe, nest)) return;
  PlanTiles(cpu, recipe, nest, arena);
  items_ = tiles_.tiles() * chunks_;
}

// Planning tiles for a small tensor would take longer than reducing it.
bool ReducePlan::PlanOneCall(const ReduceRecipe& recipe, const Nest& nest) {
  constexpr size_t kMaxOutputs = kAccumulatorBytes / 16;  // of the widest accumulator
  constexpr size_t kMaxElements = 1024;
  if (nest.depth == 0 || nest.depth > 3 || outputs_ > kMaxOutputs ||
      outputs_ * values_ > kMaxElements || nest.loops[0].source != Signed(element_)) {
    return false;
  }
  const Loop& inner = nest.loops[0];
  const Loop rows = nest.LoopOrOnce(1);
  const Loop batches = nest.LoopOrOnce(2);
  if (inner.target == 0) {
    if (inner.count != values_ || nest.depth == 3 ||
        !ChooseKernel(recipe, &ReduceKernel::row_step, inner.count) ||
        values_ > kMaxRowVectors * kernel_->row_step) {
      return false;
    }
    one_call_ = kernel_->rows;
  } else {
    if (rows.target != 0 || rows.count != values_ || values_ > kMaxColumnRows ||
        !ChooseKernel(recipe, &ReduceKernel::column_step, inner.count)) {
      return false;
    }
    one_call_ = kernel_->columns;
  }
  method_ = kOneCall;
  block_ = {inner.count,    rows.count, rows.source, batches.count,
            batches.source, 0,          modifier_,   true};
  return true;
}

void ReducePlan::PlanTiles(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& nest,
                           TableArena& arena) {
  Nest kept;
  Nest reduced;
  kept.Reset(nest.unit);
  reduced.Reset(nest.unit, nest.source_offset);
  for (size_t i = 0; i < nest.depth; ++i) {
    (nest.loops[i].target != 0 ? kept : reduced).Wrap(nest.loops[i]);
  }
  reduced.Order(&Loop::source);
  source_offset_ = reduced.source_offset;
  max_outputs_ = kAccumulatorBytes >> __builtin_ctz(totals_->accumulator_bytes);

  batch_stride_ = ahead_ = 0;
  tiles_.Reset();
  sweep_.Reset();
  bool is_planned = false;
  if (reduced.LoopOrOnce(0).source == Signed(element_)) {
    if (PlanPixels(recipe, kept, reduced)) return;
    is_planned = PlanRuns(recipe, kept, reduced) || PlanRows(recipe, kept, reduced);
  }
  if (!is_planned && !PlanColumns(recipe, kept, reduced)) {
    PlanGather(cpu, recipe, kept, reduced, arena);
  }
  const size_t values_per_call = method_ == kRows ? sweep_.LongestSide(kInner) : rows_per_call_;
  calls_per_flush_ = totals_->max_values == 0
                         ? SIZE_MAX
                         : StepsWithin(totals_->max_values, values_per_call, kMaxCallsPerFlush);
  PlanChunks();
}

// Takes the widest kernel whose step fits `width`. Gathering beats the portable kernel where there
// is a better one.
bool ReducePlan::ChooseKernel(const ReduceRecipe& recipe, uint8_t ReduceKernel::*step,
                              size_t width) {
  bool has_better = false;
  for (const ReduceKernels* table = recipe.kernels; table != nullptr; table = table->narrower) {
    const ReduceKernel& kernel = table->kernels[recipe.storage][recipe.formula];
    if (kernel.rows == nullptr) continue;
    if (kernel.*step <= width && !(has_better && table->narrower == nullptr)) {
      kernel_ = &kernel;
      table_name_ = table->name;
      return true;
    }
    has_better = true;
  }
  return false;
}

bool ReducePlan::PlanPixels(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  const Loop pixels = kept.LoopOrOnce(0);
  if (reduced.depth != 1 || values_ > kMaxChannels || pixels.source != Signed(values_ * element_) ||
      !ChooseKernel(recipe, &ReduceKernel::row_step, pixels.count) ||
      kernel_->pixels[values_ - kMinChannels] == nullptr) {
    return false;
  }
  method_ = kPixels;
  tiles_.Cut(kInner, pixels, kTileBytes / kMaxChannels / sizeof(float), kernel_->row_step);
  tiles_.WalkFrom(kept, 1);
  return true;
}

bool ReducePlan::PlanRows(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  const Loop row = reduced.LoopOrOnce(0);
  const Loop rows = kept.LoopOrOnce(0);
  const bool is_one_call = reduced.depth == 1 && kept.depth <= 1;
  if (!ChooseKernel(recipe, &ReduceKernel::row_step, row.count) ||
      (!is_one_call && row.count * rows.count * element_ < kMinCallBytes)) {
    return false;
  }
  method_ = kRows;
  ahead_ = 16 * kCacheLine;
  row_stride_ = rows.source;
  const size_t step = kernel_->row_step;
  const size_t longest =
      totals_->max_values == 0 ? kTileBytes / element_ : (kMaxRowVectors - kBlockVectors) * step;
  sweep_.Cut(kInner, row, longest, step);
  sweep_.WalkFrom(reduced, 1);

  // A call gets enough rows to outweigh it, however long the sweep is.
  constexpr size_t kCallBytes = size_t{32} << 10;
  const size_t wanted = std::max(StepsWithin(kTileBytes, values_ * element_, rows.count),
                                 StepsWithin(kCallBytes, row.count * element_, rows.count));
  tiles_.Cut(kInner, rows, std::min(wanted < 8 ? wanted : RoundUp(wanted, 8), max_outputs_));
  tiles_.WalkFrom(kept, 1);
  return true;
}

// Adding up the lanes of each short row would take longer than reading it.
bool ReducePlan::PlanRuns(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  constexpr size_t kMaxRunBytes = 256;
  constexpr size_t kMinRows = 16;
  const Loop run = reduced.LoopOrOnce(0);
  const Loop outputs = kept.LoopOrOnce(0);
  const size_t run_bytes = run.count * element_;
  if (outputs.source != Signed(run_bytes) || run_bytes > kMaxRunBytes ||
      values_ < std::max(kMinRows, run_bytes / 4) * run.count ||
      !ChooseKernel(recipe, &ReduceKernel::column_step, outputs.count * run.count)) {
    return false;
  }
  method_ = kColumns;
  run_ = run.count;
  const size_t least = DivideRoundingUp(kernel_->column_step, run_);
  const size_t most = max_outputs_ / run_ + 1 - least;
  tiles_.Cut(kInner, outputs, EvenShare(outputs.count, most), least);
  tiles_.WalkFrom(kept, 1);
  PlanColumnSweep(reduced, 1, tiles_.LongestSide(kInner) * run_);
  return true;
}

// How many rows of a dense block to treat as one, so that it fills whole blocks of vectors.
size_t ReducePlan::ChooseFold(size_t width, size_t rows) const {
  const size_t block = kBlockVectors * kernel_->column_step;
  constexpr size_t kMinFoldedRows = 16;
  // A block is a power of two.
  const size_t exact = block >> __builtin_ctzl(width | block);
  const bool fits = exact * width <= std::min(16 * block, max_outputs_);
  if (fits && rows >= kMinFoldedRows * exact) return exact;
  if (width >= block) return 1;
  // Too few rows to wait for whole blocks. Each fold adds to the work of combining the parts.
  if (rows * width >= 64 * block) return 4 * block / width;
  if (rows * width < 4 * block) return 1;
  // A power of two most often leaves no rows over.
  size_t fold = 1;
  while (fold * width < block / 2) fold *= 2;
  return fold;
}

// Wide rows are as many streams as there are rows in a call. Prefetchers follow only so many, and
// a cache holds only so many that lie a multiple of a page apart.
void ReducePlan::ChooseRowsPerCall(size_t width, size_t rows, ptrdiff_t stride) {
  constexpr size_t kBlockBytes = size_t{8} << 10;
  const size_t streams = stride % kConflictingStride == 0 ? 8 : 16;
  const size_t most = std::max(streams, StepsWithin(kBlockBytes, width * element_, kMaxColumnRows));
  rows_per_call_ = rows <= most ? rows : EvenShare(rows, most);
}

bool ReducePlan::PlanColumns(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  const Loop columns = kept.LoopOrOnce(0);
  const Loop batches = kept.LoopOrOnce(1);
  const Loop rows = reduced.LoopOrOnce(0);
  if (columns.source != Signed(element_)) return false;
  const size_t row_bytes = columns.count * element_;
  if (rows.source == Signed(row_bytes) &&
      (rows.count * row_bytes >= kMinFoldedBytes || kept.depth == 1)) {
    ChooseKernel(recipe, &ReduceKernel::column_step, SIZE_MAX);
    fold_ = ChooseFold(columns.count, rows.count);
  }
  const bool is_one_call = reduced.depth <= 1 && kept.depth <= 2;
  if (fold_ == 1 && (!ChooseKernel(recipe, &ReduceKernel::column_step, columns.count) ||
                     (!is_one_call && row_bytes * rows.count * batches.count < kMinCallBytes))) {
    return false;
  }
  method_ = kColumns;
  batch_stride_ = batches.source;

  // Narrow tiles let threads share a short sweep, but each row of a tile stays a long read.
  constexpr size_t kLongRowBytes = 1024;
  const size_t block = kBlockVectors * kernel_->column_step;
  size_t width = StepsWithin(kTileBytes, values_ * element_, columns.count);
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an element has at least one byte
  width = std::min(std::max(width, kLongRowBytes / element_), max_outputs_);
  if (width < columns.count) width = RoundUp(EvenShare(columns.count, width), block);
  tiles_.Cut(kInner, columns, width, kernel_->column_step);
  width = tiles_.LongestSide(kInner);
  size_t batch = 1;
  if (fold_ == 1 && width == columns.count && batches.count != 1) {
    constexpr size_t kCallBytes = size_t{8} << 10;
    batch = std::max(StepsWithin(kTileBytes, values_ * row_bytes, batches.count),
                     StepsWithin(kCallBytes, rows.count * row_bytes, batches.count));
    batch = StepsWithin(max_outputs_, width, batch);
  }
  tiles_.Cut(kOuter, batches, batch);
  tiles_.WalkFrom(kept, 2);

  PlanColumnSweep(reduced, 0, width);
  return true;
}

// Over the reduced loops from `first` on, for a tile that is `width` elements wide.
void ReducePlan::PlanColumnSweep(const Nest& reduced, size_t first, size_t width) {
  // A few rows do not outweigh a call, so the kernel gets the next loop if that is much longer.
  constexpr size_t kFewRows = 8;
  const Loop innermost = reduced.LoopOrOnce(first);
  if (fold_ == 1 && innermost.count <= kFewRows &&
      reduced.LoopOrOnce(first + 1).count >= 4 * innermost.count) {
    sweep_.Walk(innermost);
    ++first;
  }
  const Loop rows = reduced.LoopOrOnce(first);
  row_stride_ = rows.source;
  ChooseRowsPerCall(width * fold_, fold_ == 1 ? rows.count : rows.count / fold_, rows.source);
  // Long rows are streams to run ahead in. Short ones are read out of order, a block at a time.
  constexpr size_t kStreamBytes = 2048;
  const size_t block_rows = std::min(rows_per_call_ * fold_, rows.count);
  ahead_ = width * fold_ * element_ >= kStreamBytes ? Signed(2 * kCacheLine)
                                                    : Signed(block_rows * rows.source);
  sweep_.Cut(kInner, rows, rows_per_call_ * fold_, fold_);
  sweep_.WalkFrom(reduced, first + 1);
}

void ReducePlan::PlanGather(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& kept,
                            const Nest& reduced, TableArena& arena) {
  method_ = kGather;
  ChooseKernel(recipe, &ReduceKernel::column_step, SIZE_MAX);
  Nest& block = gather_.nest();
  block.Reset(element_);
  size_t elements = 1;

  constexpr size_t kRoundSteps = 32;  // whole vectors, whatever the element
  // Adds at most `room` positions of one side to the block, and tiles what is left of that side.
  const auto gather = [&](const Nest& side, size_t room, Tiling& tiling) {
    GatherSide gathered = {1, 1, 0};
    size_t next = 0;
    for (bool whole = true; whole && next < side.depth; ++next) {
      const Loop& loop = side.loops[next];
      const size_t inner = gathered.inner * gathered.steps;
      size_t steps = StepsWithin(room, inner, loop.count);
      whole = steps == loop.count;
      if (!whole) {
        steps = std::min(steps, RoundUp(EvenShare(loop.count, steps), kRoundSteps));
      }
      gathered = {inner, steps, loop.source};
      block.Wrap({steps, loop.source, Signed(elements * element_)});
      elements *= steps;
      tiling.Cut(kInner, loop, steps);
    }
    tiling.WalkFrom(side, next);
    return gathered;
  };
  constexpr size_t kTypicalRowBytes = 256;
  const size_t room = kGatherBytes / element_;
  const size_t rows = std::min(values_, kTypicalRowBytes / element_);
  gathered_outputs_ = gather(kept, StepsWithin(room, rows, max_outputs_), tiles_);
  const size_t width = elements;
  gathered_rows_ = gather(reduced, StepsWithin(room, width, values_), sweep_);
  gather_.Plan(cpu, elements * element_, arena);

  const size_t gathered = gathered_rows_.inner * gathered_rows_.steps;
  row_stride_ = Signed(width * element_);
  fold_ = ChooseFold(width, gathered);
  rows_per_call_ = kMaxColumnRows;
}

void ReducePlan::PlanChunks() {
  constexpr size_t kFewItems = 16;
  constexpr size_t kEnoughItems = 64;
  // Each chunk ends with a flush, which this many values for each accumulator outweigh.
  constexpr size_t kMinChunkValues = 128;
  if (tiles_.tiles() >= kEnoughItems / 2 || values_ < 2 * kMinChunkValues * fold_ * run_) return;
  // A few chunks may be short, but many must be long enough to cost one thread nothing.
  const size_t shortest = values_ * outputs_ * element_ / (tiles_.tiles() * kTileBytes);
  const size_t worthwhile = std::min(shortest, std::max(kFewItems / tiles_.tiles(), shortest / 4));
  chunks_ = std::min({kEnoughItems / tiles_.tiles(), sweep_.tiles(),
                      values_ / (kMinChunkValues * fold_ * run_), worthwhile,
                      kScratchBytes / totals_->total_bytes / outputs_});
  chunks_ = std::max<size_t>(chunks_, 1);
}

void ReducePlan::ReduceNothing(const ReduceRecipe& recipe, uint8_t* element) {
  const FloatMode mode;
  uint8_t accumulator[kAccumulatorSlack] = {};  // an empty sum is 0, not the identity -0
  if (recipe.formula == kFloatMax || recipe.formula == kModifiedMax || recipe.formula == kProduct) {
    kPortableTotals.kernels[recipe.storage][recipe.formula].clear(accumulator, 1);
  }
  Finishing finishing = recipe.finishing;
  finishing.count = recipe.is_mean && recipe.storage < kInt8 ? 0 : 1;
  finishing.values = 0;
  kPortableReduce.kernels[recipe.storage][recipe.formula].finish(accumulator, element, 1,
                                                                 finishing);
}

void ReducePlan::Describe(Text& text) const {
  static constexpr const char* kNames[] = {"one call", "pixels", "rows", "columns",
                                           "gathered columns"};
  text.Append("%s/%s", kNames[method_], table_name_);
  if (fold_ != 1) text.Append(" folded %zu times", fold_);
  if (run_ != 1) text.Append(" in runs of %zu", run_);
  text.Append("; %zu outputs of %zu values, %zu steps in %zu chunks", outputs_, values_,
              method_ == kOneCall ? 1 : sweep_.tiles(), chunks_);
  if (method_ == kGather) {
    text.Append("; ");
    gather_.Describe(text);
  }
}

}  // namespace spk
