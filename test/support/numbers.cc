#include "test/support/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace spk::test {
namespace {

template <typename T>
T Load(const void* elements, size_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const uint8_t*>(elements) + index * sizeof(T), sizeof(T));
  return value;
}

double HalfValue(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  const double sign = (bits >> 15) != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : NAN;
  if (exponent == 0) return sign * fraction * 0x1p-24;
  return sign * (1024 + fraction) * 0x1p-25 * (1 << exponent);
}

// `value` must be one that f16 has.
uint16_t HalfBits(double value) {
  if (std::isnan(value)) return 0x7E00;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return static_cast<uint16_t>(sign | 0x7C00);
  const int exponent = std::max(std::ilogb(value), -14);
  const auto significand = static_cast<int>(std::ldexp(std::fabs(value), 10 - exponent));
  return static_cast<uint16_t>(sign | (((exponent + 14) << 10) + significand));
}

uint64_t FloatBits(spk_datatype type, double value) {
  if (type == spk_datatype_f64) return Load<uint64_t>(&value);
  if (type == spk_datatype_f16) return HalfBits(value);
  const auto single = static_cast<float>(value);
  return Load<uint32_t>(&single) >> (type == spk_datatype_bf16 ? 16 : 0);
}

void StoreLittleEndian(uint64_t bits, size_t size, uint8_t* bytes) {
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<uint8_t>(bits >> (8 * i));
}

}  // namespace

size_t SizeOf(spk_datatype type) {
  switch (type) {
    case spk_datatype_i8:
    case spk_datatype_u8:
    case spk_datatype_bool:
      return 1;
    case spk_datatype_f32:
    case spk_datatype_i32:
      return 4;
    case spk_datatype_f64:
    case spk_datatype_i64:
      return 8;
    default:
      return 2;
  }
}

bool IsFloat(spk_datatype type) {
  return std::count(kFloatTypes.begin(), kFloatTypes.end(), type) != 0;
}

bool IsQuantized(spk_datatype type) {
  return std::count(kQuantizedTypes.begin(), kQuantizedTypes.end(), type) != 0;
}

bool IsScalable(spk_datatype type) {
  return std::count(kScalableTypes.begin(), kScalableTypes.end(), type) != 0;
}

int64_t Lowest(spk_datatype type) {
  const bool is_unsigned =
      type == spk_datatype_u8 || type == spk_datatype_u16 || type == spk_datatype_bool;
  return is_unsigned ? 0 : -Highest(type) - 1;
}

int64_t Highest(spk_datatype type) {
  if (type == spk_datatype_bool) return 1;
  if (type == spk_datatype_u8) return UINT8_MAX;
  return type == spk_datatype_u16 ? UINT16_MAX : INT64_MAX >> (64 - 8 * SizeOf(type));
}

double RoundTo(spk_datatype type, double value) {
  if (type == spk_datatype_f64 || value == 0 || !std::isfinite(value)) return value;
  if (type == spk_datatype_f32) return static_cast<float>(value);
  const int fraction_bits = type == spk_datatype_f16 ? 10 : 7;
  const int max_exponent = type == spk_datatype_f16 ? 15 : 127;
  const int last_place = std::max(std::ilogb(value), 1 - max_exponent) - fraction_bits;
  const double rounded = std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place);
  return std::ilogb(rounded) > max_exponent ? std::copysign(HUGE_VAL, value) : rounded;
}

double LoadFloat(spk_datatype type, const uint8_t* elements, size_t index) {
  if (type == spk_datatype_f32) return Load<float>(elements, index);
  if (type == spk_datatype_f64) return Load<double>(elements, index);
  if (type == spk_datatype_f16) return HalfValue(Load<uint16_t>(elements, index));
  const uint32_t bits = uint32_t{Load<uint16_t>(elements, index)} << 16;
  return Load<float>(&bits);
}

int64_t LoadInteger(spk_datatype type, const uint8_t* elements, size_t index) {
  switch (type) {
    case spk_datatype_u8:
    case spk_datatype_bool:
      return elements[index];
    case spk_datatype_u16:
      return Load<uint16_t>(elements, index);
    case spk_datatype_i8:
      return Load<int8_t>(elements, index);
    case spk_datatype_i16:
      return Load<int16_t>(elements, index);
    case spk_datatype_i32:
      return Load<int32_t>(elements, index);
    default:
      return Load<int64_t>(elements, index);
  }
}

std::vector<uint8_t> EncodeFloats(spk_datatype type, const std::vector<double>& values) {
  const size_t size = SizeOf(type);
  std::vector<uint8_t> bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    StoreLittleEndian(FloatBits(type, RoundTo(type, values[i])), size, &bytes[i * size]);
  }
  return bytes;
}

std::vector<uint8_t> EncodeIntegers(spk_datatype type, const std::vector<int64_t>& values) {
  const size_t size = SizeOf(type);
  std::vector<uint8_t> bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    StoreLittleEndian(static_cast<uint64_t>(values[i]), size, &bytes[i * size]);
  }
  return bytes;
}

std::vector<uint8_t> Repeat(const std::vector<uint8_t>& bytes, size_t count) {
  std::vector<uint8_t> result(bytes.size() * count);
  if (result.empty()) return result;
  std::copy(bytes.begin(), bytes.end(), result.begin());
  for (size_t done = bytes.size(); done < result.size(); done *= 2) {
    std::memcpy(&result[done], result.data(), std::min(done, result.size() - done));
  }
  return result;
}

}  // namespace spk::test
