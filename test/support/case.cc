#include "test/support/case.h"

#include <algorithm>
#include <sstream>

#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

Case Make(Kind kind, const Shape& shape) {
  Case c;
  c.kind = kind;
  c.shape = shape;
  return c;
}

template <typename T>
std::string Join(const std::vector<T>& values) {
  constexpr size_t kMostShown = 40;
  std::string text = "{";
  for (size_t i = 0; i < std::min(values.size(), kMostShown); ++i) {
    text += (i == 0 ? "" : ",") + std::to_string(values[i]);
  }
  return text + (values.size() > kMostShown ? ",...}" : "}");
}

}  // namespace

std::string Name(Kind kind) {
  constexpr std::array<const char*, kAllKinds.size()> kNames = {
      "slice",          "strided_slice",  "pad",     "split",     "concat", "transpose",
      "depth_to_space", "space_to_depth", "tile",    "broadcast", "copy",   "reduce",
      "convert",        "gather",         "scatter", "arg_reduce"};
  return kNames[static_cast<size_t>(kind)];
}

Case Case::WithElementSize(size_t size) const {
  Case c = *this;
  c.element_size = size;
  return c;
}

Case Case::WithFlags(uint32_t new_flags) const {
  Case c = *this;
  c.flags = new_flags;
  return c;
}

Case Case::WithAxes(const Ints& new_axes) const {
  Case c = *this;
  c.axes = new_axes;
  return c;
}

Case Case::WithMask(uint32_t Masks::*mask, uint32_t bits) const {
  Case c = *this;
  c.masks.*mask = bits;
  return c;
}

Case Case::WithValue(const Bytes& new_value) const {
  Case c = WithElementSize(new_value.size());
  c.value = new_value;
  return c;
}

Case Case::WithQuantization(spk_quantization input, spk_quantization output) const {
  Case c = *this;
  c.input_quantization = input;
  c.output_quantization = output;
  return c;
}

Case Case::WithInputView(const spk_view& view) const {
  Case c = *this;
  c.input_view = view;
  c.shape = ShapeOf(view);
  return c;
}

Case Case::WithScaling(const std::optional<Scaling>& input,
                       const std::optional<Scaling>& output) const {
  Case c = *this;
  c.input_scaling = input;
  c.output_scaling = output;
  return c;
}

Case Case::WithIndexType(spk_datatype type) const {
  Case c = *this;
  c.index_type = type;
  return c;
}

Case Case::WithKind(Kind new_kind) const {
  Case c = *this;
  c.kind = new_kind;
  return c;
}

bool Case::Wants(size_t output) const {
  return !std::binary_search(unwanted.begin(), unwanted.end(), output);
}

bool Case::NamesPaddedAxes() const {
  return kind == Kind::kPad && !input_view && (axes || before.size() != shape.size());
}

Case Slice(const Shape& shape, const Ints& offsets, const Ints& sizes) {
  Case c = Make(Kind::kSlice, shape);
  c.offsets = offsets;
  c.sizes = sizes;
  return c;
}

Case StridedSlice(const Shape& shape, const Ints& begin, const Ints& end) {
  Case c = Make(Kind::kStridedSlice, shape);
  c.begin = begin;
  c.end = end;
  return c;
}

Case StridedSlice(const Shape& shape, const Ints& begin, const Ints& end, const Ints& strides) {
  Case c = StridedSlice(shape, begin, end);
  c.strides = strides;
  return c;
}

Case Pad(spk_pad_mode mode, const Shape& shape, const Ints& before, const Ints& after) {
  Case c = Make(Kind::kPad, shape);
  c.mode = mode;
  c.before = before;
  c.after = after;
  return c;
}

Case Split(const Shape& shape, int64_t axis, const Ints& sizes) {
  Case c = EqualSplit(shape, axis, sizes.size());
  c.sizes = sizes;
  return c;
}

Case EqualSplit(const Shape& shape, int64_t axis, size_t pieces) {
  Case c = Make(Kind::kSplit, shape);
  c.axis = axis;
  c.pieces = pieces;
  return c;
}

Case Concat(const std::vector<Shape>& shapes, int64_t axis) {
  Case c = Make(Kind::kConcat, shapes.front());
  c.shapes = shapes;
  c.axis = axis;
  c.pieces = shapes.size();
  return c;
}

Case Transpose(const Shape& shape) { return Make(Kind::kTranspose, shape); }

Case Transpose(const Shape& shape, const Ints& perm) {
  Case c = Transpose(shape);
  c.perm = perm;
  return c;
}

Case DepthToSpace(spk_layout layout, spk_block_order order, const Shape& shape, size_t block_size) {
  Case c = Make(Kind::kDepthToSpace, shape);
  c.layout = layout;
  c.order = order;
  c.block_size = block_size;
  return c;
}

Case SpaceToDepth(spk_layout layout, spk_block_order order, const Shape& shape, size_t block_size) {
  Case c = DepthToSpace(layout, order, shape, block_size);
  c.kind = Kind::kSpaceToDepth;
  return c;
}

Case Tile(const Shape& shape, const Ints& repeats) {
  Case c = Make(Kind::kTile, shape);
  c.repeats = repeats;
  return c;
}

Case Broadcast(const Shape& shape, const Shape& target_shape) {
  Case c = Make(Kind::kBroadcast, shape);
  c.target_shape = target_shape;
  return c;
}

Case Copy(const std::optional<spk_view>& input, const std::optional<spk_view>& output) {
  Case c = Make(Kind::kCopy, output ? ShapeOf(*output) : Shape{});
  c.output_view = output;
  return input ? c.WithInputView(*input) : c;
}

Case Reduce(spk_reduction reduction, spk_datatype datatype, const Shape& shape, const Ints& axes) {
  Case c = Make(Kind::kReduce, shape);
  c.reduction = reduction;
  c.datatype = datatype;
  c.element_size = SizeOf(datatype);
  c.axes = axes;
  return c;
}

Case Convert(spk_datatype from, spk_datatype to, const std::optional<spk_view>& input,
             const std::optional<spk_view>& output) {
  Case c = Copy(input, output).WithKind(Kind::kConvert).WithElementSize(SizeOf(from));
  c.datatype = from;
  c.output_type = to;
  return c;
}

Case Convert(spk_datatype from, spk_datatype to, const Shape& shape) {
  return Convert(from, to, reference::DenseView(shape), std::nullopt);
}

Case Gather(const Shape& shape, const Shape& indices_shape, int64_t axis, size_t batch_dims) {
  Case c = Make(Kind::kGather, shape);
  c.indices_shape = indices_shape;
  c.axis = axis;
  c.batch_dims = batch_dims;
  return c;
}

Case GatherElements(const Shape& shape, const Shape& indices_shape, int64_t axis) {
  Case c = Gather(shape, indices_shape, axis);
  c.indexing = spk_indexing_elements;
  return c;
}

Case GatherNd(const Shape& shape, const Shape& indices_shape, size_t batch_dims) {
  Case c = Gather(shape, indices_shape, 0, batch_dims);
  c.indexing = spk_indexing_nd;
  return c;
}

Case ArgReduce(spk_reduction reduction, spk_datatype datatype, const Shape& shape, int64_t axis) {
  Case c = Make(Kind::kArgReduce, shape).WithElementSize(SizeOf(datatype));
  c.reduction = reduction;
  c.datatype = datatype;
  c.axis = axis;
  return c;
}

spk_view View(const Shape& shape, const Ints& strides, int64_t offset, size_t capacity) {
  spk_view view{};
  view.rank = shape.size();
  std::copy(shape.begin(), shape.end(), view.shape);
  std::copy(strides.begin(), strides.end(), view.strides);
  view.offset = offset;
  view.capacity = capacity;
  return view;
}

Shape ShapeOf(const spk_view& view) {
  return {view.shape, view.shape + std::min<size_t>(view.rank, SPK_MAX_RANK)};
}

size_t ElementCount(const Shape& shape) {
  size_t count = 1;
  for (const size_t extent : shape) count *= extent;
  return count;
}

bool IsEmpty(const Shape& shape) { return std::count(shape.begin(), shape.end(), 0) != 0; }

std::string ToString(const Shape& shape) { return Join(shape); }
std::string ToString(const Ints& values) { return Join(values); }

std::string ToString(const spk_view& view) {
  const Shape shape = ShapeOf(view);
  return "View(" + Join(shape) + ", " + Join(Ints(view.strides, view.strides + shape.size())) +
         ", " + std::to_string(view.offset) + ", " + std::to_string(view.capacity) + ")";
}

std::string ToString(const Case& c) {
  std::ostringstream text;
  text.precision(9);
  const auto array = [&](const char* name, const std::optional<Ints>& values) {
    if (values && !values->empty()) text << ' ' << name << '=' << Join(*values);
  };
  const auto quantization = [&](const char* name, const std::optional<spk_quantization>& q) {
    if (q) text << ' ' << name << "={" << q->zero_point << ',' << q->scale << '}';
  };
  const auto scaling = [&](const char* name, const std::optional<Scaling>& s) {
    if (!s) return;
    text << ' ' << name << '=' << Join(s->shape) << (s->has_scales ? "" : " without scales")
         << (s->has_zero_points ? "" : " without zero points");
  };
  text << Name(c.kind) << " element_size=" << c.element_size << " flags=" << c.flags
       << " shape=" << Join(c.shape);
  if (c.input_view) text << " input=" << ToString(*c.input_view);
  if (c.output_view) text << " output=" << ToString(*c.output_view);
  if (!c.target_shape.empty()) text << " target_shape=" << Join(c.target_shape);
  array("offsets", c.offsets);
  array("sizes", c.sizes);
  array("begin", c.begin);
  array("end", c.end);
  array("strides", c.strides);
  array("axes", c.axes);
  array("before", c.before);
  array("after", c.after);
  array("perm", c.perm);
  array("repeats", c.repeats);
  array("unwanted", Ints(c.unwanted.begin(), c.unwanted.end()));
  quantization("input", c.input_quantization);
  quantization("output", c.output_quantization);
  switch (c.kind) {
    case Kind::kStridedSlice:
      array("masks",
            Ints{c.masks.begin, c.masks.end, c.masks.ellipsis, c.masks.new_axis, c.masks.shrink});
      break;
    case Kind::kPad:
      text << " mode=" << c.mode << " value=" << Join(c.value);
      break;
    case Kind::kSplit:
    case Kind::kConcat:
      text << " axis=" << c.axis << " pieces=" << c.pieces;
      for (size_t i = 0; i < std::min<size_t>(c.shapes.size(), 20); ++i) {
        text << ' ' << Join(c.shapes[i]);
      }
      break;
    case Kind::kDepthToSpace:
    case Kind::kSpaceToDepth:
      text << " layout=" << c.layout << " order=" << c.order << " block_size=" << c.block_size;
      break;
    case Kind::kReduce:
      text << " reduction=" << c.reduction << " datatype=" << c.datatype;
      break;
    case Kind::kConvert:
      text << " from=" << c.datatype << " to=" << c.output_type;
      scaling("input_scaling", c.input_scaling);
      scaling("output_scaling", c.output_scaling);
      break;
    case Kind::kGather:
    case Kind::kScatter:
      text << " indexing=" << c.indexing << " index_type=" << c.index_type
           << " indices_shape=" << Join(c.indices_shape) << " axis=" << c.axis
           << " batch_dims=" << c.batch_dims;
      break;
    case Kind::kArgReduce:
      text << " reduction=" << c.reduction << " datatype=" << c.datatype
           << " index_type=" << c.index_type << " axis=" << c.axis;
      break;
    default:
      break;
  }
  return text.str();
}

}  // namespace spk::test
