#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/reduce_table.h"
#include "src/microkernels/neon/vector.h"

namespace spk {

constexpr ReduceKernels kNeonReduce = CommonReduceKernelsOf<Neon>("neon", &kPortableReduce);

}  // namespace spk

#endif
