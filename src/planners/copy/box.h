// A box is what goes through a pipeline at once: a few steps of several loops, which fit the
// scratch. This works out its extents, and how each stage finds it laid out.
#ifndef SRC_PLANNERS_COPY_BOX_H_
#define SRC_PLANNERS_COPY_BOX_H_

#include "src/shapes/nest.h"

namespace spk {

// The stages beside the kernel.
struct Route {
  // Into the scratch in the source's order, without gaps or repeats.
  bool packs;
  // Out of the scratch, where it lies in the target's order, without gaps or repeats.
  bool unpacks;
  // The pack also zips this many source rows into one, which makes the kernel's units wider.
  size_t zipped_rows = 1;

  size_t stages() const { return 1 + (packs ? 1 : 0) + (unpacks ? 1 : 0); }
};

class Box {
 public:
  // The box's source rows are a few cache lines long if they can be, and its target rows as long as
  // `max_bytes` then leaves room for.
  Box(const Nest& nest, Route route, size_t max_bytes);

  size_t extent(size_t loop) const { return extents_[loop]; }
  // Of the box, and of the part of it that is not repeats, which is what the scratch holds.
  size_t bytes() const { return bytes_; }
  size_t distinct_bytes() const { return distinct_bytes_; }

  // Of a loop at a place: 0 is the source, and each stage leads to the next.
  ptrdiff_t stride(size_t place, size_t loop) const { return axes_[loop].strides[place]; }

  // In the order of its target strides, and counted from the box's start in each buffer.
  void MakeStageNest(size_t stage, Nest* nest) const;

 private:
  // A loop of the box, and its strides in the source, in each layout, and in the target.
  struct BoxLoop {
    size_t count;
    ptrdiff_t strides[4];
  };

  void Grow(const uint8_t* order, size_t loops, size_t row_bytes, size_t max_bytes);
  void LayOut(size_t place, const uint8_t* order, size_t axes);

  const Nest& nest_;
  size_t extents_[kMaxLoops];
  size_t bytes_;
  size_t distinct_bytes_;
  size_t depth_ = 0;
  BoxLoop axes_[kMaxLoops + 1];
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_BOX_H_
