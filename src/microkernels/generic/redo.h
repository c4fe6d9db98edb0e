// The slow and safe way to a float reduction, for the outputs that left the range on the quick one.
#ifndef SRC_MICROKERNELS_GENERIC_REDO_H_
#define SRC_MICROKERNELS_GENERIC_REDO_H_

#include "src/cpu/float_mode.h"
#include "src/microkernels/generic/reduce_policies.h"

namespace spk {
namespace {

SPK_INLINE bool IsFinite(double value) { return __builtin_isfinite(value) != 0; }
SPK_INLINE bool IsNan(double value) { return __builtin_isnan(value) != 0; }

// A sum in double, where no f32 or its square can leave the range. f64 values are first scaled
// away from the end of the range that they left.
template <class Value, class Operation>
class SafeSum {
  static constexpr bool kSquares = std::is_same_v<Operation, SumSquares>;
  static constexpr bool kIsDouble = std::is_same_v<Value, double>;
  // The square of a smaller value was flushed to 0.
  static constexpr double kLeastRoot = kIsDouble ? 0x1p-511 : 0x1p-63;

 public:
  // An output below this may have lost a millionth of itself to flushed squares.
  static double Floor(const Finishing& how) {
    if (!kSquares) return 0;
    const double floor = kLeastRoot * kLeastRoot * 0x1p20 *
                         (static_cast<double>(how.values) / static_cast<double>(how.count));
    return how.root ? __builtin_sqrt(floor) : floor;
  }

  void Start(double quick) {
    scale_ = !kIsDouble ? 1 : IsFinite(quick) ? 0x1p600 : 0x1p-600;
    total_ = 0;
    is_needed_ = quick == 0 || !IsFinite(quick);
  }

  SPK_INLINE void Add(double value) {
    const double scaled = value * scale_;
    if constexpr (kSquares) {
      total_ += scaled * scaled;
      is_needed_ |= value != 0 && __builtin_fabs(value) < kLeastRoot;
    } else {
      total_ += std::is_same_v<Operation, SumMagnitudes> ? __builtin_fabs(scaled) : scaled;
    }
  }

  // Another output's data may have caused the redo, and must not change this one's last bits.
  bool is_needed() const { return is_needed_; }

  double Result(const Finishing& how) const {
    const double mean = total_ / static_cast<double>(how.count);
    if (how.root) return __builtin_sqrt(mean) / scale_;
    return kSquares ? mean / scale_ / scale_ : mean / scale_;
  }

 private:
  double scale_;
  double total_;
  bool is_needed_;
};

// A product as a double times a power of kUp.
class SafeProduct {
  static constexpr double kUp = 0x1p400;
  static constexpr double kDown = 0x1p-400;

 public:
  // Where results are not flushed, any product may have passed through a denormal.
  static double Floor(const Finishing& /*how*/) {
    return FloatMode::kCanFlush ? __DBL_DENORM_MIN__ : __builtin_inf();
  }

  void Start(double /*quick*/) {
    fraction_ = 1;
    power_ = 0;
  }

  SPK_INLINE void Add(double value) {
    Normalize(value);
    fraction_ *= value;
    Normalize(fraction_);
  }

  static bool is_needed() { return true; }

  double Result(const Finishing& /*how*/) const {
    // Four steps take any fraction to 0 or infinity.
    double result = fraction_;
    for (int64_t step = 0; step < 4; ++step) {
      result *= step < power_ ? kUp : step < -power_ ? kDown : 1;
    }
    return result;
  }

 private:
  // Brings a number within [kDown, kUp], where a product of two cannot leave the range.
  SPK_INLINE void Normalize(double& number) {
    for (; __builtin_fabs(number) < kDown && number != 0; --power_) number *= kUp;
    for (; __builtin_fabs(number) > kUp && IsFinite(number); ++power_) number *= kDown;
  }

  double fraction_;
  int64_t power_;
};

template <class V, class Format, class Operation>
class Redo {
  using Stored = typename Format::Stored;
  using Value = typename Format::Value;
  using Values = Vector<Value, V::kBytes>;
  using Safe = std::conditional_t<std::is_same_v<Operation, Product>, SafeProduct,
                                  SafeSum<Value, Operation>>;
  // Outputs that share one pass over the reduced loops, and with it the source's cache lines.
  static constexpr size_t kBatch = 16;

 public:
  __attribute__((cold)) static void Run(const uint8_t* source, uint8_t* target, const Loop& outputs,
                                        const Loop* reduced, size_t depth, const Finishing& how) {
    const double floor = Safe::Floor(how);
    Redo batch;
    for (size_t i = 0; i < outputs.count; ++i) {
      uint8_t* output = target + Signed(i) * outputs.target;
      const double quick = Read(output);
      if (IsFinite(quick) && __builtin_fabs(quick) >= floor) continue;
      Suspect& suspect = batch.suspects_[batch.count_++];
      suspect.source = source + Signed(i) * outputs.source;
      suspect.target = output;
      suspect.safe.Start(quick);
      if (batch.count_ == kBatch) batch.Complete(reduced, depth, how);
    }
    if (batch.count_ != 0) batch.Complete(reduced, depth, how);
  }

 private:
  static SPK_INLINE double Read(const uint8_t* element) {
    if constexpr (std::is_same_v<Stored, Value>) return Load<Value>(element);
    const Vector<Stored, V::kBytes> stored = {Load<Stored>(element)};
    return As<Values>(Format::template Read<V>(reinterpret_cast<const uint8_t*>(&stored)))[0];
  }

  void Complete(const Loop* reduced, size_t depth, const Finishing& how) {
    Add(0, reduced, depth);
    for (size_t i = 0; i < count_; ++i) {
      const Suspect& suspect = suspects_[i];
      const double result = suspect.safe.Result(how);
      if (!suspect.safe.is_needed() || (IsNan(result) && IsNan(Read(suspect.target)))) continue;
      uint8_t stored[V::kBytes];
      Format::template Write<V>(stored, As<typename V::Vec>(Values{static_cast<Value>(result)}));
      Store(suspect.target, Load<Bits<sizeof(Stored)>>(stored));
    }
    count_ = 0;
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  SPK_OUTLINE void Add(ptrdiff_t offset, const Loop* reduced, size_t depth) {
    const Loop loop = depth != 0 ? reduced[depth - 1] : kOnce;
    size_t step = 0;
    // Long products often do leave the range. A double holds the product of any four floats.
    if constexpr (std::is_same_v<Safe, SafeProduct> && std::is_same_v<Value, float>) {
      for (; depth == 1 && step + 4 <= loop.count; step += 4) {
        for (size_t i = 0; i < count_; ++i) {
          const uint8_t* first = suspects_[i].source + offset + Signed(step) * loop.source;
          suspects_[i].safe.Add(ProductOfFour(first, loop.source));
        }
      }
    }
    for (; step < loop.count; ++step) {
      const ptrdiff_t at = offset + Signed(step) * loop.source;
      if (depth > 1) {
        Add(at, reduced, depth - 1);
        continue;
      }
      for (size_t i = 0; i < count_; ++i) suspects_[i].safe.Add(Read(suspects_[i].source + at));
    }
  }

  static SPK_INLINE double ProductOfFour(const uint8_t* first, ptrdiff_t stride) {
    const Vector<Stored, V::kBytes> stored = {Load<Stored>(first), Load<Stored>(first + stride),
                                              Load<Stored>(first + 2 * stride),
                                              Load<Stored>(first + 3 * stride)};
    const auto values =
        As<Values>(Format::template Read<V>(reinterpret_cast<const uint8_t*>(&stored)));
    return double{values[0]} * values[1] * (double{values[2]} * values[3]);
  }

  struct Suspect {
    const uint8_t* source;
    uint8_t* target;
    Safe safe;
  };
  Suspect suspects_[kBatch];
  size_t count_ = 0;
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDO_H_
