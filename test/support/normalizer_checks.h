// Calls a normalizer with any numbers. Each check returns the first fault, or "" if the call was
// rightly refused or gave the same problem with the fewest axes.
#ifndef STRIDEPACK_TEST_SUPPORT_NORMALIZER_CHECKS_H_
#define STRIDEPACK_TEST_SUPPORT_NORMALIZER_CHECKS_H_

#include <string>

#include "test/support/case.h"
#include "test/support/random.h"

namespace spk::test {

// Each problem is what a normalizer takes and what it gives. Normalize works in place, passes an
// empty array as NULL, and aborts if a call that fails touches its results.
struct SliceProblem {
  Shape shape;
  Shape offsets;
  Shape sizes;
};

struct TransposeProblem {
  size_t element_size;
  Shape shape;
  Shape perm;
  Shape input_strides;
  Shape output_strides;
};

struct ReductionProblem {
  Shape shape;
  Shape axes;
};

spk_status Normalize(SliceProblem& problem);
spk_status Normalize(TransposeProblem& problem);
spk_status Normalize(ReductionProblem& problem);

std::string ToString(const SliceProblem& problem);
std::string ToString(const TransposeProblem& problem);
std::string ToString(const ReductionProblem& problem);

SliceProblem RandomSliceProblem(Random& random);
TransposeProblem RandomTransposeProblem(Random& random);
ReductionProblem RandomReductionProblem(Random& random);

std::string CheckNormalizer(const SliceProblem& problem);
std::string CheckNormalizer(const TransposeProblem& problem);
std::string CheckNormalizer(const ReductionProblem& problem);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_NORMALIZER_CHECKS_H_
