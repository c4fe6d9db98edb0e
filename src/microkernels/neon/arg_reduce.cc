#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("neon");
#ifdef __aarch64__
  // The portable kernels are NEON too, but slow at turning a mask into bits.
  AddArgRows<Neon, ArgKey<int8_t>, ArgKey<int16_t, true>, ArgKey<int32_t, true>>(draft);
  AddArgPixels<Neon>(draft);
#else
  AddCommonArgReductions<Neon>(draft);
#endif
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kNeonArgReduce = ListOf<Kernels>(&kPortableArgReduce);

}  // namespace spk

#endif
