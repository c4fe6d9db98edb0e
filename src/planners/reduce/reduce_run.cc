// Runs a ReducePlan.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "src/cpu/float_mode.h"
#include "src/planners/reduce/reduce_plan.h"

namespace spk {

// The accumulators and totals of one tile at a time.
class ReducePlan::Task {
 public:
  Task(const ReducePlan& plan, const uint8_t* source)
      : plan_(plan), totals_kernel_(*plan.totals_), source_(source) {}

  // With several chunks, the target is their totals.
  void Reduce(uint8_t* target, const TileCursor& tile, size_t chunk) {
    const uint8_t* source = source_ + plan_.source_offset_ + tile.source();
    if (plan_.method_ == kPixels) {
      return plan_.kernel_->pixels(source, target + tile.target(), tile.Steps(kInner),
                                   plan_.modifier_, plan_.finishing_);
    }
    // Of a packed block that has moved back, the first outputs belong to the tile before.
    size_t outputs = tile.Steps(kInner) * tile.Steps(kOuter);
    size_t repeated = 0;
    width_ = tile.Steps(kInner) * plan_.neighbours_;
    if (plan_.method_ == kPacked) {
      const PackedLoop& loop = plan_.packed_outputs_;
      source -= Signed(loop.steps - outputs) * loop.stride;
      width_ = loop.steps * loop.inner;
      outputs *= loop.inner;
      repeated = width_ - outputs;
    }
    batches_ = tile.Steps(kOuter);
    if (plan_.few_rows_ != nullptr && plan_.method_ == kPacked) {
      return ReducePackedRows(source, target + tile.target(), outputs);
    }
    if (plan_.few_rows_ != nullptr && width_ >= plan_.few_rows_->min_columns) {
      return CallFewRows(source, target + tile.target(), width_);
    }
    calls_ = 0;
    has_totals_ = false;
    if (plan_.accumulates_in_target_) accumulators_ = target + tile.target();
    Sweep(source, chunk);
    if (plan_.accumulates_in_target_) return;

    const uint8_t* values = accumulators_ + repeated * totals_kernel_.accumulator_bytes;
    FinishFn finish = plan_.kernel_->finish;
    if (has_totals_ || plan_.fold_ * plan_.neighbours_ * plan_.chunks_ != 1) {
      Flush();
      Unfold();
      if (plan_.neighbours_ != 1)
        totals_kernel_.combine_neighbours(totals_, outputs, plan_.neighbours_);
      values = totals_ + repeated * totals_kernel_.total_bytes;
      finish = totals_kernel_.finish;
    }
    if (plan_.chunks_ != 1) {
      const size_t first = chunk * plan_.outputs_ + tile.target() / plan_.element_;
      std::memcpy(target + first * totals_kernel_.total_bytes, values,
                  outputs * totals_kernel_.total_bytes);
    } else if (plan_.unpacks_) {
      finish(values, block_, outputs, plan_.finishing_);
      Unpack(target + plan_.target_offset_ + tile.target());
    } else {
      finish(values, target + tile.target(), outputs, plan_.finishing_);
    }
  }

 private:
  void Sweep(const uint8_t* source, size_t chunk) {
    size_t begin = 0;
    size_t count = plan_.sweep_.tiles();
    if (plan_.chunks_ != 1) {
      const size_t longer = count % plan_.chunks_;
      count /= plan_.chunks_;
      begin = chunk * count + std::min(chunk, longer);
      count += chunk < longer ? 1 : 0;
    }
    for (TileCursor step(plan_.sweep_, begin); count != 0; --count, step.Next()) {
      const uint8_t* from = source + step.source();
      const size_t length = step.Steps(kInner);
      if (plan_.method_ == kRows) {
        Call(from, length, width_, plan_.block_.row_stride);
      } else if (plan_.method_ == kColumns) {
        AddColumns(from, length);
      } else {
        AddPacked(from, length);
      }
    }
  }

  void AddPacked(const uint8_t* source, size_t steps) {
    const PackedLoop& loop = plan_.packed_rows_;
    const size_t repeated = loop.steps - steps;
    Pack(source - Signed(repeated) * loop.stride, block_);
    AddColumns(block_ + Signed(repeated * loop.inner) * plan_.block_.row_stride,
               steps * loop.inner);
  }

  void Pack(const uint8_t* source, uint8_t* block) const {
    plan_.pack_.Run(source, block, 0, plan_.pack_.tiles(), AddressOf(source_) + plan_.source_end_);
  }

  // Of the block's columns, the last `outputs` are this tile's.
  void ReducePackedRows(const uint8_t* source, uint8_t* target, size_t outputs) const {
    uint8_t* block = accumulators_;  // and the areas after them
    Pack(source, block);
    const size_t element = plan_.element_;
    const size_t least = plan_.few_rows_->min_columns;
    block += (width_ - outputs) * element;
    if (outputs >= least) return CallFewRows(block, target, outputs);
    uint8_t tail[Scratch::kSlack];
    assert(least * element <= sizeof(tail));
    CallFewRows(block, tail, least);
    std::memcpy(target, tail, outputs * element);
  }

  void CallFewRows(const uint8_t* source, uint8_t* target, size_t width) const {
    const ReduceBlock& block = plan_.block_;
    plan_.few_rows_->few_rows(source, target,
                              {width, plan_.values_, block.row_stride, batches_, block.batch_stride,
                               0, plan_.modifier_, true},
                              plan_.finishing_);
  }

  void Unpack(uint8_t* target) const {
    const size_t element = plan_.element_;
    const Matrix matrix = {{nullptr, Signed(width_ * element)},
                           {nullptr, plan_.column_target_},
                           batches_,
                           width_,
                           element,
                           Signed(element),
                           plan_.batch_target_,
                           kOnce,
                           0};
    if (const MoveKernel* kernel = SelectSquares(*plan_.cpu_, matrix, true, true)) {
      MatrixMover{plan_.cpu_, kernel, 0}.Move(AddressOf(block_), AddressOf(target), matrix,
                                              AddressOf(block_) + kBlockBytes);
    } else {
      plan_.cpu_->rows->run.rows(block_, target, element,
                                 {width_, Signed(element), plan_.column_target_},
                                 {batches_, Signed(width_ * element), plan_.batch_target_});
    }
  }

  void AddColumns(const uint8_t* source, size_t rows) {
    const size_t fold = plan_.fold_;
    const size_t folded_rows = fold == 1 ? rows : rows / fold;
    const ptrdiff_t stride = plan_.block_.row_stride * Signed(fold);
    // Only a packed block can be narrower than a vector, and it has room for the extra lanes.
    const size_t width = std::max<size_t>(width_ * fold, plan_.kernel_->min_columns);
    for (size_t row = 0; row < folded_rows; row += plan_.rows_per_call_) {
      Call(source + Signed(row) * stride, width, std::min(plan_.rows_per_call_, folded_rows - row),
           stride);
    }
    // Rows left over are the end of one more folded row, whose start adds nothing.
    if (const size_t left = (rows - folded_rows * fold) * width_; left != 0) {
      MakeRoom();
      if (calls_ == 0) totals_kernel_.clear(accumulators_, width);
      const ReduceBlock block = {left, 1, 0, 1, 0, 0, plan_.modifier_, false};
      plan_.kernel_->accumulate(source + Signed(folded_rows) * stride,
                                accumulators_ + (width - left) * totals_kernel_.accumulator_bytes,
                                block);
      ++calls_;
    }
  }

  void Call(const uint8_t* source, size_t width, size_t rows, ptrdiff_t row_stride) {
    MakeRoom();
    plan_.kernel_->accumulate(source, accumulators_,
                              {width, rows, row_stride, batches_, plan_.block_.batch_stride,
                               plan_.block_.ahead, plan_.modifier_, calls_ == 0});
    ++calls_;
  }

  void MakeRoom() {
    if (calls_ >= plan_.calls_per_flush_) Flush();
  }

  void Flush() {
    totals_kernel_.flush(accumulators_, totals_, width_ * batches_ * plan_.fold_, !has_totals_);
    has_totals_ = true;
    calls_ = 0;
  }

  void Unfold() {
    for (size_t parts = plan_.fold_; parts > 1;) {
      const size_t half = parts / 2;
      parts -= half;
      totals_kernel_.combine(totals_ + parts * width_ * totals_kernel_.total_bytes, totals_,
                             half * width_);
    }
  }

  const ReducePlan& plan_;
  const TotalKernel& totals_kernel_;
  const uint8_t* source_;
  size_t width_;  // outputs in one batch
  size_t batches_;
  size_t calls_;  // since the last flush
  bool has_totals_;
  Scratch scratch_;
  uint8_t* accumulators_ = scratch_.Take(kAccumulatorRoom);
  uint8_t* const totals_ = scratch_.Take(2 * kAccumulatorRoom);
  uint8_t* const block_ = scratch_.Take(kBlockBytes);
};

void ReducePlan::Run(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  if (method_ == kNothing) {
    return threads.Share(outputs_, outputs_ * element_, [&](size_t begin, size_t end) {
      cpu_->fill->run.rows(over_nothing_, target + begin * element_, element_,
                           {end - begin, 0, Signed(element_)}, kOnce);
    });
  }
  const bool left_range = method_ == kOneCall ? RunOneCall(source, target)
                          : chunks_ != 1      ? RunChunks(source, target, threads)
                                              : RunTiles(source, target, threads);
  if (left_range) Redo(source, target);
}

// Those with buffers are not inlined, so that a run has only its own on the stack.
__attribute__((noinline)) bool ReducePlan::RunOneCall(const uint8_t* source,
                                                      uint8_t* target) const {
  alignas(kCacheLine) uint8_t room[kAccumulatorSlack + kAccumulatorRoom];
  uint8_t* accumulators = room + kAccumulatorSlack;
  const FloatMode mode(totals_->watch);
  source += source_offset_;
  if (block_.width >= kernel_->min_columns) {
    kernel_->accumulate(source, accumulators, block_);
  } else {
    ReduceBlock first = block_;
    ReduceBlock last = block_;
    last.rows = (kernel_->min_columns - 1) / block_.width;
    last.fresh = false;
    first.rows -= last.rows;
    first.width = kernel_->min_columns;
    kernel_->accumulate(source, accumulators, first);
    kernel_->accumulate(source + first.rows * first.row_stride, accumulators, last);
  }
  kernel_->finish(accumulators, target, outputs_, finishing_);
  return mode.LeftRange();
}

__attribute__((noinline)) bool ReducePlan::RunChunks(const uint8_t* source, uint8_t* target,
                                                     const Threads& threads) const {
  alignas(kCacheLine) uint8_t totals[kChunkTotalsBytes + kAccumulatorSlack];
  const bool left_range = RunTiles(source, totals, threads);
  const FloatMode mode(totals_->watch);
  for (size_t chunk = 1; chunk < chunks_; ++chunk) {
    totals_->combine(totals + chunk * outputs_ * totals_->total_bytes, totals, outputs_);
  }
  totals_->finish(totals, target, outputs_, finishing_);
  return left_range || mode.LeftRange();
}

bool ReducePlan::RunTiles(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  std::atomic<bool> left_range{false};
  threads.Share(tiles_.tiles() * chunks_, outputs_ * values_ * element_,
                [&](size_t begin, size_t end) {
                  if (RunTask(source, target, begin, end))
                    left_range.store(true, std::memory_order_relaxed);
                });
  return left_range.load(std::memory_order_relaxed);
}

__attribute__((noinline)) bool ReducePlan::RunTask(const uint8_t* source, uint8_t* target,
                                                   size_t begin, size_t end) const {
  const FloatMode mode(totals_->watch);
  Task task(*this, source);
  // Chunk by chunk, so that a thread's share of the input lies together.
  const size_t tiles = tiles_.tiles();
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is at least one tile
  size_t chunk = begin < tiles ? 0 : begin / tiles;
  size_t index = begin - chunk * tiles;
  TileCursor tile(tiles_, index);
  for (size_t left = end - begin; left != 0; --left, tile.Next()) {
    task.Reduce(target, tile, chunk);
    if (++index == tiles) {
      index = 0;
      ++chunk;
    }
  }
  return mode.LeftRange();
}

__attribute__((noinline)) void ReducePlan::Redo(const uint8_t* source, uint8_t* target) const {
  Nest kept;
  Nest reduced;
  SplitNest(&kept, &reduced);
  Tiling rows;
  rows.Reset();
  rows.WalkFrom(kept, 1);
  const FloatMode mode;
  TileCursor row(rows, 0);
  for (size_t i = 0; i < rows.tiles(); ++i, row.Next()) {
    totals_->redo(source + reduced.source_offset + row.source(), target + row.target(),
                  kept.LoopOrOnce(0), reduced.loops, reduced.depth, finishing_);
  }
}

}  // namespace spk
