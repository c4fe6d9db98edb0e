// The arguments of a graph's create and reshape calls, valid or not.
#ifndef STRIDEPACK_TEST_SUPPORT_GRAPH_H_
#define STRIDEPACK_TEST_SUPPORT_GRAPH_H_

#include <string>
#include <vector>

#include "stridepack/graph.h"
#include "test/support/case.h"

namespace spk::test {

struct TensorType {
  spk_datatype type;
  Shape shape;

  // Wraps on overflow.
  size_t bytes() const;
};

constexpr spk_node_scaling kUnscaled = {SPK_NO_TENSOR, SPK_NO_TENSOR};

struct Node {
  spk_node_type type;
  Shape inputs;  // One, except for a concat.
  // Those of the separate operator. Its shapes and input type are ignored.
  Case arguments = {};
  Ints list = {};  // Of a reshape, a broadcast or an upsample.
  spk_node_scaling input_scaling = kUnscaled;
  spk_node_scaling output_scaling = kUnscaled;

  size_t results() const { return type == spk_node_split ? arguments.pieces : 1; }
};

struct Graph {
  std::vector<TensorType> inputs;
  std::vector<Node> nodes = {};
  Shape outputs = {};

  size_t tensors() const;

  // Each appends a node, and returns the number of its first result.
  size_t Add(const Node& node);
  size_t Add(size_t input, const Case& arguments);
  size_t Slice(size_t input, int64_t axis, int64_t begin, int64_t end = INT64_MAX);
  size_t Transpose(size_t input, const Ints& perm);
  size_t Reshape(size_t input, const Ints& shape);
  size_t Broadcast(size_t input, const Ints& shape);
  size_t Upsample(size_t input, const Ints& factors);
  size_t Split(size_t input, int64_t axis, size_t pieces);
  size_t Concat(const Shape& pieces, int64_t axis);
  size_t Convert(size_t input, spk_datatype to, spk_node_scaling input_scaling = kUnscaled,
                 spk_node_scaling output_scaling = kUnscaled);
};

std::string ToString(const Graph& graph);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_GRAPH_H_
