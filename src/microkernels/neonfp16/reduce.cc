#if defined(__arm__)

#include "src/microkernels/generic/reduce_table.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

// On ARMv7, converting f16 is an extension of NEON.
constexpr ReduceKernels Table() {
  ReduceKernels table = {"neonfp16", &kNeonReduce, {}};
  AddFloat<Neon, Half>(table.kernels[kF16]);
  return table;
}

}  // namespace

constexpr ReduceKernels kNeonFp16Reduce = Table();

}  // namespace spk

#endif
