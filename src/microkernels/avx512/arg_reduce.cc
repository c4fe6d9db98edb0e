#if defined(__x86_64__)

#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/avx512/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("avx512");
  AddCommonArgRows<Avx512>(draft);
  AddCommonArgColumns<Avx512>(draft);
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kAvx512ArgReduce = ListOf<Kernels>(&kAvx2ArgReduce);

}  // namespace spk

#endif
