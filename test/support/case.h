// A case holds the arguments of one operator's create and reshape calls, valid or not.
#ifndef STRIDEPACK_TEST_SUPPORT_CASE_H_
#define STRIDEPACK_TEST_SUPPORT_CASE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stridepack.h"
#include "stridepack/indexing.h"
#include "stridepack/view.h"

namespace spk::test {

using Shape = std::vector<size_t>;
using Ints = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;
// The buffers on one side of an operator.
using Tensors = std::vector<Bytes>;

enum class Kind {
  kSlice,
  kStridedSlice,
  kPad,
  kSplit,
  kConcat,
  kTranspose,
  kDepthToSpace,
  kSpaceToDepth,
  kTile,
  kBroadcast,
  kCopy,
  kReduce,
  kConvert,
  kGather,
  kScatter,
  kArgReduce,
};

inline constexpr std::array kAllKinds = {
    Kind::kSlice,   Kind::kStridedSlice, Kind::kPad,          Kind::kSplit,
    Kind::kConcat,  Kind::kTranspose,    Kind::kDepthToSpace, Kind::kSpaceToDepth,
    Kind::kTile,    Kind::kBroadcast,    Kind::kCopy,         Kind::kReduce,
    Kind::kConvert, Kind::kGather,       Kind::kScatter,      Kind::kArgReduce};

// The name in the API's functions, such as "strided_slice".
std::string Name(Kind kind);
// Gather and scatter, whose second input is the indices.
inline bool TakesIndices(Kind kind) { return kind == Kind::kGather || kind == Kind::kScatter; }
// Whether create takes the input's datatype, in place of an element size.
inline bool IsTyped(Kind kind) {
  return kind == Kind::kReduce || kind == Kind::kConvert || kind == Kind::kArgReduce;
}
inline bool HasOwnSetup(Kind kind) {
  return kind == Kind::kSplit || kind == Kind::kConcat || kind == Kind::kConvert ||
         TakesIndices(kind);
}

// One side's scaling in a convert. An array that it lacks is an empty input, and NULL at setup.
struct Scaling {
  Shape shape;
  bool has_scales = true;
  bool has_zero_points = true;
};

struct Masks {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t ellipsis = 0;
  uint32_t new_axis = 0;
  uint32_t shrink = 0;
};

// An absent optional is passed as NULL, and so is an empty array.
struct Case {
  Kind kind = Kind::kSlice;

  // Arguments of create.
  size_t element_size = 4;  // That of `datatype`, if the operator is typed.
  uint32_t flags = 0;
  size_t pieces = 1;
  spk_pad_mode mode = spk_pad_constant;
  spk_layout layout = spk_layout_nhwc;
  spk_block_order order = spk_block_order_dcr;
  spk_reduction reduction = spk_reduce_sum;
  spk_datatype datatype = spk_datatype_f32;
  std::optional<spk_quantization> input_quantization;
  std::optional<spk_quantization> output_quantization;
  spk_datatype output_type = spk_datatype_f32;  // Convert's `to`.
  spk_indexing indexing = spk_indexing_axis;
  spk_datatype index_type = spk_datatype_i32;

  // Arguments of reshape.
  Shape shape;
  std::vector<Shape> shapes;  // Concat's inputs, all of the rank of `shape`.
  Shape target_shape;
  std::optional<spk_view> input_view;
  std::optional<spk_view> output_view;
  Ints offsets;
  std::optional<Ints> sizes;
  Ints begin;
  Ints end;
  std::optional<Ints> strides;
  std::optional<Ints> axes;
  Masks masks;
  Ints before;
  Ints after;
  Bytes value;
  int64_t axis = 0;
  std::optional<Ints> perm;
  size_t block_size = 1;
  Ints repeats;
  std::optional<Scaling> input_scaling;
  std::optional<Scaling> output_scaling;
  Shape indices_shape;
  size_t batch_dims = 0;

  // Split's outputs that setup gets as NULL, in ascending order.
  std::vector<size_t> unwanted;

  Case WithElementSize(size_t size) const;
  Case WithFlags(uint32_t new_flags) const;
  Case WithAxes(const Ints& new_axes) const;
  Case WithMask(uint32_t Masks::*mask, uint32_t bits) const;
  Case WithValue(const Bytes& new_value) const;
  Case WithQuantization(spk_quantization input, spk_quantization output) const;
  Case WithInputView(const spk_view& view) const;
  Case WithScaling(const std::optional<Scaling>& input, const std::optional<Scaling>& output) const;
  Case WithIndexType(spk_datatype type) const;
  Case WithKind(Kind new_kind) const;

  bool Wants(size_t output) const;
  // Whether this is a pad with `axes`, or with other than one pad for each axis.
  bool NamesPaddedAxes() const;
};

Case Slice(const Shape& shape, const Ints& offsets, const Ints& sizes);
Case StridedSlice(const Shape& shape, const Ints& begin, const Ints& end);
Case StridedSlice(const Shape& shape, const Ints& begin, const Ints& end, const Ints& strides);
Case Pad(spk_pad_mode mode, const Shape& shape, const Ints& before, const Ints& after);
Case Split(const Shape& shape, int64_t axis, const Ints& sizes);
Case EqualSplit(const Shape& shape, int64_t axis, size_t pieces);
Case Concat(const std::vector<Shape>& shapes, int64_t axis);
Case Transpose(const Shape& shape);
Case Transpose(const Shape& shape, const Ints& perm);
Case DepthToSpace(spk_layout layout, spk_block_order order, const Shape& shape, size_t block_size);
Case SpaceToDepth(spk_layout layout, spk_block_order order, const Shape& shape, size_t block_size);
Case Tile(const Shape& shape, const Ints& repeats);
Case Broadcast(const Shape& shape, const Shape& target_shape);
Case Copy(const std::optional<spk_view>& input, const std::optional<spk_view>& output);
Case Reduce(spk_reduction reduction, spk_datatype datatype, const Shape& shape, const Ints& axes);
Case Convert(spk_datatype from, spk_datatype to, const std::optional<spk_view>& input,
             const std::optional<spk_view>& output);
// Between dense tensors.
Case Convert(spk_datatype from, spk_datatype to, const Shape& shape);
// WithKind(Kind::kScatter) makes a scatter of these.
Case Gather(const Shape& shape, const Shape& indices_shape, int64_t axis, size_t batch_dims = 0);
Case GatherElements(const Shape& shape, const Shape& indices_shape, int64_t axis);
Case GatherNd(const Shape& shape, const Shape& indices_shape, size_t batch_dims = 0);
Case ArgReduce(spk_reduction reduction, spk_datatype datatype, const Shape& shape, int64_t axis);

// One call of a view function. Reshape and broadcast take `arguments.target_shape`.
struct ViewStep {
  enum Function { kSlice, kStridedSlice, kTranspose, kReshape, kBroadcast };
  Function function;
  Case arguments;
};

spk_view View(const Shape& shape, const Ints& strides, int64_t offset, size_t capacity);
Shape ShapeOf(const spk_view& view);
// Wraps on overflow.
size_t ElementCount(const Shape& shape);
bool IsEmpty(const Shape& shape);

std::string ToString(const Shape& shape);
std::string ToString(const Ints& values);
std::string ToString(const spk_view& view);
std::string ToString(const Case& c);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_CASE_H_
