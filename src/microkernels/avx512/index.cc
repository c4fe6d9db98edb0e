#if defined(__x86_64__)

#include "src/microkernels/generic/index.h"
#include "src/microkernels/avx512/vector.h"

namespace spk {
namespace {

constexpr IndexDraft Kernels() {
  IndexDraft draft("avx512");
  AddIndexArithmetic<Avx512>(draft);
  AddIndexedMoves<Avx512>(draft);
  AddIndexLookUp<Avx512, 4>(draft);
  return draft;
}

}  // namespace

constexpr IndexKernels kAvx512Index = ListOf<Kernels>(&kAvx2Index);

}  // namespace spk

#endif
