// Builds a table of reduction kernels from a vector layer.
#ifndef SRC_MICROKERNELS_GENERIC_REDUCE_TABLE_H_
#define SRC_MICROKERNELS_GENERIC_REDUCE_TABLE_H_

#include "src/microkernels/generic/exact_integers.h"
#include "src/microkernels/generic/finish.h"
#include "src/microkernels/generic/reduce.h"
#include "src/microkernels/generic/reduce_policies.h"

namespace spk {
namespace {

template <class RowPolicy, class ColumnPolicy = RowPolicy>
constexpr ReduceKernel KernelOf(FinishFn finish) {
  return {RowReducer<RowPolicy>::Run, ColumnReducer<ColumnPolicy>::Run, finish, RowPolicy::kStep,
          ColumnPolicy::kStep};
}

template <class V, class Format, class Operation>
constexpr ReduceKernel ValueKernelOf() {
  return KernelOf<Policy<V, Format, Operation>>(FinishValues<V, Format>);
}

template <class P>
constexpr void AddPixels(ReduceKernel& kernel) {
  kernel.pixels[0] = ReducePixels<P, 2>;
  kernel.pixels[1] = ReducePixels<P, 3>;
  kernel.pixels[2] = ReducePixels<P, 4>;
}

template <class V, class Format>
constexpr void AddFloat(ReduceKernel (&kernels)[kFormulaCount]) {
  kernels[kSum] = ValueKernelOf<V, Format, Sum>();
  kernels[kSumMagnitudes] = ValueKernelOf<V, Format, SumMagnitudes>();
  kernels[kSumSquares] = ValueKernelOf<V, Format, SumSquares>();
  kernels[kFloatMax] = ValueKernelOf<V, Format, Max>();
  kernels[kModifiedMax] = ValueKernelOf<V, Format, ModifiedMax>();
  kernels[kProduct] = ValueKernelOf<V, Format, Product>();
}

template <class V, class Unsigned>
constexpr void AddWrapping(ReduceKernel (&kernels)[kFormulaCount]) {
  kernels[kSum] = ValueKernelOf<V, Plain<Unsigned>, Sum>();
  kernels[kSumMagnitudes] = ValueKernelOf<V, Plain<Unsigned>, SumMagnitudes>();
  kernels[kSumSquares] = ValueKernelOf<V, Plain<Unsigned>, SumSquares>();
  kernels[kModifiedMax] = ValueKernelOf<V, Plain<std::make_signed_t<Unsigned>>, ModifiedMax>();
}

// The types and reductions that models compute in.
template <class V, bool kWithHalves = true>
constexpr ReduceKernels CommonReduceKernelsOf(const char* name, const ReduceKernels* narrower) {
  ReduceKernels table = {name, narrower, {}};
  AddFloat<V, Plain<float>>(table.kernels[kF32]);
  if constexpr (kWithHalves) AddFloat<V, Half>(table.kernels[kF16]);
  AddFloat<V, BrainFloat>(table.kernels[kBf16]);
  table.kernels[kInt8][kSum] =
      KernelOf<Policy<V, Plain<uint8_t>, Sum, uint32_t>,
               Policy<V, Widened<uint8_t>, Sum, uint32_t>>(FinishQuantized<V, uint8_t>);
  table.kernels[kInt8][kModifiedMax] = ValueKernelOf<V, Plain<uint8_t>, ModifiedMax>();
  if constexpr (V::kPermutes) {
    AddPixels<Policy<V, Plain<float>, Sum>>(table.kernels[kF32][kSum]);
    AddPixels<Policy<V, Plain<float>, SumSquares>>(table.kernels[kF32][kSumSquares]);
    AddPixels<Policy<V, Plain<float>, Max>>(table.kernels[kF32][kFloatMax]);
    AddPixels<Policy<V, Plain<float>, ModifiedMax>>(table.kernels[kF32][kModifiedMax]);
    AddPixels<Policy<V, Plain<float>, SumMagnitudes>>(table.kernels[kF32][kSumMagnitudes]);
  }
  return table;
}

// The other types too, for the layers where the compiler does better than with the
// narrower one.
template <class V>
constexpr ReduceKernels AllReduceKernelsOf(const char* name, const ReduceKernels* narrower) {
  ReduceKernels table = CommonReduceKernelsOf<V>(name, narrower);
  auto& kernels = table.kernels;
  AddFloat<V, Plain<double>>(kernels[kF64]);
  kernels[kInt16][kSum] = KernelOf<Policy<V, Widened<uint16_t>, Sum>>(FinishQuantized<V, uint16_t>);
  kernels[kInt16][kModifiedMax] = ValueKernelOf<V, Plain<int16_t>, ModifiedMax>();
  AddWrapping<V, uint32_t>(kernels[kInt32]);
  kernels[kInt32][kExactSum] =
      KernelOf<Policy<V, Widened<uint32_t>, Sum>>(FinishExact<uint64_t, uint32_t>);
  kernels[kInt32][kExactSumSquares] =
      KernelOf<Policy<V, Widened<uint32_t>, SaturatingSumSquares>>(FinishRoots<uint64_t, uint32_t>);
  kernels[kInt32][kProduct] = ValueKernelOf<V, Plain<uint32_t>, Product>();
  AddWrapping<V, uint64_t>(kernels[kInt64]);
  return table;
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDUCE_TABLE_H_
