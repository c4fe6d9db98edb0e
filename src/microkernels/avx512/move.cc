#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/move_table.h"

namespace spk {
namespace {

// Without VBMI bytes cannot cross lanes, so shuffles and 8-bit channels are left to AVX2. So are
// the tiles that store lane by lane: 64-byte registers would save them no stores.
constexpr MoveKernels Table() {
  MoveKernels table = EmptyMoveKernels("avx512", &kAvx2Move);
  table.copy = CopyKernelsOf<Avx512>();
  AddTallTiles<Avx512>(table);
  AddStreamedTiles<Avx512>(table);
  AddChannels<Avx512, 2>(table);
  AddChannels<Avx512, 4>(table);
  AddChannels<Avx512, 8>(table);
  return table;
}

}  // namespace

constexpr MoveKernels kAvx512Move = Table();

}  // namespace spk

#endif
