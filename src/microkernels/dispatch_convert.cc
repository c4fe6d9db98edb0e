#include "src/microkernels/dispatch.h"

namespace spk {

const ConvertKernels& ConvertKernelsFor(Isa isa) {
#if defined(__x86_64__)
  return ListFor(isa, {&kPortableConvert, &kSse41Convert, &kAvx2Convert, &kAvx512Convert,
                       &kAvx512VbmiConvert});
#elif defined(__aarch64__)
  return ListFor(isa, {&kNeonConvert});  // which the portable list does not repeat
#elif defined(__arm__)
  return ListFor(isa, {&kPortableConvert, &kNeonConvert, &kNeonFp16Convert});
#else
  return ListFor(isa, {&kPortableConvert});
#endif
}

}  // namespace spk
