#include "src/microkernels/dispatch.h"

namespace spk {

const ArgReduceKernels& ArgReduceKernelsFor(Isa isa) {
#if defined(__x86_64__)
  return ListFor(isa,
                 {&kPortableArgReduce, &kPortableArgReduce, &kAvx2ArgReduce, &kAvx512ArgReduce});
#elif defined(__aarch64__)
  return ListFor(isa, {&kNeonArgReduce});  // which the portable list does not repeat
#elif defined(__arm__)
  return ListFor(isa, {&kPortableArgReduce, &kNeonArgReduce});
#else
  return ListFor(isa, {&kPortableArgReduce});
#endif
}

}  // namespace spk
