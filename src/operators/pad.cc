#include <algorithm>
#include <cstring>

#include "src/operators/copy_operator.h"
#include "src/planners/segments/pad_plan.h"

namespace spk {
namespace {

constexpr Kind kPad = {"pad", SPK_FLAG_UNBOUNDED_MIRROR | SPK_FLAG_BORDERS_ONLY};
constexpr const char* kModeNames[] = {"constant", "reflect", "symmetric", "edge", "wrap"};

// A pad that only crops is a copy, and one with no input left is a fill.
struct PadOperator : CopyOperator {
  spk_pad_mode mode;
  PadPlan pad;
  ptrdiff_t first_input;  // the offset of the first element that is not cropped

  bool makes_borders_only() const { return (flags & SPK_FLAG_BORDERS_ONLY) != 0; }
  bool is_bounded() const {
    return (mode == spk_pad_reflect || mode == spk_pad_symmetric) &&
           (flags & SPK_FLAG_UNBOUNDED_MIRROR) == 0;
  }
};

constexpr Engine kPadEngine = {
    [](const spk_operator& op, const Buffers& buffers, const Threads& threads) {
      const auto& self = static_cast<const PadOperator&>(op);
      self.pad.Run(buffers.input() + self.first_input, buffers.output(), threads);
    },
    [](const spk_operator& op, Text& text) {
      static_cast<const PadOperator&>(op).pad.Describe(text);
    }};

// An axis's pads, and the entry of the caller's arrays that they came from.
struct Pads {
  int64_t before;
  int64_t after;
  size_t entry;

  size_t added_before() const { return static_cast<size_t>(std::max<int64_t>(before, 0)); }
  size_t added_after() const { return static_cast<size_t>(std::max<int64_t>(after, 0)); }
};

spk_status CheckMirror(spk_pad_mode mode, const char* name, size_t entry, int64_t pad,
                       size_t extent) {
  if (pad < 0) {
    return SPK_INVALID("%s[%zu] is %" PRId64 ", but %s crops only with SPK_FLAG_UNBOUNDED_MIRROR",
                       name, entry, pad, kModeNames[mode]);
  }
  const int64_t most = static_cast<int64_t>(extent) - (mode == spk_pad_reflect ? 1 : 0);
  if (pad <= std::max<int64_t>(most, 0)) return spk_status_success;
  return SPK_INVALID("%s[%zu] is %" PRId64 ", but %s allows at most %" PRId64 " on an axis of %zu",
                     name, entry, pad, kModeNames[mode], std::max<int64_t>(most, 0), extent);
}

// Crops an axis of the view, and gives the output's extent.
spk_status Crop(const PadOperator& op, const Pads& pads, size_t axis, spk_view* view,
                size_t* size) {
  const size_t extent = view->shape[axis];
  if (op.makes_borders_only() && (pads.before | pads.after) < 0) {
    return SPK_INVALID("%s[%zu] is %" PRId64 ", but SPK_FLAG_BORDERS_ONLY cannot crop",
                       pads.before < 0 ? "before" : "after", pads.entry,
                       pads.before < 0 ? pads.before : pads.after);
  }
  if (op.is_bounded()) {
    SPK_TRY(CheckMirror(op.mode, "before", pads.entry, pads.before, extent));
    SPK_TRY(CheckMirror(op.mode, "after", pads.entry, pads.after, extent));
  }
  // The smaller pad goes first, so that only a result out of range overflows.
  int64_t total = 0;
  if (__builtin_add_overflow(extent, std::min(pads.before, pads.after), &total) ||
      __builtin_add_overflow(total, std::max(pads.before, pads.after), &total) || total < 0 ||
      static_cast<uint64_t>(total) > kMaxSize) {
    return SPK_INVALID("before[%zu] is %" PRId64 " and after[%zu] is %" PRId64
                       ", but with an axis of %zu they must add up to [0, PTRDIFF_MAX]",
                       pads.entry, pads.before, pads.entry, pads.after, extent);
  }
  *size = static_cast<size_t>(total);
  if ((pads.before | pads.after) >= 0 && extent != 0) return spk_status_success;

  const auto cropped = [](int64_t pad, size_t most) {
    return static_cast<size_t>(std::min<uint64_t>(pad < 0 ? Magnitude(pad) : 0, most));
  };
  const size_t front = cropped(pads.before, extent);
  view->shape[axis] = extent - front - cropped(pads.after, extent - front);
  view->offset =
      WrappingMultiplyAdd(static_cast<int64_t>(front), view->strides[axis], view->offset);
  if (view->shape[axis] != 0 || total == 0 || op.mode == spk_pad_constant) {
    return spk_status_success;
  }
  return SPK_INVALID("before[%zu] is %" PRId64 " and after[%zu] is %" PRId64
                     ", but %s cannot extend an axis that is empty or cropped to nothing",
                     pads.entry, pads.before, pads.entry, pads.after, kModeNames[op.mode]);
}

spk_status PlanPad(PadOperator& op, spk_view* view, size_t count, const int64_t* axes,
                   const int64_t* before, const int64_t* after, const void* value) {
  const size_t rank = view->rank;
  if (rank == 0 && op.is_bounded()) {
    return SPK_INVALID("rank is 0, but %s needs an axis", kModeNames[op.mode]);
  }
  if (count > rank) return SPK_INVALID("num_axes is %zu, but the rank is %zu", count, rank);
  SPK_TRY(CheckArray("before", before, count));
  SPK_TRY(CheckArray("after", after, count));
  Pads pads[SPK_MAX_RANK];
  for (size_t i = 0; i < rank; ++i) pads[i] = {0, 0, 0};
  uint32_t seen = 0;
  for (size_t entry = 0; entry < count; ++entry) {
    size_t axis = entry;
    if (axes != nullptr) SPK_TRY(ResolveDistinctAxis("axes", axes, entry, rank, &seen, &axis));
    pads[axis] = {before[entry], after[entry], entry};
  }
  size_t shape[SPK_MAX_RANK];
  bool grows = false;
  for (size_t i = 0; i < rank; ++i) {
    shape[i] = view->shape[i];
    if ((pads[i].before | pads[i].after) == 0) continue;
    SPK_TRY(Crop(op, pads[i], i, view, &shape[i]));
    grows |= shape[i] != view->shape[i];
  }
  if (!grows && !op.makes_borders_only()) {
    op.PlanCopy(*view);
    return spk_status_success;
  }

  size_t bytes = 0;
  SPK_TRY(SetDenseOutput(op, rank, shape, &bytes));
  if (bytes == 0 || !grows) return spk_status_success;
  if (op.mode == spk_pad_constant) {
    static constexpr uint8_t kZeros[SPK_MAX_ELEMENT_SIZE] = {};
    std::memcpy(op.value, value != nullptr ? value : kZeros, op.element_size);
  }
  if (IsEmpty(*view)) {
    op.PlanFill(bytes);
    return spk_status_success;
  }
  SegmentPlan& segments = op.pad.segments();
  segments.ResetPad(op.mode, op.element_size, op.value);
  op.first_input = OffsetBytes(*view, op.element_size);
  Span read = {op.first_input, op.first_input + Signed(op.element_size)};
  for (size_t i = rank; i-- != 0;) {
    const ptrdiff_t stride = StrideBytes(*view, i, op.element_size);
    segments.AddAxis(view->shape[i], pads[i].added_before(), pads[i].added_after(), stride);
    read.Repeat(view->shape[i], stride);
  }
  if (op.makes_borders_only()) {
    op.pad.PlanBordersOnly(*op.cpu, op.arena);
  } else {
    op.pad.Plan(*op.cpu, op.copy, op.arena);
    op.input_span = read;
  }
  op.engine = &kPadEngine;
  return spk_status_success;
}

spk_status PlanDensePad(PadOperator& op, size_t rank, const size_t* shape, size_t count,
                        const int64_t* axes, const int64_t* before, const int64_t* after,
                        const void* value) {
  spk_view view;
  SPK_TRY(op.SetDenseInput(rank, shape, &view));
  if (op.makes_borders_only()) op.has_input = false;
  return PlanPad(op, &view, count, axes, before, after, value);
}

spk_status PlanViewPad(PadOperator& op, const spk_view* input, const int64_t* before,
                       const int64_t* after, const void* value) {
  if (op.makes_borders_only()) {
    return SPK_INVALID("op has SPK_FLAG_BORDERS_ONLY, and so cannot take an input view");
  }
  SPK_TRY(op.SetInput(input));
  spk_view view = *input;
  return PlanPad(op, &view, view.rank, nullptr, before, after, value);
}

spk_status CreatePad(size_t element_size, const spk_pad_mode& mode, uint32_t flags,
                     spk_operator_t* out) {
  SPK_TRY(CheckEnum("mode", mode, spk_pad_wrap));
  return Create<PadOperator>(kPad, element_size, flags, out,
                             [&](PadOperator& op) { op.mode = mode; });
}

}  // namespace
}  // namespace spk

spk_status spk_create_pad(size_t element_size, spk_pad_mode mode, uint32_t flags,
                          spk_operator_t* out) {
  return spk::Report(__func__, spk::CreatePad(element_size, mode, flags, out));
}

spk_status spk_reshape_pad(spk_operator_t op, size_t rank, const size_t* shape,
                           const int64_t* before, const int64_t* after, const void* value) {
  return spk::Report(__func__, spk::Reshape(op, spk::kPad, spk::PlanDensePad, rank, shape, rank,
                                            nullptr, before, after, value));
}

spk_status spk_reshape_pad_axes(spk_operator_t op, size_t rank, const size_t* shape,
                                size_t num_axes, const int64_t* axes, const int64_t* before,
                                const int64_t* after, const void* value) {
  return spk::Report(__func__, spk::Reshape(op, spk::kPad, spk::PlanDensePad, rank, shape, num_axes,
                                            axes, before, after, value));
}

spk_status spk_reshape_pad_view(spk_operator_t op, const spk_view* input, const int64_t* before,
                                const int64_t* after, const void* value) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kPad, spk::PlanViewPad, input, before, after, value));
}
