// A graph as the separate operators' references, one node after another.
#ifndef STRIDEPACK_TEST_SUPPORT_REFERENCE_GRAPH_H_
#define STRIDEPACK_TEST_SUPPORT_REFERENCE_GRAPH_H_

#include <optional>
#include <vector>

#include "test/support/graph.h"
#include "test/support/reference.h"

namespace spk::test::reference {

struct Inference {
  // All that come before the first fault.
  std::vector<TensorType> tensors;
  bool is_valid = false;
  std::optional<size_t> bad_node;

  // Of all tensors. It saturates.
  size_t bytes() const;
};
Inference Infer(const Graph& graph);

// The outputs of a valid graph.
std::vector<Expected> Evaluate(const Graph& graph, const Tensors& inputs);

}  // namespace spk::test::reference

#endif  // STRIDEPACK_TEST_SUPPORT_REFERENCE_GRAPH_H_
