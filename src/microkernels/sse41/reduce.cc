#if defined(__x86_64__)

#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/sse41/vector.h"

namespace spk {
namespace {

// SSE4.1 has no f16 conversion, and emulates it no faster than the portable kernels.
constexpr ReduceDraft Kernels() {
  ReduceDraft draft("sse41");
  AddSpecialReductions<Sse41>(draft);
  return draft;
}

}  // namespace

constexpr ReduceKernels kSse41Reduce = ListOf<Kernels>(&kPortableReduce);

}  // namespace spk

#endif
