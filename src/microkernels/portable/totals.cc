// The second phase of every reduction, for all instruction sets.
#include "src/microkernels/generic/exact_integers.h"
#include "src/microkernels/generic/finish.h"
#include "src/microkernels/generic/redo.h"
#include "src/microkernels/generic/reduce_policies.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

// One value of Total. Only max needs vectors, for its rule on NaN.
template <class Operation, class Total>
SPK_INLINE Total CombineOne(Total a, Total b) {
  if constexpr (std::is_same_v<Operation, Max> && kIsFloat<Total>) {
    using Values = Vector<Total, Portable::kBytes>;
    return Max::Combine<Portable>(Values{a}, Values{b})[0];
  } else {
    return Operation::template Combine<Portable>(a, b);
  }
}

template <class Operation, class From, class Total>
void Flush(const uint8_t* __restrict values, uint8_t* __restrict totals, size_t count, bool fresh) {
  // Whole groups, which the compiler turns into vector code, and then the rest.
  const auto for_each_total = [&](auto update) SPK_LAMBDA {
    Repeat<(sizeof(From) == 4 ? 4 : 1)>(count, [&](size_t i) SPK_LAMBDA {
      uint8_t* total = totals + i * sizeof(Total);
      Store(total, update(total, static_cast<Total>(Load<From>(values + i * sizeof(From)))));
    });
  };
  if (fresh) {
    for_each_total([](const uint8_t*, Total value) SPK_LAMBDA { return value; });
  } else {
    for_each_total([](const uint8_t* total, Total value)
                       SPK_LAMBDA { return CombineOne<Operation>(Load<Total>(total), value); });
  }
}

template <class Operation, class Total>
void Combine(const uint8_t* others, uint8_t* totals, size_t count) {
  Flush<Operation, Total, Total>(others, totals, count, false);
}

template <class Operation, class Total>
void CombineNeighbours(uint8_t* totals, size_t count, size_t length) {
  const uint8_t* next = totals;
  for (size_t done = 0; done < count; ++done) {
    auto total = Load<Total>(next);
    next += sizeof(Total);
    for (size_t i = 1; i < length; ++i, next += sizeof(Total)) {
      total = CombineOne<Operation>(total, Load<Total>(next));
    }
    Store(totals + done * sizeof(Total), total);
  }
}

template <class Operation, class Accumulator>
void Clear(uint8_t* accumulators, size_t count) {
  Accumulator identity = {};
  if constexpr (std::is_arithmetic_v<Accumulator>) {
    identity = Operation::template kIdentity<Accumulator>;
  }
  for (size_t i = 0; i < count; ++i) Store(accumulators + i * sizeof(identity), identity);
}

// Rounds double totals to the f32 that the formats are written from.
template <class Format>
void FinishDoubles(const uint8_t* totals, uint8_t* target, size_t count, const Finishing& how) {
  constexpr size_t kChunk = 16;
  const auto divisor = static_cast<double>(static_cast<int64_t>(how.count));
  Finishing rest = how;
  rest.count = 1;
  for (size_t first = 0; first < count; first += kChunk) {
    float values[kChunk] = {};
    const size_t chunk = Smaller(kChunk, count - first);
    for (size_t i = 0; i < chunk; ++i) {
      values[i] = static_cast<float>(Load<double>(totals + (first + i) * sizeof(double)) / divisor);
    }
    FinishValues<Portable, Format>(reinterpret_cast<const uint8_t*>(values),
                                   target + first * sizeof(typename Format::Stored), chunk, rest);
  }
}

template <class Stored>
void FinishQuantizedTotals(const uint8_t* totals, uint8_t* target, size_t count,
                           const Finishing& how) {
  const Requantizer requantize(how);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t sum = Load<uint64_t>(totals + i * sizeof(sum)) - how.bias * how.values;
    const auto result = As<uint64_t>(requantize(static_cast<double>(static_cast<int64_t>(sum))));
    Store(target + i * sizeof(Stored), static_cast<Stored>(result + how.zero_point));
  }
}

template <class Operation, class Accumulator, class Total>
constexpr TotalKernel TotalOf(FinishFn finish, size_t max_values) {
  return {Flush<Operation, Accumulator, Total>,
          Combine<Operation, Total>,
          CombineNeighbours<Operation, Total>,
          Clear<Operation, Accumulator>,
          finish,
          RangeWatch::kNone,
          nullptr,
          sizeof(Accumulator),
          sizeof(Total),
          max_values};
}

// An accumulator that can take any number of values is its own total.
template <class Operation, class Format>
constexpr TotalKernel OwnTotalOf(size_t max_values = 0) {
  using Value = typename Format::Value;
  return TotalOf<Operation, Value, Value>(FinishValues<Portable, Format>, max_values);
}

template <class Format, class Operation>
constexpr void AddRedo(TotalKernel& kernel, RangeWatch watch) {
  kernel.watch = watch;
  kernel.redo = Redo<Portable, Format, Operation>::Run;
}

template <class Format>
constexpr void AddFloat(TotalKernel (&kernels)[kFormulaCount]) {
  // Only rounding limits a float sum.
  if constexpr (std::is_same_v<typename Format::Value, float>) {
    kernels[kSum] = TotalOf<Sum, float, double>(FinishDoubles<Format>, SIZE_MAX);
  } else {
    kernels[kSum] = OwnTotalOf<Sum, Format>(SIZE_MAX);
  }
  kernels[kSumMagnitudes] = kernels[kSumSquares] = kernels[kSum];
  kernels[kFloatMax] = kernels[kModifiedMax] = OwnTotalOf<Max, Format>();
  kernels[kProduct] = OwnTotalOf<Product, Format>();
  AddRedo<Format, Product>(kernels[kProduct], RangeWatch::kOverflowAndUnderflow);
  // No sum of f16 values or of their squares leaves the range of f32.
  if constexpr (!std::is_same_v<Format, Half>) {
    AddRedo<Format, Sum>(kernels[kSum], RangeWatch::kOverflow);
    AddRedo<Format, SumMagnitudes>(kernels[kSumMagnitudes], RangeWatch::kOverflow);
    AddRedo<Format, SumSquares>(kernels[kSumSquares], RangeWatch::kOverflowAndUnderflow);
  }
}

template <class Unsigned>
constexpr void AddWrapping(TotalKernel (&kernels)[kFormulaCount]) {
  kernels[kSum] = kernels[kSumMagnitudes] = kernels[kSumSquares] =
      OwnTotalOf<Sum, Plain<Unsigned>>();
  kernels[kModifiedMax] = OwnTotalOf<Max, Plain<std::make_signed_t<Unsigned>>>();
  kernels[kProduct] = OwnTotalOf<Product, Plain<Unsigned>>();
}

constexpr TotalKernels Table() {
  TotalKernels table = {};
  auto& kernels = table.kernels;
  AddFloat<Plain<float>>(kernels[kF32]);
  AddFloat<Half>(kernels[kF16]);
  AddFloat<BrainFloat>(kernels[kBf16]);
  AddFloat<Plain<double>>(kernels[kF64]);
  kernels[kInt8][kSum] =
      TotalOf<Sum, uint32_t, uint64_t>(FinishQuantizedTotals<uint8_t>, INT32_MAX / UINT8_MAX);
  kernels[kInt8][kShortSum] = TotalOf<Sum, uint16_t, uint16_t>(FinishShortSums<Portable>, 0);
  kernels[kInt8][kModifiedMax] = OwnTotalOf<Max, Plain<uint8_t>>();
  kernels[kInt16][kSum] =
      TotalOf<Sum, uint32_t, uint64_t>(FinishQuantizedTotals<uint16_t>, INT32_MAX / UINT16_MAX);
  kernels[kInt16][kModifiedMax] = OwnTotalOf<Max, Plain<int16_t>>();
  AddWrapping<uint32_t>(kernels[kInt32]);
  kernels[kInt32][kExactSum] =
      TotalOf<Sum, uint64_t, Int128>(FinishExact<Int128, uint32_t>, UINT32_MAX);
  kernels[kInt32][kExactSumSquares] =
      TotalOf<SaturatingSumSquares, uint64_t, uint64_t>(FinishRoots<uint64_t, uint32_t>, 0);
  AddWrapping<uint64_t>(kernels[kInt64]);
  kernels[kInt64][kExactSum] =
      TotalOf<Sum, SplitSum, Int128>(FinishExact<Int128, uint64_t>, INT32_MAX);
  kernels[kInt64][kExactSumSquares] =
      TotalOf<WideSumSquares, Int128, Int128>(FinishRoots<Int128, uint64_t>, 0);
  return table;
}

}  // namespace

constexpr TotalKernels kPortableTotals = Table();

}  // namespace spk
