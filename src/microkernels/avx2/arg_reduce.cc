#if defined(__x86_64__)

#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/avx2/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("avx2");
  AddCommonArgRows<Avx2>(draft);
  AddCommonArgColumns<Avx2>(draft);
  AddOtherArgReductions<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kAvx2ArgReduce = ListOf<Kernels>(&kPortableArgReduce);

}  // namespace spk

#endif
