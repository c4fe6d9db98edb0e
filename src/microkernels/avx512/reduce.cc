#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/reduce_list.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("avx512");
  AddSpecialReductions<Avx512>(draft);
  AddCommonSums<Avx512>(draft);
  AddCommonFloat<Avx512, Half>(draft, kF16);
  return draft;
}

}  // namespace

constexpr ReduceKernels kAvx512Reduce = ListOf<Kernels>(&kAvx2Reduce);

}  // namespace spk

#endif
