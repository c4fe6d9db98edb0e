// Each rule that create and reshape enforce, with its status and what its message names.
#include <cmath>

#include "stridepack/convert.h"
#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

void ExpectCreateFails(const Case& c, spk_status status, Fragments fragments) {
  SCOPED_TRACE(ToString(c));
  int marker = 0;
  auto* const untouched = reinterpret_cast<spk_operator_t>(&marker);
  spk_operator_t op = untouched;
  ExpectFailure(Create(c, &op), status, "spk_create_" + Name(c.kind), fragments);
  EXPECT_EQ(op, untouched);
}

void ExpectReshapeFails(const Case& c, spk_status status, Fragments fragments) {
  SCOPED_TRACE(ToString(c));
  EXPECT_FALSE(reference::OutputShapes(c).has_value());
  const char* suffix =
      c.input_view && (c.kind == Kind::kPad || c.kind == Kind::kReduce) ? "_view" : "";
  if (c.NamesPaddedAxes()) suffix = "_axes";
  ExpectFailure(Reshape(Operator(c).get(), c), status, "spk_reshape_" + Name(c.kind) + suffix,
                fragments);
}

void ExpectInvalid(const Case& c, Fragments fragments) {
  ExpectReshapeFails(c, kInvalid, fragments);
}

// The small case with another input shape, and arrays to match.
Case WithShape(Kind kind, const Shape& shape) {
  Case c = SmallCase(kind);
  c.shape = shape;
  for (Shape& piece : c.shapes) piece = shape;
  for (Ints* array : {&c.offsets, &c.before, &c.after, &c.repeats}) array->resize(shape.size());
  if (kind == Kind::kSlice) c.sizes = Ints(shape.size());
  c.perm.reset();
  if (c.input_view) {
    const Shape kept(shape.begin(), shape.begin() + std::min<size_t>(shape.size(), SPK_MAX_RANK));
    c = c.WithInputView(View(kept, {}, 0, 1)).WithScaling({}, {});
    c.output_view.reset();
    c.input_view->rank = shape.size();
  }
  return c;
}

using Refusals = KindTest;

TEST_P(Refusals, UnknownAndInapplicableFlags) {
  for (int bit = 0; bit < 32; ++bit) {
    const Case c = SmallCase(GetParam()).WithFlags(uint32_t{1} << bit);
    if (c.kind == Kind::kPad && c.flags == SPK_FLAG_BORDERS_ONLY) continue;  // borders_only_test.cc
    if (reference::CanCreate(c)) {
      ExpectRight(c);
    } else {
      ExpectCreateFails(c, kInvalid, {"flags"});
    }
  }
}

TEST_P(Refusals, RankAboveTheLimit) {
  const bool needs_four = GetParam() == Kind::kDepthToSpace || GetParam() == Kind::kSpaceToDepth;
  ExpectReshapeFails(WithShape(GetParam(), Shape(needs_four ? 5 : 17, 1)),
                     needs_four ? kInvalid : kUnsupported, {"rank", needs_four ? "5" : "17"});
}

// With a 32-bit size_t these numbers are small enough to come from an ordinary model.
TEST_P(Refusals, SizesPastPtrdiffMax) {
  const size_t root = size_t{1} << (4 * sizeof(size_t));
  ExpectInvalid(WithShape(GetParam(), {0, 4, 4, kMaxSize + 1}), {"shape", "[3]"});
  ExpectInvalid(WithShape(GetParam(), {4, 4, root / 4, root / 4}), {});
  ExpectInvalid(WithShape(GetParam(), {4, 4, root / 8, root / 16}), {});
}

INSTANTIATE_TEST_SUITE_P(Each, Refusals, testing::ValuesIn(kAllKinds), KindName);

TEST(Refusal, ElementSize) {
  for (const Kind kind : kAllKinds) {
    if (IsTyped(kind)) continue;
    const Case c = SmallCase(kind);
    ExpectCreateFails(c.WithElementSize(0), kInvalid, {"element_size", "0"});
    ExpectCreateFails(c.WithElementSize(65), kUnsupported, {"element_size", "65", "64"});
    ExpectCreateFails(c.WithElementSize(SIZE_MAX), kUnsupported, {"element_size"});
  }
}

TEST(Refusal, UnknownEnumerators) {
  spk_operator_t op = nullptr;
  for (const int value : {77, -1}) {
    ExpectFailure(spk_create_pad(4, static_cast<spk_pad_mode>(value), 0, &op), kInvalid,
                  "spk_create_pad", {"mode"});
    ExpectFailure(
        spk_create_depth_to_space(4, static_cast<spk_layout>(value), spk_block_order_dcr, 0, &op),
        kInvalid, "spk_create_depth_to_space", {"layout"});
    ExpectFailure(
        spk_create_space_to_depth(4, spk_layout_nchw, static_cast<spk_block_order>(value), 0, &op),
        kInvalid, "spk_create_space_to_depth", {"order"});
    ExpectFailure(spk_create_reduce(static_cast<spk_reduction>(value), spk_datatype_f32, nullptr,
                                    nullptr, 0, &op),
                  kInvalid, "spk_create_reduce", {"reduction"});
    ExpectFailure(spk_create_reduce(spk_reduce_sum, static_cast<spk_datatype>(value), nullptr,
                                    nullptr, 0, &op),
                  kInvalid, "spk_create_reduce", {"datatype"});
    const auto type = static_cast<spk_datatype>(value);
    const auto i32 = spk_datatype_i32;
    ExpectFailure(spk_create_convert(type, i32, 0, &op), kInvalid, "spk_create_convert", {"from"});
    ExpectFailure(spk_create_convert(i32, type, 0, &op), kInvalid, "spk_create_convert", {"to "});
    for (const auto& [create, name] : {std::pair{&spk_create_gather, "spk_create_gather"},
                                       std::pair{&spk_create_scatter, "spk_create_scatter"}}) {
      ExpectFailure(create(4, static_cast<spk_indexing>(value), i32, 0, &op), kInvalid, name,
                    {"indexing"});
      ExpectFailure(create(4, spk_indexing_nd, type, 0, &op), kInvalid, name, {"index_type"});
    }
    const char* arg = "spk_create_arg_reduce";
    ExpectFailure(spk_create_arg_reduce(static_cast<spk_reduction>(value), i32, i32, 0, &op),
                  kInvalid, arg, {"reduction"});
    ExpectFailure(spk_create_arg_reduce(spk_reduce_max, type, i32, 0, &op), kInvalid, arg,
                  {"datatype"});
    ExpectFailure(spk_create_arg_reduce(spk_reduce_max, i32, type, 0, &op), kInvalid, arg,
                  {"index_type"});
  }
  EXPECT_EQ(op, nullptr);
}

TEST(Refusal, NullArrays) {
  const size_t extent = 2;
  const int64_t one = 1;
  const size_t* const no_shape = nullptr;
  const auto expect = [](Kind kind, const char* argument, auto function, auto... arguments) {
    Case c = SmallCase(kind);
    c.pieces = 1;
    ExpectFailure(function(Operator(c).get(), arguments...), kInvalid, "spk_reshape_" + Name(kind),
                  {argument, "NULL"});
  };
  expect(Kind::kSlice, "shape", spk_reshape_slice, 1, nullptr, &one, &one);
  expect(Kind::kSlice, "offsets", spk_reshape_slice, 1, &extent, nullptr, &one);
  expect(Kind::kSlice, "sizes", spk_reshape_slice, 1, &extent, &one, nullptr);
  const spk_strided_slice_spec no_begin{1, nullptr, &one, nullptr, nullptr, 0, 0, 0, 0, 0};
  const spk_strided_slice_spec no_end{1, &one, nullptr, nullptr, nullptr, 0, 0, 0, 0, 0};
  expect(Kind::kStridedSlice, "spec", spk_reshape_strided_slice, 1, &extent, nullptr);
  expect(Kind::kStridedSlice, "begin", spk_reshape_strided_slice, 1, &extent, &no_begin);
  expect(Kind::kStridedSlice, "end", spk_reshape_strided_slice, 1, &extent, &no_end);
  expect(Kind::kPad, "shape", spk_reshape_pad, 1, nullptr, &one, &one, nullptr);
  expect(Kind::kPad, "before", spk_reshape_pad, 1, &extent, nullptr, &one, nullptr);
  expect(Kind::kPad, "after", spk_reshape_pad, 1, &extent, &one, nullptr, nullptr);
  expect(Kind::kSplit, "shape", spk_reshape_split, 1, nullptr, 0, nullptr);
  expect(Kind::kConcat, "shapes", spk_reshape_concat, 1, nullptr, 0);
  expect(Kind::kConcat, "shapes[0]", spk_reshape_concat, 1, &no_shape, 0);
  expect(Kind::kTranspose, "shape", spk_reshape_transpose, 1, nullptr, nullptr);
  expect(Kind::kDepthToSpace, "shape", spk_reshape_depth_to_space, 4, nullptr, 1);
  expect(Kind::kSpaceToDepth, "shape", spk_reshape_space_to_depth, 4, nullptr, 1);
  expect(Kind::kTile, "repeats", spk_reshape_tile, 1, &extent, nullptr);
  expect(Kind::kBroadcast, "target_shape", spk_reshape_broadcast, 1, &extent, 1, nullptr);
  expect(Kind::kCopy, "input", spk_reshape_copy, nullptr, nullptr);
  expect(Kind::kReduce, "shape", spk_reshape_reduce, 1, nullptr, 0, nullptr);
  expect(Kind::kReduce, "axes", spk_reshape_reduce, 1, &extent, 1, nullptr);
  ExpectFailure(
      spk_reshape_pad_view(Operator(SmallCase(Kind::kPad)).get(), nullptr, &one, &one, nullptr),
      kInvalid, "spk_reshape_pad_view", {"input", "NULL"});
  ExpectFailure(
      spk_reshape_reduce_view(Operator(SmallCase(Kind::kReduce)).get(), nullptr, 0, nullptr),
      kInvalid, "spk_reshape_reduce_view", {"input", "NULL"});
}

TEST(Refusal, Slice) {
  ExpectInvalid(Slice({4, 5}, {0, -1}, {1, 1}), {"offsets[1]", "-1"});
  ExpectInvalid(Slice({4, 5}, {0, 6}, {1, 0}), {"offsets[1]", "6", "5"});
  ExpectInvalid(Slice({4, 5}, {0, 6}, {1, -1}), {"offsets[1]", "6"});
  ExpectInvalid(Slice({4, 5}, {2, 0}, {3, 1}), {"sizes[0]", "3"});
  ExpectInvalid(Slice({64}, {64}, {1}),
                {"sizes[0] is 1", "an axis of 64 has room for 0 from offset 64"});
  ExpectInvalid(Slice({4}, {0}, {-2}), {"sizes[0]", "-2"});
  ExpectInvalid(Slice({4}, {2}, {INT64_MAX}), {"sizes[0]", "9223372036854775807"});
  ExpectInvalid(Slice({4}, {INT64_MIN}, {1}), {"offsets[0]", "-9223372036854775808"});
  ExpectInvalid(Slice({4}, {int64_t{1} << 32}, {1}), {"offsets[0]", "4294967296"});
  ExpectInvalid(Slice({4}, {0}, {int64_t{1} << 32}), {"sizes[0]", "4294967296"});
}

TEST(Refusal, StridedSlice) {
  const Case two = StridedSlice({4, 5}, {0, 0}, {1, 1});
  const auto shrunk = [](int64_t index, int64_t stride) {
    return StridedSlice({4}, {index}, {0}, {stride}).WithMask(&Masks::shrink, 1);
  };
  ExpectInvalid(StridedSlice({4, 5}, {0, 0}, {1, 1}, {1, 0}), {"strides[1]", "0"});
  ExpectInvalid(StridedSlice({4}, {0, 0, 0}, {1, 1, 1}), {"3"});
  ExpectInvalid(two.WithMask(&Masks::ellipsis, 3), {"ellipsis_mask"});
  ExpectInvalid(shrunk(4, 1), {"begin[0]", "4"});
  ExpectInvalid(shrunk(-5, 1), {"begin[0]", "-5"});
  ExpectInvalid(shrunk(INT64_MIN, 1), {"begin[0]"});
  ExpectInvalid(shrunk(int64_t{1} << 32, 1), {"begin[0]"});
  ExpectInvalid(shrunk(1, -1), {"strides[0]", "-1"});
  ExpectInvalid(shrunk(1, 0), {"strides[0]", "0"});
  ExpectInvalid(two.WithAxes({0, 2}), {"axes[1]", "2"});
  ExpectInvalid(two.WithAxes({0, -3}), {"axes[1]", "-3"});
  ExpectInvalid(two.WithAxes({1, -1}), {"axes[1]", "-1"});
  ExpectInvalid(two.WithAxes({0, 1}).WithMask(&Masks::ellipsis, 1), {"ellipsis_mask"});
  ExpectInvalid(two.WithAxes({0, 1}).WithMask(&Masks::new_axis, 2), {"new_axis_mask"});
  ExpectReshapeFails(StridedSlice({4}, Ints(33), Ints(33)), kUnsupported, {"count", "33", "32"});
  ExpectReshapeFails(StridedSlice({4}, Ints(16), Ints(16)).WithMask(&Masks::new_axis, ~0U),
                     kUnsupported, {"17", "16"});
}

TEST(Refusal, Pad) {
  ExpectInvalid(Pad(spk_pad_reflect, {1, 1, 3}, {0, 0, 3}, {0, 0, 0}), {});
  EXPECT_STREQ(spk_get_error_message(),
               "spk_reshape_pad: before[2] is 3, but reflect allows at most 2 on an axis of 3");
  ExpectInvalid(Pad(spk_pad_symmetric, {3}, {0}, {4}), {"after[0]", "4", "symmetric"});
  ExpectInvalid(Pad(spk_pad_reflect, {3}, {-1}, {0}), {"before[0]", "-1"});
  ExpectInvalid(Pad(spk_pad_symmetric, {3}, {1}, {-1}), {"after[0]", "-1"});
  ExpectInvalid(Pad(spk_pad_reflect, {}, {}, {}), {"rank", "0"});
  ExpectInvalid(Pad(spk_pad_symmetric, {}, {}, {}), {"rank", "0"});
  ExpectInvalid(Pad(spk_pad_constant, {3}, {-2}, {-2}), {"before[0]", "-2"});
  for (const spk_pad_mode mode : {spk_pad_reflect, spk_pad_symmetric, spk_pad_edge, spk_pad_wrap}) {
    ExpectInvalid(Pad(mode, {0}, {0}, {2}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR),
                  {"before[0]", "cannot extend"});
    ExpectInvalid(Pad(mode, {3}, {-3}, {2}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR),
                  {"before[0]", "cannot extend"});
  }
  ExpectInvalid(Pad(spk_pad_constant, {4}, {INT64_MAX}, {INT64_MAX}), {"before[0]"});
  ExpectInvalid(Pad(spk_pad_constant, {4}, {INT64_MIN}, {INT64_MIN}), {"before[0]"});
  ExpectInvalid(Pad(spk_pad_constant, {4}, {PTRDIFF_MAX / 4}, {0}), {"PTRDIFF_MAX"});
}

TEST(Refusal, PadOfNamedAxes) {
  const Case c = Pad(spk_pad_reflect, {9, 3, 2}, {1, 2}, {0, 0});
  ExpectInvalid(c.WithAxes({0, 3}), {"axes[1]", "3"});
  ExpectInvalid(c.WithAxes({0, -3}), {"axes[1]", "-3"});
  ExpectInvalid(c.WithAxes({0, 2}), {"before[1]", "2"});
  ExpectInvalid(Pad(spk_pad_edge, {4}, {1, 1}, {1, 1}), {"num_axes", "2"});
}

TEST(Refusal, NumberOfPieces) {
  for (const Kind kind : {Kind::kSplit, Kind::kConcat}) {
    const char* argument = kind == Kind::kSplit ? "num_outputs" : "num_inputs";
    Case c = SmallCase(kind);
    c.pieces = 0;
    ExpectCreateFails(c, kInvalid, {argument, "0"});
    c.pieces = SPK_MAX_PIECES + 1;
    ExpectCreateFails(c, kUnsupported, {argument, "1048577", "1048576"});
    c.pieces = SIZE_MAX;
    ExpectCreateFails(c, kUnsupported, {argument});
  }
}

TEST(Refusal, Split) {
  ExpectInvalid(EqualSplit({2, 4}, 2, 2), {"axis", "2"});
  ExpectInvalid(EqualSplit({2, 4}, -3, 2), {"axis", "-3"});
  ExpectInvalid(EqualSplit({2, 4}, int64_t{1} << 32, 2), {"axis", "4294967296"});
  ExpectInvalid(EqualSplit({}, 0, 1), {"axis", "0"});
  ExpectInvalid(EqualSplit({2, 4}, 1, 3), {"3", "4"});
  ExpectInvalid(Split({4}, 0, {1, 2}), {"sizes", "3", "4"});
  ExpectInvalid(Split({4}, 0, {3, 2}), {"sizes", "4"});
  ExpectInvalid(Split({4}, 0, {5, -1}), {"sizes", "5"});
  ExpectInvalid(Split({4}, 0, {2, -2, 4}), {"sizes[1]", "-2"});
  ExpectInvalid(Split({4}, 0, {-1, -1}), {"sizes[1]", "-1"});
  ExpectInvalid(Split({4}, 0, {INT64_MAX, INT64_MAX, 6}), {"sizes"});
  ExpectInvalid(Split({4}, 0, {int64_t{1} << 32, 4}), {"sizes"});
}

TEST(Refusal, Concat) {
  ExpectInvalid(Concat({{2, 3}, {2, 3}}, 2), {"axis", "2"});
  ExpectInvalid(Concat({{}, {}}, 0), {"axis", "0"});
  ExpectInvalid(Concat({{2, 1, 2}, {2, 1, 64}}, 1), {"shapes[1][2]", "64"});
  ExpectInvalid(Concat({{2, 3}, {0, 7}}, 0), {"shapes[1][1]", "7"});
  ExpectInvalid(Concat({{0, kMaxSize}, {0, kMaxSize}, {0, 3}}, 1), {"PTRDIFF_MAX"});
  ExpectInvalid(Concat({{1}, {SIZE_MAX}}, 0), {"shapes[1]"});
  ExpectInvalid(Concat({{kMaxSize / 4}, {1}}, 0), {"PTRDIFF_MAX"});
}

TEST(Refusal, Transpose) {
  ExpectInvalid(Transpose({3, 1}, {0, 0}), {"perm[1]", "0"});
  ExpectInvalid(Transpose({3, 1}, {1, -1}), {"perm[1]", "-1"});
  ExpectInvalid(Transpose({3, 1}, {0, 2}), {"perm[1]", "2"});
  ExpectInvalid(Transpose({3, 1}, {-3, 0}), {"perm[0]", "-3"});
  ExpectInvalid(Transpose({3, 1}, {int64_t{1} << 32, 1}), {"perm[0]", "4294967296"});
}

TEST(Refusal, DepthToSpaceAndBack) {
  const size_t root = size_t{1} << (4 * sizeof(size_t));
  const auto order = spk_block_order_dcr;
  for (const auto make : {DepthToSpace, SpaceToDepth}) {
    ExpectInvalid(make(spk_layout_nchw, order, {4, 4, 4}, 2), {"rank", "3"});
    ExpectInvalid(make(spk_layout_nchw, order, {1, 4, 4, 4}, 0), {"block_size", "0"});
    ExpectInvalid(make(spk_layout_nchw, order, {1, 4, 4, 4}, root), {"block_size"});
    ExpectInvalid(make(spk_layout_nchw, order, {1, 6, 4, 5}, 2), {"block_size", "2"});
    ExpectInvalid(make(spk_layout_nhwc, order, {1, 5, 4, 6}, 2), {"block_size", "2"});
  }
  ExpectInvalid(DepthToSpace(spk_layout_nchw, order, {0, 4, kMaxSize, 1}, 2),
                {"block_size", "overflow"});
  ExpectInvalid(SpaceToDepth(spk_layout_nchw, order, {0, kMaxSize, 2, 2}, 2),
                {"block_size", "overflow"});
}

TEST(Refusal, TileAndBroadcast) {
  ExpectInvalid(Tile({2, 3}, {1, -1}), {"repeats[1]", "-1"});
  ExpectInvalid(Tile({0, 4}, {1, int64_t{1} << 62}), {"repeats[1]"});
  ExpectInvalid(Tile({2}, {PTRDIFF_MAX / 4}), {"PTRDIFF_MAX"});
  ExpectInvalid(Broadcast({2, 3}, {4}), {"target_shape[0]", "4"});
  ExpectInvalid(Broadcast({2}, {0}), {"target_shape[0]", "0"});
  ExpectInvalid(Broadcast({1}, {0, SIZE_MAX}), {"target_shape[1]"});
  ExpectInvalid(Broadcast({kMaxSize / 4, 1}, {2}), {"PTRDIFF_MAX"});
  ExpectReshapeFails(Broadcast({1}, Shape(17, 1)), kUnsupported, {"rank", "17"});
}

TEST(Refusal, ReductionsThatATypeLacks) {
  for (int type = 0; type <= spk_datatype_bool; ++type) {
    for (int reduction = 0; reduction <= spk_reduce_l2; ++reduction) {
      const Case c = Reduce(static_cast<spk_reduction>(reduction), static_cast<spk_datatype>(type),
                            {3, 5}, {1});
      if (reference::CanCreate(c)) {
        ExpectRight(c);
      } else {
        ExpectCreateFails(c, kUnsupported, {"reduction"});
      }
    }
  }
}

TEST(Refusal, Quantization) {
  const auto mean = [](spk_datatype type) { return Reduce(spk_reduce_mean, type, {}, {}); };
  const spk_quantization plain{0, 1};
  for (const float scale : {0.0F, -1.0F, INFINITY, NAN}) {
    ExpectCreateFails(mean(spk_datatype_i8).WithQuantization({0, scale}, plain), kInvalid,
                      {"input", "scale"});
    ExpectCreateFails(mean(spk_datatype_u8).WithQuantization(plain, {0, scale}), kInvalid,
                      {"output", "scale"});
  }
  ExpectCreateFails(mean(spk_datatype_i8).WithQuantization({128, 1}, plain), kInvalid,
                    {"input", "zero_point", "128"});
  ExpectCreateFails(mean(spk_datatype_i8).WithQuantization({-129, 1}, plain), kInvalid, {"-129"});
  ExpectCreateFails(mean(spk_datatype_u8).WithQuantization(plain, {-1, 1}), kInvalid,
                    {"output", "zero_point", "-1"});
  ExpectCreateFails(mean(spk_datatype_u8).WithQuantization(plain, {256, 1}), kInvalid, {"256"});
  ExpectCreateFails(mean(spk_datatype_i16).WithQuantization({32768, 1}, plain), kInvalid,
                    {"32768"});
  ExpectCreateFails(mean(spk_datatype_f32).WithQuantization(plain, plain), kInvalid,
                    {"input", "NULL"});
  Case only_output = mean(spk_datatype_i32);
  only_output.output_quantization = plain;
  ExpectCreateFails(only_output, kInvalid, {"output", "NULL"});
  for (const spk_reduction reduction : {spk_reduce_max, spk_reduce_min}) {
    const Case c = Reduce(reduction, spk_datatype_i8, {}, {});
    ExpectCreateFails(c.WithQuantization(plain, {1, 1}), kInvalid, {"output", "zero point 1"});
    ExpectCreateFails(c.WithQuantization(plain, {0, 2}), kInvalid, {"output", "scale 2"});
  }
}

TEST(Refusal, Reduce) {
  const auto sum = [](const Shape& shape, const Ints& axes) {
    return Reduce(spk_reduce_sum, spk_datatype_f32, shape, axes);
  };
  ExpectInvalid(sum({2, 3}, {0, 2}), {"axes[1]", "2"});
  ExpectInvalid(sum({2, 3}, {-3}), {"axes[0]", "-3"});
  ExpectInvalid(sum({2, 3}, {int64_t{1} << 32}), {"axes[0]", "4294967296"});
  ExpectInvalid(sum({}, {0}), {"axes[0]", "0"});
  ExpectInvalid(sum({0, kMaxSize}, {0}), {"PTRDIFF_MAX"});
}

TEST(Refusal, ViewsOutsideTheirBuffer) {
  for (const spk_view& view : {
           View({4}, {1}, 1, 4),
           View({4}, {1}, -1, 9),
           View({4}, {-1}, 2, 9),
           View({}, {}, 0, 0),
           View({2, 3}, {3, 1}, 0, 5),
           View({2}, {int64_t{1} << 32}, 0, 9),
           View({2}, {1}, int64_t{1} << 32, 9),
           View({3}, {INT64_MIN}, 0, 9),
           View({5}, {int64_t{1} << 62}, 0, 9),
           View({2, 2, 2}, {INT64_MAX, INT64_MAX, 2}, 0, 9),
           View({2}, {1}, INT64_MAX, kMaxSize / 4),
           View({2}, {PTRDIFF_MAX / 2}, 0, kMaxSize),
       }) {
    const Ints no_pads(view.rank);
    ExpectInvalid(Copy(view, std::nullopt), {"input"});
    ExpectInvalid(Copy(std::nullopt, view), {"output"});
    ExpectInvalid(Convert(spk_datatype_f32, spk_datatype_u8, view, std::nullopt), {"input"});
    ExpectInvalid(Convert(spk_datatype_u8, spk_datatype_f32, std::nullopt, view), {"output"});
    ExpectInvalid(Pad(spk_pad_edge, {}, no_pads, no_pads).WithInputView(view), {"input"});
    ExpectInvalid(Reduce(spk_reduce_max, spk_datatype_f32, {}, {}).WithInputView(view), {"input"});
  }
}

TEST(Refusal, Copy) {
  const spk_view dense = reference::DenseView({2, 3});
  ExpectInvalid(Copy(dense, reference::DenseView({2, 4})), {"shape[1]", "4"});
  ExpectInvalid(Copy(dense, reference::DenseView({6})), {"rank"});
  // The last has distinct elements, but its axes interleave.
  for (const Ints& strides : {Ints{0, 1}, Ints{2, 1}, Ints{1, 1}, Ints{-2, 1}, Ints{3, 2}}) {
    ExpectInvalid(Copy(dense, View({2, 3}, strides, 2, 99)), {"output", "strides"});
  }
}

TEST(Refusal, Convert) {
  const auto u8 = spk_datatype_u8;
  const auto f32 = spk_datatype_f32;
  const spk_view dense = reference::DenseView({2, 3});
  ExpectInvalid(Convert(u8, f32, std::nullopt, std::nullopt), {"NULL"});
  ExpectInvalid(Convert(u8, f32, dense, reference::DenseView({2, 4})), {"shape[1]", "4"});
  ExpectInvalid(Convert(u8, f32, dense, reference::DenseView({6})), {"rank"});
  ExpectInvalid(Convert(u8, f32, dense, View({2, 3}, {2, 1}, 0, 99)), {"output", "strides"});
  // Each fits in memory on one side only.
  const spk_view half = reference::DenseView({kMaxSize / 2});
  ExpectInvalid(Convert(u8, f32, half, std::nullopt), {"PTRDIFF_MAX"});
  ExpectInvalid(Convert(f32, u8, std::nullopt, half), {"PTRDIFF_MAX"});
  ExpectInvalid(Convert(u8, u8, half, half).WithScaling(Scaling{{kMaxSize / 2}}, {}),
                {"input_scaling_shape"});

  const Case c = Convert(u8, f32, {6, 8});
  ExpectInvalid(c.WithScaling(Scaling{{6, 4}}, {}), {"input_scaling_shape[1]", "4", "8"});
  ExpectInvalid(c.WithScaling({}, Scaling{{0, 1}}), {"output_scaling_shape[0]", "0", "6"});
  for (const spk_datatype type : {spk_datatype_f64, spk_datatype_i64, spk_datatype_bool}) {
    for (const Case& cast : {Convert(type, f32, {4}), Convert(f32, type, {4})}) {
      ExpectReshapeFails(cast.WithScaling(Scaling{{1}}, {}), kUnsupported, {"scal"});
      ExpectReshapeFails(cast.WithScaling({}, Scaling{{1}}), kUnsupported, {"scal"});
    }
  }
}

TEST(Refusal, IndexTypes) {
  for (const Kind kind : {Kind::kGather, Kind::kScatter, Kind::kArgReduce}) {
    for (const spk_datatype type : kAllTypes) {
      const Case c = SmallCase(kind).WithIndexType(type);
      if (!reference::CanCreate(c)) ExpectCreateFails(c, kUnsupported, {"index_type"});
    }
  }
}

TEST(Refusal, GatherAndScatter) {
  for (const Kind kind : {Kind::kGather, Kind::kScatter}) {
    const auto expect = [&](const Case& c, Fragments fragments) {
      ExpectInvalid(c.WithKind(kind), fragments);
    };
    expect(Gather({2, 3}, {4}, 2), {"axis", "2"});
    expect(Gather({2, 3}, {4}, -3), {"axis", "-3"});
    expect(Gather({}, {4}, 0), {"axis", "0"});
    expect(Gather({2, 3}, {2, 3}, 1, 2), {"batch_dims", "2"});
    expect(Gather({2, 3, 4}, {2}, 2, 2), {"batch_dims", "2"});
    expect(Gather({2, 3}, {2}, 1, SIZE_MAX), {"batch_dims"});
    expect(Gather({2, 3}, {5, 4}, 1, 1), {"indices_shape[0]", "5", "2"});
    expect(Gather({2, 3}, {0, kMaxSize + 1}, 0), {"indices_shape[1]"});
    expect(Gather({2}, {kMaxSize / 2}, 0).WithElementSize(1), {"indices_shape[0]", "PTRDIFF_MAX"});
    expect(Gather({2, kMaxSize / 8}, {3}, 0), {"PTRDIFF_MAX"});
    ExpectReshapeFails(Gather({2}, Shape(17, 1), 0).WithKind(kind), kUnsupported,
                       {"indices_rank", "17"});
    ExpectReshapeFails(Gather(Shape(9, 1), Shape(9, 1), 0).WithKind(kind), kUnsupported, {"17"});

    expect(GatherElements({2, 3}, {2}, 0), {"indices_rank", "1"});
    expect(GatherElements({2, 3}, {9, 4}, 0), {"indices_shape[1]", "4", "3"});
    expect(GatherElements({2, 3}, {2, 3}, 2), {"axis", "2"});
    Case batched = GatherElements({2, 3}, {2, 3}, 1);
    batched.batch_dims = 1;
    expect(batched, {"batch_dims", "1"});

    expect(GatherNd({2, 3}, {}), {"indices_rank", "0"});
    expect(GatherNd({2, 3}, {2}, 1), {"batch_dims", "1"});
    expect(GatherNd({2, 3}, {4, 0}), {"indices_shape[1]", "0"});
    expect(GatherNd({2, 3}, {4, 3}), {"indices_shape[1]", "3"});
    expect(GatherNd({2, 3}, {2, 2}, 1), {"indices_shape[1]", "2"});
    expect(GatherNd({2, 3}, {5, 1}, 1), {"indices_shape[0]", "5", "2"});
    expect(GatherNd({2}, {2, 1, 1}, 2), {});
    Case with_axis = GatherNd({2, 3}, {4, 1});
    with_axis.axis = 1;
    expect(with_axis, {"axis", "1"});
  }
}

TEST(Refusal, ArgReduce) {
  const auto arg_max = [](const Shape& shape, int64_t axis) {
    return ArgReduce(spk_reduce_max, spk_datatype_u8, shape, axis);
  };
  ExpectCreateFails(ArgReduce(spk_reduce_sum, spk_datatype_f32, {}, 0), kInvalid, {"reduction"});
  ExpectInvalid(arg_max({2, 3}, 2), {"axis", "2"});
  ExpectInvalid(arg_max({2, 3}, INT64_MIN), {"axis"});
  ExpectInvalid(arg_max({}, 0), {"axis", "0"});
  ExpectInvalid(arg_max({2, 0}, 1), {"shape[1]", "0"});
  ExpectInvalid(arg_max({kMaxSize / 2, 1}, 1), {"PTRDIFF_MAX"});
  if constexpr (sizeof(size_t) == 8) {
    const Case fits = arg_max({size_t{INT32_MAX} + 1}, 0);
    EXPECT_EQ(Reshape(Operator(fits).get(), fits), kSuccess);
    ExpectInvalid(arg_max({size_t{INT32_MAX} + 2}, 0), {"shape[0]", "2147483649"});
  }
}

TEST(Refusal, PrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Case wrong = Slice({4}, {5}, {1});
  const spk_status status = Reshape(Operator(wrong).get(), wrong);
  const std::string fault = Check(SmallCase(Kind::kSlice));
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(status, kInvalid);
  EXPECT_EQ(fault, "");
}

}  // namespace
}  // namespace spk::test
