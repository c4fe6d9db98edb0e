// An axis of the whole tensor, as segments. The five pad modes mean what SegmentAt says.
#ifndef SRC_PLANNERS_SEGMENTS_SEGMENT_AXIS_H_
#define SRC_PLANNERS_SEGMENTS_SEGMENT_AXIS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "src/microkernels/loop.h"
#include "stridepack.h"

namespace spk {

// Positions of an axis that match a part's indices start, start + step, ... or take the constant.
struct Segment {
  static constexpr size_t kConstant = SIZE_MAX;

  size_t part;
  size_t start;
  ptrdiff_t step;
  size_t count;
};

// An output of a split or an input of a concat: one segment of each row of the whole.
struct Piece {
  size_t extent;  // on the caller's axis
  size_t offset;  // in a row of the whole
  size_t bytes;   // of one row
};

// A body, which is not empty, between two borders.
struct SegmentAxis {
  size_t extent;
  size_t before;
  size_t after;
  ptrdiff_t stride;   // in the part
  size_t step_bytes;  // in the whole

  size_t size() const { return before + extent + after; }
  bool is_padded() const { return (before | after) != 0; }
  bool InBody(size_t position) const { return position - before < extent; }

  // After how many positions the whole repeats, or 0 if it does not.
  size_t Period(spk_pad_mode mode) const {
    if (mode == spk_pad_constant || mode == spk_pad_edge || extent == 1) return 0;
    return mode == spk_pad_wrap ? extent : 2 * (mode == spk_pad_reflect ? extent - 1 : extent);
  }

  // From a position to the end of its segment.
  Segment SegmentAt(spk_pad_mode mode, size_t position) const {
    const bool is_before = position < before;
    const size_t index = position - before;
    if (InBody(position)) return {0, index, 1, extent - index};

    const size_t left = (is_before ? before : size()) - position;
    if (mode == spk_pad_constant) return {Segment::kConstant, 0, 0, left};
    const size_t period = Period(mode);
    if (period == 0) return {0, is_before ? 0 : extent - 1, 0, left};

    const auto wrapped = [&](size_t value) { return value < period ? value : value % period; };
    const size_t phase = is_before ? period - 1 - wrapped(left - 1) : wrapped(index);
    const size_t turn = mode == spk_pad_wrap ? period : period / 2;
    if (phase < turn) return {0, phase, 1, std::min(left, turn - phase)};
    const size_t back = period - phase;
    return {0, mode == spk_pad_reflect ? back : back - 1, -1, std::min(left, back)};
  }
};

}  // namespace spk

#endif  // SRC_PLANNERS_SEGMENTS_SEGMENT_AXIS_H_
