// Valid cases with some numbers replaced by the ones that a hostile model file would hold.
#ifndef STRIDEPACK_TEST_SUPPORT_WILD_CASES_H_
#define STRIDEPACK_TEST_SUPPORT_WILD_CASES_H_

#include <string>

#include "test/support/case.h"
#include "test/support/graph.h"
#include "test/support/random.h"

namespace spk::test {

// Arrays keep the lengths that the API needs of them.
void DistortCreate(Random& random, Case& c);
void DistortReshape(Random& random, Case& c);
// Its input shapes, or the arguments or the wiring of one node.
void DistortGraph(Random& random, Graph& graph);

// Puts wild numbers in a few places of a gather's or a scatter's indices.
void DistortIndices(Random& random, const Case& c, Bytes& indices);

// Whether the case is valid, and small enough to run.
bool IsRunnable(const Case& c);

// Each returns the first fault, or "".
std::string CheckWildViewChain(Random& random);
std::string CheckWildNormalizers(Random& random);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_WILD_CASES_H_
