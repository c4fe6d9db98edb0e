#include "src/microkernels/dispatch.h"

namespace spk {

const IndexKernels& IndexKernelsFor(Isa isa) {
#if defined(__x86_64__)
  return ListFor(isa,
                 {&kPortableIndex, &kPortableIndex, &kAvx2Index, &kAvx512Index, &kAvx512VbmiIndex});
#elif defined(__aarch64__) || defined(__arm__)
  return ListFor(isa, {&kPortableIndex, &kNeonIndex});
#else
  return ListFor(isa, {&kPortableIndex});
#endif
}

}  // namespace spk
