// Runs a graph between guard pages, and compares it with the reference.
// Each check returns a description of the first fault, or "" if there is none.
#ifndef STRIDEPACK_TEST_SUPPORT_GRAPH_RUNNER_H_
#define STRIDEPACK_TEST_SUPPORT_GRAPH_RUNNER_H_

#include <string>
#include <vector>

#include "test/support/graph.h"
#include "test/support/runner.h"

namespace spk::test {

// SIZE_MAX unless the operator is reshaped.
size_t WorkspaceSize(const spk_operator* op);

// The guarded buffers of a graph that `op` is reshaped for. Outputs start as canaries.
class GraphBuffers {
 public:
  GraphBuffers(const spk_operator* op, const Graph& graph, const Tensors& values,
               const Placement& placement = {});

  spk_status SetUp(spk_operator_t op) const;
  spk_status Apply(const spk_operator* op, const spk_executor* executor = nullptr) const;

  // Passes each output that is an alias as NULL, as its place in the input, or as before.
  void UseAliases(Random& random);

  // After a run. An alias must have the right bytes too.
  std::string Check() const;
  bool IsUntouched() const;

  // What the calls get, which is NULL for an empty buffer. The last output is the workspace.
  std::vector<void*> inputs;
  std::vector<void*> outputs;

 private:
  struct Alias {
    size_t input = SPK_NO_TENSOR;
    size_t offset = 0;
  };

  Graph graph_;
  Tensors values_;
  std::vector<TensorType> output_types_;
  std::vector<Alias> aliases_;
  BufferSet input_set_;
  BufferSet output_set_;
};

// Reshapes, and checks the output shapes, or that a refusal names the first bad node. A NULL
// operator is one that create has just refused.
std::string CheckReshape(spk_operator_t op, const Graph& graph);

// Reshapes and runs a graph that must be valid, on random inputs at a random placement. Some runs
// are an apply on the calling thread, in place of `launch`.
std::string Check(spk_operator_t op, const Graph& graph, const Launcher& launch, Random& random);

// Check for a graph that is valid and has at most that many bytes, and otherwise CheckReshape.
std::string CheckAny(spk_operator_t op, const Graph& graph, size_t most_bytes, Random& random);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_GRAPH_RUNNER_H_
