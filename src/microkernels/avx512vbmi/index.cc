#if defined(__x86_64__)

#include "src/microkernels/generic/index.h"
#include "src/microkernels/avx512/vector.h"

namespace spk {
namespace {

constexpr IndexDraft Kernels() {
  IndexDraft draft("avx512vbmi");
  AddIndexLookUp<Avx512, 1>(draft);
  return draft;
}

}  // namespace

constexpr IndexKernels kAvx512VbmiIndex = ListOf<Kernels>(&kAvx512Index);

}  // namespace spk

#endif
