#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test::reference {
namespace {

// An extent that IsValid refuses, so that a rule can fail where it computes one.
constexpr size_t kRefused = SIZE_MAX;

size_t Times(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kRefused : product;
}

size_t Plus(size_t a, size_t b) { return a > kRefused - b ? kRefused : a + b; }

size_t ToExtent(int64_t value) {
  const auto extent = static_cast<size_t>(value);
  return value >= 0 && static_cast<int64_t>(extent) == value ? extent : kRefused;
}

size_t Quotient(size_t a, size_t b) { return a != kRefused && a % b == 0 ? a / b : kRefused; }

uint32_t AllowedFlags(Kind kind) {
  if (kind == Kind::kReduce) return SPK_FLAG_KEEP_DIMS | SPK_FLAG_NO_AXES_MEANS_ALL;
  if (kind == Kind::kArgReduce) return SPK_FLAG_KEEP_DIMS | SPK_FLAG_LAST_INDEX;
  if (kind == Kind::kStridedSlice) return SPK_FLAG_CLAMP_BACKWARD_BEGIN;
  if (kind == Kind::kPad) return SPK_FLAG_UNBOUNDED_MIRROR;
  return kind == Kind::kSplit ? SPK_FLAG_UNEVEN_SPLIT : 0;
}

bool CanCreateReduce(const Case& c) {
  const bool picks = c.reduction == spk_reduce_max || c.reduction == spk_reduce_min;
  const bool adds = c.reduction == spk_reduce_sum || c.reduction == spk_reduce_mean;
  if (!IsQuantized(c.datatype)) {
    return !c.input_quantization && !c.output_quantization &&
           (c.datatype == spk_datatype_bool
                ? picks
                : IsFloat(c.datatype) || c.reduction != spk_reduce_mean_squares);
  }
  const spk_quantization in = c.input_quantization.value_or(spk_quantization{0, 1});
  const spk_quantization out = c.output_quantization.value_or(spk_quantization{0, 1});
  for (const spk_quantization& q : {in, out}) {
    if (!std::isfinite(q.scale) || q.scale <= 0) return false;
    if (q.zero_point < Lowest(c.datatype) || q.zero_point > Highest(c.datatype)) return false;
  }
  return adds || (picks && in.scale == out.scale && in.zero_point == out.zero_point);
}

bool IsBoundedMirror(const Case& c) {
  return (c.mode == spk_pad_reflect || c.mode == spk_pad_symmetric) &&
         (c.flags & SPK_FLAG_UNBOUNDED_MIRROR) == 0;
}

size_t PaddedExtent(const Case& c, size_t axis) {
  const auto extent = static_cast<int64_t>(c.shape[axis]);
  const int64_t low = std::min(c.before[axis], c.after[axis]);
  const int64_t high = std::max(c.before[axis], c.after[axis]);
  if (low == 0 && high == 0) return c.shape[axis];
  if (IsBoundedMirror(c) && (low < 0 || high > extent - (c.mode == spk_pad_reflect ? 1 : 0))) {
    return kRefused;
  }
  int64_t cropped = 0;
  int64_t padded = 0;
  if (__builtin_add_overflow(extent, low, &cropped) ||
      __builtin_add_overflow(cropped, high, &padded)) {
    return kRefused;
  }
  const bool keeps_nothing = extent == 0 || cropped <= 0;
  if (c.mode != spk_pad_constant && keeps_nothing && padded > 0) return kRefused;
  return ToExtent(padded);
}

Shape PadShape(const Case& c) {
  const std::optional<Case> full = WithPadsOnEveryAxis(c);
  if (!full || (IsBoundedMirror(c) && c.shape.empty())) return {kRefused};
  Shape shape;
  for (size_t axis = 0; axis < c.shape.size(); ++axis) shape.push_back(PaddedExtent(*full, axis));
  return shape;
}

Shape PieceSizes(const Case& c, size_t extent) {
  Shape sizes;
  if (!c.sizes) {
    const bool uneven = (c.flags & SPK_FLAG_UNEVEN_SPLIT) != 0;
    const size_t most = (extent + c.pieces - 1) / c.pieces;
    if (!uneven && extent % c.pieces != 0) return {kRefused};
    for (size_t left = extent; sizes.size() < c.pieces; left -= sizes.back()) {
      sizes.push_back(std::min(left, most));
    }
    return sizes;
  }
  size_t given = 0;
  for (const int64_t size : *c.sizes) given = Plus(given, size == -1 ? 0 : ToExtent(size));
  const auto inferred = std::count(c.sizes->begin(), c.sizes->end(), -1);
  if (inferred > 1 || given > extent || (inferred == 0 && given != extent)) return {kRefused};
  for (const int64_t size : *c.sizes) sizes.push_back(size == -1 ? extent - given : ToExtent(size));
  return sizes;
}

std::vector<Shape> SplitShapes(const Case& c) {
  const std::optional<size_t> axis = ResolveAxis(c.axis, c.shape.size());
  if (!axis) return {Shape{kRefused}};
  std::vector<Shape> shapes;
  for (const size_t size : PieceSizes(c, c.shape[*axis])) {
    shapes.push_back(c.shape);
    shapes.back()[*axis] = size;
  }
  return shapes;
}

Shape ConcatShape(const Case& c) {
  const std::optional<size_t> axis = ResolveAxis(c.axis, c.shape.size());
  if (!axis) return {kRefused};
  Shape joined = c.shapes.front();
  joined[*axis] = 0;
  for (Shape shape : c.shapes) {
    shape[*axis] = joined[*axis] = Plus(joined[*axis], shape[*axis]);
    if (shape != joined) return {kRefused};
  }
  return joined;
}

Shape BlockedShape(const Case& c) {
  if (c.shape.size() != 4 || c.block_size == 0) return {kRefused};
  const bool to_space = c.kind == Kind::kDepthToSpace;
  const size_t channel_axis = c.layout == spk_layout_nchw ? 1 : 3;
  Shape shape = c.shape;
  // The channels change by the block size twice.
  for (const size_t axis : {size_t{1}, size_t{2}, size_t{3}, channel_axis}) {
    const bool grows = to_space != (axis == channel_axis);
    shape[axis] = grows ? Times(shape[axis], c.block_size) : Quotient(shape[axis], c.block_size);
  }
  return shape;
}

Shape TileShape(const Case& c) {
  Shape shape = c.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = c.repeats[axis] < 0 ? kRefused : Times(shape[axis], ToExtent(c.repeats[axis]));
  }
  return shape;
}

Shape BroadcastShape(const Case& c) {
  const size_t rank = std::max(c.shape.size(), c.target_shape.size());
  Shape shape = c.shape;
  Shape target = c.target_shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  target.insert(target.begin(), rank - target.size(), 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = target[axis];
    if (target[axis] != 1 && target[axis] != shape[axis]) return {kRefused};
  }
  return shape;
}

bool FitsInMemory(const spk_view& view, size_t element_size) {
  return IsValid(view) && IsValid({view.capacity}, element_size);
}

Shape CopyShape(const Case& c) {
  if (!c.output_view) return c.input_view ? c.shape : Shape{kRefused};
  const spk_view& output = *c.output_view;
  const bool valid = FitsInMemory(output, OutputElement(c).size) && IsWritable(output) &&
                     ShapeOf(output) == c.shape;
  return valid ? c.shape : Shape{kRefused};
}

Shape ReducedShape(const Case& c) {
  for (const int64_t axis : *c.axes) {
    if (!ResolveAxis(axis, c.shape.size())) return {kRefused};
  }
  const std::vector<bool> reduced = ReducedAxes(c);
  Shape shape;
  for (size_t axis = 0; axis < c.shape.size(); ++axis) {
    if (!reduced[axis]) shape.push_back(c.shape[axis]);
    if (reduced[axis] && (c.flags & SPK_FLAG_KEEP_DIMS) != 0) shape.push_back(1);
  }
  return shape;
}

bool CanScale(const Case& c, const Scaling& scaling) {
  for (size_t axis = 0; axis < c.shape.size(); ++axis) {
    if (scaling.shape[axis] != 1 && scaling.shape[axis] != c.shape[axis]) return false;
  }
  return IsScalable(c.datatype) && IsScalable(c.output_type) &&
         (IsEmpty(c.shape) || IsValid(scaling.shape, sizeof(float)));
}

Shape ConvertShape(const Case& c) {
  if (c.input_scaling && !CanScale(c, *c.input_scaling)) return {kRefused};
  if (c.output_scaling && !CanScale(c, *c.output_scaling)) return {kRefused};
  return CopyShape(c);
}

Shape IndexedShape(const Case& c) {
  const std::optional<Shape> gathered = GatheredShape(c);
  if (!gathered || !IsValid(*gathered, c.element_size) ||
      !IsValid(c.indices_shape, SizeOf(c.index_type))) {
    return {kRefused};
  }
  return c.kind == Kind::kGather ? *gathered : c.shape;
}

Shape ArgReducedShape(const Case& c) {
  const std::optional<size_t> axis = ResolveAxis(c.axis, c.shape.size());
  if (!axis) return {kRefused};
  Shape shape = ReducedShape(c.WithAxes({c.axis}));
  const auto last = static_cast<int64_t>(c.shape[*axis]) - 1;
  if (last > Highest(c.index_type) || (last < 0 && !IsEmpty(shape))) return {kRefused};
  return shape;
}

Shape SingleOutputShape(const Case& c) {
  switch (c.kind) {
    case Kind::kPad:
      return PadShape(c);
    case Kind::kConcat:
      return ConcatShape(c);
    case Kind::kDepthToSpace:
    case Kind::kSpaceToDepth:
      return BlockedShape(c);
    case Kind::kTile:
      return TileShape(c);
    case Kind::kBroadcast:
      return BroadcastShape(c);
    case Kind::kCopy:
      return CopyShape(c);
    case Kind::kReduce:
      return ReducedShape(c);
    case Kind::kConvert:
      return ConvertShape(c);
    case Kind::kGather:
    case Kind::kScatter:
      return IndexedShape(c);
    case Kind::kArgReduce:
      return ArgReducedShape(c);
    case Kind::kSplit:
      break;
    case Kind::kSlice:
    case Kind::kStridedSlice:
    case Kind::kTranspose:
      const std::optional<spk_view> view = SelectedView(c);
      return view ? ShapeOf(*view) : Shape{kRefused};
  }
  std::abort();
}

std::vector<size_t> ElementCounts(const std::vector<Shape>& shapes) {
  std::vector<size_t> counts(shapes.size());
  std::transform(shapes.begin(), shapes.end(), counts.begin(), ElementCount);
  return counts;
}

}  // namespace

bool CanCreate(const Case& c) {
  if ((c.flags & ~AllowedFlags(c.kind)) != 0) return false;
  if (c.kind == Kind::kReduce) return CanCreateReduce(c);
  if (c.index_type != spk_datatype_i32 && c.index_type != spk_datatype_i64) return false;
  if (c.kind == Kind::kArgReduce)
    return c.reduction == spk_reduce_max || c.reduction == spk_reduce_min;
  return c.element_size >= 1 && c.element_size <= SPK_MAX_ELEMENT_SIZE && c.pieces >= 1 &&
         c.pieces <= SPK_MAX_PIECES;
}

std::optional<std::vector<Shape>> OutputShapes(const Case& c) {
  if (!IsValid(c.shape, c.element_size)) return std::nullopt;
  if (c.input_view && !FitsInMemory(*c.input_view, c.element_size)) return std::nullopt;
  std::vector<Shape> shapes =
      c.kind == Kind::kSplit ? SplitShapes(c) : std::vector<Shape>{SingleOutputShape(c)};
  for (const Shape& shape : shapes) {
    if (!IsValid(shape, OutputElement(c).size)) return std::nullopt;
  }
  return shapes;
}

std::vector<size_t> InputCapacities(const Case& c) {
  if (c.kind == Kind::kConcat) return ElementCounts(c.shapes);
  if (TakesIndices(c.kind)) {
    return ElementCounts(
        {c.kind == Kind::kGather ? c.shape : GatheredShape(c).value(), c.indices_shape});
  }
  std::vector<size_t> capacities = {InputView(c).capacity};
  if (c.kind != Kind::kConvert) return capacities;
  for (const std::optional<Scaling>& scaling : {c.input_scaling, c.output_scaling}) {
    capacities.push_back(scaling && scaling->has_scales ? ElementCount(scaling->shape) : 0);
    capacities.push_back(scaling && scaling->has_zero_points ? ElementCount(scaling->shape) : 0);
  }
  return capacities;
}

std::vector<size_t> OutputCapacities(const Case& c) {
  if (c.output_view) return {c.output_view->capacity};
  return ElementCounts(OutputShapes(c).value());
}

Element InputElement(const Case& c, size_t input) {
  if (input != 0 && c.kind == Kind::kConvert) return {sizeof(float), sizeof(float)};
  if (input != 0 && TakesIndices(c.kind)) return {SizeOf(c.index_type), SizeOf(c.index_type)};
  return {c.element_size, IsTyped(c.kind) ? c.element_size : 1};
}

Element OutputElement(const Case& c) {
  if (c.kind == Kind::kConvert) return {SizeOf(c.output_type), SizeOf(c.output_type)};
  if (c.kind == Kind::kArgReduce) return {SizeOf(c.index_type), SizeOf(c.index_type)};
  return InputElement(c, 0);
}

spk_view OutputView(const Case& c) { return c.output_view ? *c.output_view : DenseView(c.shape); }

spk_view InputView(const Case& c) { return c.input_view ? *c.input_view : DenseView(c.shape); }

std::optional<spk_view> SelectedView(const Case& c) {
  ViewStep step{ViewStep::kTranspose, c};
  if (c.kind == Kind::kSlice) step.function = ViewStep::kSlice;
  if (c.kind == Kind::kStridedSlice) step.function = ViewStep::kStridedSlice;
  return Apply(DenseView(c.shape), step);
}

std::optional<Case> WithPadsOnEveryAxis(const Case& c) {
  Case full = c;
  full.axes.reset();
  full.before = full.after = Ints(c.shape.size());
  std::vector<bool> named(c.shape.size());
  for (size_t i = 0; i < c.before.size(); ++i) {
    const std::optional<size_t> axis =
        ResolveAxis(c.axes ? (*c.axes)[i] : static_cast<int64_t>(i), c.shape.size());
    if (!axis || named[*axis]) return std::nullopt;
    named[*axis] = true;
    full.before[*axis] = c.before[i];
    full.after[*axis] = c.after[i];
  }
  return full;
}

std::vector<bool> ReducedAxes(const Case& c) {
  const bool all = c.axes->empty() && (c.flags & SPK_FLAG_NO_AXES_MEANS_ALL) != 0;
  std::vector<bool> reduced(c.shape.size(), all);
  for (const int64_t axis : *c.axes) reduced[ResolveAxis(axis, c.shape.size()).value()] = true;
  return reduced;
}

}  // namespace spk::test::reference
