#include "test/docs/snippet_fixture.h"

namespace spk::docs {
namespace {

using OperatorsPage = SnippetTest;

TEST_F(OperatorsPage, OneReshapeServesManyBuffers) {
  const std::vector<float> first = {1, 2, 3, 4, 5, 6};
  const std::vector<float> second = {6, 5, 4, 3, 2, 1};
  std::vector<float> both(12);
  const float* inputs[] = {first.data(), second.data()};
  float* outputs[] = {both.data(), both.data() + 6};
  ASSERT_OK(spk_create_transpose(sizeof(float), 0, &op_));
  ASSERT_OK(TransposeBatch(op_, 2, 3, 2, inputs, outputs));
  EXPECT_EQ(both, (std::vector<float>{1, 4, 2, 5, 3, 6, 6, 3, 5, 2, 4, 1}));
}

TEST_F(OperatorsPage, ApplyNeedsNoSetup) {
  const float qkv[] = {1, 2, 3, 4, 5, 6};
  std::vector<float> parts(6);
  ASSERT_OK(spk_create_split(sizeof(float), 3, 0, &op_));
  ASSERT_OK(spk_reshape_split(op_, 2, Sizes({2, 3}), 1, nullptr));
  ASSERT_OK(SplitQkv(op_, qkv, &parts[0], &parts[2], &parts[4], nullptr));
  EXPECT_EQ(parts, (std::vector<float>{1, 4, 2, 5, 3, 6}));
}

}  // namespace
}  // namespace spk::docs
