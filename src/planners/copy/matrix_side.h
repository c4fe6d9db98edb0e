#ifndef SRC_PLANNERS_COPY_MATRIX_SIDE_H_
#define SRC_PLANNERS_COPY_MATRIX_SIDE_H_

#include <algorithm>

#include "src/cpu/tuning.h"
#include "src/microkernels/move_kernels.h"
#include "src/planners/memory.h"
#include "src/shapes/nest.h"

namespace spk {

// The loops of a nest that count a matrix's rows, or its columns. Those of the rows continue one
// another in the target, and lie anywhere in the source; for the columns it is the other way round.
class MatrixSide {
 public:
  // Only a side shorter than this takes another loop.
  static constexpr size_t kMaxInnerLength = 192;

  MatrixSide() = default;
  MatrixSide(const Nest& nest, size_t first, ptrdiff_t Loop::*contiguous,
             ptrdiff_t Loop::*scattered)
      : loops_(nest.loops),
        contiguous_(contiguous),
        scattered_(scattered),
        inner_length_(1),
        depth_(0),
        taken_(0) {
    Add(first);
  }

  size_t length() const { return inner_length_ * last().count; }
  size_t inner_length() const { return inner_length_; }  // of all loops but the last
  const Loop& last() const { return LoopAt(depth_ - 1); }
  bool Has(size_t loop) const { return (taken_ >> loop & 1) != 0; }

  // With a placeholder for the table, if it needs one.
  Rows Outline() const { return {depth_ > 1 ? this : nullptr, LoopAt(0).*scattered_}; }

  // Where the first loop has too few rows to fill a cache set, as 3 at a stride of 4096 have, it is
  // the second loop's stride that decides.
  size_t RowsThatFit(const Cache& cache) const {
    const size_t fitting = cache.RowsThatFit(LoopAt(0).*scattered_);
    if (depth_ == 1 || LoopAt(0).count > fitting / 2) return fitting;
    return std::max(fitting, cache.RowsThatFit(LoopAt(1).*scattered_));
  }

  // Takes the loop that continues the side, if the side is short of `wanted` and there is one.
  bool Extend(const Nest& nest, const MatrixSide& other, size_t wanted) {
    if (length() >= std::min(wanted, kMaxInnerLength)) return false;
    const size_t next = length() * static_cast<size_t>(LoopAt(0).*contiguous_);
    for (size_t i = 0; i < nest.depth; ++i) {
      if (Has(i) || other.Has(i) || static_cast<size_t>(loops_[i].*contiguous_) != next) continue;
      inner_length_ = length();
      Add(i);
      return true;
    }
    return false;
  }

  // Where its first `count` positions lie, and the highest of them. The arena has the room.
  Rows MakeRows(size_t count, TableArena& arena, ptrdiff_t* highest) const {
    *highest = 0;
    if (depth_ == 1) return Outline();
    count = std::min(count, length());
    auto* table = reinterpret_cast<ptrdiff_t*>(arena.Take(RoundUp(count * sizeof(ptrdiff_t), 8)));
    table[0] = 0;
    for (size_t i = 0, filled = 1; i < depth_; ++i) {
      const size_t end = std::min(count, filled * LoopAt(i).count);
      const ptrdiff_t stride = LoopAt(i).*scattered_;
      for (size_t at = filled; at < end; ++at) table[at] = table[at - filled] + stride;
      *highest += std::max<ptrdiff_t>(Signed((end - 1) / filled) * stride, 0);
      filled = end;
    }
    return {table, 0};
  }

 private:
  const Loop& LoopAt(size_t index) const { return loops_[indices_[index]]; }

  void Add(size_t loop) {
    indices_[depth_++] = static_cast<uint8_t>(loop);
    taken_ |= uint64_t{1} << loop;
  }

  const Loop* loops_;
  ptrdiff_t Loop::*contiguous_;
  ptrdiff_t Loop::*scattered_;
  size_t inner_length_;
  size_t depth_;
  uint64_t taken_;
  uint8_t indices_[8];  // each loop at least doubles the length
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_MATRIX_SIDE_H_
