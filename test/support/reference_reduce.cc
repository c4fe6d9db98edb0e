#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test::reference {
namespace {

// For Bochs, whose conversion to f16 rounds ties away from zero.
bool MayRoundTiesEitherWay(spk_datatype type) {
  static const bool loose = std::getenv("STRIDEPACK_TEST_LOOSE_F16_TIES") != nullptr;
  return loose && type == spk_datatype_f16;
}

// The elements of one float result, and the results that they allow. Sums and products are kept as
// a number times 2^exponent_, so that neither leaves the range of a double.
class FloatTally {
 public:
  explicit FloatTally(const Case& c) {
    if (c.reduction == spk_reduce_prod) value_ = 1;
    if (c.reduction == spk_reduce_max) value_ = -HUGE_VAL;
    if (c.reduction == spk_reduce_min) value_ = HUGE_VAL;
  }

  static double Load(const Case& c, const Bytes& bytes, size_t index) {
    return LoadFloat(c.datatype, bytes.data(), index);
  }

  void Add(const Case& c, size_t /*count*/, double x) {
    if (c.reduction == spk_reduce_max || c.reduction == spk_reduce_min) {
      if (std::isnan(x) || (c.reduction == spk_reduce_max ? x > value_ : x < value_)) value_ = x;
    } else if (c.reduction == spk_reduce_prod) {
      AddFactor(x);
    } else {
      AddTerm(c, c.reduction == spk_reduce_l1 ? std::fabs(x) : x);
    }
  }

  double Expected(const Case& c, size_t count) const { return Finish(c, count, value_); }

  bool Allows(const Case& c, size_t count, double result) const {
    const double expected = Expected(c, count);
    if (std::isnan(expected)) return std::isnan(result);
    if (result == expected || std::isinf(value_)) return result == expected;
    const double error = ErrorBound(c);
    const double low = Finish(c, count, value_ - error);
    const double high = Finish(c, count, value_ + error);
    return RoundTo(c.datatype, low) <= result && result <= RoundTo(c.datatype, high);
  }

 private:
  static bool IsMean(const Case& c) {
    return c.reduction == spk_reduce_mean || c.reduction == spk_reduce_mean_squares;
  }
  static bool Squares(const Case& c) {
    return c.reduction == spk_reduce_sum_squares || c.reduction == spk_reduce_mean_squares ||
           c.reduction == spk_reduce_l2;
  }

  double Finish(const Case& c, size_t count, double value) const {
    const auto exponent = static_cast<int>(std::clamp<int64_t>(exponent_, -4000, 4000));
    if (c.reduction == spk_reduce_l2) return std::ldexp(std::sqrt(value), exponent / 2);
    if (IsMean(c)) value = count == 0 ? NAN : value / static_cast<double>(count);
    return std::ldexp(value, exponent);
  }

  void AddFactor(double x) {
    if (std::fabs(x) == 1 || !std::isfinite(x) || !std::isfinite(value_)) {
      value_ *= x;
      return;
    }
    int of_factor = 0;
    int of_product = 0;
    value_ = std::frexp(value_ * std::frexp(x, &of_factor), &of_product);
    exponent_ += of_factor + of_product;
    ++inexact_;
  }

  // The exponent follows the largest value so far, in three bands.
  void AddTerm(const Case& c, double x) {
    const int power = Squares(c) ? 2 : 1;
    const int band = std::fabs(x) > 0x1p400 ? 600 : std::fabs(x) < 0x1p-400 ? -600 : 0;
    if (x != 0 && (magnitude_ == 0 || power * band > exponent_)) {
      value_ = std::ldexp(value_, static_cast<int>(exponent_) - power * band);
      magnitude_ = std::ldexp(magnitude_, static_cast<int>(exponent_) - power * band);
      exponent_ = power * band;
    }
    if (exponent_ != 0) x = std::ldexp(x, static_cast<int>(-exponent_) / power);
    const double term = Squares(c) ? x * x : x;
    value_ += term;
    magnitude_ += std::fabs(term);
    if (!(std::fabs(term) < 0x1p24) || term != static_cast<int32_t>(term)) ++inexact_;
  }

  // The promised bound would hide one element missing from a long sum. Small integers add up
  // exactly in any order, so they get none of it, and f64 gets a bound that suits its precision.
  double ErrorBound(const Case& c) const {
    const bool wide = c.datatype == spk_datatype_f64;
    const double rounding = std::fabs(value_) * (wide ? 0x1p-51 : 0x1p-22);
    if (c.reduction == spk_reduce_max || c.reduction == spk_reduce_min) return 0;
    if (c.reduction == spk_reduce_prod) return rounding * static_cast<double>(inexact_);
    const bool exact = inexact_ == 0 && magnitude_ <= 0x1p24;
    const bool rounds_twice =
        IsMean(c) || c.reduction == spk_reduce_l2 || MayRoundTiesEitherWay(c.datatype);
    return (exact ? 0 : magnitude_ * (wide ? 1e-10 : 1e-5)) + (rounds_twice ? 2 * rounding : 0);
  }

  double value_ = 0;
  double magnitude_ = 0;
  int64_t exponent_ = 0;
  size_t inexact_ = 0;
};

// A sum of squares of 64-bit numbers, in digits of 16 bits that carry only when they are compared.
class SumOfSquares {
 public:
  void Add(uint64_t x) {
    for (size_t i = 0; i < 4; ++i) {
      for (size_t j = 0; j < 4; ++j)
        digits_[i + j] += (x >> 16 * i & 0xFFFF) * (x >> 16 * j & 0xFFFF);
    }
  }

  // Rounded down, and at most `highest`, which is one below a power of two.
  int64_t Root(int64_t highest) const {
    const Digits sum = FromTheTop();
    int64_t root = 0;
    for (int64_t bit = highest / 2 + 1; bit != 0; bit /= 2) {
      SumOfSquares square;
      square.Add(root + bit);
      if (square.FromTheTop() <= sum) root += bit;
    }
    return root;
  }

 private:
  using Digits = std::array<uint64_t, 7>;

  Digits FromTheTop() const {
    Digits digits = digits_;
    for (size_t i = 0; i + 1 < digits.size(); ++i) {
      digits[i + 1] += digits[i] >> 16;
      digits[i] &= 0xFFFF;
    }
    std::reverse(digits.begin(), digits.end());
    return digits;
  }

  Digits digits_ = {};
};

class IntegerTally {
 public:
  explicit IntegerTally(const Case& c) {
    if (c.reduction == spk_reduce_prod) value_ = 1;
    if (c.reduction == spk_reduce_max) value_ = Lowest(c.datatype);
    if (c.reduction == spk_reduce_min) value_ = Highest(c.datatype);
  }

  static int64_t Load(const Case& c, const Bytes& bytes, size_t index) {
    return LoadInteger(c.datatype, bytes.data(), index);
  }

  void Add(const Case& c, size_t count, int64_t x) {
    const uint64_t magnitude = x < 0 ? 0 - static_cast<uint64_t>(x) : x;
    if (c.datatype == spk_datatype_bool) x = x != 0 ? 1 : 0;
    if (c.reduction == spk_reduce_l2) {
      squares_.Add(magnitude);
    } else if (c.reduction == spk_reduce_l1) {
      value_ = static_cast<int64_t>(static_cast<uint64_t>(value_) + magnitude);
    } else if (c.reduction == spk_reduce_sum_squares) {
      value_ = static_cast<int64_t>(static_cast<uint64_t>(value_) + magnitude * magnitude);
    } else if (c.reduction == spk_reduce_max) {
      value_ = std::max(value_, x);
    } else if (c.reduction == spk_reduce_min) {
      value_ = std::min(value_, x);
    } else if (c.reduction == spk_reduce_prod) {
      value_ = static_cast<int64_t>(static_cast<uint64_t>(value_) * static_cast<uint64_t>(x));
    } else if (c.reduction == spk_reduce_mean && c.element_size >= 4) {
      // The sum so far is value_ * count + remainder_, which cannot overflow.
      const auto n = static_cast<int64_t>(count);
      remainder_ += x % n;
      value_ += x / n + remainder_ / n;
      remainder_ %= n;
    } else {
      value_ = static_cast<int64_t>(static_cast<uint64_t>(value_) + static_cast<uint64_t>(x));
    }
  }

  int64_t Expected(const Case& c, size_t count) const {
    if (c.reduction == spk_reduce_max || c.reduction == spk_reduce_min) return value_;
    if (c.reduction == spk_reduce_l2) return squares_.Root(Highest(c.datatype));
    if (IsQuantized(c.datatype)) return Requantized(c, static_cast<int64_t>(count));
    if (value_ > 0 && remainder_ < 0) return value_ - 1;
    if (value_ < 0 && remainder_ > 0) return value_ + 1;
    return c.datatype == spk_datatype_i32 ? static_cast<int32_t>(value_) : value_;
  }

  bool Allows(const Case& c, size_t count, int64_t result) const {
    return result == Expected(c, count);
  }

 private:
  int64_t Requantized(const Case& c, int64_t count) const {
    const spk_quantization in = c.input_quantization.value_or(spk_quantization{0, 1});
    const spk_quantization out = c.output_quantization.value_or(spk_quantization{0, 1});
    double real = static_cast<double>(value_ - count * in.zero_point) *
                  (static_cast<double>(in.scale) / static_cast<double>(out.scale));
    if (c.reduction == spk_reduce_mean && count != 0) real /= static_cast<double>(count);
    return static_cast<int64_t>(std::clamp(std::rint(real) + out.zero_point,
                                           static_cast<double>(Lowest(c.datatype)),
                                           static_cast<double>(Highest(c.datatype))));
  }

  int64_t value_ = 0;
  int64_t remainder_ = 0;
  SumOfSquares squares_;
};

template <typename Tally>
std::string FindWrongTally(const Case& c, const Bytes& input, const Bytes& output) {
  const std::vector<bool> reduced = ReducedAxes(c);
  Shape kept = c.shape;
  size_t count = 1;
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    if (reduced[axis]) count *= std::exchange(kept[axis], 1);
  }
  spk_view results = DenseView(kept);
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    if (reduced[axis]) results.strides[axis] = 0;
  }

  std::vector<Tally> tallies(results.capacity, Tally(c));
  ForEachElement({0, 0, c.shape, AddressingOf(InputView(c)), AddressingOf(results)},
                 [&](int64_t source, size_t target) {
                   tallies[target].Add(c, count,
                                       Tally::Load(c, input, static_cast<size_t>(source)));
                 });
  for (size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].Allows(c, count, Tally::Load(c, output, i))) continue;
    std::ostringstream text;
    text.precision(17);
    text << "result " << i << " is " << Tally::Load(c, output, i) << ", not "
         << tallies[i].Expected(c, count);
    return text.str();
  }
  return "";
}

}  // namespace

std::string FindWrongResult(const Case& c, const Bytes& input, const Bytes& output) {
  return IsFloat(c.datatype) ? FindWrongTally<FloatTally>(c, input, output)
                             : FindWrongTally<IntegerTally>(c, input, output);
}

}  // namespace spk::test::reference
