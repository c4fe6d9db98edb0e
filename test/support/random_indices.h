// Random shapes and indices for gather and scatter.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_INDICES_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_INDICES_H_

#include <array>

#include "test/support/case.h"
#include "test/support/random.h"

namespace spk::test {

// A gather of about `elements` elements with the indexing of `created`. Valid indices exist for it.
Case RandomGather(Random& random, const Case& created, size_t elements);

// How the indices go along their innermost axes.
enum class Pattern {
  kAny,
  kFew,  // Three values, so that nearly all are duplicates.
  kRising,
  kFalling,
  kRepeating,
  kCounting,
  kCountingThroughZero,  // ..., -2, -1, 0, 1, ..., which are not neighbours in the tensor.
};

inline constexpr std::array kAllPatterns = {Pattern::kAny,
                                            Pattern::kFew,
                                            Pattern::kRising,
                                            Pattern::kFalling,
                                            Pattern::kRepeating,
                                            Pattern::kCounting,
                                            Pattern::kCountingThroughZero};

// At times some count from the back. With `flawed`, one index breaks the pattern.
Ints IndicesWith(Pattern pattern, bool flawed, const Case& c, Random& random);

// Any of those, encoded.
Bytes RandomIndices(const Case& c, Random& random);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_INDICES_H_
