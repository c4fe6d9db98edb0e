#include "test/docs/snippet_fixture.h"

namespace spk::docs {
namespace {

class ViewsPageCopy : public SnippetTest {
 protected:
  void SetUp() override { ASSERT_OK(spk_create_copy(kElementSize, 0, &op_)); }
};

using ViewsPage = SnippetTest;

TEST_F(ViewsPageCopy, CropToPlanarRgb) {
  ASSERT_OK(CropToPlanarRgb(op_, 3, 4, 1, 2, 2));
  EXPECT_EQ(OutputShape(), (Shape{3, 2, 2}));
  EXPECT_EQ(RunOnIota(48), (Values{26, 30, 42, 46, 25, 29, 41, 45, 24, 28, 40, 44}));
}

TEST_F(ViewsPageCopy, GetDenseCopiesColumnsButNotRows) {
  const float buffer[] = {0, 1, 2, 3, 4, 5};
  std::vector<float> scratch(3, -1);
  const float* dense = nullptr;
  spk_view row;
  ASSERT_OK(spk_view_init(&row, 2, Sizes({3, 2})));
  spk_view column = row;
  ASSERT_OK(spk_view_slice(&row, Ints({1, 0}), Ints({1, -1})));
  ASSERT_OK(spk_view_slice(&column, Ints({0, 1}), Ints({-1, 1})));

  ASSERT_OK(GetDense(op_, &row, buffer, scratch.data(), &dense));
  EXPECT_EQ(dense, buffer + 2);
  ASSERT_OK(GetDense(op_, &column, buffer, scratch.data(), &dense));
  EXPECT_EQ(dense, scratch.data());
  EXPECT_EQ(scratch, (std::vector<float>{1, 3, 5}));
}

TEST_F(ViewsPageCopy, SelectHeads) {
  const Values expected[] = {
      {0, 1, 12, 13, 2, 3, 14, 15}, {4, 16, 5, 17, 6, 18, 7, 19}, {8, 9, 20, 21, 10, 11, 22, 23}};
  for (int64_t part = 0; part < 3; ++part) {
    spk_view view;
    ASSERT_OK(SelectHeads(&view, 2, 2, 2, part));
    ASSERT_OK(spk_reshape_copy(op_, &view, nullptr));
    EXPECT_EQ(RunOnIota(24), expected[part]);
    EXPECT_EQ(spk_view_reshape(&view, 1, Sizes({8})), spk_status_unsupported_parameter);
  }
}

TEST_F(ViewsPageCopy, Focus) {
  ASSERT_OK(Focus(op_, 2, 2, 4));
  EXPECT_EQ(RunOnIota(16), (Values{0, 2, 8, 10, 4, 6, 12, 14, 1, 3, 9, 11, 5, 7, 13, 15}));
}

TEST_F(ViewsPageCopy, GrayToRgb) {
  ASSERT_OK(GrayToRgb(op_, 2));
  EXPECT_EQ(RunOnIota(2), (Values{0, 0, 0, 1, 1, 1}));
}

TEST_F(ViewsPageCopy, AppendTokens) {
  Values cache(8, -1);
  ASSERT_OK(AppendTokens(op_, Sizes({2, 4, 1}), 1, 2));
  RunInto(Iota(4).data(), cache.data());
  EXPECT_EQ(cache, (Values{-1, 0, 2, -1, -1, 1, 3, -1}));
  EXPECT_EQ(AppendTokens(op_, Sizes({2, 4, 1}), 3, 2), spk_status_invalid_parameter);
}

TEST_F(ViewsPageCopy, MoveTokensToFront) {
  Values cache = Iota(10);
  ASSERT_OK(MoveTokensToFront(op_, Sizes({2, 5, 1}), 3, 2));
  RunInto(cache.data(), cache.data());
  EXPECT_EQ(cache, (Values{3, 4, 2, 3, 4, 8, 9, 7, 8, 9}));

  ASSERT_OK(MoveTokensToFront(op_, Sizes({2, 5, 1}), 1, 2));
  RunInto(cache.data(), cache.data());
  EXPECT_EQ(cache, (Values{4, 2, 2, 3, 4, 9, 7, 7, 8, 9}));
}

TEST_F(ViewsPageCopy, BottomUpBitmap) {
  const spk_view view = BottomUpBitmap(2, 1, 4);
  ASSERT_OK(spk_reshape_copy(op_, &view, nullptr));
  EXPECT_EQ(RunOnIota(8), (Values{4, 5, 6, 0, 1, 2}));
}

TEST_F(ViewsPage, CropFlipAndPad) {
  ASSERT_OK(spk_create_pad(kElementSize, spk_pad_reflect, 0, &op_));
  ASSERT_OK(CropFlipAndPad(op_, Sizes({1, 3, 3}), 1, 0, 2, 1));
  EXPECT_EQ(RunOnIota(9), (Values{6, 7, 6, 7, 3, 4, 3, 4, 6, 7, 6, 7, 3, 4, 3, 4}));
}

TEST_F(ViewsPage, MeanOfLastTokens) {
  ASSERT_OK(spk_create_reduce(spk_reduce_mean, spk_datatype_i32, nullptr, nullptr, 0, &op_));
  ASSERT_OK(MeanOfLastTokens(op_, 5, 2, 3));
  EXPECT_EQ(RunOnIota(10), (Values{6, 7}));
}

}  // namespace
}  // namespace spk::docs
