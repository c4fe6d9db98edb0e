#if defined(__x86_64__)

#include "src/microkernels/generic/move_list.h"
#include "src/microkernels/sse41/vector.h"

namespace spk {
namespace {

constexpr MoveDraft Kernels() {
  MoveDraft draft("sse41");
  AddSpecialMoves<Sse41>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kSse41Move = ListOf<Kernels>(&kPortableMove);

}  // namespace spk

#endif
