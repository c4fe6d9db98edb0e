// What the five pad modes mean: one function from an output position to a run of the input.
#ifndef SRC_PLANNERS_PAD_AXIS_H_
#define SRC_PLANNERS_PAD_AXIS_H_

#include <algorithm>
#include <cstddef>

#include "src/microkernels/loop.h"
#include "stridepack.h"

namespace spk {

// Output positions that take input indices index, index + direction, ... or the constant.
struct PadRun {
  size_t count;
  size_t index;
  ptrdiff_t direction;
  bool is_constant;
};

// An axis after cropping. It is not empty.
struct PadAxis {
  size_t extent;
  size_t before;
  size_t after;
  ptrdiff_t stride;   // in the source
  size_t step_bytes;  // in the target

  size_t size() const { return before + extent + after; }
  bool is_padded() const { return (before | after) != 0; }

  // After how many positions the output repeats, or 0 if it does not.
  size_t Period(spk_pad_mode mode) const {
    if (mode == spk_pad_constant || mode == spk_pad_edge || extent == 1) return 0;
    return mode == spk_pad_wrap ? extent : 2 * (mode == spk_pad_reflect ? extent - 1 : extent);
  }

  bool InBody(size_t position) const { return position - before < extent; }

  PadRun RunAt(spk_pad_mode mode, size_t position) const {
    const bool is_before = position < before;
    const size_t index = position - before;
    if (InBody(position)) return {extent - index, index, 1, false};

    const size_t left = (is_before ? before : size()) - position;
    const size_t period = Period(mode);
    if (period == 0) return {left, is_before ? 0 : extent - 1, 0, mode == spk_pad_constant};

    const auto wrapped = [&](size_t value) { return value < period ? value : value % period; };
    const size_t phase = is_before ? period - 1 - wrapped(left - 1) : wrapped(index);
    const size_t turn = mode == spk_pad_wrap ? period : period / 2;
    if (phase < turn) return {std::min(left, turn - phase), phase, 1, false};
    const size_t back = period - phase;
    return {std::min(left, back), mode == spk_pad_reflect ? back : back - 1, -1, false};
  }
};

}  // namespace spk

#endif  // SRC_PLANNERS_PAD_AXIS_H_
