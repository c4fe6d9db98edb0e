#if defined(__x86_64__)

#include "src/microkernels/generic/reduce_table.h"
#include "src/microkernels/sse41/vector.h"

namespace spk {

// SSE4.1 has no f16 conversion, and emulates it no faster than the portable kernels.
constexpr ReduceKernels kSse41Reduce =
    CommonReduceKernelsOf<Sse41, false>("sse41", &kPortableReduce);

}  // namespace spk

#endif
