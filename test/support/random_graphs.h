// Random valid graphs, and inputs for them.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_GRAPHS_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_GRAPHS_H_

#include "test/support/graph.h"
#include "test/support/random.h"

namespace spk::test {

// The first input has about `bytes` bytes, and no tensor more than a few times that.
Graph RandomGraph(Random& random, size_t bytes, size_t most_nodes = 12);

// Changes one extent of the inputs wherever it occurs, as a new batch size or length would. The
// graph need not stay valid.
Graph WithOtherShapes(Random& random, Graph graph);

Tensors RandomInputs(const Graph& graph, uint64_t seed);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_GRAPHS_H_
