// A nest for work on more than two buffers: its loops have a twin, with the same counts and the
// strides of two more. A convert keeps its scalings there, and a gather its indices.
#ifndef SRC_SHAPES_TWIN_NEST_H_
#define SRC_SHAPES_TWIN_NEST_H_

#include "src/shapes/nest.h"

namespace spk {

struct TwinNest {
  Nest data;
  Nest twin;

  size_t depth() const { return data.depth; }

  void Reset(size_t unit, ptrdiff_t source_start = 0, ptrdiff_t target_start = 0) {
    data.Reset(unit, source_start, target_start);
    twin.Reset(0);
  }

  // As Nest::Wrap, but loops fuse only if they do in all four buffers.
  void Wrap(Loop loop, ptrdiff_t twin_source, ptrdiff_t twin_target) {
    if (loop.count == 1) return;
    const Loop other = {loop.count, twin_source, twin_target};
    const size_t last = depth() - 1;
    if (depth() != 0 && Continues(data.loops[last], loop) && Continues(twin.loops[last], other)) {
      twin.loops[last].count = data.loops[last].count *= loop.count;
    } else {
      data.loops[data.depth++] = loop;
      twin.loops[twin.depth++] = other;
    }
  }

  void Reverse(size_t index) {
    data.Reverse(index);
    twin.Reverse(index);
  }
  void Swap(size_t a, size_t b);

  // As Nest::Order, by one of the data's buffers.
  void Order(ptrdiff_t Loop::*buffer);
};

}  // namespace spk

#endif  // SRC_SHAPES_TWIN_NEST_H_
