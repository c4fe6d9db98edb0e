#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/move_list.h"

namespace spk {
namespace {

// Without VBMI bytes cannot cross lanes, so shuffles and 8-bit channels are left to AVX2. So are
// the squares that are stored lane by lane: 64-byte registers would save them no stores.
constexpr MoveDraft Kernels() {
  MoveDraft draft("avx512");
  AddCopies<Avx512>(draft);
  // On these CPUs libc uses `rep movsb`, which is quick to start, from a little over 2 KiB on.
  AddLongRows<Avx512>(draft, 2304);
  AddFill<Avx512>(draft);
  AddStreamedCopies<Avx512>(draft);
  AddTallTransposes<Avx512, 1, 2, 4, 8, 16>(draft);
  AddStreamedTransposes<Avx512, 4, 8, 16>(draft);
  AddChannels<Avx512, 2, 4, 8>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kAvx512Move = ListOf<Kernels>(&kAvx2Move);

}  // namespace spk

#endif
