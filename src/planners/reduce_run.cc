// Runs a ReducePlan.
#include <algorithm>
#include <cstring>

#include "src/cpu/float_mode.h"
#include "src/planners/reduce_plan.h"

namespace spk {

// The accumulators and totals of one tile at a time.
class ReducePlan::Task {
 public:
  explicit Task(ReducePlan& plan) : plan_(plan), totals_kernel_(*plan.totals_) {}

  void Reduce(const uint8_t* source, uint8_t* target, const TileCursor& tile, size_t chunk) {
    if (plan_.method_ == kPixels) {
      return plan_.kernel_->pixels[plan_.values_ - kMinChannels](
          source + tile.source(), target + tile.target(), tile.Side(kInner), plan_.modifier_,
          plan_.finishing_);
    }
    // Of a gathered block that has moved back, the first outputs belong to the tile before.
    size_t outputs = tile.Side(kInner) * tile.Side(kOuter);
    size_t repeated = 0;
    width_ = tile.Side(kInner) * plan_.run_;
    if (plan_.method_ == kGather) {
      const GatherSide& side = plan_.gathered_outputs_;
      source -= Signed(side.steps - outputs) * side.stride;
      width_ = side.steps * side.inner;
      outputs *= side.inner;
      repeated = width_ - outputs;
    }
    batches_ = tile.Side(kOuter);
    calls_ = 0;
    has_totals_ = false;
    Sweep(source + tile.source(), chunk);

    if (!has_totals_ && plan_.fold_ * plan_.run_ * plan_.chunks_ == 1) {
      plan_.kernel_->finish(accumulators_ + repeated * totals_kernel_.accumulator_bytes,
                            target + tile.target(), outputs, plan_.finishing_);
      return;
    }
    Flush();
    Unfold();
    if (plan_.run_ != 1) totals_kernel_.combine_runs(totals_, outputs, plan_.run_);
    const size_t total_bytes = totals_kernel_.total_bytes;
    const uint8_t* totals = totals_ + repeated * total_bytes;
    if (plan_.chunks_ == 1) {
      totals_kernel_.finish(totals, target + tile.target(), outputs, plan_.finishing_);
    } else {
      const size_t first = chunk * plan_.outputs_ + tile.target() / plan_.element_;
      std::memcpy(plan_.scratch_ + first * total_bytes, totals, outputs * total_bytes);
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
      const size_t length = step.Side(kInner);
      if (plan_.method_ == kRows) {
        Call(plan_.kernel_->rows, from, length, width_, plan_.row_stride_);
      } else if (plan_.method_ == kColumns) {
        AddColumns(from, length);
      } else {
        AddGathered(from, length);
      }
    }
  }

  // Not inlined, so that only this method has the buffer on its stack.
  __attribute__((noinline)) void AddGathered(const uint8_t* source, size_t steps) {
    alignas(kCacheLine) uint8_t buffer[kAccumulatorSlack + kGatherBytes + kAccumulatorSlack];
    uint8_t* block = buffer + kAccumulatorSlack;
    const GatherSide& side = plan_.gathered_rows_;
    const size_t repeated = side.steps - steps;
    plan_.gather_.Run(source - Signed(repeated) * side.stride, block, 0, plan_.gather_.tiles());
    AddColumns(block + Signed(repeated * side.inner) * plan_.row_stride_, steps * side.inner);
  }

  void AddColumns(const uint8_t* source, size_t rows) {
    const size_t fold = plan_.fold_;
    const size_t folded_rows = fold == 1 ? rows : rows / fold;
    const ptrdiff_t stride = plan_.row_stride_ * Signed(fold);
    // Only a gathered block can be narrower than a vector, and it has room for the extra lanes.
    const size_t width = std::max<size_t>(width_ * fold, plan_.kernel_->column_step);
    for (size_t row = 0; row < folded_rows; row += plan_.rows_per_call_) {
      Call(plan_.kernel_->columns, source + Signed(row) * stride, width,
           std::min(plan_.rows_per_call_, folded_rows - row), stride);
    }
    // Rows left over are the end of one more folded row, whose start adds nothing.
    if (const size_t left = (rows - folded_rows * fold) * width_; left != 0) {
      MakeRoom();
      if (calls_ == 0) totals_kernel_.clear(accumulators_, width);
      const ReduceBlock block = {left, 1, 0, 1, 0, 0, plan_.modifier_, false};
      plan_.kernel_->columns(source + Signed(folded_rows) * stride,
                             accumulators_ + (width - left) * totals_kernel_.accumulator_bytes,
                             block);
      ++calls_;
    }
  }

  void Call(AccumulateFn kernel, const uint8_t* source, size_t width, size_t rows,
            ptrdiff_t row_stride) {
    MakeRoom();
    kernel(source, accumulators_,
           {width, rows, row_stride, batches_, plan_.batch_stride_, plan_.ahead_, plan_.modifier_,
            calls_ == 0});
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

  ReducePlan& plan_;
  const TotalKernel& totals_kernel_;
  size_t width_;  // outputs in one batch
  size_t batches_;
  size_t calls_;  // since the last flush
  bool has_totals_;
  // The last tile of a row may be wider by less than a vector.
  static constexpr size_t kBytes = kAccumulatorBytes + 2 * kAccumulatorSlack;
  alignas(kCacheLine) uint8_t accumulators_[kBytes];
  alignas(kCacheLine) uint8_t totals_[2 * kBytes];
};

void ReducePlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) {
  const FloatMode mode(totals_->watch);
  if (method_ == kOneCall) {
    RunOneCall(source + source_offset_, target);
  } else {
    RunTiles(source, target, begin, end);
  }
  if (mode.LeftRange()) left_range_ = true;
}

// These two are not inlined, so that only one has its accumulators on the stack.
__attribute__((noinline)) void ReducePlan::RunOneCall(const uint8_t* source,
                                                      uint8_t* target) const {
  alignas(kCacheLine) uint8_t accumulators[kAccumulatorBytes + kAccumulatorSlack];
  one_call_(source, accumulators, block_);
  kernel_->finish(accumulators, target, outputs_, finishing_);
}

__attribute__((noinline)) void ReducePlan::RunTiles(const uint8_t* source, uint8_t* target,
                                                    size_t begin, size_t end) {
  Task task(*this);
  // Items go chunk by chunk, so that a thread's share of the input lies together.
  const size_t tiles = tiles_.tiles();
  size_t chunk = begin < tiles ? 0 : begin / tiles;
  size_t index = begin - chunk * tiles;
  TileCursor tile(tiles_, index);
  for (size_t item = begin; item < end; ++item, tile.Next()) {
    task.Reduce(source + source_offset_, target, tile, chunk);
    if (++index == tiles) {
      index = 0;
      ++chunk;
    }
  }
}

void ReducePlan::Finish(const uint8_t* source, uint8_t* target) {
  if (chunks_ != 1) {
    const FloatMode mode(totals_->watch);
    for (size_t chunk = 1; chunk < chunks_; ++chunk) {
      totals_->combine(scratch_ + chunk * outputs_ * totals_->total_bytes, scratch_, outputs_);
    }
    totals_->finish(scratch_, target, outputs_, finishing_);
    if (mode.LeftRange()) left_range_ = true;
  }
  if (!left_range_) return;
  left_range_ = false;
  Redo(source, target);
}

__attribute__((noinline)) void ReducePlan::Redo(const uint8_t* source, uint8_t* target) const {
  Nest kept;
  Nest reduced;
  kept.Reset(element_);
  reduced.Reset(element_);
  for (size_t i = 0; i < nest_->depth; ++i) {
    (nest_->loops[i].target != 0 ? kept : reduced).Wrap(nest_->loops[i]);
  }
  Tiling rows;
  rows.Reset();
  rows.WalkFrom(kept, 1);
  const FloatMode mode;
  TileCursor row(rows, 0);
  for (size_t i = 0; i < rows.tiles(); ++i, row.Next()) {
    totals_->redo(source + nest_->source_offset + row.source(), target + row.target(),
                  kept.LoopOrOnce(0), reduced.loops, reduced.depth, finishing_);
  }
}

}  // namespace spk
