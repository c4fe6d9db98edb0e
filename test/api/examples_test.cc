// Answers written out in full. They pin the meaning of each argument, for the reference too.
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

}  // namespace
}  // namespace spk::test
