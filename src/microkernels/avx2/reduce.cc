#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/reduce_list.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("avx2");
  AddSpecialReductions<Avx2>(draft);
  AddCommonSums<Avx2>(draft);
  AddFloat<Avx2, Half>(draft, kF16);
  AddOtherReductions<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr ReduceKernels kAvx2Reduce = ListOf<Kernels>(&kSse41Reduce);

}  // namespace spk

#endif
