#include "test/docs/snippet_fixture.h"

namespace spk::docs {
namespace {

using GraphPage = SnippetTest;

TEST_F(GraphPage, Shuffle) {
  ASSERT_OK(CreateShuffle(1, 2, &op_));
  size_t bytes = 0;
  ASSERT_OK(ReshapeShuffle(op_, Sizes({1, 3, 1, 2}), &bytes));
  EXPECT_EQ(OutputShape(1), (Shape{1, 3, 1, 2}));

  const float left[] = {0, 1, 2, 3, 4, 5};
  const float right[] = {10, 11, 12, 13, 14, 15};
  std::vector<float> first(6, -1);
  std::vector<float> second(6, -1);
  std::vector<uint64_t> workspace((bytes + 7) / 8);
  ASSERT_OK(RunShuffle(op_, left, right, first.data(), second.data(), workspace.data()));
  EXPECT_EQ(first, (std::vector<float>{0, 1, 10, 11, 2, 3}));
  EXPECT_EQ(second, (std::vector<float>{12, 13, 4, 5, 14, 15}));
}

}  // namespace
}  // namespace spk::docs
