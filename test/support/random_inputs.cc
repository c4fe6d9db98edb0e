#include "test/support/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/support/numbers.h"
#include "test/support/random.h"
#include "test/support/random_indices.h"
#include "test/support/random_values.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

constexpr size_t kPaletteSize = 64;

// Encoded elements: most of a tensor is drawn from `common`, and a few per result from `rare`.
struct Palette {
  Bytes common;
  Bytes rare;
};

// Mostly 1, but at times a power of two that takes partial sums or squares out of the range.
double RandomScale(spk_datatype type, Random& random) {
  if (type == spk_datatype_f16 || !random.OneIn(6)) return 1;
  const int top = type == spk_datatype_f64 ? 1023 : 127;
  // The smallest values stay normal, since 32-bit Arm may flush denormals.
  return std::ldexp(1, random.Pick({top - 7, top / 2, -top / 2 - 4, 30 - top}));
}

Palette FloatPalette(const Case& c, Random& random) {
  const bool whole_numbers = random.OneIn(2);
  const double center = random.Pick({0, 0, 3, -3});
  const double scale = RandomScale(c.datatype, random);
  std::vector<double> common;
  std::vector<double> rare;
  for (size_t i = 0; i < kPaletteSize; ++i) {
    const double sign = random.Pick({1, -1});
    const double fraction = static_cast<double>(random.Bits() >> 11) * 0x1p-53;
    if (c.reduction == spk_reduce_prod) {
      common.push_back(sign);
      rare.push_back(sign * (0.5 + 1.5 * fraction) * (i % 2 == 0 ? scale : 1 / scale));
    } else if (whole_numbers) {
      common.push_back(center + sign * std::ceil(2 * fraction));
      rare.push_back(sign * std::ceil(100 * fraction));
    } else {
      common.push_back(center + sign * (fraction + 0x1p-20));
      rare.push_back(sign * (100 * fraction + 1));
    }
  }
  for (size_t i = 0; i < kPaletteSize && c.reduction != spk_reduce_prod; ++i) {
    common[i] *= scale;
    rare[i] *= scale;
  }
  if (random.OneIn(4)) rare[0] = random.Pick<double>({NAN, -NAN, HUGE_VAL, -HUGE_VAL, 0.0, -0.0});
  return {EncodeFloats(c.datatype, common), EncodeFloats(c.datatype, rare)};
}

Palette IntegerPalette(const Case& c, Random& random) {
  const int64_t low = Lowest(c.datatype);
  const int64_t high = Highest(c.datatype);
  const int64_t zero = c.input_quantization ? c.input_quantization->zero_point : 0;
  const int64_t center = random.Pick({zero, zero, zero, low + 2, high - 2});
  const bool full_range = random.OneIn(3);
  Ints common;
  Ints rare;
  for (size_t i = 0; i < kPaletteSize; ++i) {
    // Symmetric about the zero point, so that a long sum does not always saturate.
    const int64_t near = center + (i % 2 == 0 ? -2 : 2);
    common.push_back(full_range ? static_cast<int64_t>(random.Bits()) : near);
    // Even factors would soon make a wrapping product 0.
    if (c.reduction == spk_reduce_prod) common.back() |= 1;
    rare.push_back(random.Pick({static_cast<int64_t>(random.Bits()), random.Signed(-9, 9)}));
  }
  // So that `any` is not always true.
  if (c.datatype == spk_datatype_bool && random.OneIn(2)) common.assign(kPaletteSize, 0);
  rare[0] = low;
  rare[1] = high;
  return {EncodeIntegers(c.datatype, common), EncodeIntegers(c.datatype, rare)};
}

Bytes RandomNumbers(const Case& c, size_t count, Random& random) {
  const Palette palette = IsFloat(c.datatype) ? FloatPalette(c, random) : IntegerPalette(c, random);
  const size_t size = c.element_size;
  Bytes choices(count);
  random.Fill(choices.data(), count);
  Bytes bytes(count * size);
  const auto put = [&](size_t index, const Bytes& from, size_t choice) {
    std::memcpy(&bytes[index * size], &from[choice % kPaletteSize * size], size);
  };
  for (size_t i = 0; i < count; ++i) put(i, palette.common, choices[i]);
  const size_t rare =
      std::min(count, reference::OutputCapacities(c)[0] * random.Pick<size_t>({0, 1, 4}));
  for (size_t i = 0; i < rare; ++i) put(random.Below(count), palette.rare, choices[i]);
  return bytes;
}

Bytes RandomInput(const Case& c, size_t input, size_t count, Random& random) {
  if (c.kind == Kind::kConvert) {
    if (input == 0) return RandomValues(c.datatype, count, random);
    return input % 2 == 1 ? RandomScales(count, random) : RandomZeroPoints(count, random);
  }
  if (c.kind == Kind::kArgReduce && random.OneIn(3)) return RandomValues(c.datatype, count, random);
  if (IsTyped(c.kind)) return RandomNumbers(c, count, random);
  if (TakesIndices(c.kind) && input == 1) return RandomIndices(c, random);
  Bytes bytes(count * c.element_size);
  random.Fill(bytes.data(), bytes.size());
  return bytes;
}

}  // namespace

Tensors RandomInputs(const Case& c, uint64_t seed) {
  Random random(seed);
  Tensors inputs;
  for (const size_t capacity : reference::InputCapacities(c)) {
    inputs.push_back(RandomInput(c, inputs.size(), capacity, random));
  }
  return inputs;
}

}  // namespace spk::test
