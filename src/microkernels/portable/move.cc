#include "src/microkernels/generic/move_list.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr MoveDraft Kernels() {
  MoveDraft draft("portable");
  AddAllMoves<Portable>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kPortableMove = ListOf<Kernels>();

}  // namespace spk
