#include "src/microkernels/generic/move_table.h"
#include "src/microkernels/portable/vector.h"

namespace spk {

constexpr MoveKernels kPortableMove = MoveKernelsOf<Portable>("portable", nullptr);

}  // namespace spk
