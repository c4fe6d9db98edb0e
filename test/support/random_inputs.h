// Random contents for a case's input buffers.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_INPUTS_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_INPUTS_H_

#include "test/support/case.h"

namespace spk::test {

// Any bytes for data movement. A reduction gets numbers for which its result says something: few
// NaNs, products that stay in range, and maxima that do not all equal the type's limit. Indices are
// in range, unless their axis is empty.
Tensors RandomInputs(const Case& c, uint64_t seed);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_INPUTS_H_
