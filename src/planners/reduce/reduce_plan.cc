#include "src/planners/reduce/reduce_plan.h"

#include <algorithm>
#include <cstring>

#include "src/base/arithmetic.h"
#include "src/cpu/float_mode.h"

namespace spk {
namespace {

// Of input. These are constants and not cache sizes, so that results depend on no more than the
// shape and the instruction set.
constexpr size_t kTileBytes = size_t{48} << 10;
constexpr size_t kUncachedBytes = size_t{8} << 20;
constexpr size_t kMinCallBytes = 256;
constexpr size_t kMinFoldedBytes = size_t{8} << 10;

}  // namespace

void ReducePlan::Plan(const Cpu& cpu, ReduceRecipe recipe, TableArena& arena) {
  outputs_ = values_ = 1;
  for (size_t i = 0; i < nest_.depth; ++i) {
    const Loop& loop = nest_.loops[i];
    (loop.target != 0 ? outputs_ : values_) *= loop.count;
  }
  const Loop inner = nest_.LoopOrOnce(0);
  const bool has_rows = inner.target == 0 && inner.source == 1 && inner.count >= kLaneBytes;
  if (recipe.storage == kInt8 && recipe.formula == kSum && values_ <= kMaxShortValues &&
      !has_rows) {
    recipe.formula = kShortSum;
  }
  cpu_ = &cpu;
  totals_ = &kPortableTotals.kernels[recipe.storage][recipe.formula];
  element_ = nest_.unit;
  source_offset_ = nest_.source_offset;
  modifier_ = recipe.modifier;
  finishing_ = recipe.finishing;
  finishing_.count = recipe.is_mean ? values_ : 1;
  finishing_.values = values_;
  fold_ = neighbours_ = chunks_ = 1;
  unpacks_ = false;
  few_rows_ = nullptr;
  if (!PlanOneCall(recipe)) PlanTiles(recipe, arena);
}

// Planning tiles for a small tensor would take longer than reducing it.
bool ReducePlan::PlanOneCall(const ReduceRecipe& recipe) {
  const Nest& nest = nest_;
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
        !ChooseKernel(recipe, ReduceRole::kRows, inner.count) ||
        values_ > kMaxRowVectors * kernel_->block_columns) {
      return false;
    }
  } else {
    if (rows.target != 0 || rows.count != values_ || values_ > kMaxColumnRows) return false;
    // Dense rows narrower than any kernel can be read with the rows after them, or before them.
    const bool is_dense = nest.depth == 2 && rows.source == Signed(inner.count * element_);
    size_t width = inner.count;
    while (!ChooseKernel(recipe, ReduceRole::kColumns, width)) {
      if (!is_dense || (width *= 2) > values_ * inner.count / 2) return false;
    }
  }
  method_ = kOneCall;
  block_ = {inner.count,    rows.count, rows.source, batches.count,
            batches.source, 0,          modifier_,   true};
  return true;
}

void ReducePlan::SplitNest(Nest* kept, Nest* reduced) const {
  kept->Reset(element_);
  reduced->Reset(element_, nest_.source_offset);
  for (size_t i = 0; i < nest_.depth; ++i) {
    (nest_.loops[i].target != 0 ? kept : reduced)->Wrap(nest_.loops[i]);
  }
  reduced->Order(&Loop::source);
}

void ReducePlan::PlanTiles(const ReduceRecipe& recipe, TableArena& arena) {
  Nest kept;
  Nest reduced;
  SplitNest(&kept, &reduced);
  source_offset_ = reduced.source_offset;
  max_outputs_ = kAccumulatorBytes >> __builtin_ctz(totals_->accumulator_bytes);

  block_.batch_stride = block_.ahead = target_offset_ = 0;
  tiles_.Reset();
  sweep_.Reset();
  bool is_planned = false;
  if (reduced.LoopOrOnce(0).source == Signed(element_)) {
    if (PlanPixels(recipe, kept, reduced)) return;
    is_planned = PlanNeighbours(recipe, kept, reduced) || PlanRows(recipe, kept, reduced);
  }
  if (!is_planned && !PlanColumns(recipe, kept, reduced) &&
      !PlanTurnedColumns(recipe, kept, reduced)) {
    PlanPacked(recipe, kept, reduced, arena);
  }
  const size_t values_per_call = method_ == kRows ? sweep_.MostSteps(kInner) : rows_per_call_;
  calls_per_flush_ = totals_->max_values == 0
                         ? SIZE_MAX
                         : StepsWithin(totals_->max_values, values_per_call, kMaxCallsPerFlush);
  PlanChunks();

  // With few values for each output, a separate finish would take as long as the sweep.
  const bool is_direct = method_ == kColumns && fold_ * neighbours_ * chunks_ == 1 && !unpacks_;
  const bool needs_finish = totals_->accumulator_bytes != element_ || finishing_.count != 1 ||
                            finishing_.modifier != 0 || finishing_.root || finishing_.is_bool;
  accumulates_in_target_ = is_direct && !needs_finish && sweep_.tiles() <= calls_per_flush_;
  if (is_direct && sweep_.tiles() == 1) ChooseFewRows(recipe, tiles_.MostSteps(kInner));
}

void ReducePlan::ChooseFewRows(const ReduceRecipe& recipe, size_t width) {
  const size_t key = ReduceKey(recipe.storage, recipe.formula, ReduceRole::kFewRows);
  if (values_ <= kMaxFewRows) few_rows_ = Select(*recipe.kernels, key, {SIZE_MAX, width});
}

bool ReducePlan::ChooseKernel(const ReduceRecipe& recipe, ReduceRole role, size_t width) {
  const size_t key = ReduceKey(recipe.storage, recipe.formula, role);
  kernel_ = Select(*recipe.kernels, key, {SIZE_MAX, width});
  // Packing for a wider kernel beats a portable one, except on floats that it need not emulate.
  const bool is_plain = recipe.storage == kF32 || recipe.storage == kBf16;
  return kernel_ != nullptr && (is_plain || kernel_->isa != kPortableReduce.isa ||
                                Select(*recipe.kernels, key) == kernel_);
}

bool ReducePlan::PlanPixels(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  const Loop pixels = kept.LoopOrOnce(0);
  if (reduced.depth != 1 || values_ > kMaxChannels || pixels.source != Signed(values_ * element_) ||
      !ChooseKernel(recipe, PixelsOf(values_), pixels.count)) {
    return false;
  }
  method_ = kPixels;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an element has at least one byte
  tiles_.Cut(kInner, pixels, kTileBytes / kMaxChannels / element_, kernel_->block_columns);
  tiles_.WalkFrom(kept, 1);
  return true;
}

bool ReducePlan::PlanRows(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  const Loop row = reduced.LoopOrOnce(0);
  const Loop rows = kept.LoopOrOnce(0);
  const bool is_one_call = reduced.depth == 1 && kept.depth <= 1;
  // On long rows from the L3 cache, loads that each straddle two lines are slower than twice as
  // many.
  constexpr size_t kNearBytes = size_t{512} << 10;
  const size_t bytes = outputs_ * values_ * element_;
  const bool is_cached = bytes < kUncachedBytes;
  const size_t widest = bytes > kNearBytes && is_cached && row.count * element_ >= 2048
                            ? kCacheLine / 2 / element_
                            : SIZE_MAX;
  if (!ChooseKernel(recipe, ReduceRole::kRows, std::min(row.count, widest)) ||
      (!is_one_call && row.count * rows.count * element_ < kMinCallBytes)) {
    return false;
  }
  method_ = kRows;
  // Prefetching gains nothing on short rows from a cache, or on long rows from memory.
  const size_t row_bytes = row.count * element_;
  block_.ahead = (is_cached ? row_bytes >= 512 : row_bytes < 8192) ? 32 * kCacheLine : 0;
  block_.row_stride = rows.source;
  const size_t step = kernel_->block_columns;
  const size_t longest = totals_->max_values == 0
                             ? kTileBytes / element_
                             : (kMaxRowVectors - size_t{kernel_->chains}) * step;
  sweep_.Cut(kInner, row, longest, step);
  sweep_.WalkFrom(reduced, 1);

  // A call gets enough rows to outweigh it, however long the sweep is.
  constexpr size_t kCallBytes = size_t{32} << 10;
  const size_t wanted = std::max(StepsWithin(kTileBytes, values_ * element_, rows.count),
                                 StepsWithin(kCallBytes, row.count * element_, rows.count));
  tiles_.Cut(kInner, rows, std::min(RoundUp(wanted, kernel_->chains), max_outputs_));
  tiles_.WalkFrom(kept, 1);
  return true;
}

// Adding up the lanes of each short row would take longer than reading it.
bool ReducePlan::PlanNeighbours(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced) {
  constexpr size_t kMaxGroupBytes = 256;
  constexpr size_t kMinRows = 16;
  const Loop group = reduced.LoopOrOnce(0);
  const Loop outputs = kept.LoopOrOnce(0);
  const size_t group_bytes = group.count * element_;
  if (outputs.source != Signed(group_bytes) || group_bytes > kMaxGroupBytes ||
      values_ < std::max(kMinRows, group_bytes / 4) * group.count ||
      !ChooseKernel(recipe, ReduceRole::kColumns, outputs.count * group.count)) {
    return false;
  }
  method_ = kColumns;
  neighbours_ = group.count;
  const size_t least = DivideRoundingUp(kernel_->block_columns, neighbours_);
  const size_t most = max_outputs_ / neighbours_ + 1 - least;
  tiles_.Cut(kInner, outputs, EvenShare(outputs.count, most), least);
  tiles_.WalkFrom(kept, 1);
  PlanColumnSweep(reduced, 1, tiles_.MostSteps(kInner) * neighbours_);
  return true;
}

// How many rows of a dense block to treat as one, so that it fills whole blocks of vectors.
size_t ReducePlan::ChooseFold(size_t width, size_t rows) const {
  const size_t block = size_t{kernel_->chains} * kernel_->block_columns;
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
  constexpr size_t kCallBytes = size_t{8} << 10;
  const size_t streams = stride % 2048 == 0 ? 8 : 16;
  const size_t most = std::max(streams, StepsWithin(kCallBytes, width * element_, kMaxColumnRows));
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
    ChooseKernel(recipe, ReduceRole::kColumns, SIZE_MAX);
    fold_ = ChooseFold(columns.count, rows.count);
  }
  const bool is_one_call = reduced.depth <= 1 && kept.depth <= 2;
  // Packing a few narrow rows takes less than the kernel would to start on each batch.
  if (!unpacks_ && row_bytes < kLaneBytes && rows.count <= 4 && outputs_ > max_outputs_)
    return false;
  if (fold_ == 1 && (!ChooseKernel(recipe, ReduceRole::kColumns, columns.count) ||
                     (!is_one_call && row_bytes * rows.count * batches.count < kMinCallBytes))) {
    return false;
  }
  method_ = kColumns;
  block_.batch_stride = batches.source;

  // Narrow tiles let threads share a short sweep, but each row of a tile stays a long read.
  constexpr size_t kLongRowBytes = 2048;
  const size_t block = size_t{kernel_->chains} * kernel_->block_columns;
  size_t width = StepsWithin(kTileBytes, values_ * element_, columns.count);
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an element has at least one byte
  width = std::min(std::max(width, kLongRowBytes / element_), max_outputs_);
  // An unpack is a transpose. With few values it matters, and needs several batches to be quick.
  constexpr size_t kUnpackedBatches = 16;
  const bool wants_batches =
      unpacks_ && fold_ == 1 && values_ < 64 && batches.target == Signed(element_);
  if (wants_batches) width = std::min(width, std::max(max_outputs_ / kUnpackedBatches, block));
  if (width < columns.count) width = RoundUp(EvenShare(columns.count, width), block);
  tiles_.Cut(kInner, columns, width, kernel_->block_columns);
  width = tiles_.MostSteps(kInner);
  size_t batch = 1;
  if (fold_ == 1 && (width == columns.count || wants_batches) && batches.count != 1) {
    constexpr size_t kCallBytes = size_t{8} << 10;
    batch = std::max(StepsWithin(kTileBytes, values_ * row_bytes, batches.count),
                     StepsWithin(kCallBytes, rows.count * row_bytes, batches.count));
    batch = StepsWithin(max_outputs_, width, wants_batches ? batches.count : batch);
  }
  tiles_.Cut(kOuter, batches, batch);
  tiles_.WalkFrom(kept, 2);

  PlanColumnSweep(reduced, 0, width);
  return true;
}

// For a kept loop that is contiguous in the source, but is not the target's innermost or runs back.
bool ReducePlan::PlanTurnedColumns(const ReduceRecipe& recipe, Nest kept, const Nest& reduced) {
  Loop* columns = std::find_if(kept.loops, kept.loops + kept.depth, [&](const Loop& loop) {
    return Magnitude(loop.source) == element_;
  });
  if (columns == kept.loops + kept.depth || columns->count * element_ < 2 * kLaneBytes)
    return false;
  std::rotate(kept.loops, columns, columns + 1);
  if (kept.loops[0].source < 0) kept.Reverse(0);
  unpacks_ = true;
  unpacks_ = PlanColumns(recipe, kept, reduced);
  if (!unpacks_) return false;
  source_offset_ += kept.source_offset;
  target_offset_ = kept.target_offset;
  column_target_ = kept.loops[0].target;
  batch_target_ = kept.LoopOrOnce(1).target;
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
  block_.row_stride = rows.source;
  ChooseRowsPerCall(width * fold_, fold_ == 1 ? rows.count : rows.count / fold_, rows.source);
  // Long rows are streams to run ahead in. Short ones are read out of order, a block at a time.
  constexpr size_t kStreamBytes = 1024;
  const size_t block_rows = std::min(rows_per_call_ * fold_, rows.count);
  block_.ahead = width * fold_ * element_ >= kStreamBytes ? Signed(2 * kCacheLine)
                                                          : Signed(block_rows * rows.source);
  sweep_.Cut(kInner, rows, rows_per_call_ * fold_, fold_);
  sweep_.WalkFrom(reduced, first + 1);
}

void ReducePlan::PlanPacked(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced,
                            TableArena& arena) {
  method_ = kPacked;
  ChooseKernel(recipe, ReduceRole::kColumns, SIZE_MAX);
  Nest block;
  block.Reset(element_);
  size_t elements = 1;

  constexpr size_t kRoundSteps = 32;  // whole vectors, whatever the element
  // Adds at most `room` positions of some loops to the block, and tiles what is left of them.
  const auto add = [&](const Nest& loops, size_t room, Tiling& tiling) {
    PackedLoop packed = {1, 1, 0};
    size_t next = 0;
    for (bool whole = true; whole && next < loops.depth; ++next) {
      const Loop& loop = loops.loops[next];
      const size_t inner = packed.inner * packed.steps;
      size_t steps = StepsWithin(room, inner, loop.count);
      whole = steps == loop.count;
      if (!whole) {
        if (steps > kRoundSteps) steps -= steps % kRoundSteps;
        steps = std::min(steps, RoundUp(EvenShare(loop.count, steps), kRoundSteps));
      }
      packed = {inner, steps, loop.source};
      block.Wrap({steps, loop.source, Signed(elements * element_)});
      elements *= steps;
      tiling.Cut(kInner, loop, steps);
    }
    tiling.WalkFrom(loops, next);
    return packed;
  };
  constexpr size_t kTypicalRowBytes = 192;
  // Few rows need no accumulators, which leaves them the whole scratch.
  ChooseFewRows(recipe, outputs_);
  if (few_rows_ != nullptr) max_outputs_ = outputs_;
  const size_t room = (few_rows_ != nullptr ? Scratch::kBytes : kBlockBytes) / element_;
  const size_t rows = std::min(values_, kTypicalRowBytes / element_);
  packed_outputs_ = add(kept, StepsWithin(room, rows, max_outputs_), tiles_);
  const size_t width = elements;
  packed_rows_ = add(reduced, StepsWithin(room, width, values_), sweep_);
  block.MergeUnit();
  const Job job = {*cpu_, arena, outputs_ * values_ * element_};
  pack_.Plan(job, block, Stage::Quote(job, block));
  source_end_ = nest_.SourceSpan().end;

  block_.row_stride = Signed(width * element_);
  if (few_rows_ == nullptr) fold_ = ChooseFold(width, packed_rows_.inner * packed_rows_.steps);
  rows_per_call_ = kMaxColumnRows;
}

void ReducePlan::PlanChunks() {
  constexpr size_t kFewTasks = 16;
  constexpr size_t kEnoughTasks = 64;
  // Each chunk ends with a flush, which this many values for each accumulator outweigh.
  constexpr size_t kMinChunkValues = 128;
  if (unpacks_ || tiles_.tiles() >= kEnoughTasks / 2 ||
      values_ < 2 * kMinChunkValues * fold_ * neighbours_)
    return;
  // A few chunks may be short, but many must be long enough to cost one thread nothing.
  const size_t shortest = values_ * outputs_ * element_ / (tiles_.tiles() * kTileBytes);
  const size_t worthwhile = std::min(shortest, std::max(kFewTasks / tiles_.tiles(), shortest / 4));
  chunks_ = std::min({kEnoughTasks / tiles_.tiles(), sweep_.tiles(),
                      values_ / (kMinChunkValues * fold_ * neighbours_), worthwhile,
                      kChunkTotalsBytes / totals_->total_bytes / outputs_});
  chunks_ = std::max<size_t>(chunks_, 1);
}

void ReducePlan::PlanOverNothing(const Cpu& cpu, const ReduceRecipe& recipe, size_t element,
                                 size_t bytes) {
  method_ = kNothing;
  cpu_ = &cpu;
  element_ = element;
  outputs_ = bytes / element;
  const FloatMode mode;
  uint8_t accumulator[kAccumulatorSlack] = {};  // an empty sum is 0, not the identity -0
  if (recipe.formula == kFloatMax || recipe.formula == kModifiedMax || recipe.formula == kProduct) {
    kPortableTotals.kernels[recipe.storage][recipe.formula].clear(accumulator, 1);
  }
  Finishing finishing = recipe.finishing;
  finishing.count = recipe.is_mean && recipe.storage < kInt8 ? 0 : 1;
  finishing.values = 0;
  Select(*recipe.kernels, ReduceKey(recipe.storage, recipe.formula, ReduceRole::kColumns))
      ->finish(accumulator, over_nothing_, 1, finishing);
}

void ReducePlan::Describe(Text& text) const {
  if (method_ == kNothing) return text.Append("%s/%s", cpu_->fill->name, cpu_->fill->isa);
  if (method_ == kPacked) {
    pack_.Describe(text);
    text.Append(", then ");
  }
  const ReduceKernel* kernel = few_rows_ != nullptr ? few_rows_ : kernel_;
  text.Append("%s/%s", kernel->name, kernel->isa);
  if (method_ == kOneCall) return text.Append(" in one call; 1 tiles");
  if (fold_ != 1) text.Append(" folded %zu times", fold_);
  if (neighbours_ != 1) text.Append(" combining %zu neighbours", neighbours_);
  if (unpacks_) text.Append(", then unpacked");
  text.Append("; %zu outputs of %zu values, %zu steps in %zu chunks; %zu tiles", outputs_, values_,
              sweep_.tiles(), chunks_, tiles_.tiles() * chunks_);
}

}  // namespace spk
