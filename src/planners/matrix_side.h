#ifndef SRC_PLANNERS_MATRIX_SIDE_H_
#define SRC_PLANNERS_MATRIX_SIDE_H_

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/microkernels/move_kernels.h"
#include "src/planners/table_arena.h"
#include "src/planners/tiling.h"
#include "src/shapes/nest.h"

namespace spk {

// How many rows that lie `stride` apart can each keep a line in a typical L1 cache: its 8 ways
// repeat every 4 KiB.
inline size_t RowsThatFitCache(ptrdiff_t stride) {
  constexpr size_t kWayBytes = 4096;
  return 8 * kWayBytes >> __builtin_ctzl(static_cast<size_t>(stride) | kWayBytes);
}

// In a tile kernel, which widens odd units.
inline size_t UnitsPerLane(size_t unit) {
  return unit == 1 ? 16 : unit == 2 ? 8 : unit <= 4 ? 4 : unit <= 8 ? 2 : 1;
}

// The loops that make up the rows, or the columns, of a transpose's matrix. They are contiguous in
// the source or the target, as `along` says, and lie anywhere in the other. The two sides share
// `taken`, which has a bit for each loop of the nest.
class MatrixSide {
 public:
  MatrixSide(const Nest& nest, size_t first, ptrdiff_t Loop::*along, uint64_t* taken)
      : nest_(nest), along_(along), taken_(*taken) {
    Add(first);
  }

  size_t length() const { return inner_length_ * last().count; }
  size_t inner_length() const { return inner_length_; }
  const Loop& first() const { return nest_.loops[loops_[0]]; }
  const Loop& last() const { return nest_.loops[loops_[depth_ - 1]]; }

  // In the source or the target, as `other` says. A first loop that is too short to fill the
  // cache's ways leaves it to the second.
  size_t RowsThatFit(ptrdiff_t Loop::*other) const {
    const size_t fitting = RowsThatFitCache(first().*other);
    const bool is_short = depth_ > 1 && first().count <= fitting / 2;
    return is_short ? std::max(fitting, RowsThatFitCache(nest_.loops[loops_[1]].*other)) : fitting;
  }

  // Whether neither side has taken a loop.
  bool IsFree(size_t loop) const { return (taken_ >> loop & 1) == 0; }

  // Takes the loop that continues the side, if the side is short of `wanted` and there is one.
  bool Extend(size_t wanted) {
    if (length() >= wanted) return false;
    const size_t next = length() * static_cast<size_t>(nest_.loops[loops_[0]].*along_);
    for (size_t i = 0; i < nest_.depth; ++i) {
      if (IsFree(i) && static_cast<size_t>(nest_.loops[i].*along_) == next) {
        inner_length_ = length();
        Add(i);
        return true;
      }
    }
    return false;
  }

  // Cuts the last loop so that the side is about `wanted` long, and never less than `least`. A side
  // that is little longer stays whole, up to `most`.
  void Cut(Tiling& tiling, size_t side, size_t wanted, size_t most, size_t least,
           size_t unit) const {
    if (length() <= std::max(wanted, std::min(wanted + wanted / 2, most))) {
      return tiling.Cut(side, last(), last().count);
    }
    const size_t line = IsPowerOfTwo(unit) && unit < kCacheLine ? kCacheLine / unit : kLaneBytes;
    if (wanted > line) wanted -= wanted % line;
    tiling.Cut(side, last(), wanted / inner_length_, DivideRoundingUp(least, inner_length_));
  }

  // The offsets, in the source or the target, of the first `entries` positions.
  ptrdiff_t* MakeTable(ptrdiff_t Loop::*other, size_t entries, TableArena& arena) const {
    ptrdiff_t* table = arena.TakeOffsets(entries);
    table[0] = 0;
    for (size_t i = 0, filled = 1; i < depth_; ++i) {
      const Loop& loop = nest_.loops[loops_[i]];
      const size_t end = std::min(entries, filled * loop.count);
      const ptrdiff_t stride = loop.*other;
      if (filled == 1) {
        for (size_t at = 1; at < end; ++at) table[at] = Signed(at) * stride;
      } else {
        for (size_t at = filled; at < end; ++at) table[at] = table[at - filled] + stride;
      }
      filled = end;
    }
    return table;
  }

 private:
  void Add(size_t loop) {
    loops_[depth_++] = static_cast<uint8_t>(loop);
    taken_ |= uint64_t{1} << loop;
  }

  const Nest& nest_;
  ptrdiff_t Loop::*along_;
  uint64_t& taken_;
  size_t inner_length_ = 1;
  size_t depth_ = 0;
  uint8_t loops_[kMaxLoops];
};

}  // namespace spk

#endif  // SRC_PLANNERS_MATRIX_SIDE_H_
