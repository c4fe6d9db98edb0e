#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("neon");
  AddSpecialReductions<Neon>(draft);
#ifdef __arm__
  // The portable kernels are built without NEON here.
  AddCommonSums<Neon>(draft);
  AddRareFloat<Neon, Plain<float> >(draft, kF32);
#endif
  AddFloat<Neon, Half>(draft, kF16);
  return draft;
}

}  // namespace

constexpr ReduceKernels kNeonReduce = ListOf<Kernels>(&kPortableReduce);

}  // namespace spk

#endif
