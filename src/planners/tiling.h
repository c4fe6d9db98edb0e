// Divides a nest between a kernel and the loops around it. Each visit of the kernel is a tile.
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
  static constexpr size_t kSides = 3;

  void Reset() {
    depth_ = 0;
    tiles_ = 1;
    for (Side& side : sides_) side = {kUncut, 1, 1};
  }

  // Gives each tile `size` steps of a loop, as one of its sides. The last tile takes what is left,
  // and takes the one before it too if that is less than `least`.
  void Cut(size_t side, const Loop& loop, size_t size, size_t least = 1);

  // Gives each tile one step of a loop.
  void Walk(const Loop& loop) {
    loops_[depth_++] = loop;
    tiles_ *= loop.count;
  }

  void WalkFrom(const Nest& nest, size_t first) {
    for (size_t i = first; i < nest.depth; ++i) Walk(nest.loops[i]);
  }

  // Takes the short loops out of `others` that come back to the source lines of a long loop, and
  // walks them first, while those lines are still in the cache. Returns their steps.
  size_t WalkInterleaved(Loop long_loop, Nest& others, size_t tile_bytes);

  // Tiles every loop, and gives one of them to the kernel as `side`. That is the innermost,
  // unless it is too short to outweigh a call and a longer one is near. Returns it.
  Loop CutOuter(size_t side, const Nest& nest, size_t step_bytes, size_t tile_bytes);

  size_t tiles() const { return tiles_; }
  size_t LongestSide(size_t side) const { return std::max(sides_[side].size, sides_[side].last); }

  size_t ShortestSide(size_t side) const { return std::min(sides_[side].size, sides_[side].last); }

 private:
  friend class TileCursor;
  static constexpr size_t kUncut = SIZE_MAX;

  struct Side {
    size_t loop;
    size_t size;
    size_t last;
  };

  size_t depth_;
  size_t tiles_;
  Side sides_[kSides];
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

  size_t Side(size_t index) const {
    const Tiling::Side& side = tiling_.sides_[index];
    return side.loop != Tiling::kUncut && left_[side.loop] == 0 ? side.last : side.size;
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
