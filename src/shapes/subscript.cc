// Strided slice: applies a subscript, in TensorFlow's or ONNX's form, to a view.
#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/base/error.h"
#include "src/shapes/views.h"

namespace spk {
namespace {

bool HasBit(uint32_t mask, size_t bit) { return (mask >> bit & 1) != 0; }

// Builds the result one axis at a time, outermost first.
class Subscript {
 public:
  Subscript(const spk_view& view, const spk_strided_slice_spec& spec, uint32_t flags,
            spk_view* result)
      : view_(view), spec_(spec), flags_(flags), result_(*result) {
    const auto entries = static_cast<uint32_t>((uint64_t{1} << spec.count) - 1);
    ellipsis_ = spec.ellipsis_mask & entries;
    new_axes_ = spec.new_axis_mask & entries & ~ellipsis_;
    result_.rank = 0;
    result_.offset = view.offset;
    result_.capacity = view.capacity;
  }

  spk_status Apply() {
    SPK_TRY(spec_.axes != nullptr ? ApplyToNamedAxes() : ApplyInOrder());
    return CheckRank("the output's rank", result_.rank);
  }

 private:
  spk_status ApplyInOrder() {
    if (!IsPowerOfTwo(ellipsis_)) {
      return SPK_INVALID("ellipsis_mask is 0x%" PRIx32 ", but only one entry may be an ellipsis",
                         spec_.ellipsis_mask);
    }
    size_t indexing = spec_.count;
    for (uint32_t others = ellipsis_ | new_axes_; others != 0; others &= others - 1) --indexing;
    if (indexing > view_.rank) {
      return SPK_INVALID("count is %zu, and %zu entries index an axis, but the rank is %zu",
                         spec_.count, indexing, view_.rank);
    }
    size_t axis = 0;
    for (size_t entry = 0; entry < spec_.count; ++entry) {
      if (HasBit(ellipsis_, entry)) {
        for (size_t left = view_.rank - indexing; left != 0; --left) TakeWhole(axis++);
      } else if (HasBit(new_axes_, entry)) {
        AddAxis(1, 0);
      } else {
        SPK_TRY(Index(entry, axis++));
      }
    }
    while (axis < view_.rank) TakeWhole(axis++);
    return spk_status_success;
  }

  spk_status ApplyToNamedAxes() {
    if ((ellipsis_ | new_axes_) != 0) {
      return SPK_INVALID("ellipsis_mask is 0x%" PRIx32 " and new_axis_mask is 0x%" PRIx32
                         ", but both must be 0 with axes",
                         spec_.ellipsis_mask, spec_.new_axis_mask);
    }
    size_t entry_of[SPK_MAX_RANK] = {};
    uint32_t named = 0;
    for (size_t entry = 0; entry < spec_.count; ++entry) {
      size_t axis = 0;
      SPK_TRY(ResolveDistinctAxis("axes", spec_.axes, entry, view_.rank, &named, &axis));
      entry_of[axis] = entry;
    }
    for (size_t axis = 0; axis < view_.rank; ++axis) {
      if (HasBit(named, axis)) {
        SPK_TRY(Index(entry_of[axis], axis));
      } else {
        TakeWhole(axis);
      }
    }
    return spk_status_success;
  }

  spk_status Index(size_t entry, size_t axis) {
    const int64_t step = spec_.strides != nullptr ? spec_.strides[entry] : 1;
    return HasBit(spec_.shrink_axis_mask, entry) ? TakeOne(entry, axis, step)
                                                 : TakeRange(entry, axis, step);
  }

  spk_status TakeOne(size_t entry, size_t axis, int64_t step) {
    if (step <= 0) {
      return SPK_INVALID("strides[%zu] is %" PRId64 ", but must be positive on a shrunk axis",
                         entry, step);
    }
    size_t index = 0;
    if (!WrapAxis(spec_.begin[entry], view_.shape[axis], &index)) {
      return SPK_INVALID("begin[%zu] is %" PRId64 ", but a shrunk axis of %zu has no such index",
                         entry, spec_.begin[entry], view_.shape[axis]);
    }
    Advance(axis, static_cast<int64_t>(index));
    return spk_status_success;
  }

  spk_status TakeRange(size_t entry, size_t axis, int64_t step) {
    if (step == 0) return SPK_INVALID("strides[%zu] is 0, but must be positive or negative", entry);
    const auto extent = static_cast<int64_t>(view_.shape[axis]);
    const bool forward = step > 0;
    const int64_t low = forward ? 0 : -1;
    const int64_t high = low + extent;
    const auto clamp = [&](int64_t index) {
      return std::clamp(index < 0 ? index + extent : index, low, high);
    };
    const int64_t first = forward ? low : high;
    const int64_t last = forward ? high : low;
    int64_t begin = HasBit(spec_.begin_mask, entry) ? first : clamp(spec_.begin[entry]);
    if (begin < 0 && extent != 0 && (flags_ & SPK_FLAG_CLAMP_BACKWARD_BEGIN) != 0) begin = 0;
    const int64_t end = HasBit(spec_.end_mask, entry) ? last : clamp(spec_.end[entry]);
    const int64_t distance = forward ? end - begin : begin - end;
    const uint64_t count =
        distance <= 0 ? 0 : static_cast<uint64_t>(distance - 1) / Magnitude(step) + 1;
    Advance(axis, begin);
    // A step that is never taken may be too large to multiply.
    AddAxis(static_cast<size_t>(count),
            WrappingMultiplyAdd(view_.strides[axis], count > 1 ? step : 1, 0));
    return spk_status_success;
  }

  void TakeWhole(size_t axis) { AddAxis(view_.shape[axis], view_.strides[axis]); }

  void Advance(size_t axis, int64_t index) {
    result_.offset = WrappingMultiplyAdd(index, view_.strides[axis], result_.offset);
  }

  // Axes past the limit are only counted, so that a wrong entry is reported before the rank is.
  void AddAxis(size_t extent, int64_t stride) {
    if (result_.rank < SPK_MAX_RANK) {
      result_.shape[result_.rank] = extent;
      result_.strides[result_.rank] = stride;
    }
    ++result_.rank;
  }

  const spk_view& view_;
  const spk_strided_slice_spec& spec_;
  const uint32_t flags_;
  spk_view& result_;
  uint32_t ellipsis_;
  uint32_t new_axes_;
};

}  // namespace

spk_status StridedSliceView(const spk_view& view, const spk_strided_slice_spec* spec,
                            uint32_t flags, spk_view* result) {
  SPK_TRY(CheckPointer("spec", spec));
  if (spec->count > SPK_MAX_SLICE_ENTRIES) {
    return SPK_UNSUPPORTED("count is %zu, but at most %d entries are supported", spec->count,
                           SPK_MAX_SLICE_ENTRIES);
  }
  SPK_TRY(CheckArray("begin", spec->begin, spec->count));
  SPK_TRY(CheckArray("end", spec->end, spec->count));
  return Subscript(view, *spec, flags, result).Apply();
}

}  // namespace spk
