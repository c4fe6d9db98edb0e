#include "src/microkernels/generic/reduce_table.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

template <class Operation>
constexpr ReduceKernel WideKernelOf(FinishFn finish) {
  using Reducer = WideReducer<Portable, Operation>;
  return {Reducer::Rows, Reducer::Columns, finish, 1, 1};
}

constexpr ReduceKernels Table() {
  ReduceKernels table = AllReduceKernelsOf<Portable>("portable", nullptr);
  // No instruction set does these much better.
  table.kernels[kInt64][kProduct] = ValueKernelOf<Portable, Plain<uint64_t>, Product>();
  table.kernels[kInt64][kExactSum] = WideKernelOf<WideSum>(FinishExact<Int128, uint64_t>);
  table.kernels[kInt64][kExactSumSquares] =
      WideKernelOf<WideSumSquares>(FinishRoots<Int128, uint64_t>);
  return table;
}

}  // namespace

constexpr ReduceKernels kPortableReduce = Table();

}  // namespace spk
