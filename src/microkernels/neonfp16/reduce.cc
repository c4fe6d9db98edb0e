#if defined(__arm__)

#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

// On ARMv7, converting f16 is an extension of NEON.
constexpr ReduceDraft Kernels() {
  ReduceDraft draft("neonfp16");
  AddFloat<Neon, Half>(draft, kF16);
  return draft;
}

}  // namespace

constexpr ReduceKernels kNeonFp16Reduce = ListOf<Kernels>(&kNeonReduce);

}  // namespace spk

#endif
