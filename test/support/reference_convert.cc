#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <sstream>

#include "test/support/numbers.h"
#include "test/support/reference.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace spk::test::reference {
namespace {

#ifdef __arm__
constexpr bool kMayFlushDenormals = true;
#else
constexpr bool kMayFlushDenormals = false;
#endif

#if defined(__x86_64__)
__attribute__((target("f16c"), noinline)) int HardwareHalf(float value) {
  return _mm_extract_epi16(_mm_cvtps_ph(_mm_set1_ps(value), _MM_FROUND_TO_NEAREST_INT), 0);
}
#endif

// A double that rounds to each narrower type as the integer does: it keeps a sticky bit.
double WithStickyBit(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  uint64_t magnitude = value < 0 ? 0 - bits : bits;
  if (magnitude >> 53 != 0 && magnitude % 4096 != 0) magnitude = magnitude / 4096 * 4096 + 2048;
  return static_cast<double>(magnitude) * (value < 0 ? -1 : 1);
}

double Rint(float value) { return std::isnan(value) ? 0 : std::rint(value); }

// The input's scale and zero point, and the output's.
using Factors = std::array<float, 4>;

// What one element must become: an integer, or a float that is not yet rounded to its type.
struct Result {
  int64_t integer = 0;
  double real = 0;
  bool may_be_flushed = false;
};

class Conversion {
 public:
  explicit Conversion(const Case& c) : case_(c), from_(c.datatype), to_(c.output_type) {}

  Result Of(const uint8_t* input, size_t index, const Factors& factors) const {
    const int64_t integer = from_float_ ? 0 : IntegerAt(input, index);
    const double real = from_float_ ? LoadFloat(from_, input, index) : static_cast<double>(integer);
    if (case_.input_scaling || case_.output_scaling)
      return Scaled(static_cast<float>(real), factors);
    Result result{0, real, MayBeFlushed({real})};
    if (to_ == spk_datatype_bool) {
      result.integer = real != 0;
    } else if (!to_float_) {
      result.integer = from_float_ ? Saturate(real) : Wrap(integer);
    } else if (!from_float_ && to_ != spk_datatype_f64) {
      result.real = WithStickyBit(integer);
    }
    return result;
  }

  bool Matches(const Result& result, const uint8_t* output, size_t index) const {
    if (result.may_be_flushed) return true;
    if (!to_float_) return LoadInteger(to_, output, index) == result.integer;
    const double got = LoadFloat(to_, output, index);
    if (std::isnan(result.real)) return std::isnan(got);
    if (std::signbit(got) != std::signbit(result.real)) return false;
    if (got == result.real || got == RoundTo(to_, result.real)) return true;
    return to_ == spk_datatype_f16 && !CpuRoundsHalfTiesToEven() &&
           got == RoundTo(to_, std::nextafter(result.real, got));
  }

  Expected::Slack SlackOf(const Result& result) const {
    if (result.may_be_flushed) return Expected::kAnything;
    if (to_float_ && std::isnan(result.real)) return Expected::kAnyNan;
    const bool is_loose_tie = to_ == spk_datatype_f16 && !CpuRoundsHalfTiesToEven() &&
                              RoundTo(to_, std::nextafter(result.real, HUGE_VAL)) !=
                                  RoundTo(to_, std::nextafter(result.real, -HUGE_VAL));
    return is_loose_tie ? Expected::kAnything : Expected::kExact;
  }

  std::string Explain(const uint8_t* input, size_t source, const Factors& factors,
                      const uint8_t* output, size_t target) const {
    std::ostringstream text;
    text.precision(17);
    const auto show = [&](spk_datatype type, const uint8_t* elements, size_t index) {
      IsFloat(type) ? text << LoadFloat(type, elements, index)
                    : text << LoadInteger(type, elements, index);
    };
    const Result result = Of(input, source, factors);
    text << "output element " << target << " is ";
    show(to_, output, target);
    text << ", not ";
    to_float_ ? text << RoundTo(to_, result.real) : text << result.integer;
    text << ", from ";
    show(from_, input, source);
    text << " with scales and zero points";
    for (const float factor : factors) text << ' ' << factor;
    return text.str();
  }

 private:
  static bool MayBeFlushed(std::initializer_list<double> values) {
    return kMayFlushDenormals && std::any_of(values.begin(), values.end(), [](double value) {
             return value != 0 && std::fabs(value) <= FLT_MIN;
           });
  }

  int64_t IntegerAt(const uint8_t* input, size_t index) const {
    const int64_t value = LoadInteger(from_, input, index);
    return from_ == spk_datatype_bool ? value != 0 : value;
  }

  // Truncates too.
  int64_t Saturate(double value) const {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(lowest_)) return lowest_;
    return value >= static_cast<double>(highest_) ? highest_ : static_cast<int64_t>(value);
  }

  int64_t Wrap(int64_t value) const {
    const auto lowest = static_cast<uint64_t>(lowest_);
    const uint64_t mask = static_cast<uint64_t>(highest_) - lowest;
    return static_cast<int64_t>(((static_cast<uint64_t>(value) - lowest) & mask) + lowest);
  }

  Result Scaled(float x, const Factors& factors) const {
    const auto [input_scale, input_zero, output_scale, output_zero] = factors;
    const float centered = case_.input_scaling ? x - input_zero : x;
    const float product = case_.input_scaling ? centered * input_scale : x;
    const float v = case_.output_scaling ? product / output_scale : product;
    const float y = case_.output_scaling ? v + output_zero : v;
    // A double holds the sum exactly, wherever it does not saturate.
    return {to_float_ ? 0 : Saturate(Rint(v) + Rint(output_zero)), y,
            MayBeFlushed(
                {x, input_scale, input_zero, output_scale, output_zero, centered, product, v, y})};
  }

  const Case& case_;
  spk_datatype from_;
  spk_datatype to_;
  bool from_float_ = IsFloat(from_);
  bool to_float_ = IsFloat(to_);
  int64_t lowest_ = Lowest(to_);
  int64_t highest_ = Highest(to_);
};

// The data, the input's scaling, the output's scaling and the output.
using Views = std::array<spk_view, 4>;
using Positions = std::array<size_t, 4>;

// Calls visit(positions) for each element in order, until it returns false.
template <typename Visit>
bool Walk(const Views& views, size_t axis, Positions positions, const Visit& visit) {
  if (axis == views[0].rank) return visit(positions);
  for (size_t i = 0; i < views[0].shape[axis]; ++i) {
    if (!Walk(views, axis + 1, positions, visit)) return false;
    for (size_t j = 0; j < views.size(); ++j)
      positions[j] += static_cast<size_t>(views[j].strides[axis]);
  }
  return true;
}

float FactorAt(const Bytes& array, size_t index, float otherwise) {
  if (!array.empty()) std::memcpy(&otherwise, &array[index * sizeof(float)], sizeof(float));
  return otherwise;
}

// Calls visit(source, target, factors) for each element in order, until it returns false.
template <typename Visit>
void ForEachOperand(const Case& c, const Tensors& inputs, const Visit& visit) {
  if (IsEmpty(c.shape)) return;
  const Views views = {InputView(c), ScalingView(c, c.input_scaling),
                       ScalingView(c, c.output_scaling), OutputView(c)};
  const Positions first = {static_cast<size_t>(views[0].offset), 0, 0,
                           static_cast<size_t>(views[3].offset)};
  Walk(views, 0, first, [&](const Positions& at) {
    return visit(at[0], at[3],
                 Factors{FactorAt(inputs[1], at[1], 1), FactorAt(inputs[2], at[1], 0),
                         FactorAt(inputs[3], at[2], 1), FactorAt(inputs[4], at[2], 0)});
  });
}

}  // namespace

spk_view ScalingView(const Case& c, const std::optional<Scaling>& scaling) {
  const spk_view dense = DenseView(scaling ? scaling->shape : Shape{});
  return Apply(dense, {ViewStep::kBroadcast, Broadcast({}, c.shape)}).value();
}

std::string FindWrongConversion(const Case& c, const Tensors& inputs, const Bytes& output,
                                uint8_t background) {
  std::string fault;
  Bytes gaps = output;
  const Conversion conversion(c);
  const size_t size = SizeOf(c.output_type);
  ForEachOperand(c, inputs, [&](size_t source, size_t target, const Factors& factors) {
    std::memset(&gaps[target * size], background, size);
    if (conversion.Matches(conversion.Of(inputs[0].data(), source, factors), output.data(), target))
      return true;
    fault = conversion.Explain(inputs[0].data(), source, factors, output.data(), target);
    return false;
  });
  if (!fault.empty() || gaps == Bytes(gaps.size(), background)) return fault;
  const auto stray =
      std::find_if(gaps.begin(), gaps.end(), [&](uint8_t byte) { return byte != background; });
  return "byte " + std::to_string(stray - gaps.begin()) + " between the output's elements changed";
}

Expected Converted(const Case& c, const Tensors& inputs) {
  const Conversion conversion(c);
  const bool to_float = IsFloat(c.output_type);
  std::vector<double> reals;
  Ints integers;
  Bytes slack;
  ForEachOperand(c, inputs, [&](size_t source, size_t, const Factors& factors) {
    const Result result = conversion.Of(inputs[0].data(), source, factors);
    to_float ? reals.push_back(result.real) : integers.push_back(result.integer);
    slack.push_back(conversion.SlackOf(result));
    return true;
  });
  return {to_float ? EncodeFloats(c.output_type, reals) : EncodeIntegers(c.output_type, integers),
          slack};
}

bool CpuRoundsHalfTiesToEven() {
#if defined(__x86_64__)
  static const bool to_even = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid(1, &a, &b, &c, &d);
    const volatile float tie = 1 + 0x1p-11F;
    return !__builtin_cpu_supports("avx") || (c & bit_F16C) == 0 || HardwareHalf(tie) == 0x3C00;
  }();
  return to_even;
#else
  return true;
#endif
}

}  // namespace spk::test::reference
