// Shapes on which two of a planner's quantities coincide, so that one could pass for the other.
// Random shapes seldom hit them.
#include <gtest/gtest.h>

#include "test/support/runner.h"

namespace spk::test {
namespace {

TEST(PlanCorners, KeptAndReducedAxesOfOneExtent) {
  // The gaps keep the axes from fusing.
  const spk_view view = View({3, 3, 16}, {80, 20, 1}, 0, 240);
  for (const Ints& axes : {Ints{0}, Ints{1}, Ints{2}, Ints{0, 1}, Ints{0, 2}, Ints{1, 2}}) {
    const Case sum = Reduce(spk_reduce_sum, spk_datatype_f32, ShapeOf(view), axes);
    EXPECT_EQ(Check(sum.WithInputView(view)), "");
  }
}

TEST(PlanCorners, AChannelThatFillsALane) {
  for (const size_t channels : {2, 3, 4}) {
    for (const Case& c : {Transpose({300, channels}), Transpose({channels, 300}),
                          EqualSplit({300, channels}, 1, channels),
                          Concat(std::vector(channels, Shape{300, 1}), 1)}) {
      EXPECT_EQ(Check(c.WithElementSize(16)), "");
    }
  }
}

// The pieces are a side of a transpose.
TEST(PlanCorners, AsManyEqualPiecesAsABlockIsWide) {
  for (const size_t element : {1, 2, 3, 4, 7, 8, 16}) {
    for (const size_t pieces : {5, 17, 32, 33, 65, 200}) {
      for (const size_t rows : {7, 64, 190, 700}) {
        for (const Case& c : {EqualSplit({rows, pieces}, 1, pieces),
                              Concat(std::vector(pieces, Shape{rows, 1}), 1)}) {
          EXPECT_EQ(Check(c.WithElementSize(element)), "");
        }
      }
    }
  }
}

}  // namespace
}  // namespace spk::test
