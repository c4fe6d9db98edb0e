// ONNX's own node tests, through the C API. Their expected outputs owe nothing to our reference.
#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>

#include "test/support/calls.h"
#include "test/support/numbers.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

namespace fs = std::filesystem;

template <typename Message>
Message Parse(const fs::path& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file && message.ParseFromIstream(&file)) << path;
  return message;
}

struct Tensor {
  Shape shape;
  spk_datatype type;
  Bytes bytes;
};

Tensor ReadTensor(const fs::path& path) {
  static const std::map<int, spk_datatype> types = {
      {onnx::TensorProto::FLOAT, spk_datatype_f32},  {onnx::TensorProto::FLOAT16, spk_datatype_f16},
      {onnx::TensorProto::DOUBLE, spk_datatype_f64}, {onnx::TensorProto::INT8, spk_datatype_i8},
      {onnx::TensorProto::UINT8, spk_datatype_u8},   {onnx::TensorProto::UINT16, spk_datatype_u16},
      {onnx::TensorProto::INT32, spk_datatype_i32},  {onnx::TensorProto::INT64, spk_datatype_i64}};
  const auto proto = Parse<onnx::TensorProto>(path);
  return {Shape(proto.dims().begin(), proto.dims().end()), types.at(proto.data_type()),
          Bytes(proto.raw_data().begin(), proto.raw_data().end())};
}

// A model of one node, with its inputs and expected outputs.
struct Node {
  Node(const fs::path& folder, const onnx::NodeProto& node) : proto(node) {
    const auto read = [&](const std::string& side, int count, std::vector<Tensor>& tensors) {
      for (int i = 0; i < count; ++i) {
        tensors.push_back(
            ReadTensor(folder / "test_data_set_0" / (side + std::to_string(i) + ".pb")));
      }
    };
    read("input_", node.input_size(), inputs);
    read("output_", node.output_size(), outputs);
  }

  const onnx::AttributeProto* Attribute(const std::string& name) const {
    for (const onnx::AttributeProto& attribute : proto.attribute()) {
      if (attribute.name() == name) return &attribute;
    }
    return nullptr;
  }

  int64_t Integer(const std::string& name, int64_t otherwise) const {
    const onnx::AttributeProto* attribute = Attribute(name);
    return attribute != nullptr ? attribute->i() : otherwise;
  }

  std::string Text(const std::string& name, const std::string& otherwise) const {
    const onnx::AttributeProto* attribute = Attribute(name);
    return attribute != nullptr ? attribute->s() : otherwise;
  }

  // A list is an attribute in some versions of an operator and an input in others.
  std::optional<Ints> List(const std::string& name, size_t input) const {
    if (const onnx::AttributeProto* attribute = Attribute(name)) {
      return Ints(attribute->ints().begin(), attribute->ints().end());
    }
    if (input >= inputs.size()) return std::nullopt;
    const Tensor& tensor = inputs[input];
    Ints values(ElementCount(tensor.shape));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = LoadInteger(tensor.type, tensor.bytes.data(), i);
    return values;
  }

  const Shape& shape() const { return inputs[0].shape; }

  onnx::NodeProto proto;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

// The node's inputs, in the order and the types that the operator takes.
Tensors InputsOf(const Node& node, const Case& c) {
  if (c.kind == Kind::kScatter) return {node.inputs[2].bytes, node.inputs[1].bytes};
  Tensors inputs(reference::InputCapacities(c).size());
  if (c.kind != Kind::kConvert) {
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = node.inputs[i].bytes;
    return inputs;
  }
  inputs[0] = node.inputs[0].bytes;
  const size_t scales = c.input_scaling ? 1 : 3;
  if (node.inputs.size() > 1) inputs[scales] = node.inputs[1].bytes;
  if (const std::optional<Ints> zero_points = node.List("", 2)) {
    inputs[scales + 1] = EncodeFloats(spk_datatype_f32, {zero_points->begin(), zero_points->end()});
  }
  return inputs;
}

void ExpectOutputs(const Node& node, const Case& untyped) {
  const Case c = untyped.WithElementSize(SizeOf(node.inputs[0].type));
  const Tensors old_outputs = c.kind == Kind::kScatter ? Tensors{node.inputs[0].bytes} : Tensors{};
  const Operator op(c);
  const Outcome outcome = Execute(op.get(), c, InputsOf(node, c), OnPool(0), {}, old_outputs);
  ASSERT_EQ(outcome.fault, "");
  const std::vector<Shape> shapes = OutputShapesOf(op.get(), SIZE_MAX);
  ASSERT_EQ(shapes.size(), node.outputs.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Tensor& expected = node.outputs[i];
    ASSERT_EQ(shapes[i], expected.shape);
    if (c.kind == Kind::kConvert && c.output_type == spk_datatype_bf16) {
      // ONNX 1.12 made these by truncation, though Cast rounds.
      for (size_t j = 0; j < ElementCount(expected.shape); ++j) {
        const int64_t bits = LoadInteger(spk_datatype_u16, expected.bytes.data(), j);
        const int64_t rounded = LoadInteger(spk_datatype_u16, outcome.outputs[i].data(), j);
        EXPECT_TRUE(rounded == bits || rounded == bits + 1) << rounded << " for " << bits;
      }
      continue;
    }
    if (c.kind != Kind::kReduce) {
      EXPECT_EQ(outcome.outputs[i], expected.bytes);
      continue;
    }
    for (size_t j = 0; j < ElementCount(expected.shape); ++j) {
      const double value = LoadFloat(c.datatype, expected.bytes.data(), j);
      EXPECT_NEAR(LoadFloat(c.datatype, outcome.outputs[i].data(), j), value,
                  1e-5 * (1 + std::fabs(value)));
    }
  }
}

// Strings, and scatters that add or multiply, are not the library's work.
bool IsCovered(const onnx::GraphProto& graph) {
  for (const onnx::AttributeProto& attribute : graph.node(0).attribute()) {
    if (attribute.name() == "reduction" && attribute.s() != "none") return false;
  }
  return graph.input(0).type().tensor_type().elem_type() != onnx::TensorProto::STRING &&
         graph.output(0).type().tensor_type().elem_type() != onnx::TensorProto::STRING;
}

// Runs every covered test of an operator. `at_least` is how many ONNX 1.12 has; later versions add
// more.
void RunNodeTests(const std::string& op_type, size_t at_least,
                  const std::function<Case(const Node&)>& translate) {
  size_t found = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator(SPK_ONNX_NODE_TESTS)) {
    const auto model = Parse<onnx::ModelProto>(folder.path() / "model.onnx");
    if (model.graph().node_size() != 1 || model.graph().node(0).op_type() != op_type) continue;
    if (!IsCovered(model.graph())) continue;
    SCOPED_TRACE(folder.path());
    const Node node(folder.path(), model.graph().node(0));
    ExpectOutputs(node, translate(node));
    ++found;
  }
  EXPECT_GE(found, at_least) << op_type;
}

TEST(Onnx, Slice) {
  RunNodeTests("Slice", 8, [](const Node& node) {
    Case c = StridedSlice(node.shape(), *node.List("starts", 1), *node.List("ends", 2));
    c.axes = node.List("axes", 3);
    c.strides = node.List("steps", 4);
    return c;
  });
}

TEST(Onnx, Pad) {
  RunNodeTests("Pad", 3, [](const Node& node) {
    const std::map<std::string, spk_pad_mode> modes = {
        {"constant", spk_pad_constant}, {"reflect", spk_pad_reflect}, {"edge", spk_pad_edge}};
    const Ints pads = *node.List("pads", 1);
    const auto middle = pads.begin() + static_cast<ptrdiff_t>(pads.size() / 2);
    Case c = Pad(modes.at(node.Text("mode", "constant")), node.shape(), {pads.begin(), middle},
                 {middle, pads.end()});
    if (node.inputs.size() > 2) c.value = node.inputs[2].bytes;
    return c.WithFlags(SPK_FLAG_UNBOUNDED_MIRROR);
  });
}

TEST(Onnx, Split) {
  RunNodeTests("Split", 7, [](const Node& node) {
    Case c = EqualSplit(node.shape(), node.Integer("axis", 0), node.outputs.size());
    c.sizes = node.List("split", 1);
    return c.WithFlags(SPK_FLAG_UNEVEN_SPLIT);
  });
}

TEST(Onnx, Concat) {
  RunNodeTests("Concat", 12, [](const Node& node) {
    std::vector<Shape> shapes(node.inputs.size());
    for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = node.inputs[i].shape;
    return Concat(shapes, node.Integer("axis", 0));
  });
}

TEST(Onnx, Transpose) {
  RunNodeTests("Transpose", 7, [](const Node& node) {
    Case c = Transpose(node.shape());
    c.perm = node.List("perm", 1);
    return c;
  });
}

TEST(Onnx, DepthToSpace) {
  RunNodeTests("DepthToSpace", 4, [](const Node& node) {
    const spk_block_order order =
        node.Text("mode", "DCR") == "DCR" ? spk_block_order_dcr : spk_block_order_crd;
    return DepthToSpace(spk_layout_nchw, order, node.shape(), node.Integer("blocksize", 0));
  });
}

TEST(Onnx, SpaceToDepth) {
  RunNodeTests("SpaceToDepth", 2, [](const Node& node) {
    return SpaceToDepth(spk_layout_nchw, spk_block_order_dcr, node.shape(),
                        node.Integer("blocksize", 0));
  });
}

TEST(Onnx, Tile) {
  RunNodeTests("Tile", 2,
               [](const Node& node) { return Tile(node.shape(), *node.List("repeats", 1)); });
}

TEST(Onnx, Expand) {
  RunNodeTests("Expand", 2, [](const Node& node) {
    const Ints target = *node.List("shape", 1);
    return Broadcast(node.shape(), Shape(target.begin(), target.end()));
  });
}

TEST(Onnx, Reduce) {
  const std::map<std::string, spk_reduction> reductions = {
      {"ReduceSum", spk_reduce_sum},   {"ReduceMean", spk_reduce_mean},
      {"ReduceMax", spk_reduce_max},   {"ReduceMin", spk_reduce_min},
      {"ReduceProd", spk_reduce_prod}, {"ReduceSumSquare", spk_reduce_sum_squares},
      {"ReduceL1", spk_reduce_l1},     {"ReduceL2", spk_reduce_l2}};
  for (const auto& entry : reductions) {
    RunNodeTests(entry.first, entry.second == spk_reduce_sum ? 10 : 8, [&](const Node& node) {
      Ints axes = node.List("axes", 1).value_or(Ints{});
      if (axes.empty() && node.Integer("noop_with_empty_axes", 0) == 0) {
        axes.resize(node.shape().size());
        std::iota(axes.begin(), axes.end(), 0);
      }
      return Reduce(entry.second, node.inputs[0].type, node.shape(), axes)
          .WithFlags(node.Integer("keepdims", 1) != 0 ? SPK_FLAG_KEEP_DIMS : 0);
    });
  }
}

TEST(Onnx, Cast) {
  RunNodeTests("Cast", 16, [](const Node& node) {
    // The files hold bf16 as u16.
    const auto type = [](const Tensor& tensor) {
      return tensor.type == spk_datatype_u16 ? spk_datatype_bf16 : tensor.type;
    };
    return Convert(type(node.inputs[0]), type(node.outputs[0]), node.shape());
  });
}

TEST(Onnx, QuantizeAndDequantizeLinear) {
  for (const bool quantizes : {true, false}) {
    RunNodeTests(quantizes ? "QuantizeLinear" : "DequantizeLinear", 2, [&](const Node& node) {
      Scaling scaling{Shape(node.shape().size(), 1), true, node.inputs.size() > 2};
      if (const size_t count = ElementCount(node.inputs[1].shape); count != 1) {
        scaling
            .shape[reference::ResolveAxis(node.Integer("axis", 1), node.shape().size()).value()] =
            count;
      }
      const Case c = Convert(node.inputs[0].type, node.outputs[0].type, node.shape());
      return quantizes ? c.WithScaling({}, scaling) : c.WithScaling(scaling, {});
    });
  }
}

TEST(Onnx, GatherAndScatter) {
  const auto run = [](const std::string& op_type, size_t at_least, Kind kind,
                      spk_indexing indexing) {
    RunNodeTests(op_type, at_least, [&](const Node& node) {
      const Tensor& indices = node.inputs[1];
      Case c = Gather(node.shape(), indices.shape, node.Integer("axis", 0),
                      node.Integer("batch_dims", 0));
      c.indexing = indexing;
      return c.WithKind(kind).WithIndexType(indices.type);
    });
  };
  run("Gather", 4, Kind::kGather, spk_indexing_axis);
  run("GatherElements", 3, Kind::kGather, spk_indexing_elements);
  run("GatherND", 3, Kind::kGather, spk_indexing_nd);
  run("Scatter", 2, Kind::kScatter, spk_indexing_elements);
  run("ScatterElements", 3, Kind::kScatter, spk_indexing_elements);
  run("ScatterND", 1, Kind::kScatter, spk_indexing_nd);
}

TEST(Onnx, ArgMaxAndArgMin) {
  for (const spk_reduction reduction : {spk_reduce_max, spk_reduce_min}) {
    RunNodeTests(reduction == spk_reduce_max ? "ArgMax" : "ArgMin", 16, [&](const Node& node) {
      return ArgReduce(reduction, node.inputs[0].type, node.shape(), node.Integer("axis", 0))
          .WithIndexType(spk_datatype_i64)
          .WithFlags((node.Integer("keepdims", 1) != 0 ? SPK_FLAG_KEEP_DIMS : 0) |
                     (node.Integer("select_last_index", 0) != 0 ? SPK_FLAG_LAST_INDEX : 0));
    });
  }
}

}  // namespace
}  // namespace spk::test
