#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/move_table.h"

namespace spk {
namespace {

// Only the kernels that permute bytes across a whole vector.
constexpr MoveKernels Table() {
  MoveKernels table = EmptyMoveKernels("avx512vbmi", &kAvx512Move);
  table.shuffle = ShuffleKernelOf<Avx512>();
  AddChannels<Avx512, 1>(table);
  return table;
}

}  // namespace

constexpr MoveKernels kAvx512VbmiMove = Table();

}  // namespace spk

#endif
