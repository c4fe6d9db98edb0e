#include "src/microkernels/generic/reduce_table.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ReduceKernels Table() {
  ReduceKernels table = AllReduceKernelsOf<Portable>("portable", nullptr);
  // No instruction set does these much better.
  table.kernels[kInt64][kProduct] = ValueKernelOf<Portable, Plain<uint64_t>, Product>();
  table.kernels[kInt64][kExactSum] = {ExactRows, ExactColumns, FinishExact<Int128, uint64_t>, 1, 1};
  return table;
}

}  // namespace

constexpr ReduceKernels kPortableReduce = Table();

}  // namespace spk
