// The reduction kernels that a vector layer gets.
#ifndef SRC_MICROKERNELS_GENERIC_REDUCE_LIST_H_
#define SRC_MICROKERNELS_GENERIC_REDUCE_LIST_H_

#include "src/microkernels/generic/exact_integers.h"
#include "src/microkernels/generic/finish.h"
#include "src/microkernels/generic/reduce.h"
#include "src/microkernels/generic/reduce_policies.h"

namespace spk {
namespace {

template <class P>
constexpr void AddRowsAndColumns(ReduceDraft& draft, Storage storage, Formula formula,
                                 FinishFn finish) {
  draft.Add(RowReducer<P>::Describe(storage, formula, finish));
  draft.Add(ColumnReducer<P>::Describe(storage, formula, finish));
}

// A reduction whose outputs are of its accumulators' kind.
template <class V, class Format, class Operation, bool kWithPixels = false>
constexpr void AddPlain(ReduceDraft& draft, Storage storage, Formula formula) {
  using P = Policy<V, Format, Operation>;
  AddRowsAndColumns<P>(draft, storage, formula, FinishValues<V, Format>);
  if constexpr (kWithPixels && V::kPermutes && P::kElement >= V::kMinChannelBytes) {
    draft.Add(DescribePixels<P, 2>(storage, formula));
    draft.Add(DescribePixels<P, 3>(storage, formula));
    draft.Add(DescribePixels<P, 4>(storage, formula));
  }
}

template <class V, class Format, bool kWithPixels = false>
constexpr void AddFloat(ReduceDraft& draft, Storage storage) {
  AddPlain<V, Format, Sum, kWithPixels>(draft, storage, kSum);
  AddPlain<V, Format, SumMagnitudes, kWithPixels>(draft, storage, kSumMagnitudes);
  AddPlain<V, Format, SumSquares, kWithPixels>(draft, storage, kSumSquares);
  AddPlain<V, Format, Max, kWithPixels>(draft, storage, kFloatMax);
  AddPlain<V, Format, ModifiedMax, kWithPixels>(draft, storage, kModifiedMax);
  AddPlain<V, Format, Product>(draft, storage, kProduct);
}

template <class V, class Unsigned>
constexpr void AddWrapping(ReduceDraft& draft, Storage storage) {
  AddPlain<V, Plain<Unsigned>, Sum, true>(draft, storage, kSum);
  AddPlain<V, Plain<Unsigned>, SumMagnitudes>(draft, storage, kSumMagnitudes);
  AddPlain<V, Plain<Unsigned>, SumSquares>(draft, storage, kSumSquares);
  AddPlain<V, Plain<std::make_signed_t<Unsigned>>, ModifiedMax, true>(draft, storage, kModifiedMax);
}

// The types that models compute in, but for f16, which not every layer converts quickly.
template <class V>
constexpr void AddCommonReductions(ReduceDraft& draft) {
  AddFloat<V, Plain<float>, true>(draft, kF32);
  AddFloat<V, BrainFloat>(draft, kBf16);
  constexpr FinishFn kFinishBytes = FinishQuantized<V, uint8_t>;
  draft.Add(
      RowReducer<Policy<V, Plain<uint8_t>, Sum, uint32_t>>::Describe(kInt8, kSum, kFinishBytes));
  draft.Add(ColumnReducer<Policy<V, Widened<uint8_t>, Sum, uint32_t>>::Describe(kInt8, kSum,
                                                                                kFinishBytes));
  draft.Add(ColumnReducer<Policy<V, Widened<uint8_t>, Sum>>::Describe(kInt8, kShortSum,
                                                                      FinishShortSums<V>));
  draft.Add(DescribeFewByteRows<V>());
  AddPlain<V, Plain<uint8_t>, ModifiedMax, true>(draft, kInt8, kModifiedMax);
}

// For the layers where the compiler does better than with the narrower one.
template <class V>
constexpr void AddAllReductions(ReduceDraft& draft) {
  AddCommonReductions<V>(draft);
  AddFloat<V, Half>(draft, kF16);
  AddFloat<V, Plain<double>>(draft, kF64);
  AddRowsAndColumns<Policy<V, Widened<uint16_t>, Sum>>(draft, kInt16, kSum,
                                                       FinishQuantized<V, uint16_t>);
  AddPlain<V, Plain<int16_t>, ModifiedMax>(draft, kInt16, kModifiedMax);
  AddWrapping<V, uint32_t>(draft, kInt32);
  AddPlain<V, Plain<uint32_t>, Product>(draft, kInt32, kProduct);
  AddRowsAndColumns<Policy<V, Widened<uint32_t>, Sum>>(draft, kInt32, kExactSum,
                                                       FinishFewExact<V, uint64_t, uint32_t>);
  AddRowsAndColumns<Policy<V, Widened<uint32_t>, SaturatingSumSquares>>(
      draft, kInt32, kExactSumSquares, FinishRoots<uint64_t, uint32_t>);
  AddWrapping<V, uint64_t>(draft, kInt64);
  AddSplitSums<V>(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDUCE_LIST_H_
