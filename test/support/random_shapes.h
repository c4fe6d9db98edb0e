// Random shapes, selections and views, all valid. They favour what planners treat specially: few
// channels, short rows, powers of two and their neighbours, and small steps.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_SHAPES_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_SHAPES_H_

#include "test/support/case.h"
#include "test/support/random.h"

namespace spk::test {

size_t RandomRank(Random& random);
// Has at most `elements` elements, usually more than half as many, and now and then none.
Shape RandomShape(Random& random, size_t rank, size_t elements);
// Names `axis` from the front or from the back.
int64_t RandomAxisName(Random& random, size_t axis, size_t rank);
Shape RandomPermutation(Random& random, size_t rank);

// The same number of elements: neighbours merge, and axes split at a divisor.
Shape RandomRegrouping(Random& random, const Shape& shape);
Shape RandomBroadcastTarget(Random& random, Shape shape);

Case RandomSlice(Random& random, const Shape& shape);
Case RandomStridedSlice(Random& random, const Shape& shape);
Case RandomTranspose(Random& random, const Shape& shape);

// A reshape is the only step that may be refused, as unsupported.
ViewStep RandomViewStep(Random& random, const spk_view& view);

// With gaps, and with axes reordered and reversed. It usually reaches both ends of its buffer.
spk_view RandomOutputView(Random& random, const Shape& shape);
// May also repeat elements.
spk_view RandomInputView(Random& random, const Shape& shape);

// Shrinks the buffer to the span of the view's elements, so that guard pages touch them.
spk_view Trimmed(spk_view view);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_SHAPES_H_
