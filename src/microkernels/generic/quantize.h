// The conversions that scale.
#ifndef SRC_MICROKERNELS_GENERIC_QUANTIZE_H_
#define SRC_MICROKERNELS_GENERIC_QUANTIZE_H_

#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/convert.h"

namespace spk {
namespace {

SPK_INLINE const uint8_t* ValueAt(const ScalingValues& values, size_t offset) {
  return values.first + Signed(offset & values.mask);
}

// These two give vector i of the scales or zero points of the block that starts at a column.
template <class V>
class PerRow {
 public:
  SPK_INLINE PerRow(const ScalingValues& values, size_t row_offset)
      : values_(As<typename V::Floats>(Splat<V>(Load<uint32_t>(ValueAt(values, row_offset))))) {}
  SPK_INLINE typename V::Floats operator()(size_t /*column*/, size_t /*i*/) const {
    return values_;
  }

 private:
  typename V::Floats values_;
};

template <class V>
class PerColumn {
 public:
  SPK_INLINE PerColumn(const ScalingValues& values, size_t row_offset)
      : row_{ValueAt(values, row_offset), values.mask} {}
  SPK_INLINE typename V::Floats operator()(size_t column, size_t i) const {
    return Load<typename V::Floats>(ValueAt(row_, column * sizeof(float)) + i * V::kBytes);
  }

 private:
  ScalingValues row_;
};

template <class Values>
struct RowScaling {
  SPK_INLINE RowScaling(const ConvertRows& work, size_t row_offset)
      : scales(work.scales, row_offset), zero_points(work.zero_points, row_offset) {}

  Values scales;
  Values zero_points;
};

template <class V, class From, class To, class Values>
struct Dequantize : Conversion<V, From, To>, RowScaling<Values> {
  using RowScaling<Values>::RowScaling;

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target, size_t column) const {
    typename V::Floats block[Dequantize::kVectors];
    From::template Read<V>(source, block);
    SPK_UNROLL
    for (size_t i = 0; i < Dequantize::kVectors; ++i) {
      block[i] =
          V::Multiply(V::Subtract(block[i], this->zero_points(column, i)), this->scales(column, i));
    }
    To::template Write<V>(target, block);
  }
};

// The sum of two whole floats, saturated to i32. A float cannot hold all such sums, so it is taken
// as the nearest that fits i32, and what that is off by.
template <class V>
SPK_INLINE typename V::Ints SaturatedSum(typename V::Floats a, typename V::Floats b) {
  using Floats = typename V::Floats;
  const auto clamp = [](Floats values, Floats low, float high) SPK_LAMBDA {
    values = values > low ? values : low;
    return values < high ? values : Floats{} + high;
  };
  const Floats sum = ZeroIfNan(a + b);
  const Floats part_of_b = sum - a;
  const Floats error = ZeroIfNan((a - (sum - part_of_b)) + (b - part_of_b));
  const Floats nearest = clamp(sum, Floats{} - 0x1p31F, 0x1p31F - 128);
  const Floats rest =
      clamp(sum - nearest + error, clamp(-0x1p31F - nearest, Floats{} - 128, 0), 127);
  return __builtin_convertvector(nearest, typename V::Ints) +
         __builtin_convertvector(rest, typename V::Ints);
}

template <class V, class To, class Values>
struct Quantize : Conversion<V, F32, To>, RowScaling<Values> {
  using RowScaling<Values>::RowScaling;
  using Floats = typename V::Floats;

  static SPK_INLINE Floats Whole(Floats values) { return V::RoundToWhole(ZeroIfNan(values)); }

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target, size_t column) const {
    Floats block[Quantize::kVectors];
    F32::Read<V>(source, block);
    ForEachVector<V, Quantize::kVectors>([&](size_t i) SPK_LAMBDA {
      const Floats quotients = block[i] / this->scales(column, i);
      const Floats zeros = this->zero_points(column, i);
      if constexpr (IsFloat(To::kType)) {
        block[i] = V::Add(quotients, zeros);
      } else if constexpr (To::kType == spk_datatype_i32) {
        Store(target + i * V::kBytes, SaturatedSum<V>(Whole(quotients), Whole(zeros)));
      } else {
        block[i] = V::Add(Whole(quotients), Whole(zeros));  // exact up to 2^24, past the range
      }
    });
    if constexpr (To::kType != spk_datatype_i32) To::template Write<V>(target, block);
  }
};

// To 8 bits with one scale, which is the common case, without dividing. It estimates the result
// plus a half in fixed point, with 16 bits of fraction. Within the type's range that is off by
// under 4 of those steps, so its whole part is right unless the fraction is next to 0. A block with
// such a value, as a tie or a NaN has, is divided after all.
template <class V, class To>
class QuantizeBytes : public Conversion<V, F32, To> {
  using Floats = typename V::Floats;
  using Exact = Quantize<V, To, PerRow<V>>;
  static constexpr float kOne = 0x1p16F;
  static constexpr uint16_t kMargin = 4;

 public:
  static constexpr bool kIsSlowToMake = true;

  SPK_INLINE QuantizeBytes(const ConvertRows& work, size_t row_offset) : exact_(work, row_offset) {
    const float scale = exact_.scales(0, 0)[0];
    const Floats zero_points = Exact::Whole(exact_.zero_points(0, 0));
    const float magnitude = __builtin_fabsf(scale);
    const bool is_usual = magnitude >= 0x1p-100F && magnitude <= 0x1p100F &&
                          zero_points[0] >= kLowest<typename To::Stored> &&
                          zero_points[0] <= kHighest<typename To::Stored>;
    factors_ = Floats{} + (is_usual ? kOne / scale : __builtin_nanf(""));
    addends_ = V::MultiplyAdd(zero_points, Floats{} + kOne, Floats{} + (kOne / 2 + kMargin));
  }

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target, size_t column) const {
    using Shorts = typename V::Shorts;
    using Ints = typename V::Ints;
    Floats block[4];
    F32::Read<V>(source, block);
    Ints results[4];
    auto least = As<Shorts>(Splat<V>(uint32_t{UINT16_MAX}));  // of the fractions
    SPK_UNROLL
    for (size_t i = 0; i < 4; ++i) {
      const auto estimates = V::TruncateAny(V::MultiplyAdd(block[i], factors_, addends_));
      const auto halves = As<Shorts>(estimates);
      least = halves < least ? halves : least;
      results[i] = estimates;
    }
    const uint64_t close = GreaterBits<V, int32_t>(Ints{} + 2 * kMargin, As<Ints>(least));
    if (__builtin_expect(close != 0, 0) != 0) {
      return exact_(source, target, column);
    }
    if constexpr (V::kPacksUpperHalves) {
      Store(target, V::template PackUpperHalves<typename To::Stored>(results));
    } else {
      SPK_UNROLL
      for (Ints& result : results) result >>= 16;
      To::template WriteSaturated<V>(target, results);
    }
  }

 private:
  Exact exact_;
  Floats factors_;
  Floats addends_;
};

template <class V, class From, class To = F32>
constexpr void AddDequantize(ConvertDraft& draft) {
  AddConversion<Dequantize<V, From, To, PerRow<V>>>(draft, "dequantize rows",
                                                    ConvertRole::kDequantizeRows);
  AddConversion<Dequantize<V, From, To, PerColumn<V>>>(draft, "dequantize columns",
                                                       ConvertRole::kDequantizeColumns);
}

template <class V, class To>
constexpr void AddQuantize(ConvertDraft& draft) {
  constexpr bool kEstimates = V::kTruncatesAny && sizeof(typename To::Stored) == 1;
  AddConversion<std::conditional_t<kEstimates, QuantizeBytes<V, To>, Quantize<V, To, PerRow<V>>>>(
      draft, "quantize rows", ConvertRole::kQuantizeRows);
  AddConversion<Quantize<V, To, PerColumn<V>>>(draft, "quantize columns",
                                               ConvertRole::kQuantizeColumns);
}

template <class V, class... Types>
constexpr void AddScaled(ConvertDraft& draft) {
  (AddDequantize<V, Types>(draft), ...);
  (AddQuantize<V, Types>(draft), ...);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_QUANTIZE_H_
