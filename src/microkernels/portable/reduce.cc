#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("portable");
  AddAllReductions<Portable>(draft);
  // No instruction set does these much better.
  AddPlain<Portable, Plain<uint64_t>, Product>(draft, kInt64, kProduct);
  AddWideSumSquares(draft);
  return draft;
}

}  // namespace

constexpr ReduceKernels kPortableReduce = ListOf<Kernels>();

}  // namespace spk
