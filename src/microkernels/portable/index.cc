#include "src/microkernels/generic/index.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr IndexDraft Kernels() {
  IndexDraft draft("portable");
  AddIndexArithmetic<Portable>(draft);
  AddIndexedMoves<Portable>(draft);
  AddShortIndexedMoves(draft);
  return draft;
}

}  // namespace

constexpr IndexKernels kPortableIndex = ListOf<Kernels>();

}  // namespace spk
