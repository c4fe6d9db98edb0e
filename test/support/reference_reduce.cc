#include <algorithm>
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

// The elements of one float result, and the results that they allow.
class FloatTally {
 public:
  explicit FloatTally(const Case& c) {
    if (c.reduction == spk_reduce_prod) value_ = magnitude_ = 1;
    if (c.reduction == spk_reduce_max) value_ = -HUGE_VAL;
    if (c.reduction == spk_reduce_min) value_ = HUGE_VAL;
  }

  static double Load(const Case& c, const Bytes& bytes, size_t index) {
    return LoadFloat(c.datatype, bytes.data(), index);
  }

  void Add(const Case& c, size_t /*count*/, double x) {
    switch (c.reduction) {
      case spk_reduce_max:
      case spk_reduce_min:
        if (std::isnan(x) || (c.reduction == spk_reduce_max ? x > value_ : x < value_)) value_ = x;
        return;
      case spk_reduce_prod:
        value_ *= x;
        if (std::isnormal(x) && std::fabs(x) != 1) {
          magnitude_ *= std::max(std::fabs(x), 1 / std::fabs(x));
          ++inexact_;
        }
        return;
      case spk_reduce_sum:
      case spk_reduce_mean:
        return AddTerm(x);
      case spk_reduce_l1:
        return AddTerm(std::fabs(x));
      default:
        return AddTerm(x * x);
    }
  }

  double Expected(const Case& c, size_t count) const { return Finish(c, count, value_); }

  bool Allows(const Case& c, size_t count, double result) const {
    // Some order of these factors overflows or underflows.
    if (c.reduction == spk_reduce_prod && magnitude_ > 0x1p120) return true;
    const double expected = Expected(c, count);
    if (std::isnan(expected)) return std::isnan(result);
    if (result == expected || std::isinf(expected)) return result == expected;
    const double error = ErrorBound(c);
    const double low = Finish(c, count, value_ - error);
    const double high = Finish(c, count, value_ + error);
    return RoundTo(c.datatype, low) <= result && result <= RoundTo(c.datatype, high);
  }

 private:
  static bool IsMean(const Case& c) {
    return c.reduction == spk_reduce_mean || c.reduction == spk_reduce_mean_squares;
  }

  static double Finish(const Case& c, size_t count, double value) {
    if (IsMean(c)) return count == 0 ? NAN : value / static_cast<double>(count);
    return c.reduction == spk_reduce_l2 ? std::sqrt(value) : value;
  }

  void AddTerm(double term) {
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
  size_t inexact_ = 0;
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
    if (c.reduction == spk_reduce_max) {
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
