// Passes cases to the C API.
#ifndef STRIDEPACK_TEST_SUPPORT_CALLS_H_
#define STRIDEPACK_TEST_SUPPORT_CALLS_H_

#include <string>
#include <vector>

#include "test/support/case.h"
#include "test/support/graph.h"

namespace spk::test {

spk_status Create(const Case& c, spk_operator_t* out);
spk_status Reshape(spk_operator_t op, const Case& c);
// Calls the setup function that belongs to `kind`. Inputs that are left out are NULL.
spk_status SetUpAs(Kind kind, spk_operator_t op, const std::vector<const void*>& inputs,
                   const std::vector<void*>& outputs);
spk_status CallViewFunction(spk_view* view, const ViewStep& step);

// What spk_create_graph takes. It points into the graph that it is made from.
struct GraphArguments {
  explicit GraphArguments(const Graph& source);
  GraphArguments(const GraphArguments&) = delete;
  GraphArguments& operator=(const GraphArguments&) = delete;

  std::vector<spk_datatype> input_types;
  std::vector<spk_node> nodes;
  spk_graph graph;
};

spk_status Create(const Graph& graph, spk_operator_t* out);
spk_status Reshape(spk_operator_t op, const Graph& graph);

// Stops at the first output that has no shape, so it is empty unless the operator is reshaped.
std::vector<Shape> OutputShapesOf(spk_operator_t op, size_t outputs);
std::string Describe(spk_operator_t op);

// Owns an operator, which is NULL if create refused the case.
class Operator {
 public:
  explicit Operator(const Case& c) { Create(c, &op_); }
  explicit Operator(const Graph& graph) { Create(graph, &op_); }
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator() { spk_delete_operator(op_); }

  spk_operator_t get() const { return op_; }

 private:
  spk_operator_t op_ = nullptr;
};

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_CALLS_H_
