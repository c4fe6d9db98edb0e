#include "src/microkernels/dispatch.h"

namespace spk {

const ReduceKernels& ReduceKernelsFor(Isa isa) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::kSse41:
      return kSse41Reduce;
    case Isa::kAvx2:
      return kAvx2Reduce;
    case Isa::kAvx512:
    case Isa::kAvx512Vbmi:
      return kAvx512Reduce;
#elif defined(__aarch64__) || defined(__arm__)
    case Isa::kNeon:
      return kNeonReduce;
#endif
#if defined(__arm__)
    case Isa::kNeonFp16:
      return kNeonFp16Reduce;
#endif
    default:
      return kPortableReduce;
  }
}

}  // namespace spk
