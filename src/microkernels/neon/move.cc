#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/move_table.h"
#include "src/microkernels/neon/vector.h"

namespace spk {

constexpr MoveKernels kNeonMove = MoveKernelsOf<Neon>("neon", &kPortableMove);

}  // namespace spk

#endif
