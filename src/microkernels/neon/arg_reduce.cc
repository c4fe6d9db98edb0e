#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("neon");
  AddCommonArgRows<Neon>(draft);
#ifdef __arm__
  AddCommonArgColumns<Neon>(draft);  // the portable kernels are built without NEON here
#endif
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kNeonArgReduce = ListOf<Kernels>(&kPortableArgReduce);

}  // namespace spk

#endif
