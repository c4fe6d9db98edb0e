// The boxes that cover a nest. All have one size, so that each stage is planned once, and the last
// box of a loop is moved back over the one before it.
#ifndef SRC_PLANNERS_COPY_BOX_GRID_H_
#define SRC_PLANNERS_COPY_BOX_GRID_H_

#include "src/planners/copy/box.h"
#include "src/planners/tiling.h"

namespace spk {

class BoxGrid {
 public:
  void Plan(const Nest& nest, const Box& box, bool streams);

  size_t tiles() const { return tiling_.tiles(); }

  // Calls visit(source, target, next_source) with the offsets of each box of a range of tiles.
  template <class Visit>
  void ForEach(size_t begin, size_t end, const Visit& visit) const {
    // The last tile of a cut loop has the steps for a box and part of another, so that no two tasks
    // share the bytes that both of those boxes write.
    const Loop& inner = cut_loops_[0];
    const Loop& outer = cut_loops_[1];
    TileCursor tile(tiling_, begin);
    for (size_t i = begin; i < end; ++i) {
      const ptrdiff_t from = tile.source();
      const ptrdiff_t to = tile.target();
      const ptrdiff_t inner_rest = Signed(tile.Steps(0) - inner.count);
      const ptrdiff_t outer_rest = Signed(tile.Steps(1) - outer.count);
      tile.Next();
      for (ptrdiff_t o = 0;; o = outer_rest) {
        const ptrdiff_t row_from = from + o * outer.source;
        const ptrdiff_t row_to = to + o * outer.target;
        const ptrdiff_t last_from = row_from + inner_rest * inner.source;
        if (inner_rest != 0) visit(row_from, row_to, last_from);
        visit(last_from, row_to + inner_rest * inner.target,
              o == outer_rest ? tile.source() : from + outer_rest * outer.source);
        if (o == outer_rest) break;
      }
    }
  }

 private:
  Tiling tiling_;
  Loop cut_loops_[2];  // with a box's extent as their count
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_BOX_GRID_H_
