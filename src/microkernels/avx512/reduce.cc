#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/reduce_table.h"

namespace spk {

constexpr ReduceKernels kAvx512Reduce = CommonReduceKernelsOf<Avx512>("avx512", &kAvx2Reduce);

}  // namespace spk

#endif
