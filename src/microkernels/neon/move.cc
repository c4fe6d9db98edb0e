#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/move_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr MoveDraft Kernels() {
  MoveDraft draft("neon");
  AddSpecialMoves<Neon>(draft);
#ifdef __arm__
  AddOtherMoves<Neon>(draft);  // the portable kernels are built without NEON here
#endif
  return draft;
}

}  // namespace

constexpr MoveKernels kNeonMove = ListOf<Kernels>(&kPortableMove);

}  // namespace spk

#endif
