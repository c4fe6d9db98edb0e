#if defined(__x86_64__)

#include "src/microkernels/generic/move_table.h"
#include "src/microkernels/sse41/vector.h"

namespace spk {

constexpr MoveKernels kSse41Move = SpecialMoveKernelsOf<Sse41>("sse41", &kPortableMove);

}  // namespace spk

#endif
