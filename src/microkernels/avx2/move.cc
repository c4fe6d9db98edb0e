#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/move_list.h"

namespace spk {
namespace {

constexpr MoveDraft Kernels() {
  MoveDraft draft("avx2");
  AddSpecialMoves<Avx2>(draft);
  AddOtherMoves<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kAvx2Move = ListOf<Kernels>(&kSse41Move);

}  // namespace spk

#endif
