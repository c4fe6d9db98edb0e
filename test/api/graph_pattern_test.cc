// The runs of layout nodes in real models, which must fuse, and graphs at the stated limits.
#include <numeric>

#include "test/api/expectations.h"
#include "test/support/graph_runner.h"

namespace spk::test {
namespace {

constexpr spk_datatype kF32 = spk_datatype_f32;
constexpr spk_datatype kU8 = spk_datatype_u8;

int64_t Int(size_t value) { return static_cast<int64_t>(value); }

Shape Range(size_t first, size_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// The reference is too slow for real sizes, so those are only planned.
void ExpectRightAndFused(const Graph& small, const Graph& real) {
  ExpectRight(small);
  const Operator op(real);
  ASSERT_EQ(CheckReshape(op.get(), real), "");
  EXPECT_EQ(WorkspaceSize(op.get()), 0U) << Describe(op.get());
}

Graph ChannelShuffle(spk_datatype type, size_t channels, size_t side) {
  const TensorType half = {type, {1, channels, side, side}};
  Graph g{{half, half}};
  const size_t groups = g.Reshape(g.Concat({0, 1}, 1), {1, 2, -1, Int(side), Int(side)});
  const size_t mixed =
      g.Reshape(g.Transpose(groups, {0, 2, 1, 3, 4}), {1, -1, Int(side), Int(side)});
  g.outputs = Range(g.Split(mixed, 1, 2), 2);
  return g;
}

TEST(GraphPatterns, ShuffleNet) {
  for (const spk_datatype type : {kF32, kU8}) {
    ExpectRightAndFused(ChannelShuffle(type, 10, 14), ChannelShuffle(type, 58, 28));
    ExpectRightAndFused(ChannelShuffle(type, 29, 7), ChannelShuffle(type, 116, 14));
  }
}

constexpr int64_t kWindow = 7;

size_t Roll(Graph& g, size_t tensor, int64_t shift) {
  for (const int64_t axis : {1, 2})
    tensor = g.Concat({g.Slice(tensor, axis, shift), g.Slice(tensor, axis, 0, shift)}, axis);
  return tensor;
}

int64_t WindowsIn(size_t side) { return (Int(side) + kWindow - 1) / kWindow; }

Graph WindowPartition(size_t side, size_t channels) {
  const int64_t windows = WindowsIn(side);
  const int64_t pad = windows * kWindow - Int(side);
  Graph g{{{kF32, {1, side, side, channels}}}};
  const size_t padded = g.Add(0, Pad(spk_pad_constant, {}, {0, 0, 0, 0}, {0, pad, pad, 0}));
  const size_t grid = g.Reshape(Roll(g, padded, 3), {1, windows, kWindow, windows, kWindow, -1});
  g.outputs = {
      g.Reshape(g.Transpose(grid, {0, 1, 3, 2, 4, 5}), {-1, kWindow * kWindow, Int(channels)})};
  return g;
}

Graph WindowReverse(size_t side, size_t channels) {
  const int64_t windows = WindowsIn(side);
  Graph g{{{kF32, {static_cast<size_t>(windows * windows), kWindow * kWindow, channels}}}};
  const size_t grid = g.Reshape(0, {1, windows, windows, kWindow, kWindow, -1});
  const size_t image = g.Reshape(g.Transpose(grid, {0, 1, 3, 2, 4, 5}),
                                 {1, windows * kWindow, windows * kWindow, -1});
  g.outputs = {g.Slice(g.Slice(Roll(g, image, -3), 1, 0, Int(side)), 2, 0, Int(side))};
  return g;
}

TEST(GraphPatterns, SwinPartition) {
  ExpectRightAndFused(WindowPartition(21, 32), WindowPartition(56, 96));
  ExpectRightAndFused(WindowPartition(16, 32), WindowPartition(64, 96));
}

TEST(GraphPatterns, SwinReverse) {
  ExpectRightAndFused(WindowReverse(21, 32), WindowReverse(56, 96));
  ExpectRightAndFused(WindowReverse(16, 32), WindowReverse(64, 96));
}

Graph RelativeShift(size_t heads, size_t length) {
  Graph g{{{kF32, {1, heads, length, 1}}, {kF32, {1, heads, length, 2 * length - 1}}}};
  const size_t skewed = g.Reshape(g.Concat({0, 1}, -1), {0, 0, -1, Int(length)});
  const size_t shifted = g.Reshape(g.Slice(skewed, 2, 1), {0, 0, Int(length), -1});
  g.outputs = {g.Slice(shifted, 3, 0, Int(length))};
  return g;
}

TEST(GraphPatterns, ConformerRelativeShift) {
  ExpectRightAndFused(RelativeShift(2, 49), RelativeShift(4, 249));
}

Graph QueryKeyValue(size_t tokens, size_t heads) {
  Graph g{{{kF32, {1, tokens, 3 * heads * 64}}}};
  const size_t packed = g.Transpose(g.Reshape(0, {0, 0, 3, -1, 64}), {2, 0, 3, 1, 4});
  const size_t query = g.Split(packed, 0, 3);
  for (const size_t part : Range(query, 3))
    g.outputs.push_back(g.Reshape(part, {1, -1, Int(tokens), 64}));
  g.outputs[1] = g.Transpose(g.outputs[1], {0, 1, 3, 2});
  return g;
}

TEST(GraphPatterns, VitQueryKeyValue) {
  ExpectRightAndFused(QueryKeyValue(17, 3), QueryKeyValue(197, 12));
}

Graph UpsampleAndConcat(size_t channels, size_t side) {
  Graph g{{{kF32, {1, 2 * channels, side, side}}, {kF32, {1, channels, 2 * side, 2 * side}}}};
  g.outputs = {g.Concat({g.Upsample(0, {1, 1, 2, 2}), 1}, 1)};
  return g;
}

TEST(GraphPatterns, UpsampleAndConcat) {
  ExpectRightAndFused(UpsampleAndConcat(4, 20), UpsampleAndConcat(128, 20));
}

Graph Requantize(size_t channels, size_t side, const Shape& scaling) {
  Graph g{{{kU8, {1, 2 * channels, side, side}},
           {kF32, scaling},
           {kF32, scaling},
           {kF32, {}},
           {kF32, {}}}};
  const size_t real = g.Convert(0, kF32, {1, 2});
  for (const size_t half : {g.Slice(real, 1, 0, Int(channels)), g.Slice(real, 1, Int(channels))})
    g.outputs.push_back(g.Convert(half, kU8, kUnscaled, {3, 4}));
  return g;
}

TEST(GraphPatterns, DequantizeSliceQuantize) {
  ExpectRightAndFused(Requantize(10, 14, {}), Requantize(58, 28, {}));
  ExpectRightAndFused(Requantize(10, 14, {20, 1, 1}), Requantize(58, 28, {116, 1, 1}));
}

// Each row starts at another place in the scalings. The lengths and types take each way to convert.
TEST(GraphPatterns, RowsOfAConvertKeepTheirOwnScalings) {
  for (const size_t side : {8, 40}) {
    for (const auto& [from, to] :
         {std::pair(kU8, kF32), std::pair(kF32, kU8), std::pair(kU8, kU8)}) {
      Graph g{{{from, {3, side, side}}, {kF32, {3, 1, 1}}, {kF32, {3, 1, 1}}}};
      const size_t whole =
          from == kU8 ? g.Convert(0, to, {1, 2}) : g.Convert(0, to, kUnscaled, {1, 2});
      const size_t first = g.Split(whole, 0, 3);
      g.outputs = {first + 1, g.Transpose(first + 2, {})};
      ExpectRight(g);
    }
  }
}

// It pins the reference too.
TEST(GraphPatterns, AnAnswerInFull) {
  Graph g{{{kU8, {2, 2}}, {kU8, {1, 4}}}};
  const size_t joined = g.Concat({g.Upsample(0, {1, 2}), 1}, 0);
  g.outputs = {g.Transpose(g.Reshape(joined, {-1, 6}), {1, 0})};
  const Operator op(g);
  ASSERT_EQ(CheckReshape(op.get(), g), "");
  const GraphBuffers buffers(op.get(), g, {{1, 2, 3, 4}, {5, 6, 7, 8}});
  ASSERT_EQ(buffers.Apply(op.get()), kSuccess);
  const auto* output = static_cast<const uint8_t*>(buffers.outputs[0]);
  EXPECT_EQ(Bytes(output, output + 12), (Bytes{1, 4, 1, 4, 2, 5, 2, 6, 3, 7, 3, 8}));
  EXPECT_EQ(buffers.Check(), "");
}

TEST(GraphLimits, AroundTheMostBoxes) {
  for (size_t pieces = SPK_MAX_GRAPH_BOXES - 1; pieces <= SPK_MAX_GRAPH_BOXES + 1; ++pieces) {
    Graph g{std::vector<TensorType>(pieces, {kF32, {2, 300}})};
    const size_t joined = g.Concat(Range(0, pieces), 0);
    g.outputs = {g.Slice(joined, 1, 1), g.Add(joined, Pad(spk_pad_wrap, {}, {3, 3}, {3, 3}))};
    ExpectRight(g);
  }
}

TEST(GraphLimits, BoxesThatMultiply) {
  Graph g{{{kU8, {4, 4, 4, 64}}}};
  size_t tensor = 0;
  for (const spk_pad_mode mode : {spk_pad_reflect, spk_pad_constant, spk_pad_wrap})
    tensor = g.Add(tensor, Pad(mode, {}, {1, 1, 1, 1}, {1, 1, 1, 1}));
  g.outputs = {g.Transpose(tensor, {1, 0, 2, 3})};
  ExpectRight(g);
}

TEST(GraphLimits, TheMostNodes) {
  Graph g{{{kF32, {12, 35}}}};
  size_t tensor = 0;
  while (g.nodes.size() < SPK_MAX_GRAPH_NODES) {
    const size_t rolled = g.Concat({g.Slice(tensor, 1, 5), g.Slice(tensor, 1, 0, 5)}, 1);
    tensor = g.nodes.size() % 8 == 3 ? g.Transpose(rolled, {}) : g.Reshape(rolled, {-1, 21});
  }
  g.outputs = {tensor};
  ExpectRight(g);
}

TEST(GraphLimits, TheMostInputsAndOutputs) {
  Graph g{std::vector<TensorType>(SPK_MAX_GRAPH_NODES, {spk_datatype_i16, {3, 2}})};
  const size_t turned = g.Transpose(g.Concat(Range(0, SPK_MAX_GRAPH_NODES), 0), {});
  g.outputs = Range(g.Split(g.Reshape(turned, {-1}), 0, SPK_MAX_GRAPH_NODES), SPK_MAX_GRAPH_NODES);
  ExpectRight(g);
}

TEST(GraphLimits, ManyPiecesInAnotherOrder) {
  Random random(VariedSeed(1));
  for (const size_t pieces : {300, SPK_MAX_GRAPH_TENSORS - 2}) {
    Graph g{{{kU8, {3, 2 * pieces}}}};
    Shape order = Range(g.Split(0, 1, pieces), pieces);
    random.Shuffle(order);
    g.outputs = {g.Concat(order, 0), order[0]};
    ExpectRight(g);
  }
}

TEST(GraphLimits, TheMostInputsOfAConcat) {
  Graph g{{{kU8, {2, 3}}}};
  g.outputs = {g.Transpose(g.Concat(Shape(SPK_MAX_GRAPH_TENSORS, 0), 1), {})};
  ExpectRight(g);
}

TEST(GraphLimits, NodesThatAddAxesToTheHighestRank) {
  Shape shape(SPK_MAX_RANK, 1);
  std::fill(shape.begin() + 7, shape.end(), 2);
  Ints twice(SPK_MAX_RANK, 1);
  std::fill(twice.begin() + 11, twice.end(), 2);
  Graph g{{{kU8, shape}}};
  g.outputs = {g.Upsample(g.Transpose(g.Add(g.Transpose(0, {}), Tile({}, twice)), {}), twice),
               g.Upsample(g.Add(0, Tile({}, twice)), Ints(SPK_MAX_RANK, 1))};
  ExpectRight(g);
}

TEST(GraphLimits, NoNodes) { ExpectRight(Graph{{{kF32, {5}}, {kU8, {}}}, {}, {1, 0, 1}}); }

// Planning that walked an axis would not return.
TEST(GraphLimits, HugeExtentsArePlannedAtOnce) {
  constexpr size_t kHuge = size_t{1} << (sizeof(size_t) * 8 - 12);
  for (const spk_pad_mode mode : {spk_pad_constant, spk_pad_reflect, spk_pad_edge, spk_pad_wrap}) {
    Graph g{{{kU8, {kHuge, 3}}, {kU8, {2, 3}}}};
    const Case pad = Pad(mode, {}, {Int(kHuge), 0}, {1, 0}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR);
    const size_t joined = g.Concat({0, g.Add(1, pad), g.Add(1, Tile({}, {Int(kHuge), 1}))}, 0);
    const size_t regrouped = g.Reshape(g.Transpose(joined, {}), {-1, 3});
    g.outputs = {g.Add(regrouped, StridedSlice({}, {-1}, {0}, {-7})),
                 g.Upsample(1, {Int(kHuge), 2})};
    const Operator op(g);
    EXPECT_EQ(CheckReshape(op.get(), g), "");
  }
}

}  // namespace
}  // namespace spk::test
