#include "test/support/random_values.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "test/support/numbers.h"

namespace spk::test {
namespace {

// Encoding is slow, so a tensor is drawn from a palette of at most this many elements.
constexpr size_t kPaletteSize = 256;

Bytes DrawFrom(const Bytes& palette, size_t size, size_t count, Random& random) {
  if (count <= kPaletteSize) return palette;
  Bytes choices(count);
  random.Fill(choices.data(), count);
  Bytes bytes(count * size);
  for (size_t i = 0; i < count; ++i)
    std::memcpy(&bytes[i * size], &palette[choices[i] * size], size);
  return bytes;
}

template <typename Draw>
Bytes RandomFloats(spk_datatype type, size_t count, size_t odd_one_in, Random& random,
                   const Draw& draw) {
  std::vector<double> palette(std::min(count, kPaletteSize));
  const size_t odd_share = random.OneIn(odd_one_in) ? random.Pick<size_t>({2, 8, 100}) : 0;
  for (double& value : palette) {
    const bool odd = odd_share != 0 && random.OneIn(odd_share);
    value = odd ? OddNumbers()[random.Below(OddNumbers().size())] : draw();
  }
  return DrawFrom(EncodeFloats(type, palette), SizeOf(type), count, random);
}

double Fraction(Random& random) { return static_cast<double>(random.Bits() >> 11) * 0x1p-53; }

}  // namespace

const std::vector<double>& OddNumbers() {
  static const std::vector<double> numbers = [] {
    std::vector<double> all = {0,        NAN,      HUGE_VAL, FLT_MAX, DBL_MAX,  0x1p-1074,
                               0x1p-149, 0x1p-140, 0x1p-127, FLT_MIN, 0x1p-100, 0x1p100,
                               0x1p126,  0x1p127,  0x1p-25,  0x1p-24, 0x1p-14,  0x1.fffffep-2,
                               0.5,      1,        1.5,      2.5,     65504,    65520};
    for (const int bits : {7, 8, 15, 16, 22, 23, 24, 31, 32, 63, 64}) {
      const double power = std::ldexp(1, bits);
      all.insert(all.end(), {power, power - 1, power + 1, power - 0.5, power + 0.5,
                             power * (1 - 0x1p-24), power * (1 - 0x1p-53)});
    }
    for (size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
    return all;
  }();
  return numbers;
}

Bytes RandomValues(spk_datatype type, size_t count, Random& random) {
  if (random.OneIn(IsFloat(type) ? 8 : 2) || (SizeOf(type) == 1 && type != spk_datatype_bool)) {
    Bytes bytes(count * SizeOf(type));
    random.Fill(bytes.data(), bytes.size());
    return bytes;
  }
  if (IsFloat(type)) {
    const double range = random.Pick({1, 8, 128, 300, 40000});
    return RandomFloats(type, count, 2, random, [&] {
      const double value = (2 * Fraction(random) - 1) * range;
      return random.OneIn(4) ? std::round(value * 2) / 2 : value;
    });
  }
  Ints palette(std::min(count, kPaletteSize));
  for (int64_t& value : palette) {
    const auto bits = static_cast<int64_t>(random.Bits());
    value = random.Pick<int64_t>(
        {0, bits % 130, bits % 300, bits >> random.Below(64), Lowest(type), Highest(type)});
  }
  return DrawFrom(EncodeIntegers(type, palette), SizeOf(type), count, random);
}

Bytes RandomScales(size_t count, Random& random) {
  // Powers of two keep ties.
  const bool powers = random.OneIn(4);
  return RandomFloats(spk_datatype_f32, count, 8, random, [&] {
    const double significand = powers ? 1 : 1 + Fraction(random);
    return std::ldexp(significand, static_cast<int>(random.Signed(-5, 2)));
  });
}

Bytes RandomZeroPoints(size_t count, Random& random) {
  const double step = random.Pick({1.0, 1.0, 0.5, 0.0137});
  const int64_t reach = random.Pick({3, 128, 255});
  return RandomFloats(spk_datatype_f32, count, 8, random,
                      [&] { return static_cast<double>(random.Signed(-reach / 2, reach)) * step; });
}

}  // namespace spk::test
