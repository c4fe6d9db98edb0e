#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/move_table.h"

namespace spk {

constexpr MoveKernels kAvx2Move = MoveKernelsOf<Avx2>("avx2", &kSse41Move);

}  // namespace spk

#endif
