#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("neon");
  AddCommonReductions<Neon>(draft);
  AddFloat<Neon, Half>(draft, kF16);
  return draft;
}

}  // namespace

constexpr ReduceKernels kNeonReduce = ListOf<Kernels>(&kPortableReduce);

}  // namespace spk

#endif
