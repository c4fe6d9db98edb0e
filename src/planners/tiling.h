// Divides a nest into tiles. A loop is either walked, one step to a tile, or cut, several to a
// tile.
#ifndef SRC_PLANNERS_TILING_H_
#define SRC_PLANNERS_TILING_H_

#include <algorithm>
#include <cstddef>

#include "src/shapes/nest.h"

namespace spk {

// How many steps of `step_bytes` fit `bytes`, from 1 to `count`. Small work needs no division.
inline size_t StepsWithin(size_t bytes, size_t step_bytes, size_t count) {
  size_t all = 0;
  if (!__builtin_mul_overflow(step_bytes, count, &all) && all <= bytes) return count;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): steps of 0 bytes all fit
  return std::max<size_t>(bytes / step_bytes, 1);
}

// Loops are added innermost first.
class Tiling {
 public:
  void Reset() {
    depth_ = 0;
    tiles_ = 1;
    for (CutLoop& cut : cuts_) cut = {kWhole, 1, 1};
  }

  // Gives each tile `size` steps of a loop, under a number from 0 to 2. The last tile takes what is
  // left, and takes the one before it too if that is less than `least`.
  void Cut(size_t cut, const Loop& loop, size_t size, size_t least = 1) {
    size = std::max(size, least);
    if (loop.count < size + least) {
      cuts_[cut] = {kWhole, loop.count, loop.count};
      return;
    }
    const size_t count = (loop.count - least) / size + 1;
    cuts_[cut] = {depth_, size, loop.count - (count - 1) * size};
    Walk({count, Signed(size) * loop.source, Signed(size) * loop.target});
  }

  void Walk(const Loop& loop) {
    loops_[depth_++] = loop;
    tiles_ *= loop.count;
  }

  void WalkFrom(const Nest& nest, size_t first) {
    for (size_t i = first; i < nest.depth; ++i) Walk(nest.loops[i]);
  }

  // Walks the short loops of `others` that come back to the source lines of a long loop, while
  // those lines are still cached, and removes them: in [N,2] to [2,N], the 2. Returns their steps.
  size_t WalkInterleaved(Loop long_loop, Nest& others, size_t tile_bytes);

  // Cuts one loop of a nest and walks the others. That is the innermost, unless it is too short to
  // outweigh a kernel's call and a longer one is near. Returns it.
  Loop CutOuter(size_t cut, const Nest& nest, size_t step_bytes, size_t tile_bytes);

  size_t tiles() const { return tiles_; }
  size_t MostSteps(size_t cut) const { return std::max(cuts_[cut].size, cuts_[cut].last); }

 private:
  friend class TileCursor;
  static constexpr size_t kWhole = SIZE_MAX;

  struct CutLoop {
    size_t loop;  // kWhole if one tile takes all its steps
    size_t size;
    size_t last;
  };

  size_t depth_;
  size_t tiles_;
  CutLoop cuts_[3];
  Loop loops_[kMaxLoops + 1];  // the unit may be cut too
};

class TileCursor {
 public:
  TileCursor(const Tiling& tiling, size_t tile) : tiling_(tiling) {
    for (size_t i = 0; i < tiling.depth_; ++i) {
      const Loop& loop = tiling.loops_[i];
      left_[i] = loop.count - 1;
      if (tile == 0) continue;
      const size_t index = tile % loop.count;
      tile /= loop.count;
      left_[i] -= index;
      source_ += Signed(index) * loop.source;
      target_ += Signed(index) * loop.target;
    }
  }

  ptrdiff_t source() const { return source_; }
  ptrdiff_t target() const { return target_; }

  size_t Steps(size_t cut) const {
    return IsLast(cut) ? tiling_.cuts_[cut].last : tiling_.cuts_[cut].size;
  }
  bool IsLast(size_t cut) const {
    const size_t loop = tiling_.cuts_[cut].loop;
    return loop == Tiling::kWhole || left_[loop] == 0;
  }
  bool IsFirst(size_t cut) const {
    const size_t loop = tiling_.cuts_[cut].loop;
    return loop == Tiling::kWhole || left_[loop] == tiling_.loops_[loop].count - 1;
  }

  // For the innermost cut: moves on over the tiles that continue this one, and returns the steps of
  // them all. `left` counts the task's tiles from the current one. libc copies one long row faster
  // than its parts.
  size_t JoinAlong(size_t cut, size_t& left) {
    size_t steps = Steps(cut);
    for (; left > 1 && !IsLast(cut); --left, steps += Steps(cut)) Next();
    return steps;
  }

  // The tile after the last is the first.
  void Next() {
    for (size_t i = 0; i < tiling_.depth_; ++i) {
      const Loop& loop = tiling_.loops_[i];
      // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the depth is constant
      if (left_[i] != 0) {
        --left_[i];
        source_ += loop.source;
        target_ += loop.target;
        return;
      }
      left_[i] = loop.count - 1;
      source_ -= Signed(left_[i]) * loop.source;
      target_ -= Signed(left_[i]) * loop.target;
    }
  }

 private:
  const Tiling& tiling_;
  ptrdiff_t source_ = 0;
  ptrdiff_t target_ = 0;
  size_t left_[kMaxLoops + 1];
};

}  // namespace spk

#endif  // SRC_PLANNERS_TILING_H_
