#if defined(__x86_64__)

#include "src/microkernels/generic/index.h"
#include "src/microkernels/avx2/vector.h"

namespace spk {
namespace {

constexpr IndexDraft Kernels() {
  IndexDraft draft("avx2");
  AddIndexArithmetic<Avx2>(draft);
  AddIndexedMoves<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr IndexKernels kAvx2Index = ListOf<Kernels>(&kPortableIndex);

}  // namespace spk

#endif
