#include "src/planners/indexing/index_task.h"

#include <new>

#include "src/planners/memory.h"
#include "src/planners/shuffle/shuffle.h"

namespace spk {

class IndexTask {
 public:
  IndexTask(const IndexPlan& plan, const IndexBuffers& buffers, Remainders remainders)
      : plan_(plan), list_(plan.list_), buffers_(buffers), remainders_(remainders) {}

  void Run(size_t begin, size_t end) {
    const size_t tuples = plan_.tuples_per_step_ * plan_.tiling_.MostSteps(IndexPlan::kStrip);
    const bool has_all_units = remainders_.end - remainders_.begin == plan_.remainders_;
    const bool resolves = plan_.move_ != nullptr && has_all_units;
    if (resolves) Prepare(tuples);
    TileCursor tile(plan_.tiling_, begin);
    TileCursor twin(plan_.index_tiling_, begin);
    for (size_t left = end - begin; left != 0; --left) {
      tensor_ = tile.source();
      dense_ = tile.target();
      const uint8_t* indices = buffers_.indices + twin.source();
      const size_t count = plan_.tuples_per_step_ * tile.Steps(IndexPlan::kStrip);
      rows_ = tile.Steps(IndexPlan::kRows);
      if (plan_.may_shuffle_) {
        size_t twins_left = left;
        twin.JoinAlong(IndexPlan::kRows, twins_left);
        rows_ = tile.JoinAlong(IndexPlan::kRows, left);
      }
      size_t unit_bytes = tile.Steps(IndexPlan::kUnit);
      if (unit_bytes != plan_.unit_ && plan_.ordered_tiles_ == 1) {
        size_t twins_left = left;
        twin.JoinAlong(IndexPlan::kUnit, twins_left);
        unit_bytes = tile.JoinAlong(IndexPlan::kUnit, left);
      }
      tile.Next();
      twin.Next();
      next_tensor_ = tile.source();
      if (!resolves) {
        MoveEach(indices, count, unit_bytes);
        continue;
      }
      if (indices != resolved_) Resolve(indices, count);
      MoveStrip(count);
    }
  }

 private:
  // Fewer offsets in a row, or in a run, do not outweigh a call.
  static constexpr size_t kFewOffsets = 16;

  void Prepare(size_t tuples) {
    const size_t indices = tuples * list_.period;
    const size_t offset_bytes = (indices + kOffsetsAhead) * sizeof(uint32_t);
    offsets_ = reinterpret_cast<uint32_t*>(scratch_.Take(offset_bytes));
    if (indices >= kFewOffsets) {
      resolving_.period = list_.period;
      list_.MakePattern(list_.extents, UINT32_MAX, resolving_.extents);
      list_.MakePattern(list_.strides, UINT32_MAX, resolving_.strides);
    }
    if (plan_.look_up_ != nullptr) spare_ = scratch_.Take(kLookUpUnits * plan_.unit_);
    if (plan_.may_shuffle_) {
      arena_ = new (scratch_.Take(sizeof(TableArena) + sizeof(ByteMap))) TableArena;
      map_ = new (arena_ + 1) ByteMap;
    }
    if (!plan_.has_bases_) return;
    // It does for offsets what it does for a shuffle's bytes.
    ByteMap& bases = *new (scratch_.Take(sizeof(ByteMap))) ByteMap;
    bases.Reset(1);
    for (size_t i = 0; i < plan_.strip_depth_; ++i) {
      bases.Repeat(plan_.strip_loops_[i].count, plan_.strip_loops_[i].source);
    }
    bases_ = reinterpret_cast<const uint32_t*>(bases.sources);
  }

  void Resolve(const uint8_t* indices, size_t tuples) {
    resolved_ = indices;
    const size_t period = list_.period;
    if (tuples * period < kFewOffsets) {
      for (size_t i = 0; i < tuples; ++i) {
        offsets_[i] = static_cast<uint32_t>(list_.OffsetOf(indices + i * list_.tuple_bytes())) +
                      (bases_ != nullptr ? bases_[i] : 0);
      }
    } else {
      const IndexRole role = list_.index_size == 4 ? IndexRole::kResolve32 : IndexRole::kResolve64;
      Select(*list_.kernels, role, tuples * period)
          ->run.resolve(indices, offsets_, tuples * period, resolving_,
                        period == 1 ? bases_ : nullptr);
      for (size_t i = 0; i < tuples && period != 1; ++i) {
        const uint32_t* terms = offsets_ + i * period;
        uint32_t offset = terms[0] + terms[1] + (bases_ != nullptr ? bases_[i] : 0);
        for (size_t axis = 2; axis < period; ++axis) offset += terms[axis];
        offsets_[i] = offset;
      }
    }
    std::fill_n(offsets_ + tuples, kOffsetsAhead, 0);
  }

  // Runs of offsets that count up move as one unit each. So do the rows of an exported index_add,
  // whose indices repeat along the inner axis while their bases count up.
  void MoveStrip(size_t count) {
    if (plan_.has_bases_ && count > 1 && offsets_[1] == offsets_[0] + 1) PrefetchRuns(count);
    size_t done = 0;
    for (size_t at = 0; at + kFewOffsets < count && plan_.unit_ < 4 * kCacheLine;) {
      if (offsets_[at + kFewOffsets - 1] - offsets_[at] != kFewOffsets - 1) {
        at += at == done && done != 0 ? kFewOffsets : 4 * kFewOffsets;
        continue;
      }
      const size_t length = Select(*list_.kernels, IndexRole::kRunLength, count - at)
                                ->run.run_length(offsets_ + at, count - at);
      if (length >= kFewOffsets) {
        MoveOffsets(done, at);
        MoveUnit(offsets_[at], at, length * plan_.unit_);
        done = at + length;
      }
      at += std::max(length, kFewOffsets);
    }
    MoveOffsets(done, count);
  }

  // Short runs start all over the tensor. Fetched one by one, each would wait for memory.
  // Always inlined, for the same reason as Prefetch.
  __attribute__((always_inline)) void PrefetchRuns(size_t count) const {
    const size_t unit = plan_.unit_;
    const size_t run = plan_.strip_loops_[0].count;
    if (run * unit > 8 * kCacheLine || plan_.tensor_bytes_ < plan_.mover_.cpu->tuning.far_bytes)
      return;
    for (size_t i = 0; i < count; i += run) {
      const uintptr_t start =
          AddressOf(plan_.scatters_ ? Target(offsets_[i], i) : Source(offsets_[i], i));
      for (uintptr_t line = start - start % kCacheLine; line < start + run * unit;
           line += kCacheLine) {
        Prefetch(line);
      }
    }
  }

  void MoveOffsets(size_t begin, size_t end) {
    if (plan_.may_shuffle_) {
      // Even pieces, whose programs fit the arena.
      const size_t piece =
          begin == end ? 0 : EvenShare(end - begin, ByteMap::kMaxBytes / 2 / plan_.unit_);
      while (begin != end && Shuffles(begin, std::min(end - begin, piece))) {
        begin = std::min(begin + piece, end);
      }
    }
    if (begin == end) return;
    if (end - begin <= 2 && rows_ >= kFewOffsets) {
      for (size_t i = begin; i < end; ++i) MoveUnit(offsets_[i], i, plan_.unit_);
      return;
    }
    if (plan_.look_up_ == nullptr) return MoveRows(begin, end);
    // Each step of the strip's second loop has a table of its own.
    const size_t step = plan_.strip_depth_ == 2 ? plan_.strip_loops_[0].count : end;
    for (size_t stop = begin - begin % step; begin < end; begin = stop) {
      stop = std::min(stop + step, end);
      stop - begin >= plan_.look_up_->min_columns ? LookUp(begin, stop) : MoveRows(begin, stop);
    }
  }

  void LookUp(size_t begin, size_t end) {
    const size_t table_bytes = kLookUpUnits * plan_.unit_;
    const uint32_t base = bases_ != nullptr ? bases_[begin] : 0;
    const Loop rows = RowsLoop();
    for (size_t row = 0; row < rows.count; ++row) {
      const uint8_t* table = Source(base, begin) + row * rows.source;
      if (table_bytes > plan_.tensor_bytes_ - (table - buffers_.source)) {
        std::memset(spare_, 0, table_bytes);
        table = static_cast<uint8_t*>(std::memcpy(spare_, table, plan_.reach_ * plan_.unit_));
      }
      plan_.look_up_->run.look_up(table, Target(base, begin) + row * rows.target, offsets_ + begin,
                                  end - begin, base, Signed(4 * table_bytes));
    }
  }

  IndexedRows WorkFor(size_t begin, size_t end) const {
    const size_t count = end - begin;
    // Of a list that takes several strips, each prefetches its share of the next row.
    const size_t list = plan_.rows_.count > 1 ? plan_.list_length_ : count;
    const bool is_dense = plan_.is_far_ && plan_.strip_span_ <= list * kCacheLine;
    const size_t step = is_dense ? DivideRoundingUp(plan_.strip_span_, list) : 0;
    ptrdiff_t ahead = Signed(next_tensor_ - tensor_);
    if (plan_.rows_.count > 1 && is_dense) {
      constexpr size_t kLeastAhead = 2048;
      ahead = Signed(RoundUp(kLeastAhead, plan_.rows_.source) +
                     (dense_ / plan_.unit_ + begin) % list * step);
    }
    return {offsets_ + begin, count,         plan_.unit_, RowsLoop(),
            plan_.unit_,      plan_.is_far_, step,        is_dense ? ahead : 0};
  }

  // An odd unit is gathered with one wider move, in all rows that have bytes to spare after them,
  // and for all but the last offset.
  void MoveRows(size_t first, size_t last) const {
    IndexedRows work = WorkFor(first, last);
    const uint8_t* source = Source(0, first);
    uint8_t* target = Target(0, first);
    const IndexedMoveFn move = plan_.move_->run.move;
    const size_t unit = work.unit;
    const Loop rows = work.rows;
    if (!plan_.scatters_ && unit < kShortUnitBytes && !IsPowerOfTwo(unit) &&
        work.count >= kFewOffsets) {
      const size_t end = tensor_ + (rows.count - 1) * rows.source + plan_.strip_span_;
      IndexedRows wide = work;
      wide.rows.count -= end < plan_.tensor_bytes_ ? 0 : 1;
      if (wide.rows.count != 0) {
        wide.widened_unit = 2 * FloorPowerOfTwo(unit);
        --wide.count;
        move(source, target, wide);
        plan_.mover_.Move(source + work.offsets[wide.count] * unit, target + wide.count * unit,
                          unit, wide.rows, kOnce);
        if (wide.rows.count == rows.count) return;
        source += wide.rows.count * rows.source;
        target += wide.rows.count * rows.target;
        work.rows.count = 1;
      }
    }
    move(source, target, work);
  }

  // Gathers some offsets of all rows with a shuffle, unless that would not pay.
  bool Shuffles(size_t first, size_t count) {
    const uint32_t* offsets = offsets_ + first;
    const size_t unit = plan_.unit_;
    const size_t bytes = count * unit;
    uint64_t jumps = 0;
    for (size_t i = 1; i < count; ++i) jumps += Magnitude(int64_t{offsets[i]} - offsets[i - 1]);
    const auto [lowest, highest] = std::minmax_element(offsets, offsets + count);
    // To a quote the offsets are evenly spaced: by their average jump, or so that each cache line
    // of output comes from all over their span.
    const uint64_t spacing =
        std::min<uint64_t>(jumps * unit / count, uint64_t{*highest - *lowest} * unit * unit /
                                                     std::min(bytes, kCacheLine));
    if (plan_.reach_ > ByteMap::kMaxReach / unit) return false;
    const Cpu& cpu = *plan_.mover_.cpu;
    const Loop list = {count, static_cast<ptrdiff_t>(spacing), Signed(unit)};
    // A short unit is little more than a load.
    const size_t rival_cost =
        (unit <= kShortUnitBytes ? 80 : UnitCost(cpu, unit) * kCacheLine) / unit;
    ShuffleRequest request = CopyRequest(unit, &list, 1, RowsLoop(), bytes * rows_, rival_cost);
    request.readable = {0, Signed(plan_.reach_ * unit)};
    const ShuffleQuote quote = QuoteShuffle(cpu, request);
    if (quote.kernel == nullptr) return false;

    map_->size = bytes;
    for (size_t i = 0, at = 0; i < count; ++i) {
      for (size_t byte = 0; byte < unit; ++byte) {
        map_->sources[at++] = static_cast<int32_t>(offsets[i] * unit + byte);
      }
    }
    arena_->ReleaseAll();
    Shuffle shuffle;
    if (!shuffle.Plan(cpu, request, quote, *map_, *arena_)) return false;
    shuffle.Run(Source(0, first), Target(0, first), RowsLoop(), kOnce);
    return true;
  }

  void MoveEach(const uint8_t* indices, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; ++i, indices += list_.tuple_bytes()) {
      size_t offset = list_.OffsetOf(indices);
      const size_t remainder = offset & (plan_.remainders_ - 1);
      if (remainder < remainders_.begin || remainder >= remainders_.end) continue;
      for (size_t loop = 0, rest = i; plan_.has_bases_ && loop < plan_.strip_depth_; ++loop) {
        offset += rest % plan_.strip_loops_[loop].count * plan_.strip_loops_[loop].source;
        rest /= plan_.strip_loops_[loop].count;
      }
      constexpr size_t kUnitsAhead = 2;
      if (!plan_.scatters_ && i + kUnitsAhead < count) {
        const size_t ahead = list_.OffsetOf(indices + kUnitsAhead * list_.tuple_bytes());
        for (size_t line = 0; line < std::min(bytes, 8 * kCacheLine); line += kCacheLine) {
          Prefetch(AddressOf(Source(ahead, 0)) + line);
        }
      }
      MoveUnit(offset, i, bytes);
    }
  }

  void MoveUnit(size_t offset, size_t position, size_t bytes) const {
    plan_.mover_.Move(Source(offset, position), Target(offset, position), bytes, RowsLoop(), kOnce);
  }

  // Of the tile's first row, for an offset in the tensor and a position in the strip.
  const uint8_t* Source(size_t offset, size_t position) const {
    return buffers_.source +
           (plan_.scatters_ ? dense_ + position * plan_.unit_ : tensor_ + offset * plan_.unit_);
  }
  uint8_t* Target(size_t offset, size_t position) const {
    return buffers_.target +
           (plan_.scatters_ ? tensor_ + offset * plan_.unit_ : dense_ + position * plan_.unit_);
  }
  Loop RowsLoop() const {
    const Loop& rows = plan_.rows_;
    return plan_.scatters_ ? Loop{rows_, rows.target, rows.source}
                           : Loop{rows_, rows.source, rows.target};
  }

  const IndexPlan& plan_;
  const IndexList& list_;
  IndexBuffers buffers_;
  Remainders remainders_;

  // The tile.
  size_t tensor_ = 0;
  size_t dense_ = 0;
  size_t rows_ = 0;
  size_t next_tensor_ = 0;  // of the tile after it

  const uint8_t* resolved_ = nullptr;  // the indices that the offsets came from
  uint32_t* offsets_ = nullptr;
  const uint32_t* bases_ = nullptr;
  uint8_t* spare_ = nullptr;  // for a copy of a short tensor, as long as a look-up reads
  TableArena* arena_ = nullptr;
  ByteMap* map_ = nullptr;
  Resolving resolving_;
  Scratch scratch_;
};

void RunIndexTask(const IndexPlan& plan, const IndexBuffers& buffers, size_t begin, size_t end,
                  Remainders remainders) {
  IndexTask(plan, buffers, remainders).Run(begin, end);
}

}  // namespace spk
