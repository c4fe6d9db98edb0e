#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("neon");
#ifdef __aarch64__
  AddSpecialReductions<Neon>(draft);
#else
  // The portable kernels are built without NEON here.
  AddCommonReductions<Neon>(draft);
  AddRareFloat<Neon, Plain<float> >(draft, kF32);
#endif
  AddFloat<Neon, Half>(draft, kF16);
  return draft;
}

}  // namespace

constexpr ReduceKernels kNeonReduce = ListOf<Kernels>(&kPortableReduce);

}  // namespace spk

#endif
