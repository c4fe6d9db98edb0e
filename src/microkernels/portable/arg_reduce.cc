#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("portable");
#ifndef __aarch64__  // where the NEON list always comes first
  AddCommonArgRows<Portable>(draft);
#endif
  AddCommonArgColumns<Portable>(draft);
  AddOtherArgReductions<Portable>(draft);
  AddArgScans(draft);
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kPortableArgReduce = ListOf<Kernels>();

}  // namespace spk
