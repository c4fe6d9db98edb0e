// Random valid cases.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_CASES_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_CASES_H_

#include "test/support/case.h"
#include "test/support/random.h"

namespace spk::test {

// A case with only its kind and the arguments of create.
Case RandomOperator(Random& random, Kind kind);

// Gives that operator arguments for reshape. The larger side has about `bytes` bytes; pads and the
// gaps in views may make it a few times that. Pad and reduce sometimes get a view.
Case RandomReshape(Random& random, const Case& created, size_t bytes);

// Pads and crops that leave at most a few times `elements` elements.
Case RandomPad(Random& random, const Case& created, const Shape& shape, size_t elements);
// Makes it the same pad by a list of axes.
void NamePaddedAxes(Random& random, Case& c);

// Per tensor, along one axis, per row or block, or along any axes.
Scaling RandomScaling(Random& random, const Shape& shape);

// Gives a convert scalings of any shape on one side or both, if its types allow it.
Case WithRandomScaling(Random& random, const Case& convert);

Case RandomCase(Random& random, Kind kind, size_t bytes);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_CASES_H_
