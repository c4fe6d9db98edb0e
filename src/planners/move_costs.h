// What moving bytes costs, so that planners can choose between kernels. The measure is loads: a
// store takes as long as two.
#ifndef SRC_PLANNERS_MOVE_COSTS_H_
#define SRC_PLANNERS_MOVE_COSTS_H_

#include <cstddef>

namespace spk {

// What a store loses on average by straddling a boundary, if its address advances by `stride`.
size_t MisalignmentCost(size_t stride, size_t store_bytes);

// What the copy kernel spends on one unit.
size_t MoveCost(size_t unit);

// The same for each cache line of a dense target, where `stride` is the source's.
size_t DenseCopyCost(size_t unit, ptrdiff_t stride);

}  // namespace spk

#endif  // SRC_PLANNERS_MOVE_COSTS_H_
