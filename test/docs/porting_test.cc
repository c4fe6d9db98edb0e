// The expected values follow the rules of the library that each snippet stands in for.
#include "test/docs/snippet_fixture.h"

namespace spk::docs {
namespace {

using PortingPage = SnippetTest;

class PortingPageSlice : public SnippetTest {
 protected:
  void SetUp() override { ASSERT_OK(spk_create_strided_slice(kElementSize, 0, &op_)); }
};

// begin:end:stride on one axis.
struct Range {
  spk_strided_slice_spec Spec(uint32_t begin_mask = 0, uint32_t shrink_axis_mask = 0) const {
    return {1, &begin, &end, &stride, nullptr, begin_mask, 0, 0, 0, shrink_axis_mask};
  }

  int64_t begin;
  int64_t end;
  int64_t stride;
};

TEST_F(PortingPage, XnnpackTranspose) {
  ASSERT_OK(spk_create_transpose(kElementSize, 0, &op_));
  ASSERT_OK(TransposeLikeXnnpack(op_, 3, Sizes({1, 2, 3}), Sizes({2, 0, 1})));
  EXPECT_EQ(OutputShape(), (Shape{3, 1, 2}));
  EXPECT_EQ(RunOnIota(6), (Values{0, 3, 1, 4, 2, 5}));
  const Shape too_many(SPK_MAX_RANK + 1, 1);
  EXPECT_EQ(TransposeLikeXnnpack(op_, too_many.size(), too_many.data(), too_many.data()),
            spk_status_unsupported_parameter);
}

TEST_F(PortingPageSlice, XnnpackEndOfZeroIsOpen) {
  ASSERT_OK(SliceLikeXnnpackV3(op_, 2, Sizes({3, 4}), Ints({0, -2}), Ints({-1, 0})));
  EXPECT_EQ(RunOnIota(12), (Values{2, 3, 6, 7}));
}

TEST_F(PortingPage, XnnpackIgnoresAxesOutOfRange) {
  ASSERT_OK(spk_create_reduce(spk_reduce_sum, spk_datatype_i32, nullptr, nullptr, 0, &op_));
  ASSERT_OK(ReduceLikeXnnpack(op_, 3, Ints({2, -1, -3}), 2, Sizes({2, 3})));
  EXPECT_EQ(RunOnIota(6), (Values{3, 12}));
  EXPECT_EQ(ReduceLikeXnnpack(op_, 1, Ints({2}), 2, Sizes({2, 3})), spk_status_invalid_parameter);
}

TEST_F(PortingPage, XnnpackStridedCopy) {
  Values output(5, -1);
  ASSERT_OK(spk_create_copy(kElementSize, 0, &op_));
  ASSERT_OK(CopyLikeXnnpack(op_, 2, 2, 4, 3));
  RunInto(Iota(6).data(), output.data());
  EXPECT_EQ(output, (Values{0, 1, -1, 4, 5}));
}

TEST_F(PortingPage, XnnpackDepthToSpace) {
  ASSERT_OK(spk_create_copy(kElementSize, 0, &op_));
  ASSERT_OK(DepthToSpaceNchwToNhwc(op_, Sizes({1, 8, 1, 2}), 2));
  EXPECT_EQ(RunOnIota(16), (Values{0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15}));
}

TEST_F(PortingPage, XnnpackNormalizedSlice) {
  size_t offsets[SPK_MAX_RANK];
  size_t shape[SPK_MAX_RANK];
  size_t sizes[SPK_MAX_RANK];
  size_t rank = 0;
  ASSERT_OK(spk_normalize_slice(3, Sizes({0, 2, 0}), Sizes({4, 1, 3}), Sizes({4, 5, 3}), offsets,
                                shape, sizes, &rank));
  RightAlign(rank, 0, offsets);
  RightAlign(rank, 1, shape);
  EXPECT_EQ(Shape(offsets, offsets + 6), (Shape{0, 0, 0, 0, 0, 6}));
  EXPECT_EQ(Shape(shape, shape + 6), (Shape{1, 1, 1, 1, 4, 15}));
}

TEST_F(PortingPage, TensorFlowMirrorPad) {
  const int32_t paddings[] = {1, 0, 0, 2};
  const int32_t too_wide[] = {0, 0, 3, 0};
  ASSERT_OK(spk_create_pad(kElementSize, spk_pad_reflect, 0, &op_));
  ASSERT_OK(PadLikeTensorFlow(op_, 2, Sizes({2, 3}), paddings, nullptr));
  EXPECT_EQ(RunOnIota(6), (Values{3, 4, 5, 4, 3, 0, 1, 2, 1, 0, 3, 4, 5, 4, 3}));
  EXPECT_EQ(PadLikeTensorFlow(op_, 2, Sizes({2, 3}), too_wide, nullptr),
            spk_status_invalid_parameter);
}

TEST_F(PortingPage, TensorFlowDoesNotCrop) {
  const int32_t paddings[] = {-1, 0};
  ASSERT_OK(spk_create_pad(kElementSize, spk_pad_constant, 0, &op_));
  EXPECT_EQ(PadLikeTensorFlow(op_, 1, Sizes({3}), paddings, nullptr), spk_status_invalid_parameter);
}

TEST_F(PortingPageSlice, TfliteOffsetCountsFromTheResolvedBegin) {
  ASSERT_OK(StridedSliceLikeTflite(op_, 1, Sizes({6}), Range{-2, 2, 1}.Spec(), true));
  EXPECT_EQ(RunOnIota(6), (Values{4, 5}));
  ASSERT_OK(StridedSliceLikeTflite(op_, 1, Sizes({6}), Range{0, -2, -1}.Spec(1), true));
  EXPECT_EQ(RunOnIota(6), (Values{5, 4}));
  ASSERT_OK(StridedSliceLikeTflite(op_, 1, Sizes({6}), Range{1, 3, 1}.Spec(), false));
  EXPECT_EQ(RunOnIota(6), (Values{1, 2}));
}

TEST_F(PortingPageSlice, TfliteBeginMaskOverridesAShrunkIndex) {
  ASSERT_OK(StridedSliceLikeTflite(op_, 2, Sizes({3, 2}), Range{2, 3, 1}.Spec(1, 1), false));
  EXPECT_EQ(OutputShape(), Shape{2});
  EXPECT_EQ(RunOnIota(6), (Values{0, 1}));
}

TEST_F(PortingPage, TflitePadsWithTheZeroPoint) {
  const int32_t paddings[] = {1, 2};
  const int8_t input = 7;
  std::vector<int8_t> output(4);
  ASSERT_OK(spk_create_pad(1, spk_pad_constant, 0, &op_));
  ASSERT_OK(QuantizedPadLikeTflite(op_, 1, Sizes({1}), paddings, -128));
  RunInto(&input, output.data());
  EXPECT_EQ(output, (std::vector<int8_t>{-128, 7, -128, -128}));
}

TEST_F(PortingPage, TfjsSliceFillsInTheLastAxes) {
  ASSERT_OK(spk_create_slice(kElementSize, 0, &op_));
  ASSERT_OK(SliceLikeTfjs(op_, 3, Sizes({3, 2, 2}), 2, Ints({1, 1}), 1, Ints({1})));
  EXPECT_EQ(RunOnIota(12), (Values{6, 7}));
}

TEST_F(PortingPage, OnnxSliceClampsABackwardStart) {
  const Range range = {-10, -10, -1};
  const spk_strided_slice_spec spec = range.Spec();
  ASSERT_OK(CreateOnnxSlice(kElementSize, &op_));
  ASSERT_OK(spk_reshape_strided_slice(op_, 1, Sizes({4}), &spec));
  EXPECT_EQ(RunOnIota(4), Values{0});
}

TEST_F(PortingPage, OnnxPad) {
  ASSERT_OK(CreateOnnxPad(kElementSize, spk_pad_reflect, &op_));
  ASSERT_OK(ReshapeOnnxPad(op_, 2, Sizes({1, 3}), 2, Ints({1, 4}), nullptr, Ints({-1})));
  EXPECT_EQ(RunOnIota(3), (Values{1, 0, 1, 2, 1, 0, 1, 2}));
  ASSERT_OK(ReshapeOnnxPad(op_, 2, Sizes({1, 3}), 4, Ints({1, -1, 0, 0}), nullptr, nullptr));
  EXPECT_EQ(RunOnIota(3), (Values{1, 2, 1, 2}));
}

TEST_F(PortingPage, OnnxSplitShortensTheLastPiece) {
  ASSERT_OK(CreateOnnxSplit(kElementSize, 3, &op_));
  ASSERT_OK(spk_reshape_split(op_, 1, Sizes({7}), 0, nullptr));
  EXPECT_EQ(OutputShape(1), Shape{3});
  EXPECT_EQ(OutputShape(2), Shape{1});
}

TEST_F(PortingPage, OnnxReducesAllWithoutAxes) {
  ASSERT_OK(CreateOnnxReduce(spk_reduce_sum, spk_datatype_i32, true, false, &op_));
  ASSERT_OK(spk_reshape_reduce(op_, 2, Sizes({2, 3}), 0, nullptr));
  EXPECT_EQ(OutputShape(), (Shape{1, 1}));
  EXPECT_EQ(RunOnIota(6), Values{15});
}

TEST_F(PortingPage, OnnxNoopWithEmptyAxes) {
  ASSERT_OK(CreateOnnxReduce(spk_reduce_sum, spk_datatype_i32, true, true, &op_));
  ASSERT_OK(spk_reshape_reduce(op_, 2, Sizes({2, 3}), 0, nullptr));
  EXPECT_EQ(RunOnIota(6), Iota(6));
}

TEST_F(PortingPageSlice, NumpySubscript) {
  ASSERT_OK(SubscriptLikeNumpy(op_, 3, Sizes({2, 2, 5})));
  EXPECT_EQ(OutputShape(), (Shape{1, 2, 2}));
  EXPECT_EQ(RunOnIota(20), (Values{14, 12, 19, 17}));
}

TEST_F(PortingPage, NumpySplits) {
  std::vector<int64_t> sizes(4);
  SizesOfNumpySplit(7, 3, Ints({2, -1, 9}), sizes.data());
  EXPECT_EQ(sizes, (std::vector<int64_t>{2, 4, 1, 0}));
  SizesOfNumpyArraySplit(10, 4, sizes.data());
  EXPECT_EQ(sizes, (std::vector<int64_t>{3, 3, 2, 2}));
}

TEST_F(PortingPage, NumpyTileAlignsAtTheBack) {
  ASSERT_OK(spk_create_tile(kElementSize, 0, &op_));
  ASSERT_OK(TileLikeNumpy(op_, 1, Sizes({2}), 2, Ints({3, 1})));
  EXPECT_EQ(OutputShape(), (Shape{3, 2}));
  ASSERT_OK(TileLikeNumpy(op_, 2, Sizes({2, 1}), 1, Ints({2})));
  EXPECT_EQ(RunOnIota(2), (Values{0, 0, 1, 1}));
}

TEST_F(PortingPageSlice, AclReadsAnyNegativeEndAsTheEnd) {
  ASSERT_OK(ReshapeAclSlice(op_, 2, Sizes({4, 3}), 2, Ints({1, 0}), 2, Ints({-2, 2})));
  EXPECT_EQ(OutputShape(), (Shape{2, 3}));
  EXPECT_EQ(RunOnIota(12), (Values{1, 2, 3, 5, 6, 7}));
}

TEST_F(PortingPageSlice, AclClampsBeginToAnElement) {
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({3, 2}), 1, 1, 1, Range{9, 9, 1}.Spec()));
  EXPECT_EQ(RunOnIota(6), (Values{2, 5}));
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({3, 2}), 1, 1, 1, Range{-9, -9, -1}.Spec()));
  EXPECT_EQ(RunOnIota(6), (Values{0, 3}));
}

TEST_F(PortingPageSlice, AclMasksCountFromTheInnermostAxis) {
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({3, 2}), 1, 1, 1, Range{0, 0, -1}.Spec(1)));
  EXPECT_EQ(RunOnIota(6), (Values{2, 1, 5, 4}));
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({3, 2}), 1, 1, 1, Range{2, 0, 1}.Spec(1, 1)));
  EXPECT_EQ(OutputShape(), Shape{2});
  EXPECT_EQ(RunOnIota(6), (Values{0, 3}));
}

TEST_F(PortingPage, AclPermuteFromChwToHwc) {
  const uint32_t perm[] = {2, 0, 1};
  ASSERT_OK(spk_create_transpose(kElementSize, 0, &op_));
  ASSERT_OK(ReshapeAclPermute(op_, 3, Sizes({2, 1, 3}), 3, perm));
  EXPECT_EQ(OutputShape(), (Shape{1, 2, 3}));
  EXPECT_EQ(RunOnIota(6), (Values{0, 2, 4, 1, 3, 5}));
}

// In the tests of short vectors, the entries past a vector's length are decoys.
TEST_F(PortingPage, AclPermuteKeepsTheAxesPastItsVector) {
  const uint32_t perm[] = {2, 0, 1, 0};
  ASSERT_OK(spk_create_transpose(kElementSize, 0, &op_));
  ASSERT_OK(ReshapeAclPermute(op_, 4, Sizes({2, 1, 3, 2}), 3, perm));
  EXPECT_EQ(OutputShape(), (Shape{2, 1, 2, 3}));
  EXPECT_EQ(RunOnIota(12), (Values{0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11}));
}

TEST_F(PortingPage, AclPermuteRestoresOuterExtentsOfOne) {
  const uint32_t perm[] = {2, 0, 1};
  ASSERT_OK(spk_create_transpose(kElementSize, 0, &op_));
  ASSERT_OK(ReshapeAclPermute(op_, 2, Sizes({3, 2}), 3, perm));
  EXPECT_EQ(OutputShape(), (Shape{2, 3, 1}));
  EXPECT_EQ(RunOnIota(6), Iota(6));
}

TEST_F(PortingPageSlice, AclSliceTakesShortVectors) {
  ASSERT_OK(ReshapeAclSlice(op_, 2, Sizes({3, 3}), 1, Ints({1, 2}), 2, Ints({3, 2})));
  EXPECT_EQ(RunOnIota(9), (Values{1, 2, 4, 5}));
  ASSERT_OK(ReshapeAclSlice(op_, 2, Sizes({3, 3}), 2, Ints({0, 1}), 1, Ints({1, 2})));
  EXPECT_EQ(RunOnIota(9), (Values{3, 6}));
  EXPECT_EQ(ReshapeAclSlice(op_, 1, Sizes({3}), 1, Ints({0}), 2, Ints({1, 1})),
            spk_status_invalid_parameter);
}

TEST_F(PortingPageSlice, AclStridedSliceVectorsHaveLengthsOfTheirOwn) {
  const int64_t starts[] = {1, 1};
  const int64_t ends[] = {4, 3};
  const int64_t strides[] = {2, 2};
  const spk_strided_slice_spec spec = {2, starts, ends, strides, nullptr, 0, 0, 0, 0, 0};
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({4, 4}), 1, 2, 2, spec));
  EXPECT_EQ(RunOnIota(16), (Values{1, 3, 9, 11}));
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({4, 4}), 2, 1, 2, spec));
  EXPECT_EQ(RunOnIota(16), (Values{5, 7, 13, 15}));
  ASSERT_OK(ReshapeAclStridedSlice(op_, 2, Sizes({4, 4}), 2, 2, 1, spec));
  EXPECT_EQ(RunOnIota(16), (Values{5, 7, 9, 11}));
  EXPECT_EQ(ReshapeAclStridedSlice(op_, 1, Sizes({4}), 1, 1, 2, spec),
            spk_status_invalid_parameter);
}

}  // namespace
}  // namespace spk::docs
