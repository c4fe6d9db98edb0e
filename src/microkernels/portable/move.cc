#include "src/microkernels/generic/move_list.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr MoveDraft Kernels() {
  MoveDraft draft("portable");
#ifndef __aarch64__  // where only a cap hides the NEON list, and planners can do without these
  AddSpecialMoves<Portable>(draft);
#endif
  AddOtherMoves<Portable>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kPortableMove = ListOf<Kernels>();

}  // namespace spk
