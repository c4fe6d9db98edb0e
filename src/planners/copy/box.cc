#include "src/planners/copy/box.h"

#include "src/base/arithmetic.h"
#include "src/planners/tiling.h"

namespace spk {

Box::Box(const Nest& nest, Route route, size_t max_bytes) : nest_(nest), bytes_(nest.unit) {
  uint8_t by_target[kMaxLoops + 1] = {};
  uint8_t by_source[kMaxLoops + 1] = {};
  size_t distinct = 0;
  for (size_t i = 0; i < nest.depth; ++i) {
    extents_[i] = 1;
    by_target[i] = static_cast<uint8_t>(i);
    const size_t stride = Magnitude(nest.loops[i].source);
    if (stride == 0) continue;
    size_t place = distinct++;
    for (; place != 0 && Magnitude(nest.loops[by_source[place - 1]].source) > stride; --place) {
      by_source[place] = by_source[place - 1];
    }
    by_source[place] = static_cast<uint8_t>(i);
  }
  const size_t source_row_bytes = (nest.unit == 1 ? 3 : 4) * kCacheLine;
  Grow(by_source, distinct, source_row_bytes, max_bytes / 4);
  Grow(by_target, nest.depth, max_bytes, max_bytes);
  Grow(by_source, distinct, max_bytes, max_bytes);

  const size_t last = route.stages();
  for (; depth_ < nest.depth; ++depth_) {
    axes_[depth_] = {extents_[depth_], {nest.loops[depth_].source}};
    axes_[depth_].strides[last] = nest.loops[depth_].target;
  }
  // The rows to zip become an axis of their own, which is innermost in both layouts.
  const size_t zipped = route.zipped_rows;
  if (zipped > 1 && extents_[0] % zipped == 0) {
    BoxLoop& group = axes_[depth_] = axes_[0];
    group.count = zipped;
    axes_[0].count /= zipped;
    axes_[0].strides[0] *= Signed(axes_[0].count > 1 ? zipped : 1);
    axes_[0].strides[last] *= Signed(axes_[0].count > 1 ? zipped : 1);
    std::copy_backward(by_source, by_source + distinct, by_source + distinct + 1);
    std::copy_backward(by_target, by_target + depth_, by_target + depth_ + 1);
    by_source[0] = by_target[0] = static_cast<uint8_t>(depth_++);
    ++distinct;
  }
  if (route.packs) LayOut(1, by_source, distinct);
  if (route.unpacks) LayOut(last - 1, by_target, depth_);
}

// Takes loops in an order, until they make a row of `row_bytes` or the box is full.
void Box::Grow(const uint8_t* order, size_t loops, size_t row_bytes, size_t max_bytes) {
  size_t row = nest_.unit;
  for (size_t i = 0; i < loops && row < row_bytes; ++i) {
    size_t& extent = extents_[order[i]];
    const size_t count = nest_.loops[order[i]].count;
    const size_t step_bytes = bytes_ / extent;
    const size_t room = StepsWithin(max_bytes, step_bytes, count);
    size_t wanted = std::min(room, DivideRoundingUp(row_bytes, row));
    if (count <= std::min(room, wanted + wanted / 2)) {
      wanted = count;
    } else {
      // Even shares of whole lines, or at least of whole vectors.
      size_t round = kCacheLine >> __builtin_ctzl(row | kCacheLine);
      while (round > wanted) round /= 2;
      wanted = RoundUp(EvenShare(count, wanted - wanted % round), round);
    }
    extent = std::max(extent, wanted);
    bytes_ = step_bytes * extent;
    row *= extent;
    if (extent != count) return;
  }
}

void Box::LayOut(size_t place, const uint8_t* order, size_t axes) {
  distinct_bytes_ = nest_.unit;
  for (size_t i = 0; i < axes; ++i) {
    BoxLoop& axis = axes_[order[i]];
    if (axis.strides[0] == 0) continue;
    axis.strides[place] = Signed(distinct_bytes_);
    distinct_bytes_ *= axis.count;
  }
}

void Box::MakeStageNest(size_t stage, Nest* nest) const {
  nest->Reset(nest_.unit);
  for (size_t i = 0; i < depth_; ++i) {
    const BoxLoop& axis = axes_[i];
    // Only the last stage makes the repeats.
    if (axis.strides[stage + 1] == 0) continue;
    nest->Wrap({axis.count, axis.strides[stage], axis.strides[stage + 1]});
  }
  nest->Order(&Loop::target);
  nest->MergeUnit();
}

}  // namespace spk
