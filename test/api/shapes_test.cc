// Families of shapes that have kernels of their own, swept so that chance cannot miss one.
#include <algorithm>
#include <array>
#include <functional>

#include "test/api/expectations.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

constexpr std::array<size_t, 8> kElementSizes = {1, 2, 3, 4, 6, 8, 16, 64};
constexpr std::array<spk_pad_mode, 5> kPadModes = {spk_pad_constant, spk_pad_reflect,
                                                   spk_pad_symmetric, spk_pad_edge, spk_pad_wrap};

// Calls check(element_size, width, rows) with enough rows for vector kernels and an odd tail. A low
// effort takes a sample.
void ForEachWidth(size_t widest, const std::function<void(size_t, size_t, size_t)>& check) {
  Random random(widest);
  for (const size_t size : kElementSizes) {
    for (size_t width = 1; width <= widest && !testing::Test::HasFailure(); ++width) {
      if (random.Below(100) >= ScaledByEffort(100)) continue;
      check(size, width, 3000 / (size * width) + 3);
    }
  }
}

TEST(Shapes, EveryElementSize) {
  for (size_t size = 1; size <= SPK_MAX_ELEMENT_SIZE; ++size) {
    Bytes value(size);
    Random(size).Fill(value.data(), size);
    ExpectRight(Transpose({37, 35}).WithElementSize(size));
    ExpectRight(StridedSlice({1100}, {-1}, {INT64_MIN}, {-1}).WithElementSize(size));
    ExpectRight(Pad(spk_pad_constant, {9, 20}, {2, 70}, {1, 3}).WithValue(value));
  }
}

TEST(Shapes, ShortRows) {
  ForEachWidth(130, [](size_t size, size_t width, size_t rows) {
    ExpectRight(
        Slice({rows, width + 2}, {0, 1}, {-1, static_cast<int64_t>(width)}).WithElementSize(size));
  });
}

TEST(Shapes, Steps) {
  ForEachWidth(9, [](size_t size, size_t step, size_t rows) {
    for (const int64_t sign : {1, -1}) {
      const int64_t stride = sign * static_cast<int64_t>(step);
      Case c = StridedSlice({5, rows * step}, {0, 0}, {0, 0}, {1, stride}).WithElementSize(size);
      c.masks = {3, 3};
      ExpectRight(c);
      ExpectRight(
          Copy(std::nullopt, Trimmed(View({3 * rows}, {stride}, 0, 0))).WithElementSize(size));
    }
  });
}

TEST(Shapes, Channels) {
  ForEachWidth(20, [](size_t size, size_t channels, size_t pixels) {
    ExpectRight(Transpose({2, pixels, channels}, {0, 2, 1}).WithElementSize(size));
    ExpectRight(Transpose({2, channels, pixels}, {0, 2, 1}).WithElementSize(size));
    ExpectRight(EqualSplit({pixels, channels}, 1, channels).WithElementSize(size));
    ExpectRight(Concat(std::vector<Shape>(channels, {pixels, 1}), 1).WithElementSize(size));
    ExpectRight(Broadcast({pixels, 1}, {channels}).WithElementSize(size));
    ExpectRight(StridedSlice({pixels, channels}, {-1}, {INT64_MIN}, {-1})
                    .WithAxes({1})
                    .WithElementSize(size));
  });
}

TEST(Shapes, PaddedRowsAndPlanes) {
  ForEachWidth(36, [](size_t size, size_t width, size_t rows) {
    const auto pad = static_cast<int64_t>(width % 3 + 1);
    for (const spk_pad_mode mode : kPadModes) {
      for (const Case& c : {Pad(mode, {rows, width}, {0, 0}, {0, pad}),
                            Pad(mode, {rows / 4 + 1, 5, width}, {0, 1, pad}, {0, 1, 1})}) {
        ExpectRight(c.WithFlags(SPK_FLAG_UNBOUNDED_MIRROR).WithValue(Bytes(size, 7)));
      }
    }
  });
}

// Loops of equal length that cannot merge, so that a planner may take one for another.
TEST(Shapes, SmallWindowsWithEqualExtents) {
  for (const Shape& shape : {Shape{3, 3, 8}, Shape{8, 3, 3}, Shape{3, 8, 3}, Shape{8, 8, 8}}) {
    const spk_view window = Trimmed(View(shape, {200, 20, 1}, 0, 0));
    for (const Ints& axes :
         std::vector<Ints>{{}, {0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}) {
      ExpectRight(Reduce(spk_reduce_sum, spk_datatype_f32, {}, axes).WithInputView(window));
      Ints pads(3);
      for (const int64_t axis : axes) pads[static_cast<size_t>(axis)] = 1;
      for (const spk_pad_mode mode : kPadModes)
        ExpectRight(Pad(mode, {}, pads, pads).WithInputView(window));
    }
    Ints perm = {0, 1, 2};
    do {
      const spk_view turned =
          reference::Apply(window, {ViewStep::kTranspose, Transpose({}, perm)}).value();
      ExpectRight(Copy(turned, std::nullopt));
      ExpectRight(Copy(std::nullopt, turned));
    } while (std::next_permutation(perm.begin(), perm.end()));
  }
}

TEST(Shapes, HighestRank) {
  const Shape shape(SPK_MAX_RANK, 2);
  Ints ones(SPK_MAX_RANK, 1);
  ExpectRight(Transpose(shape).WithElementSize(1));
  ExpectRight(StridedSlice(shape, ones, Ints(SPK_MAX_RANK, INT64_MIN), Ints(SPK_MAX_RANK, -1))
                  .WithElementSize(1));
  ExpectRight(Tile(Shape(SPK_MAX_RANK, 1), Ints(SPK_MAX_RANK, 2)).WithElementSize(1));
  ExpectRight(Reduce(spk_reduce_sum, spk_datatype_f32, shape, {0, 2, 4, 6, 8, 10, 12, 14}));
  for (const spk_pad_mode mode : {spk_pad_constant, spk_pad_edge}) {
    ExpectRight(Pad(mode, Shape(SPK_MAX_RANK, 1), ones, Ints(SPK_MAX_RANK)).WithElementSize(1));
  }
}

// Outputs that do not stay in a cache are streamed, and their transposes staged. Wide elements keep
// the reference quick where the element size does not choose the kernel.
TEST(BigShapes, LargerThanTheCache) {
  const Launcher launch = OnShuffledTasks(3);
  Random random(VariedSeed(1));
  for (const Case& c : {
           Slice({530003}, {1}, {-1}).WithElementSize(63),
           Slice({1100, 520}, {0, 3}, {-1, 511}).WithElementSize(61),
           Pad(spk_pad_constant, {700, 700}, {20, 9}, {20, 9}).WithValue(Bytes(64, 3)),
           Pad(spk_pad_reflect, {730, 730}, {2, 2}, {2, 2}).WithElementSize(64),
           Split({500, 1100}, 1, {401, -1}).WithElementSize(62),
           Concat({{500, 333}, {500, 767}}, 1).WithElementSize(62),
           Broadcast({1}, {1100000}).WithElementSize(32),
           Transpose({2048, 4096}),
           Transpose({1501, 1403}).WithElementSize(16),
           Transpose({40, 130, 110}, {2, 0, 1}).WithElementSize(64),
       }) {
    EXPECT_EQ(Check(c, launch, random), "");
  }
}

TEST(BigShapes, PowerOfTwoStrides) {
  for (const size_t size : {1, 2, 3, 4, 8}) {
    ExpectRight(Transpose({1024, 1024}).WithElementSize(size), OnShuffledTasks(2));
    ExpectRight(Transpose({4096, 70}).WithElementSize(size));
    ExpectRight(Transpose({70, 4096}).WithElementSize(size));
  }
}

TEST(BigShapes, TheMostPieces) {
  const Launcher launch = OnShuffledTasks(2);
  ExpectRight(EqualSplit({2, SPK_MAX_PIECES}, 1, SPK_MAX_PIECES), launch);
  std::vector<Shape> shapes(SPK_MAX_PIECES);
  for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = {i % 3};
  ExpectRight(Concat(shapes, 0), launch);
}

}  // namespace
}  // namespace spk::test
