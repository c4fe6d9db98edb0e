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

template <class V, class Format, class Operation>
constexpr void AddPixels(ReduceDraft& draft, Storage storage, Formula formula) {
  using P = Policy<V, Format, Operation>;
  if constexpr (V::kPermutes && P::kElement >= V::kMinChannelBytes) {
    draft.Add(DescribePixels<P, 2>(storage, formula));
    draft.Add(DescribePixels<P, 3>(storage, formula));
    draft.Add(DescribePixels<P, 4>(storage, formula));
  }
}

// A reduction whose outputs are of its accumulators' kind.
template <class V, class Format, class Operation, bool kWithPixels = false>
constexpr void AddPlain(ReduceDraft& draft, Storage storage, Formula formula) {
  AddRowsAndColumns<Policy<V, Format, Operation>>(draft, storage, formula, FinishValues<V, Format>);
  if constexpr (kWithPixels) AddPixels<V, Format, Operation>(draft, storage, formula);
}

// What models ask of floats, and the rest.
template <class V, class Format>
constexpr void AddFloatSums(ReduceDraft& draft, Storage storage) {
  AddPlain<V, Format, Sum>(draft, storage, kSum);
  AddPlain<V, Format, SumSquares>(draft, storage, kSumSquares);
}
template <class V, class Format>
constexpr void AddRareFloat(ReduceDraft& draft, Storage storage) {
  AddPlain<V, Format, SumMagnitudes>(draft, storage, kSumMagnitudes);
  AddPlain<V, Format, Product>(draft, storage, kProduct);
}
template <class V, class Format>
constexpr void AddCommonFloat(ReduceDraft& draft, Storage storage) {
  AddFloatSums<V, Format>(draft, storage);
  AddPlain<V, Format, ModifiedMax>(draft, storage, kModifiedMax);
}
template <class V, class Format>
constexpr void AddFloat(ReduceDraft& draft, Storage storage) {
  AddCommonFloat<V, Format>(draft, storage);
  AddRareFloat<V, Format>(draft, storage);
}

template <class V, class Unsigned>
constexpr void AddSumAndMax(ReduceDraft& draft, Storage storage) {
  AddPlain<V, Plain<Unsigned>, Sum, true>(draft, storage, kSum);
  AddPlain<V, Plain<std::make_signed_t<Unsigned>>, ModifiedMax, true>(draft, storage, kModifiedMax);
}

// What a layer of 16 bytes does better than the portable one: pixels, maxima and bytes.
template <class V>
constexpr void AddSpecialReductions(ReduceDraft& draft) {
  AddPixels<V, Plain<float>, Sum>(draft, kF32, kSum);
  AddPixels<V, Plain<float>, SumMagnitudes>(draft, kF32, kSumMagnitudes);
  AddPixels<V, Plain<float>, SumSquares>(draft, kF32, kSumSquares);
  AddPlain<V, Plain<float>, Max, true>(draft, kF32, kFloatMax);
  AddPlain<V, Plain<float>, ModifiedMax, true>(draft, kF32, kModifiedMax);
  AddPlain<V, BrainFloat, ModifiedMax>(draft, kBf16, kModifiedMax);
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

// The sums that models ask for, but for f16, which not every layer converts quickly.
template <class V>
constexpr void AddCommonSums(ReduceDraft& draft) {
  AddFloatSums<V, Plain<float>>(draft, kF32);
  AddFloatSums<V, BrainFloat>(draft, kBf16);
}

// What the compiler does better with AVX2 than with the portable layer.
template <class V>
constexpr void AddOtherReductions(ReduceDraft& draft) {
  AddRareFloat<V, Plain<float>>(draft, kF32);
  AddCommonFloat<V, Plain<double>>(draft, kF64);
  AddRowsAndColumns<Policy<V, Widened<uint16_t>, Sum>>(draft, kInt16, kSum,
                                                       FinishQuantized<V, uint16_t>);
  AddPlain<V, Plain<int16_t>, ModifiedMax>(draft, kInt16, kModifiedMax);
  AddSumAndMax<V, uint32_t>(draft, kInt32);
  AddPlain<V, Plain<uint32_t>, Product>(draft, kInt32, kProduct);
  AddRowsAndColumns<Policy<V, Widened<uint32_t>, Sum>>(draft, kInt32, kExactSum,
                                                       FinishFewExact<V, uint64_t, uint32_t>);
  AddSumAndMax<V, uint64_t>(draft, kInt64);
  AddSplitSums<V>(draft);
}

// What is too rare to be worth the code of a second layer.
template <class V>
constexpr void AddRareReductions(ReduceDraft& draft) {
  AddRareFloat<V, BrainFloat>(draft, kBf16);
  AddRareFloat<V, Plain<double>>(draft, kF64);
  AddPlain<V, Plain<uint32_t>, SumMagnitudes>(draft, kInt32, kSumMagnitudes);
  AddPlain<V, Plain<uint32_t>, SumSquares>(draft, kInt32, kSumSquares);
  AddRowsAndColumns<Policy<V, Widened<uint32_t>, SaturatingSumSquares>>(
      draft, kInt32, kExactSumSquares, FinishRoots<uint64_t, uint32_t>);
  AddPlain<V, Plain<uint64_t>, SumMagnitudes>(draft, kInt64, kSumMagnitudes);
  AddPlain<V, Plain<uint64_t>, SumSquares>(draft, kInt64, kSumSquares);
  AddPlain<V, Plain<uint64_t>, Product>(draft, kInt64, kProduct);
  AddWideSumSquares(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDUCE_LIST_H_
