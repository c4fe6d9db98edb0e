#include "src/planners/copy/box_grid.h"

#include "src/base/arithmetic.h"

namespace spk {

// Boxes go along the source first, whose lines the box before has left partly read.
void BoxGrid::Plan(const Nest& nest, const Box& box, bool streams) {
  Nest outside;
  outside.Reset(nest.unit);
  tiling_.Reset();
  cut_loops_[0] = cut_loops_[1] = kOnce;
  size_t cut[2] = {};
  size_t cuts = 0;
  for (size_t i = 0; i < nest.depth; ++i) {
    if (box.extent(i) == 1) {
      outside.Wrap(nest.loops[i]);
    } else if (box.extent(i) != nest.loops[i].count) {
      cut[cuts++] = i;
    }
  }
  if (cuts == 2 && Magnitude(nest.loops[cut[1]].source) < Magnitude(nest.loops[cut[0]].source)) {
    std::swap(cut[0], cut[1]);
  }
  for (size_t i = 0; i < cuts; ++i) {
    const Loop& loop = nest.loops[cut[i]];
    cut_loops_[i] = {box.extent(cut[i]), loop.source, loop.target};
    tiling_.Cut(i, loop, cut_loops_[i].count, cut_loops_[i].count);
  }
  if (streams) outside.SortBy(&Loop::source);
  tiling_.WalkFrom(outside, 0);
}

}  // namespace spk
