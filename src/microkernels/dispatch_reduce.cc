#include "src/microkernels/dispatch.h"

namespace spk {

const ReduceKernels& ReduceKernelsFor(Isa isa) {
#if defined(__x86_64__)
  return ListFor(isa, {&kPortableReduce, &kSse41Reduce, &kAvx2Reduce, &kAvx512Reduce});
#elif defined(__aarch64__)
  return ListFor(isa, {&kNeonReduce});  // which the portable list does not repeat
#elif defined(__arm__)
  return ListFor(isa, {&kPortableReduce, &kNeonReduce, &kNeonFp16Reduce});
#else
  return ListFor(isa, {&kPortableReduce});
#endif
}

}  // namespace spk
