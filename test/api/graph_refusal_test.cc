// The rules of a graph's create and reshape. The message of a bad node names it.
#include <cstring>

#include "test/api/expectations.h"
#include "test/support/graph_runner.h"
#include "test/support/reference_graph.h"

namespace spk::test {
namespace {

constexpr spk_datatype kF32 = spk_datatype_f32;
constexpr size_t kImage = 7;

// Two good nodes. The second makes tensor kImage, of f32 [1,4,2,6].
Graph Start() {
  Graph g{{{kF32, {1, 4, 6, 2}},
           {kF32, {6}},
           {kF32, {5}},
           {spk_datatype_i32, {1, 4, 2, 6}},
           {kF32, {1, 1, 1, 1, 1}},
           {kF32, {}}}};
  g.outputs = {g.Transpose(g.Reshape(0, {0, 0, 0, 0}), {0, 1, 3, 2})};
  return g;
}

// The header leaves open which of the two calls finds a fault.
void ExpectBadNode(const std::function<size_t(Graph&)>& add, spk_status expected = kInvalid) {
  Graph graph = Start();
  graph.outputs.push_back(add(graph));
  SCOPED_TRACE(ToString(graph));
  EXPECT_EQ(reference::Infer(graph).bad_node, 2U);
  spk_operator_t op = nullptr;
  const spk_status status = Create(graph, &op);
  if (op == nullptr) return ExpectFailure(status, expected, "spk_create_graph", {"node 2"});
  ExpectFailure(Reshape(op, graph), expected, "spk_reshape_graph", {"node 2"});
  EXPECT_EQ(WorkspaceSize(op), SIZE_MAX);
  spk_delete_operator(op);
}

TEST(GraphRefusals, TheRulesOfTheSeparateOperators) {
  for (const Case& c : {
           StridedSlice({}, {0}, {1}, {0}),
           StridedSlice({}, {0}, {1}).WithAxes({4}),
           StridedSlice({}, {1}, {0}).WithMask(&Masks::shrink, 1),
           Transpose({}, {0, 1, 2, 2}),
           Transpose({}, {1, 0}),
           Transpose({}).WithFlags(SPK_FLAG_UNEVEN_SPLIT),
           Tile({}, {1, 1, 1, -1}),
           Tile({}, {2, 2}),
           Tile({}, {1, 1, INT64_MAX, 1}),
           DepthToSpace(spk_layout_nchw, spk_block_order_dcr, {}, 3),
           SpaceToDepth(spk_layout_nchw, spk_block_order_dcr, {}, 0),
           EqualSplit({}, 1, 3),
           EqualSplit({}, 4, 1),
           Split({}, 1, {1, 2}),
           Pad(spk_pad_reflect, {}, {0, 4}, {0, 0}),
           Pad(spk_pad_constant, {}, {0, -3}, {0, -2}),
           Pad(spk_pad_constant, {}, {1, 1}, {1, 1}).WithAxes({3, -1}),
           Pad(spk_pad_constant, {}, Ints(5), Ints(5)),
           Pad(spk_pad_constant, {}, {1}, {1}).WithFlags(SPK_FLAG_BORDERS_ONLY),
       }) {
    ExpectBadNode([&](Graph& g) { return g.Add(kImage, c); });
  }
  for (const Ints& shape : {Ints{3, 6}, Ints{-1, 1, 1, 1}})
    ExpectBadNode([&](Graph& g) { return g.Broadcast(kImage, shape); });
}

TEST(GraphRefusals, Reshape) {
  for (const Ints& shape : {Ints{47}, Ints{}, Ints{-1, 5}, Ints{-1, -1}, Ints{-2, -24},
                            Ints{1, 4, 2, 6, 0}, Ints{(int64_t{1} << 62) + 12, 4}}) {
    ExpectBadNode([&](Graph& g) { return g.Reshape(kImage, shape); });
  }
  ExpectBadNode([](Graph& g) { return g.Reshape(5, Ints(SPK_MAX_RANK + 1, 1)); }, kUnsupported);
}

TEST(GraphRefusals, Upsample) {
  for (const Ints& factors :
       {Ints{2, 2}, Ints{1, 1, 0, 1}, Ints{1, 1, -2, 1}, Ints{1, 1, INT64_MAX, 1}})
    ExpectBadNode([&](Graph& g) { return g.Upsample(kImage, factors); });
}

TEST(GraphRefusals, Concat) {
  // Another shape, another rank, another type, and its own result.
  for (const size_t other : {size_t{0}, size_t{1}, size_t{3}, kImage + 1})
    ExpectBadNode([&](Graph& g) { return g.Concat({kImage, other}, 0); });
  ExpectBadNode([](Graph& g) { return g.Concat({kImage}, -5); });
  ExpectBadNode([](Graph& g) { return g.Concat({}, 0); });
}

TEST(GraphRefusals, Scalings) {
  // Another extent, another type, a higher rank, unequal shapes, and not an input.
  for (const spk_node_scaling& scaling : std::vector<spk_node_scaling>{
           {2, SPK_NO_TENSOR}, {SPK_NO_TENSOR, 3}, {4, 4}, {1, 5}, {kImage, SPK_NO_TENSOR}}) {
    ExpectBadNode([&](Graph& g) { return g.Convert(kImage, kF32, scaling); });
    ExpectBadNode([&](Graph& g) { return g.Convert(kImage, kF32, kUnscaled, scaling); });
  }
  ExpectBadNode([](Graph& g) { return g.Convert(kImage, spk_datatype_f64, {1, 1}); }, kUnsupported);
}

TEST(GraphRefusals, ANodeReadsOnlyEarlierTensors) {
  for (const size_t input : {kImage + 1, kImage + 2, size_t{SPK_NO_TENSOR}})
    ExpectBadNode([&](Graph& g) { return g.Transpose(input, {}); });
}

void ExpectBadCreate(const Graph& graph, const std::function<void(GraphArguments&)>& change,
                     spk_status expected, Fragments fragments) {
  GraphArguments arguments(graph);
  change(arguments);
  spk_operator_t op = nullptr;
  ExpectFailure(spk_create_graph(&arguments.graph, 0, &op), expected, "spk_create_graph",
                fragments);
  EXPECT_EQ(op, nullptr);
}

TEST(GraphRefusals, NullArguments) {
  const Graph graph = Start();
  ExpectBadCreate(graph, [](auto& a) { a.graph.input_types = nullptr; }, kInvalid, {"NULL"});
  ExpectBadCreate(graph, [](auto& a) { a.graph.nodes = nullptr; }, kInvalid, {"NULL"});
  ExpectBadCreate(graph, [](auto& a) { a.graph.outputs = nullptr; }, kInvalid, {"NULL"});
  ExpectBadCreate(graph, [](auto& a) { a.nodes[1].as.transpose.values = nullptr; }, kInvalid,
                  {"node 1", "NULL"});
  const GraphArguments arguments(graph);
  spk_operator_t none = nullptr;
  ExpectFailure(spk_create_graph(nullptr, 0, &none), kInvalid, "spk_create_graph", {"NULL"});
  ExpectFailure(spk_create_graph(&arguments.graph, 0, nullptr), kInvalid, "spk_create_graph",
                {"NULL"});
  ExpectFailure(spk_create_graph(&arguments.graph, 1, &none), kInvalid, "spk_create_graph",
                {"flags"});

  const Operator op(graph);
  const Shape ranks(graph.inputs.size(), 1);
  const std::vector<const size_t*> shapes(graph.inputs.size());
  ExpectFailure(spk_reshape_graph(op.get(), nullptr, shapes.data()), kInvalid, "spk_reshape_graph",
                {"NULL"});
  ExpectFailure(spk_reshape_graph(op.get(), ranks.data(), nullptr), kInvalid, "spk_reshape_graph",
                {"NULL"});
  ExpectFailure(spk_reshape_graph(op.get(), ranks.data(), shapes.data()), kInvalid,
                "spk_reshape_graph", {"NULL"});
  ASSERT_EQ(Reshape(op.get(), graph), kSuccess);
  size_t number = 0;
  ExpectFailure(spk_get_graph_workspace_size(op.get(), nullptr), kInvalid,
                "spk_get_graph_workspace_size", {"NULL"});
  ExpectFailure(spk_get_graph_alias(op.get(), 0, nullptr, &number), kInvalid, "spk_get_graph_alias",
                {"NULL"});
  ExpectFailure(spk_get_graph_alias(op.get(), 0, &number, nullptr), kInvalid, "spk_get_graph_alias",
                {"NULL"});
  ExpectFailure(spk_setup_graph(op.get(), nullptr, nullptr, nullptr), kInvalid, "spk_setup_graph",
                {"NULL"});
}

// As a C caller can.
template <typename Enum>
void SetTo99(Enum& value) {
  const int number = 99;
  std::memcpy(&value, &number, sizeof(value));
}

TEST(GraphRefusals, UnknownEnumerators) {
  Graph graph = Start();
  graph.Convert(0, kF32);
  graph.Add(0, Pad(spk_pad_edge, {}, {}, {}));
  ExpectBadCreate(graph, [](auto& a) { SetTo99(a.input_types[1]); }, kInvalid, {"99"});
  ExpectBadCreate(graph, [](auto& a) { SetTo99(a.nodes[1].type); }, kInvalid, {"node 1", "99"});
  ExpectBadCreate(graph, [](auto& a) { SetTo99(a.nodes[2].as.convert.to); }, kInvalid,
                  {"node 2", "99"});
  ExpectBadCreate(graph, [](auto& a) { SetTo99(a.nodes[3].as.pad.mode); }, kInvalid,
                  {"node 3", "99"});
}

// The arrays are short, so a count must be refused before they are read.
TEST(GraphRefusals, CountsPastTheLimits) {
  Graph graph = Start();
  graph.Concat({0}, 0);
  graph.Split(0, 0, 1);
  for (const size_t count : {size_t{SPK_MAX_GRAPH_NODES + 1}, SIZE_MAX}) {
    ExpectBadCreate(graph, [&](auto& a) { a.graph.num_inputs = count; }, kUnsupported, {"inputs"});
    ExpectBadCreate(graph, [&](auto& a) { a.graph.num_nodes = count; }, kUnsupported, {"nodes"});
    ExpectBadCreate(graph, [&](auto& a) { a.graph.num_outputs = count; }, kUnsupported,
                    {"outputs"});
  }
  for (const size_t count : {size_t{SPK_MAX_GRAPH_TENSORS + 1}, SIZE_MAX}) {
    ExpectBadCreate(graph, [&](auto& a) { a.nodes[0].as.reshape.count = count; }, kUnsupported,
                    {"node 0"});
    ExpectBadCreate(graph, [&](auto& a) { a.nodes[2].as.concat.count = count; }, kUnsupported,
                    {"node 2"});
    ExpectBadCreate(graph, [&](auto& a) { a.nodes[3].as.split.count = count; }, kUnsupported,
                    {"node 3"});
  }
  const size_t one_too_many = SPK_MAX_GRAPH_TENSORS + 2 - graph.tensors();
  ExpectBadCreate(graph, [&](auto& a) { a.nodes[3].as.split.count = one_too_many; }, kUnsupported,
                  {});
}

TEST(GraphRefusals, AnOutputMustBeATensor) {
  Graph graph = Start();
  graph.outputs.push_back(graph.tensors());
  ExpectBadCreate(graph, [](auto&) {}, kInvalid, {"output", "8"});
}

TEST(GraphRefusals, InputShapesPastTheLimits) {
  Graph graph = Start();
  const Operator op(graph);
  graph.inputs[2].shape = {kMaxSize / 2};
  ExpectFailure(Reshape(op.get(), graph), kInvalid, "spk_reshape_graph");
  graph.inputs[2].shape.assign(SPK_MAX_RANK + 1, 1);
  ExpectFailure(Reshape(op.get(), graph), kUnsupported, "spk_reshape_graph", {"rank"});
}

}  // namespace
}  // namespace spk::test
