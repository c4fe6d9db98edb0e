#include <algorithm>
#include <cstdlib>

#include "test/support/reference.h"

namespace spk::test::reference {
namespace {

constexpr auto kMaxSize = static_cast<size_t>(PTRDIFF_MAX);

// A view may hold any stride on an axis of 1, and anything at all if it is empty. Products of those
// are never used, so they may wrap.
int64_t WrappingProduct(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

// Assembles a view from the axes of another.
class Builder {
 public:
  explicit Builder(const spk_view& from) : from_(from), offset_(from.offset) {}

  int64_t Extent(size_t axis) const { return static_cast<int64_t>(from_.shape[axis]); }

  void Add(size_t extent, int64_t stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }
  void Skip(size_t axis, int64_t count) {
    offset_ =
        static_cast<int64_t>(static_cast<uint64_t>(offset_) +
                             static_cast<uint64_t>(WrappingProduct(count, from_.strides[axis])));
  }
  void Take(size_t axis, int64_t first, int64_t count, int64_t step) {
    Skip(axis, first);
    Add(static_cast<size_t>(count), WrappingProduct(step, from_.strides[axis]));
  }
  void TakeWhole(size_t axis) { Take(axis, 0, Extent(axis), 1); }

  std::optional<spk_view> Finish() const {
    if (!IsValid(shape_)) return std::nullopt;
    return View(shape_, strides_, offset_, from_.capacity);
  }

 private:
  const spk_view& from_;
  int64_t offset_;
  Shape shape_;
  Ints strides_;
};

std::optional<spk_view> SliceView(const spk_view& view, const Case& c) {
  Builder result(view);
  for (size_t axis = 0; axis < view.rank; ++axis) {
    const int64_t offset = c.offsets[axis];
    if (offset < 0 || offset > result.Extent(axis)) return std::nullopt;
    const int64_t rest = result.Extent(axis) - offset;
    const int64_t size = (*c.sizes)[axis];
    if (size < -1 || size > rest) return std::nullopt;
    result.Take(axis, offset, size == -1 ? rest : size, 1);
  }
  return result.Finish();
}

bool HasBit(uint32_t mask, size_t entry) { return ((mask >> entry) & 1) != 0; }

// Applies a shrink or a range to an axis.
bool TakeEntry(const Case& c, size_t entry, size_t axis, Builder& result) {
  const int64_t extent = result.Extent(axis);
  const int64_t step = c.strides ? (*c.strides)[entry] : 1;
  const auto from_front = [&](int64_t index) { return index < 0 ? index + extent : index; };
  if (HasBit(c.masks.shrink, entry)) {
    const int64_t index = from_front(c.begin[entry]);
    result.Skip(axis, index);
    return step > 0 && index >= 0 && index < extent;
  }
  if (step == 0) return false;
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = low + extent;
  int64_t first = std::clamp(from_front(c.begin[entry]), low, high);
  int64_t end = std::clamp(from_front(c.end[entry]), low, high);
  if ((c.flags & SPK_FLAG_CLAMP_BACKWARD_BEGIN) != 0 && first < 0 && extent != 0) first = 0;
  if (HasBit(c.masks.begin, entry)) first = step > 0 ? low : high;
  if (HasBit(c.masks.end, entry)) end = step > 0 ? high : low;
  const int64_t distance = step > 0 ? end - first : first - end;
  result.Take(axis, first, distance > 0 ? 1 + std::abs((distance - 1) / step) : 0, step);
  return true;
}

std::optional<spk_view> SliceNamedAxes(const spk_view& view, const Case& c) {
  std::vector<std::optional<size_t>> entries(view.rank);
  for (size_t entry = 0; entry < c.begin.size(); ++entry) {
    const std::optional<size_t> axis = ResolveAxis((*c.axes)[entry], view.rank);
    if (!axis || entries[*axis] || HasBit(c.masks.ellipsis | c.masks.new_axis, entry)) {
      return std::nullopt;
    }
    entries[*axis] = entry;
  }
  Builder result(view);
  for (size_t axis = 0; axis < view.rank; ++axis) {
    if (!entries[axis]) {
      result.TakeWhole(axis);
    } else if (!TakeEntry(c, *entries[axis], axis, result)) {
      return std::nullopt;
    }
  }
  return result.Finish();
}

std::optional<spk_view> StridedSliceView(const spk_view& view, const Case& c) {
  const size_t count = c.begin.size();
  if (count > SPK_MAX_SLICE_ENTRIES) return std::nullopt;
  if (c.axes) return SliceNamedAxes(view, c);
  size_t ellipses = 0;
  size_t named = 0;
  for (size_t entry = 0; entry < count; ++entry) {
    if (HasBit(c.masks.ellipsis, entry)) ++ellipses;
    if (!HasBit(c.masks.ellipsis | c.masks.new_axis, entry)) ++named;
  }
  if (ellipses > 1 || named > view.rank) return std::nullopt;
  Builder result(view);
  size_t axis = 0;
  for (size_t entry = 0; entry < count; ++entry) {
    if (HasBit(c.masks.ellipsis, entry)) {
      for (size_t i = named; i < view.rank; ++i) result.TakeWhole(axis++);
    } else if (HasBit(c.masks.new_axis, entry)) {
      result.Add(1, 0);
    } else if (!TakeEntry(c, entry, axis++, result)) {
      return std::nullopt;
    }
  }
  while (axis < view.rank) result.TakeWhole(axis++);
  return result.Finish();
}

std::optional<spk_view> TransposeView(const spk_view& view, const Case& c) {
  Builder result(view);
  std::vector<bool> taken(view.rank);
  for (size_t j = 0; j < view.rank; ++j) {
    const std::optional<size_t> axis =
        c.perm ? ResolveAxis((*c.perm)[j], view.rank) : view.rank - 1 - j;
    if (!axis || taken[*axis]) return std::nullopt;
    taken[*axis] = true;
    result.TakeWhole(*axis);
  }
  return result.Finish();
}

// How far element number `ordinal`, in row-major order, lies from the first.
int64_t DistanceTo(const spk_view& view, size_t ordinal) {
  int64_t distance = 0;
  for (size_t axis = view.rank; axis-- > 0; ordinal /= view.shape[axis]) {
    distance += static_cast<int64_t>(ordinal % view.shape[axis]) * view.strides[axis];
  }
  return distance;
}

// One step along each new axis leaves a single candidate for the strides. It fits or none does.
std::optional<spk_view> ReshapeView(const spk_view& view, const Shape& shape) {
  if (!IsValid(shape) || ElementCount(shape) != ElementCount(ShapeOf(view))) return std::nullopt;
  spk_view result = DenseView(shape);
  result.offset = view.offset;
  result.capacity = view.capacity;
  if (IsEmpty(shape)) return result;
  for (size_t axis = 0; axis < result.rank; ++axis) {
    result.strides[axis] = DistanceTo(view, static_cast<size_t>(result.strides[axis]));
  }
  if (Coalesce(result) != Coalesce(view)) return std::nullopt;
  return result;
}

std::optional<spk_view> BroadcastView(const spk_view& view, const Shape& shape) {
  if (shape.size() < view.rank) return std::nullopt;
  const size_t added = shape.size() - view.rank;
  Builder result(view);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis < added || view.shape[axis - added] == 1) {
      result.Add(shape[axis], 0);
    } else if (view.shape[axis - added] == shape[axis]) {
      result.TakeWhole(axis - added);
    } else {
      return std::nullopt;
    }
  }
  return result.Finish();
}

}  // namespace

bool IsValid(const Shape& shape, size_t element_size) {
  size_t bytes = IsEmpty(shape) ? 0 : element_size;
  for (const size_t extent : shape) {
    if (extent > kMaxSize || __builtin_mul_overflow(bytes, extent, &bytes)) return false;
  }
  return shape.size() <= SPK_MAX_RANK && bytes <= kMaxSize;
}

bool IsValid(const spk_view& view) {
  if (view.rank > SPK_MAX_RANK || !IsValid(ShapeOf(view)) || view.capacity > kMaxSize) return false;
  if (IsEmpty(ShapeOf(view))) return true;
  const std::optional<Span> span = SpanOf(view);
  return span && span->first >= 0 && span->last < static_cast<int64_t>(view.capacity);
}

bool IsWritable(const spk_view& view) {
  if (IsEmpty(ShapeOf(view))) return true;
  std::vector<std::pair<int64_t, int64_t>> strides_and_steps;
  for (size_t axis = 0; axis < view.rank; ++axis) {
    if (view.shape[axis] == 1) continue;
    strides_and_steps.emplace_back(std::abs(view.strides[axis]), view.shape[axis] - 1);
  }
  std::sort(strides_and_steps.begin(), strides_and_steps.end());
  int64_t reach = 0;
  for (const auto& [stride, steps] : strides_and_steps) {
    if (stride <= reach) return false;
    reach += stride * steps;
  }
  return true;
}

bool IsContiguous(const spk_view& view) {
  const Shape shape = ShapeOf(view);
  return IsValid(view) && (IsEmpty(shape) || Coalesce(view) == Coalesce(DenseView(shape)));
}

std::optional<size_t> ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

spk_view DenseView(const Shape& shape) {
  Ints strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = WrappingProduct(stride, static_cast<int64_t>(shape[axis]));
  }
  return View(shape, strides, 0, ElementCount(shape));
}

std::optional<Span> SpanOf(const spk_view& view) {
  Span span{view.offset, view.offset};
  for (size_t axis = 0; axis < view.rank; ++axis) {
    int64_t reach = 0;
    int64_t& end = view.strides[axis] < 0 ? span.first : span.last;
    if (__builtin_mul_overflow(static_cast<int64_t>(view.shape[axis] - 1), view.strides[axis],
                               &reach) ||
        __builtin_add_overflow(end, reach, &end)) {
      return std::nullopt;
    }
  }
  return span;
}

std::optional<spk_view> Apply(const spk_view& view, const ViewStep& step) {
  if (!IsValid(view)) return std::nullopt;
  switch (step.function) {
    case ViewStep::kSlice:
      return SliceView(view, step.arguments);
    case ViewStep::kStridedSlice:
      return StridedSliceView(view, step.arguments);
    case ViewStep::kTranspose:
      return TransposeView(view, step.arguments);
    case ViewStep::kReshape:
      return ReshapeView(view, step.arguments.target_shape);
    default:
      return BroadcastView(view, step.arguments.target_shape);
  }
}

bool AreEquivalent(const spk_view& a, const spk_view& b) {
  return ShapeOf(a) == ShapeOf(b) && a.capacity == b.capacity &&
         (IsEmpty(ShapeOf(a)) || (a.offset == b.offset && Coalesce(a) == Coalesce(b)));
}

std::vector<Loop> Coalesce(const std::vector<Loop>& loops) {
  std::vector<Loop> result;
  for (Loop loop : loops) {
    if (loop.count == 1) continue;
    if (!result.empty() && result.back().source_stride == loop.source_stride * loop.count &&
        result.back().target_stride == loop.target_stride * loop.count) {
      loop.count *= result.back().count;
      result.pop_back();
    }
    result.push_back(loop);
  }
  return result;
}

std::vector<Loop> Coalesce(const spk_view& view) {
  std::vector<Loop> loops;
  for (size_t axis = 0; axis < view.rank; ++axis) {
    loops.push_back({view.shape[axis], static_cast<uint64_t>(view.strides[axis]), 0});
  }
  return Coalesce(loops);
}

}  // namespace spk::test::reference
