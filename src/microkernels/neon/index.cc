#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/index.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr IndexDraft Kernels() {
  IndexDraft draft("neon");
#ifdef __aarch64__
  AddIndexLookUp<Neon, 1>(draft);
#else
  // The portable kernels are built without NEON here.
  AddIndexArithmetic<Neon>(draft);
  AddIndexedMoves<Neon>(draft);
#endif
  return draft;
}

}  // namespace

constexpr IndexKernels kNeonIndex = ListOf<Kernels>(&kPortableIndex);

}  // namespace spk

#endif
