#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/move_table.h"
#include "src/microkernels/neon/vector.h"

namespace spk {

#ifdef __aarch64__
constexpr MoveKernels kNeonMove = SpecialMoveKernelsOf<Neon>("neon", &kPortableMove);
#else
// The portable kernels are built without NEON here.
constexpr MoveKernels kNeonMove = MoveKernelsOf<Neon>("neon", &kPortableMove);
#endif

}  // namespace spk

#endif
