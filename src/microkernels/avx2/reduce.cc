#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/reduce_table.h"

namespace spk {

constexpr ReduceKernels kAvx2Reduce = AllReduceKernelsOf<Avx2>("avx2", &kSse41Reduce);

}  // namespace spk

#endif
