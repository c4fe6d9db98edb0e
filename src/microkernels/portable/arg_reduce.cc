#include "src/microkernels/generic/arg_reduce.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ArgReduceDraft Kernels() {
  ArgReduceDraft draft("portable");
  AddAllArgReductions<Portable>(draft);
  AddArgScans(draft);
  return draft;
}

}  // namespace

constexpr ArgReduceKernels kPortableArgReduce = ListOf<Kernels>();

}  // namespace spk
