#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/reduce_list.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("avx2");
  AddAllReductions<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr ReduceKernels kAvx2Reduce = ListOf<Kernels>(&kSse41Reduce);

}  // namespace spk

#endif
