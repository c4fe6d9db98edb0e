// Convert's arithmetic: every input of the narrow types, and the hard ones of the wide types.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/random_inputs.h"
#include "test/support/random_values.h"

namespace spk::test {
namespace {

using Reals = std::vector<double>;

constexpr spk_datatype kF32 = spk_datatype_f32;

Bytes Floats(const Reals& values) { return EncodeFloats(kF32, values); }

Case ConvertAll(spk_datatype from, spk_datatype to, const Bytes& input) {
  return Convert(from, to, {input.size() / SizeOf(from)});
}

void ExpectCast(spk_datatype from, spk_datatype to, const Bytes& input) {
  ExpectRightFor(ConvertAll(from, to, input), {input, {}, {}, {}, {}});
}

// Each side is empty, or holds a scale and a zero point for the whole tensor.
void ExpectScaled(spk_datatype from, spk_datatype to, const Bytes& input, const Reals& input_side,
                  const Reals& output_side) {
  Case c = ConvertAll(from, to, input);
  if (!input_side.empty()) c.input_scaling = Scaling{{1}};
  if (!output_side.empty()) c.output_scaling = Scaling{{1}};
  const auto at = [](const Reals& side, size_t i) {
    return side.empty() ? Bytes{} : Floats({side[i]});
  };
  ExpectRightFor(
      c, {input, at(input_side, 0), at(input_side, 1), at(output_side, 0), at(output_side, 1)});
}

// Every 16-bit pattern, scrambled so that at a low effort the first few are a fair sample.
Ints EveryPattern() {
  Ints patterns(std::min<size_t>(ScaledByEffort(65536), 65536));
  for (size_t i = 0; i < patterns.size(); ++i)
    patterns[i] = static_cast<int64_t>(i * 40503 % 65536);
  return patterns;
}

Bytes EveryValue(spk_datatype type) {
  if (SizeOf(type) == 2) return EncodeIntegers(type, EveryPattern());
  Bytes bytes(256);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

Bytes OddValues(spk_datatype type) {
  if (IsFloat(type)) return EncodeFloats(type, OddNumbers());
  Ints values = {65504, 65519, 65520, -65519, -65520};
  for (size_t bit = 0; bit < 8 * SizeOf(type); ++bit) {
    const uint64_t power = uint64_t{1} << bit;
    for (const uint64_t near : {power - 1, power, power + 1}) {
      values.insert(values.end(), {static_cast<int64_t>(near), static_cast<int64_t>(0 - near)});
    }
  }
  return EncodeIntegers(type, values);
}

// `value` in f32 or f64, and its neighbours up to `reach` steps away.
void AddNeighbours(spk_datatype type, double value, int reach, Reals& values) {
  const auto next = [&](double from, float direction) {
    return type == kF32 ? std::nextafter(static_cast<float>(from), direction)
                        : std::nextafter(from, double{direction});
  };
  value = RoundTo(type, value);
  for (int i = 0; i < reach; ++i) value = next(value, -HUGE_VALF);
  for (int i = -reach; i <= reach; ++i, value = next(value, HUGE_VALF)) values.push_back(value);
}

TEST(ConvertValues, EveryCastOfOddAndRandomValues) {
  Random random(VariedSeed(1));
  for (const spk_datatype from : kAllTypes) {
    const Bytes odd = OddValues(from);
    for (const spk_datatype to : kAllTypes) {
      ExpectCast(from, to, odd);
      Bytes bits(SizeOf(from) * ScaledByEffort(1001));
      random.Fill(bits.data(), bits.size());
      ExpectCast(from, to, bits);
      for (size_t i = ScaledByEffort(8); i > 0; --i)
        ExpectCast(from, to, RandomValues(from, random.Between(1, 70), random));
    }
  }
}

TEST(ConvertValues, EveryNarrowInputIsCast) {
  for (const spk_datatype from : kAllTypes) {
    if (SizeOf(from) > 2) continue;
    const Bytes input = EveryValue(from);
    for (const spk_datatype to : kAllTypes) ExpectCast(from, to, input);
  }
}

TEST(ConvertValues, EveryNarrowInputIsScaled) {
  for (const spk_datatype from : kScalableTypes) {
    if (SizeOf(from) > 2) continue;
    const Bytes input = EveryValue(from);
    for (const spk_datatype to : kScalableTypes) {
      // A ratio of 1/6 is inexact, and makes every sixth integer look like a tie.
      ExpectScaled(from, to, input, {0.1, 3}, {0.6, 11});
      if (SizeOf(from) == 1 || IsFloat(to)) ExpectScaled(from, to, input, {0.0171, 123.675}, {});
      if (SizeOf(from) == 1 || IsFloat(from)) ExpectScaled(from, to, input, {}, {0.4, -7});
    }
  }
}

// A second rounding would take the neighbours of a tie for the tie.
TEST(ConvertValues, FloatsNearEveryTieOfAHalfRoundOnce) {
  if (!reference::CpuRoundsHalfTiesToEven())
    std::puts("Not checked: which way f16 ties round, which this CPU gets wrong");
  for (const spk_datatype to : {spk_datatype_f16, spk_datatype_bf16}) {
    for (const spk_datatype from : {kF32, spk_datatype_f64}) {
      Reals values;
      for (const int64_t bits : EveryPattern()) {
        const Bytes pair = EncodeIntegers(to, {bits, bits + 1});
        const double tie = (LoadFloat(to, pair.data(), 0) + LoadFloat(to, pair.data(), 1)) / 2;
        if (std::isfinite(tie)) AddNeighbours(from, tie, 1, values);
      }
      const double overflow = to == spk_datatype_f16 ? 65520 : 0x1.ffp127;
      for (const double tie : {overflow, -overflow}) AddNeighbours(from, tie, 1, values);
      ExpectCast(from, to, EncodeFloats(from, values));
    }
  }
}

TEST(ConvertValues, DoublesNearTiesOfAFloat) {
  Random random(VariedSeed(1));
  Reals values;
  for (const double tie : {0x1p-150, 0x1.8p-149, 0x1.fffffep-127, 0x1.ffffffp127})
    AddNeighbours(spk_datatype_f64, tie, 1, values);
  for (size_t i = ScaledByEffort(3000); i > 0; --i) {
    const auto odd = static_cast<double>(random.Signed(-(1 << 25), 1 << 25) | 1);
    AddNeighbours(spk_datatype_f64, std::ldexp(odd, static_cast<int>(random.Signed(-152, 103))), 1,
                  values);
  }
  ExpectCast(spk_datatype_f64, kF32, EncodeFloats(spk_datatype_f64, values));
}

TEST(ConvertValues, IntegersNearTiesRoundOnce) {
  Random random(VariedSeed(1));
  for (const spk_datatype from : kIndexTypes) {
    for (const auto& [to, precision] :
         {std::pair{spk_datatype_bf16, 8}, std::pair{spk_datatype_f16, 11}, std::pair{kF32, 24},
          std::pair{spk_datatype_f64, 53}}) {
      Ints values;
      for (size_t shift = 0; shift + precision + 1 < 8 * SizeOf(from); ++shift) {
        for (size_t i = 0; i < 8; ++i) {
          const uint64_t odd = (random.Bits() | uint64_t{1} << 63) >> (63 - precision) | 1;
          const int64_t tie = static_cast<int64_t>(odd << shift) * random.Pick({1, -1});
          const int64_t nudge = int64_t{1} << random.Below(std::max<size_t>(shift, 1));
          values.insert(values.end(), {tie, tie - 1, tie + 1, tie - nudge, tie + nudge});
        }
      }
      if (!values.empty()) ExpectCast(from, to, EncodeIntegers(from, values));
    }
  }
}

// Of any size, and with the significands whose reciprocals are the least exact.
double HardScale(Random& random) {
  const size_t top = (size_t{1} << 23) - 1;
  const auto fraction =
      random.Pick<size_t>({random.Below(top), random.Below(top), top - random.Below(4),
                           random.Below(4), random.Below(16) << 19});
  const int64_t exponent = random.OneIn(6) ? random.Signed(-149, 127) : random.Signed(-14, 6);
  const double scale =
      std::ldexp(1 + static_cast<double>(fraction) * 0x1p-23, static_cast<int>(exponent));
  return RoundTo(kF32, random.OneIn(16) ? -scale : scale);
}

// A product with the reciprocal falls on the wrong side of some of these ties.
TEST(ConvertValues, QuotientsNearTies) {
  constexpr size_t kTies = 51;
  constexpr size_t kLength = 5 * kTies;
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(500); i > 0 && !HasFailure(); --i) {
    const spk_datatype to =
        random.OneIn(2) ? random.Pick(kQuantizedTypes) : random.Pick(kScalableTypes);
    const int64_t reach =
        SizeOf(to) == 1 ? 260 : random.Pick({260, 66000, SizeOf(to) == 2 ? 33000 : 1 << 23});
    const auto rows = random.Pick<size_t>({1, 1, 3, 19});
    Reals scales;
    Reals zero_points;
    Reals values;
    while (scales.size() < rows) {
      scales.push_back(HardScale(random));
      zero_points.push_back(
          static_cast<double>(random.Pick<int64_t>({0, random.Signed(-128, 255)})));
      for (size_t j = 0; j < kTies; ++j) {
        const int64_t most = reach / random.Pick({1, 2, 50});
        const auto k = static_cast<double>(random.Signed(-most, most));
        AddNeighbours(kF32, (k + 0.5) * scales.back(), 2, values);
      }
    }
    // Transposed, the scales change along the output's rows.
    const Case c =
        random.OneIn(2)
            ? Convert(kF32, to, {rows, kLength}).WithScaling({}, Scaling{{rows, 1}})
            : Convert(kF32, to, View({kLength, rows}, {1, kLength}, 0, values.size()), {})
                  .WithScaling({}, Scaling{{1, rows}});
    ExpectRightFor(c, {Floats(values), {}, {}, Floats(scales), Floats(zero_points)});
  }
}

const Reals& OddFactors() {
  static const Reals factors = {
      0,        -0.0,    1,          -1,         0.5,      -2.5,      0.3,    3.5,     255,
      -129,     70000,   0x1p22 + 1, 0x1p24 - 1, 0x1p31,   -0x1p31,   0x1p40, 0x1p127, FLT_MAX,
      -FLT_MAX, FLT_MIN, 0x1p-130,   0x1p-149,   HUGE_VAL, -HUGE_VAL, NAN};
  return factors;
}

TEST(ConvertValues, OddFloatsAreQuantizedByEveryOddScaling) {
  const Bytes input = OddValues(kF32);
  const Reals& factors = OddFactors();
  const size_t pairs = factors.size() * factors.size();
  for (const spk_datatype to : {spk_datatype_i8, spk_datatype_u16, spk_datatype_i32, kF32}) {
    for (size_t i = std::min(pairs, ScaledByEffort(pairs)); i > 0 && !HasFailure(); --i) {
      const size_t pair = i * 137 % pairs;
      ExpectScaled(kF32, to, input, {},
                   {factors[pair / factors.size()], factors[pair % factors.size()]});
    }
  }
}

TEST(ConvertValues, OddScalingsBetweenAnyTypes) {
  Random random(VariedSeed(1));
  const auto factor = [&](double usual) {
    return random.OneIn(3) ? OddFactors()[random.Below(OddFactors().size())] : usual;
  };
  for (const spk_datatype from : kScalableTypes) {
    const Bytes input = OddValues(from);
    for (const spk_datatype to : kScalableTypes) {
      for (size_t i = ScaledByEffort(40); i > 0 && !HasFailure(); --i) {
        const size_t sides = random.Between(1, 3);
        ExpectScaled(from, to, input, (sides & 1) != 0 ? Reals{factor(1), factor(0)} : Reals{},
                     (sides & 2) != 0 ? Reals{factor(1), factor(0)} : Reals{});
      }
    }
  }
}

// A kernel that judges its scales once must judge them all.
TEST(ConvertValues, OneOddFactorAmongManyUsualOnes) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(300); i > 0 && !HasFailure(); --i) {
    const size_t channels = random.Between(2, random.Pick<size_t>({4, 70, 1200}));
    const size_t others = random.Between(1, 3000 / channels);
    const bool last = random.OneIn(2);
    const Scaling scaling{last ? Shape{1, channels} : Shape{channels, 1}};
    const spk_datatype from = random.Pick({kF32, random.Pick(kScalableTypes)});
    const Case c = Convert(from, random.Pick(kScalableTypes),
                           last ? Shape{others, channels} : Shape{channels, others})
                       .WithScaling(scaling, scaling);
    Tensors inputs = {RandomValues(from, channels * others, random)};
    const size_t odd_array = random.Below(4);
    for (const double usual : {0.75, 2.0, 0.3, -5.0}) {
      Reals factors(channels, usual);
      if (inputs.size() == 1 + odd_array) {
        factors[random.Pick({channels - 1, random.Below(channels)})] =
            OddFactors()[random.Below(OddFactors().size())];
      }
      inputs.push_back(Floats(factors));
    }
    ExpectRightFor(c, inputs);
  }
}

TEST(ConvertValues, AnyArrayMayBeNull) {
  for (const spk_datatype from : {kF32, spk_datatype_u8}) {
    for (const spk_datatype to : {kF32, spk_datatype_i8}) {
      for (const Shape& shape :
           {Shape{1, 1}, Shape{2, 1}, Shape{1, OddValues(from).size() / SizeOf(from)}}) {
        for (size_t has = 0; has < 16; ++has) {
          const Bytes input = Repeat(OddValues(from), 2);
          const Case c = Convert(from, to, {2, input.size() / SizeOf(from) / 2})
                             .WithScaling(Scaling{shape, (has & 1) != 0, (has & 2) != 0},
                                          Scaling{shape, (has & 4) != 0, (has & 8) != 0});
          Tensors inputs = RandomInputs(c, has);
          inputs[0] = input;
          ExpectRightFor(c, inputs);
        }
      }
    }
  }
}

}  // namespace
}  // namespace spk::test
