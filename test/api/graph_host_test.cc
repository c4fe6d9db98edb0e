// What a graph promises its host about memory, buffers and the life cycle.
#include <algorithm>

#include "test/api/expectations.h"
#include "test/api/heap.h"
#include "test/support/graph_runner.h"
#include "test/support/random_graphs.h"

namespace spk::test {
namespace {

constexpr spk_datatype kF32 = spk_datatype_f32;

// A node of each type. The last concat has too many pieces to be skipped.
Graph EveryNode() {
  Graph g{{{kF32, {1, 4, 2, 6}}, {kF32, {}}}};
  size_t t = g.Add(0, StridedSlice({}, {-1}, {1}, {-1}).WithAxes({3}));
  t = g.Add(t, Pad(spk_pad_constant, {}, {1}, {1}).WithAxes({2}).WithValue({1, 2, 3, 4}));
  t = g.Add(t, DepthToSpace(spk_layout_nchw, spk_block_order_crd, {}, 2));
  t = g.Upsample(g.Add(t, Tile({}, {1, 2, 1, 1})), {1, 1, 1, 2});
  t = g.Add(t, SpaceToDepth(spk_layout_nhwc, spk_block_order_dcr, {}, 2));
  t = g.Add(g.Broadcast(g.Reshape(t, {-1, 8}), {2, 1, 1}), Split({}, 2, {3, -1}));
  const size_t bytes = g.Convert(t, spk_datatype_i8, kUnscaled, {1, SPK_NO_TENSOR});
  Shape pieces;
  while (pieces.size() <= SPK_MAX_GRAPH_BOXES) pieces.push_back(t + pieces.size() % 2);
  g.outputs = {g.Transpose(g.Concat(pieces, 2), {2, 0, 1}), bytes};
  return g;
}

size_t MostBytesOf(const Graph& graph) {
  size_t entries = graph.tensors() + graph.outputs.size();
  for (const Node& node : graph.nodes)
    entries += node.type == spk_node_concat ? node.inputs.size() : 0;
  return (graph.nodes.size() * 64 + 256) * 1024 + entries * 512;
}

TEST(GraphMemory, OnlyCreateAllocatesAndWithinTheBound) {
  Random random(VariedSeed(1));
  Graph pieces{{{kF32, {4000}}}};
  pieces.outputs = {pieces.Concat(Shape(4000, pieces.Split(0, 0, 4000)), 0)};
  std::vector<Graph> graphs = {EveryNode(), pieces, {{{kF32, {}}}, {}, Shape(SPK_MAX_GRAPH_NODES)}};
  for (size_t i = ScaledByEffort(60); i > 0; --i)
    graphs.push_back(RandomGraph(random, size_t{16} << random.Below(10)));
  for (const Graph& graph : graphs) {
    const Heap heap;
    const Operator op(graph);
    const size_t calls = heap.calls();
    ASSERT_EQ(Check(op.get(), graph, OnShuffledTasks(4), random), "");
    ASSERT_EQ(heap.calls(), calls);
    ASSERT_LE(calls, graph.nodes.size() + 1);
    ASSERT_LE(heap.total_size(), MostBytesOf(graph)) << ToString(graph);
  }
}

TEST(GraphMemory, EachAllocationMayFail) {
  const Graph graph = EveryNode();
  for (size_t failing = 0;; ++failing) {
    const Heap heap(failing);
    spk_operator_t op = nullptr;
    const spk_status status = Create(graph, &op);
    if (heap.calls() <= failing) {
      EXPECT_EQ(status, kSuccess);
      EXPECT_GT(failing, 0U);
      spk_delete_operator(op);
      return;
    }
    ExpectFailure(status, spk_status_out_of_memory, "spk_create_graph");
    ASSERT_EQ(op, nullptr);
  }
}

TEST(GraphMemory, ARefusedCreateLeaksNothing) {
  const Heap heap;
  for (size_t i = 0; i < EveryNode().nodes.size(); ++i) {
    Graph graph = EveryNode();
    graph.nodes[i].arguments.flags = 0x80;
    EXPECT_EQ(Operator(graph).get(), nullptr) << i;
  }
}

TEST(GraphMemory, CreateKeepsNoArray) {
  Graph lent = EveryNode();
  GraphArguments arguments(lent);
  spk_operator_t op = nullptr;
  ASSERT_EQ(spk_create_graph(&arguments.graph, 0, &op), kSuccess);
  const auto spoil = [](auto&... arrays) { (std::fill(arrays.begin(), arrays.end(), 77), ...); };
  for (Node& node : lent.nodes) {
    Case& c = node.arguments;
    spoil(node.inputs, node.list, c.begin, c.end, c.before, c.after, c.value, c.repeats);
    for (std::optional<Ints>* array : {&c.strides, &c.axes, &c.perm, &c.sizes}) {
      if (*array) spoil(**array);
    }
  }
  spoil(lent.outputs);
  std::fill(arguments.nodes.begin(), arguments.nodes.end(), spk_node{});
  std::fill(arguments.input_types.begin(), arguments.input_types.end(), spk_datatype_bool);
  arguments.graph = {};
  Random random(1);
  EXPECT_EQ(Check(op, EveryNode(), OnPool(0), random), "");
  spk_delete_operator(op);
}

TEST(GraphLifeCycle, EachStepNeedsTheOneBefore) {
  const Graph graph = EveryNode();
  Graph bad = graph;
  bad.inputs[0].shape[1] = 3;
  const Operator planned(graph);
  ASSERT_EQ(Reshape(planned.get(), graph), kSuccess);
  const GraphBuffers buffers(planned.get(), graph, RandomInputs(graph, 1));
  const Operator op(graph);
  // Once when it is new, and once after a refused reshape.
  for (int round = 0; round < 2; ++round) {
    size_t number = 0;
    ExpectFailure(spk_get_graph_workspace_size(op.get(), &number), kWrongState,
                  "spk_get_graph_workspace_size");
    ExpectFailure(spk_get_graph_alias(op.get(), 0, &number, &number), kWrongState,
                  "spk_get_graph_alias");
    ExpectFailure(buffers.SetUp(op.get()), kWrongState, "spk_setup_graph");
    ExpectFailure(buffers.Apply(op.get()), kWrongState, "spk_apply_operator");
    ExpectFailure(spk_run_operator(op.get(), nullptr), kWrongState, "spk_run_operator");
    ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
    ExpectFailure(spk_run_operator(op.get(), nullptr), kWrongState, "spk_run_operator");
    ASSERT_EQ(buffers.SetUp(op.get()), kSuccess);
    ASSERT_EQ(Reshape(op.get(), bad), kInvalid);
  }
  EXPECT_TRUE(buffers.IsUntouched());
}

TEST(GraphLifeCycle, ApplyLeavesTheSetupAsItWas) {
  const Graph graph = EveryNode();
  const Operator op(graph);
  ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
  const GraphBuffers kept(op.get(), graph, RandomInputs(graph, 1));
  const GraphBuffers applied(op.get(), graph, RandomInputs(graph, 2));
  ASSERT_EQ(kept.SetUp(op.get()), kSuccess);
  ASSERT_EQ(applied.Apply(op.get()), kSuccess);
  EXPECT_TRUE(kept.IsUntouched());
  for (int run = 0; run < 2; ++run) ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
  EXPECT_EQ(kept.Check(), "");
  EXPECT_EQ(applied.Check(), "");
}

TEST(GraphLifeCycle, CallsForOtherOperatorsAreRefused) {
  const Case c = SmallCase(Kind::kSlice);
  const Graph graph = EveryNode();
  const Operator slice(c);
  const Operator op(graph);
  ASSERT_EQ(Reshape(slice.get(), c), kSuccess);
  ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
  const GraphBuffers buffers(op.get(), graph, RandomInputs(graph, 1));
  size_t number = 0;
  for (spk_operator_t other : {slice.get(), spk_operator_t{}}) {
    ExpectFailure(spk_get_graph_workspace_size(other, &number), kInvalid,
                  "spk_get_graph_workspace_size");
    ExpectFailure(spk_get_graph_alias(other, 0, &number, &number), kInvalid, "spk_get_graph_alias");
    ExpectFailure(buffers.SetUp(other), kInvalid, "spk_setup_graph");
    ExpectFailure(Reshape(other, graph), kInvalid, "spk_reshape_graph");
  }
  ExpectFailure(spk_setup_operator(op.get(), buffers.inputs[0], buffers.outputs[0]), kInvalid,
                "spk_setup_operator");
  ExpectFailure(Reshape(op.get(), c), kInvalid, "spk_reshape_slice");
}

// The input and the offset, or nothing.
Shape AliasOf(const spk_operator* op, size_t output) {
  size_t input = 0;
  size_t offset = 0;
  EXPECT_EQ(spk_get_graph_alias(op, output, &input, &offset), kSuccess);
  return input == SPK_NO_TENSOR ? Shape{} : Shape{input, offset};
}

TEST(GraphAliases, AreTheContiguousPartsOfInputs) {
  Graph g{{{kF32, {4, 6}}, {kF32, {2, 6}}}};
  const size_t halves = g.Split(0, 0, 2);
  const std::vector<std::pair<size_t, Shape>> outputs = {
      {1, {1, 0}},
      {g.Reshape(1, {3, -1}), {1, 0}},
      {halves + 1, {0, 48}},
      {g.Slice(g.Concat({0, 1}, 0), 0, 5), {1, 24}},
      {g.Transpose(g.Slice(0, 0, 1, 2), {}), {0, 24}},
      {g.Transpose(g.Transpose(0, {}), {}), {0, 0}},
      {g.Slice(0, 1, 1), {}},
      {g.Transpose(0, {}), {}},
      {g.Concat({halves + 1, halves}, 0), {}},
      {g.Convert(0, spk_datatype_i32), {}}};
  for (const auto& output : outputs) g.outputs.push_back(output.first);
  const Operator op(g);
  ASSERT_EQ(CheckReshape(op.get(), g), "");
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_EQ(AliasOf(op.get(), i), outputs[i].second) << i;
  Random random(VariedSeed(1));
  for (int round = 0; round < 20; ++round) {
    GraphBuffers buffers(op.get(), g, RandomInputs(g, 1));
    buffers.UseAliases(random);
    ASSERT_EQ(buffers.Apply(op.get()), kSuccess) << spk_get_error_message();
    ASSERT_EQ(buffers.Check(), "");
  }
}

TEST(GraphAliases, FollowTheShapes) {
  Graph g{{{kF32, {1, 6}}}};
  g.outputs = {g.Slice(0, 1, 2)};
  const Operator op(g);
  ASSERT_EQ(Reshape(op.get(), g), kSuccess);
  EXPECT_EQ(AliasOf(op.get(), 0), (Shape{0, 8}));
  g.inputs[0].shape[0] = 2;
  ASSERT_EQ(Reshape(op.get(), g), kSuccess);
  EXPECT_EQ(AliasOf(op.get(), 0), Shape{});
  size_t number = 0;
  ExpectFailure(spk_get_graph_alias(op.get(), 2, &number, &number), kInvalid, "spk_get_graph_alias",
                {"output", "2"});
}

// Setup and apply must both refuse the pointers, and write nothing.
void ExpectBadPointers(const Graph& graph, const std::function<void(GraphBuffers&)>& change,
                       Fragments fragments) {
  const Operator op(graph);
  ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
  GraphBuffers buffers(op.get(), graph, RandomInputs(graph, 1), {Guard::kStart, 0, 0});
  ASSERT_EQ(buffers.SetUp(op.get()), kSuccess);
  change(buffers);
  ExpectFailure(buffers.SetUp(op.get()), kInvalid, "spk_setup_graph", fragments);
  ExpectFailure(spk_run_operator(op.get(), nullptr), kWrongState, "spk_run_operator");
  ExpectFailure(buffers.Apply(op.get()), kInvalid, "spk_apply_operator", fragments);
  EXPECT_TRUE(buffers.IsUntouched());
}

void* Past(void* pointer, size_t bytes) { return static_cast<uint8_t*>(pointer) + bytes; }

TEST(GraphPointers, MustNotBeNull) {
  ExpectBadPointers(EveryNode(), [](auto& b) { b.inputs[0] = nullptr; }, {"input", "NULL"});
  ExpectBadPointers(EveryNode(), [](auto& b) { b.inputs[1] = nullptr; }, {"input", "NULL"});
  ExpectBadPointers(EveryNode(), [](auto& b) { b.outputs[1] = nullptr; }, {"output", "NULL"});
  ExpectBadPointers(EveryNode(), [](auto& b) { b.outputs[2] = nullptr; }, {"workspace", "NULL"});
}

TEST(GraphPointers, MustBeAligned) {
  ExpectBadPointers(EveryNode(), [](auto& b) { b.inputs[0] = Past(b.inputs[0], 2); }, {"align"});
  ExpectBadPointers(EveryNode(), [](auto& b) { b.outputs[0] = Past(b.outputs[0], 1); }, {"align"});
  ExpectBadPointers(EveryNode(), [](auto& b) { b.outputs[2] = Past(b.outputs[2], 4); }, {"align"});
}

TEST(GraphPointers, WhatIsWrittenMustNotOverlap) {
  for (size_t written = 0; written < 3; ++written) {
    for (size_t other = 0; other < 2; ++other) {
      ExpectBadPointers(EveryNode(),
                        [&](auto& b) { b.inputs[other] = Past(b.outputs[written], 8); },
                        {"overlap"});
      ExpectBadPointers(
          EveryNode(),
          [&](auto& b) { b.outputs[(written + 1 + other) % 3] = Past(b.outputs[written], 8); },
          {"overlap"});
    }
  }
}

TEST(GraphPointers, AnAliasMayOverlapOnlyInItsPlace) {
  Graph g{{{kF32, {8}}}};
  g.outputs = {g.Slice(0, 0, 2, 6)};
  ExpectBadPointers(g, [](auto& b) { b.outputs[0] = Past(b.inputs[0], 4); }, {"overlap"});
}

TEST(GraphPointers, InputsMayOverlapAndOutputsMayTouch) {
  Graph g{{{spk_datatype_u8, {2}}, {spk_datatype_u8, {2}}}};
  g.outputs = {g.Concat({0, 1}, 0), g.Concat({1, 0}, 0)};
  const Operator op(g);
  ASSERT_EQ(Reshape(op.get(), g), kSuccess);
  Bytes memory = {1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0};
  const void* inputs[] = {&memory[0], &memory[1]};
  void* outputs[] = {&memory[3], &memory[7], nullptr};
  ASSERT_EQ(spk_apply_operator(op.get(), inputs, outputs, nullptr), kSuccess);
  EXPECT_EQ(memory, (Bytes{1, 2, 3, 1, 2, 2, 3, 2, 3, 1, 2}));
}

}  // namespace
}  // namespace spk::test
