#include "src/planners/move_costs.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/microkernels/move_kernels.h"

namespace spk {

// Such a store takes a cycle longer, and on Zen more still unless the address is a multiple of 4.
size_t MisalignmentCost(size_t stride, size_t store_bytes) {
  constexpr size_t kBoundary = 32;
  return stride % store_bytes == 0 ? 0 : (stride % 4 == 0 ? 2 : 4) * store_bytes / kBoundary;
}

size_t MoveCost(size_t unit) {
  constexpr size_t kTypicalVector = 32;
  if (unit <= kTypicalVector && IsPowerOfTwo(unit)) return 2;
  const size_t store_bytes = std::min(kTypicalVector, FloorPowerOfTwo(unit));
  return DivideRoundingUp(unit, store_bytes) * (2 + MisalignmentCost(unit, store_bytes));
}

size_t DenseCopyCost(size_t unit, ptrdiff_t stride) {
  const bool is_one_wider_move =
      unit < 2 * kLaneBytes && !IsPowerOfTwo(unit) && stride >= Signed(unit);
  const size_t cost =
      is_one_wider_move ? 2 + MisalignmentCost(unit, 2 * FloorPowerOfTwo(unit)) : MoveCost(unit);
  return cost * kCacheLine / unit;
}

}  // namespace spk
