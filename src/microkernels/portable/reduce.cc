#include "src/microkernels/generic/reduce_list.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ReduceDraft Kernels() {
  ReduceDraft draft("portable");
#ifndef __aarch64__  // where the NEON list always comes first
  AddSpecialReductions<Portable>(draft);
  AddFloat<Portable, Half>(draft, kF16);
#endif
  AddCommonSums<Portable>(draft);
  AddOtherReductions<Portable>(draft);
  AddRareReductions<Portable>(draft);
  return draft;
}

}  // namespace

constexpr ReduceKernels kPortableReduce = ListOf<Kernels>();

}  // namespace spk
