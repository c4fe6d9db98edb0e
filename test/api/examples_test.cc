// Answers written out in full. They pin the meaning of each argument, for the reference too.
#include <cmath>
#include <numeric>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

// The inputs hold the bytes 1, 2, 3 and so on.
void ExpectOutputs(const Case& wide, const std::vector<Shape>& shapes, const Tensors& outputs) {
  const Case c = wide.WithElementSize(1);
  SCOPED_TRACE(ToString(c));
  ASSERT_EQ(reference::OutputShapes(c), shapes);
  Tensors inputs;
  size_t next = 1;
  for (const size_t capacity : reference::InputCapacities(c)) {
    Bytes& input = inputs.emplace_back(capacity);
    std::iota(input.begin(), input.end(), static_cast<uint8_t>(next));
    next += capacity;
  }
  EXPECT_EQ(CheckOutputs(c, inputs, outputs), "");
  EXPECT_EQ(OutputsFor(c, inputs), outputs);
}

void ExpectOutput(const Case& c, const Shape& shape, const Bytes& output) {
  ExpectOutputs(c, {shape}, {output});
}

TEST(Examples, Slice) {
  ExpectOutput(Slice({2, 3}, {0, 1}, {-1, -1}), {2, 2}, {2, 3, 5, 6});
  ExpectOutput(Slice({4}, {4}, {0}), {0}, {});
  ExpectOutput(Slice({4}, {4}, {-1}), {0}, {});
  ExpectOutput(Slice({}, {}, {}), {}, {1});
}

TEST(Examples, StridedSliceRanges) {
  ExpectOutput(StridedSlice({5}, {-4}, {-1}), {3}, {2, 3, 4});
  ExpectOutput(StridedSlice({5}, {-99}, {99}, {2}), {3}, {1, 3, 5});
  ExpectOutput(StridedSlice({5}, {99}, {-99}, {-3}), {2}, {5, 2});
  ExpectOutput(StridedSlice({5}, {3}, {-1}, {-1}), {0}, {});
  ExpectOutput(StridedSlice({5}, {-99}, {-99}, {-1}), {0}, {});
  ExpectOutput(StridedSlice({4}, {-1}, {INT64_MAX}, {-1}), {0}, {});
  ExpectOutput(StridedSlice({2, 2}, {INT64_MIN}, {INT64_MAX}, {INT64_MAX}), {1, 2}, {1, 2});
  ExpectOutput(StridedSlice({2, 2}, {INT64_MAX}, {INT64_MIN}, {INT64_MIN}), {1, 2}, {3, 4});
  ExpectOutput(StridedSlice({2, 3}, {1}, {INT64_MAX}).WithAxes({-1}), {2, 2}, {2, 3, 5, 6});
}

TEST(Examples, StridedSliceClampsABackwardBeginOnRequest) {
  const uint32_t flag = SPK_FLAG_CLAMP_BACKWARD_BEGIN;
  ExpectOutput(StridedSlice({5}, {-99}, {-99}, {-1}).WithFlags(flag), {1}, {1});
  ExpectOutput(StridedSlice({0}, {-99}, {-99}, {-1}).WithFlags(flag), {0}, {});
}

TEST(Examples, StridedSliceMasks) {
  const Case backward = StridedSlice({4}, {2}, {1}, {-1});
  ExpectOutput(backward.WithMask(&Masks::begin, 1), {2}, {4, 3});
  ExpectOutput(backward.WithMask(&Masks::end, 1), {3}, {3, 2, 1});
  ExpectOutput(backward.WithMask(&Masks::ellipsis, ~1U), {1}, {3});

  const Case last = StridedSlice({4}, {-1}, {0}).WithMask(&Masks::shrink, 1);
  ExpectOutput(last, {}, {4});
  ExpectOutput(last.WithMask(&Masks::begin, 1), {}, {4});
  ExpectOutput(last.WithMask(&Masks::new_axis, 1), {1, 4}, {1, 2, 3, 4});
  ExpectOutput(last.WithMask(&Masks::new_axis, 1).WithMask(&Masks::ellipsis, 1), {4}, {1, 2, 3, 4});

  // Bit 1 belongs to the second entry, which here is the third axis.
  const Case tail = StridedSlice({2, 1, 3}, {0, 1}, {0, 0}).WithMask(&Masks::ellipsis, 1);
  ExpectOutput(tail.WithMask(&Masks::end, 2), {2, 1, 2}, {2, 3, 5, 6});
}

TEST(Examples, StridedSliceWithEveryEntry) {
  Case c = StridedSlice(Shape(16, 1), Ints(32), Ints(32));
  c.masks.shrink = 0x55555555;
  c.masks.new_axis = 0xAAAAAAAA;
  ExpectOutput(c, Shape(16, 1), {1});
}

TEST(Examples, PadModes) {
  const auto padded = [](spk_pad_mode mode) { return Pad(mode, {3}, {1}, {2}).WithValue({9}); };
  ExpectOutput(padded(spk_pad_constant), {6}, {9, 1, 2, 3, 9, 9});
  ExpectOutput(padded(spk_pad_reflect), {6}, {2, 1, 2, 3, 2, 1});
  ExpectOutput(padded(spk_pad_symmetric), {6}, {1, 1, 2, 3, 3, 2});
  ExpectOutput(padded(spk_pad_edge), {6}, {1, 1, 2, 3, 3, 3});
  ExpectOutput(padded(spk_pad_wrap), {6}, {3, 1, 2, 3, 1, 2});
  ExpectOutput(Pad(spk_pad_constant, {1}, {1}, {0}), {2}, {0, 1});
  ExpectOutput(Pad(spk_pad_edge, {}, {}, {}), {}, {1});
}

TEST(Examples, PadsLongerThanTheAxis) {
  const auto unbounded = [](spk_pad_mode mode, size_t extent) {
    return Pad(mode, {extent}, {0}, {5}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR);
  };
  ExpectOutput(unbounded(spk_pad_reflect, 3), {8}, {1, 2, 3, 2, 1, 2, 3, 2});
  ExpectOutput(unbounded(spk_pad_reflect, 1), {6}, {1, 1, 1, 1, 1, 1});
  ExpectOutput(unbounded(spk_pad_symmetric, 2), {7}, {1, 2, 2, 1, 1, 2, 2});
  ExpectOutput(unbounded(spk_pad_wrap, 2), {7}, {1, 2, 1, 2, 1, 2, 1});
  ExpectOutput(Pad(spk_pad_symmetric, {2}, {2}, {2}), {6}, {2, 1, 1, 2, 2, 1});
}

TEST(Examples, PadOfNamedAxes) {
  const Case c = Pad(spk_pad_edge, {1, 2}, {1}, {0});
  ExpectOutput(c, {2, 2}, {1, 2, 1, 2});
  ExpectOutput(c.WithAxes({-1}), {1, 3}, {1, 1, 2});
}

TEST(Examples, PadCropsFirst) {
  ExpectOutput(Pad(spk_pad_wrap, {4}, {-2}, {3}), {5}, {3, 4, 3, 4, 3});
  ExpectOutput(Pad(spk_pad_reflect, {4}, {2}, {-2}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR), {4},
               {1, 2, 1, 2});
  ExpectOutput(Pad(spk_pad_constant, {2}, {-3}, {4}).WithValue({9}), {3}, {9, 9, 9});
  ExpectOutput(Pad(spk_pad_constant, {0}, {1}, {1}).WithValue({9}), {2}, {9, 9});
  ExpectOutput(Pad(spk_pad_edge, {2}, {-1}, {-1}), {0}, {});
  ExpectOutput(Pad(spk_pad_reflect, {0, 3}, {0, 1}, {0, 1}), {0, 5}, {});
}

TEST(Examples, Split) {
  ExpectOutputs(EqualSplit({2, 4}, -1, 2), {{2, 2}, {2, 2}}, {{1, 2, 5, 6}, {3, 4, 7, 8}});
  ExpectOutputs(Split({4}, 0, {-1, 0, 1}), {{3}, {0}, {1}}, {{1, 2, 3}, {}, {4}});
  ExpectOutputs(Split({0}, 0, {0, -1}), {{0}, {0}}, {{}, {}});
  ExpectOutputs(EqualSplit({5}, 0, 4).WithFlags(SPK_FLAG_UNEVEN_SPLIT), {{2}, {2}, {1}, {0}},
                {{1, 2}, {3, 4}, {5}, {}});
}

TEST(Examples, SplitSkipsUnwantedOutputs) {
  Case c = EqualSplit({2, 3}, 1, 3);
  const Bytes untouched(2, GuardedBuffer::kCanary);
  c.unwanted = {0, 2};
  ExpectOutputs(c, {{2, 1}, {2, 1}, {2, 1}}, {untouched, {2, 5}, untouched});
  c.unwanted = {0, 1, 2};
  ExpectOutputs(c, {{2, 1}, {2, 1}, {2, 1}}, {untouched, untouched, untouched});
}

TEST(Examples, Concat) {
  ExpectOutput(Concat({{2, 1}, {2, 0}, {2, 2}}, 1), {2, 3}, {1, 3, 4, 2, 5, 6});
}

TEST(Examples, Transpose) {
  ExpectOutput(Transpose({2, 3}), {3, 2}, {1, 4, 2, 5, 3, 6});
  ExpectOutput(Transpose({2, 1, 3}, {1, -1, 0}), {1, 3, 2}, {1, 4, 2, 5, 3, 6});
}

TEST(Examples, DepthToSpaceAndBack) {
  const Bytes in_order = {1, 2, 3, 4, 5, 6, 7, 8};
  const Bytes dealt = {1, 3, 5, 7, 2, 4, 6, 8};
  const Bytes zipped = {1, 5, 2, 6, 3, 7, 4, 8};
  const auto nchw = spk_layout_nchw;
  const auto nhwc = spk_layout_nhwc;
  ExpectOutput(DepthToSpace(nchw, spk_block_order_dcr, {1, 8, 1, 1}, 2), {1, 2, 2, 2}, dealt);
  ExpectOutput(DepthToSpace(nchw, spk_block_order_crd, {1, 8, 1, 1}, 2), {1, 2, 2, 2}, in_order);
  ExpectOutput(DepthToSpace(nhwc, spk_block_order_dcr, {1, 1, 1, 8}, 2), {1, 2, 2, 2}, in_order);
  ExpectOutput(DepthToSpace(nhwc, spk_block_order_crd, {1, 1, 1, 8}, 2), {1, 2, 2, 2}, zipped);
  ExpectOutput(SpaceToDepth(nchw, spk_block_order_dcr, {1, 2, 2, 2}, 2), {1, 8, 1, 1}, zipped);
  ExpectOutput(SpaceToDepth(nhwc, spk_block_order_crd, {1, 2, 2, 2}, 2), {1, 1, 1, 8}, dealt);
}

TEST(Examples, TileAndBroadcast) {
  ExpectOutput(Tile({2, 1}, {2, 2}), {4, 2}, {1, 1, 2, 2, 1, 1, 2, 2});
  ExpectOutput(Tile({2}, {0}), {0}, {});
  ExpectOutput(Broadcast({2, 1}, {1, 1, 3}), {1, 2, 3}, {1, 1, 1, 2, 2, 2});
  ExpectOutput(Broadcast({1}, {0}), {0}, {});
}

TEST(Examples, Copy) {
  const uint8_t gap = GuardedBuffer::kCanary;
  ExpectOutput(Copy(View({2, 2}, {0, -2}, 3, 4), std::nullopt), {2, 2}, {4, 2, 4, 2});
  ExpectOutput(Copy(std::nullopt, View({2}, {-2}, 3, 5)), {2}, {gap, 2, gap, 1, gap});
  ExpectOutput(Pad(spk_pad_edge, {}, {1}, {1}).WithInputView(View({2}, {-2}, 2, 3)), {4},
               {3, 3, 1, 1});
}

// The x87 unit would set the quiet bit of whatever looks like a signalling NaN.
TEST(Examples, SignallingNansMoveUnchanged) {
  for (const size_t size : {4, 8}) {
    const Bytes nan = size == 4 ? Bytes{1, 0, 0x80, 0x7F} : Bytes{1, 0, 0, 0, 0, 0, 0xF0, 0x7F};
    for (const size_t channels : {2, 3, 4, 16}) {
      const Tensors nans = {Repeat(nan, 64 * channels)};
      EXPECT_EQ(OutputsFor(Transpose({64, channels}).WithElementSize(size), nans), nans);
      EXPECT_EQ(OutputsFor(Transpose({channels, 64}).WithElementSize(size), nans), nans);
    }
  }
}

void ExpectAnswer(const Case& c, const Tensors& inputs, const Bytes& output) {
  SCOPED_TRACE(ToString(c));
  EXPECT_EQ(CheckOutputs(c, inputs, {output}), "");
  EXPECT_EQ(OutputsFor(c, inputs), Tensors{output});
}

Bytes F32(const std::vector<double>& values) { return EncodeFloats(spk_datatype_f32, values); }
Bytes I32(const Ints& values) { return EncodeIntegers(spk_datatype_i32, values); }

TEST(Examples, Cast) {
  const auto expect = [](spk_datatype from, const Bytes& input, spk_datatype to, const Ints& bits) {
    ExpectAnswer(Convert(from, to, {bits.size()}), {input, {}, {}, {}, {}},
                 EncodeIntegers(to, bits));
  };
  const auto f32 = spk_datatype_f32;
  const auto f64 = spk_datatype_f64;
  const auto i32 = spk_datatype_i32;
  const auto i64 = spk_datatype_i64;
  expect(f32, F32({2.9, -2.9, 300, -300, NAN}), spk_datatype_i8, {2, -2, 127, -128, 0});
  expect(f32, F32({0x1p63, -HUGE_VAL, 0x1p40}), i64, {INT64_MAX, INT64_MIN, int64_t{1} << 40});
  expect(f32, F32({0, -0.0, 0.1, NAN}), spk_datatype_bool, {0, 0, 1, 1});
  expect(i32, I32({300, -1, 256}), spk_datatype_u8, {44, 255, 0});
  expect(i32, I32({0, 256}), spk_datatype_bool, {0, 1});
  expect(spk_datatype_bool, {0, 1, 200}, i32, {0, 1, 1});
  // The last of each is just past a tie, which a rounding to f32 would hide.
  expect(f64, EncodeFloats(f64, {-0.0, 65519, 1e9, 1 + 0x1p-11 + 0x1p-40}), spk_datatype_f16,
         {0x8000, 0x7BFF, 0x7C00, 0x3C01});
  expect(i32, I32({0x40400000, 0x40400001}), spk_datatype_bf16, {0x4E80, 0x4E81});
  expect(i64, EncodeIntegers(i64, {0x4040000000000000, 0x4040000000000001}), spk_datatype_bf16,
         {0x5E80, 0x5E81});
}

TEST(Examples, ScaledConvert) {
  const auto f32 = spk_datatype_f32;
  const auto u8 = spk_datatype_u8;
  const Scaling whole{{1}};
  // The zero point is added after the rounding, so that 1 / 2 + 11 is 11.
  ExpectAnswer(Convert(f32, u8, {6}).WithScaling({}, whole),
               {F32({1, 3, 5, -99, 999, NAN}), {}, {}, F32({2}), F32({11})},
               {11, 13, 13, 0, 255, 11});
  ExpectAnswer(Convert(f32, spk_datatype_i32, {2}).WithScaling({}, whole),
               {F32({0x1p30, -HUGE_VAL}), {}, {}, F32({1}), F32({1.4})},
               I32({(1 << 30) + 1, INT32_MIN}));
  ExpectAnswer(Convert(f32, u8, {2}).WithScaling({}, whole),
               {F32({-HUGE_VAL, 1}), {}, {}, F32({1}), F32({HUGE_VAL})}, {0, 255});
  ExpectAnswer(Convert(u8, f32, {2, 2}).WithScaling(Scaling{{2, 1}}, {}),
               {{1, 2, 3, 4}, F32({2, 10}), F32({1, 5}), {}, {}}, F32({0, 2, -20, -10}));
  ExpectAnswer(Convert(u8, u8, {2, 2}).WithScaling(Scaling{{1, 2}}, Scaling{{1, 1}}),
               {{10, 20, 30, 40}, F32({1, 3}), F32({10, 0}), F32({4}), F32({100})},
               {100, 115, 105, 130});
  // Only a scaled output adds a zero, which takes the sign off -0.
  const Scaling bare{{1}, false, false};
  const Tensors minus_zero = {F32({-0.0}), {}, {}, {}, {}};
  ExpectAnswer(Convert(f32, f32, {1}).WithScaling(bare, {}), minus_zero, F32({-0.0}));
  ExpectAnswer(Convert(f32, f32, {1}).WithScaling({}, bare), minus_zero, F32({0}));
}

TEST(Examples, Gather) {
  const auto expect = [](const Case& c, const Ints& indices, const Shape& shape,
                         const Bytes& output) {
    EXPECT_EQ(reference::OutputShapes(c), std::vector<Shape>{shape});
    ExpectAnswer(c.WithElementSize(1), {{1, 2, 3, 4, 5, 6}, I32(indices)}, output);
  };
  expect(Gather({3, 2}, {2}, 0), {-1, 0}, {2, 2}, {5, 6, 1, 2});
  expect(Gather({2, 3}, {}, -1), {1}, {2}, {2, 5});
  expect(Gather({2, 3}, {2, 1}, 1), {2, 0}, {2, 2, 1}, {3, 1, 6, 4});
  expect(Gather({2, 3}, {2, 1}, 1, 1), {2, 0}, {2, 1}, {3, 4});
  expect(GatherElements({2, 3}, {3, 2}, 0), {1, 0, 0, 0, -1, 1}, {3, 2}, {4, 2, 1, 2, 4, 5});
  expect(GatherNd({2, 3}, {2, 2}), {1, 0, 0, -1}, {2}, {4, 3});
  expect(GatherNd({2, 3}, {1}), {1}, {3}, {4, 5, 6});
  expect(GatherNd({2, 3}, {2, 1}, 1), {2, 0}, {2}, {3, 4});
}

TEST(Examples, Scatter) {
  constexpr uint8_t kOld = GuardedBuffer::kCanary;
  const auto expect = [](const Case& c, const Ints& indices, const Bytes& output) {
    ExpectAnswer(c.WithKind(Kind::kScatter).WithElementSize(1), {{1, 2, 3, 4}, I32(indices)},
                 output);
  };
  expect(Gather({3, 2}, {2}, 0), {-1, 0}, {3, 4, kOld, kOld, 1, 2});
  expect(Gather({3}, {4}, 0), {2, 0, -1, 0}, {4, kOld, 3});
  expect(GatherElements({2, 3}, {2, 2}, 1), {2, 0, 1, 1}, {2, kOld, 1, kOld, 4, kOld});
  expect(GatherNd({2, 1, 2}, {2, 2}), {1, 0, -1, -1}, {kOld, kOld, 3, 4});
}

TEST(Examples, ArgReduce) {
  const auto expect = [](spk_reduction reduction, const std::vector<double>& values, int64_t first,
                         int64_t last) {
    const Case c = ArgReduce(reduction, spk_datatype_f32, {values.size()}, 0);
    ExpectAnswer(c, {F32(values)}, I32({first}));
    ExpectAnswer(c.WithFlags(SPK_FLAG_LAST_INDEX), {F32(values)}, I32({last}));
  };
  expect(spk_reduce_max, {1, 7, 3, 7, 2}, 1, 3);
  expect(spk_reduce_max, {-1, -0.0, 0, -0.0}, 1, 3);
  expect(spk_reduce_min, {1, 0, -0.0, 0}, 1, 3);
  expect(spk_reduce_max, {HUGE_VAL, -NAN, NAN, 1}, 1, 2);
  expect(spk_reduce_min, {-HUGE_VAL, NAN, -NAN, 1}, 1, 2);
  ExpectAnswer(ArgReduce(spk_reduce_max, spk_datatype_bool, {3}, 0), {{0, 1, 9}}, I32({1}));
  const Case columns = ArgReduce(spk_reduce_min, spk_datatype_u8, {2, 3}, -2);
  ExpectAnswer(columns, {{1, 200, 3, 4, 5, 3}}, I32({0, 1, 0}));
  EXPECT_EQ(reference::OutputShapes(columns.WithFlags(SPK_FLAG_KEEP_DIMS)),
            (std::vector<Shape>{{1, 3}}));
}

}  // namespace
}  // namespace spk::test
