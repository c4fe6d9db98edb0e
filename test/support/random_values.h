// Elements, scales and zero points for a convert, encoded.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_VALUES_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_VALUES_H_

#include "test/support/case.h"
#include "test/support/random.h"

namespace spk::test {

// Zeros, infinities, NaNs, denormals, and the numbers around each type's limits, with both signs.
const std::vector<double>& OddNumbers();

// Mostly numbers that do not saturate, with many ties. Some tensors have odd ones too.
Bytes RandomValues(spk_datatype type, size_t count, Random& random);

// Most arrays have only values that a model would, since one odd value may turn a fast path off.
Bytes RandomScales(size_t count, Random& random);
Bytes RandomZeroPoints(size_t count, Random& random);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_VALUES_H_
