// Elements of each data type, as numbers.
#ifndef STRIDEPACK_TEST_SUPPORT_NUMBERS_H_
#define STRIDEPACK_TEST_SUPPORT_NUMBERS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "stridepack.h"

namespace spk::test {

constexpr std::array<spk_datatype, 4> kFloatTypes = {spk_datatype_f32, spk_datatype_f16,
                                                     spk_datatype_bf16, spk_datatype_f64};
constexpr std::array<spk_datatype, 4> kQuantizedTypes = {spk_datatype_i8, spk_datatype_u8,
                                                         spk_datatype_i16, spk_datatype_u16};

constexpr std::array<spk_datatype, 2> kIndexTypes = {spk_datatype_i32, spk_datatype_i64};
// Those that a convert can scale.
constexpr std::array<spk_datatype, 8> kScalableTypes = {
    spk_datatype_f32, spk_datatype_f16, spk_datatype_bf16, spk_datatype_i8,
    spk_datatype_u8,  spk_datatype_i16, spk_datatype_u16,  spk_datatype_i32};
constexpr std::array<spk_datatype, 11> kAllTypes = {
    spk_datatype_f32, spk_datatype_f16, spk_datatype_bf16, spk_datatype_f64,
    spk_datatype_i8,  spk_datatype_u8,  spk_datatype_i32,  spk_datatype_i64,
    spk_datatype_i16, spk_datatype_u16, spk_datatype_bool};

size_t SizeOf(spk_datatype type);
bool IsFloat(spk_datatype type);
bool IsQuantized(spk_datatype type);
bool IsScalable(spk_datatype type);

// The range of an integer type.
int64_t Lowest(spk_datatype type);
int64_t Highest(spk_datatype type);

// The nearest value of a float type, ties to even.
double RoundTo(spk_datatype type, double value);

double LoadFloat(spk_datatype type, const uint8_t* elements, size_t index);
int64_t LoadInteger(spk_datatype type, const uint8_t* elements, size_t index);

// Floats are rounded, and integers wrap.
std::vector<uint8_t> EncodeFloats(spk_datatype type, const std::vector<double>& values);
std::vector<uint8_t> EncodeIntegers(spk_datatype type, const std::vector<int64_t>& values);

// `count` copies of `bytes`, end to end.
std::vector<uint8_t> Repeat(const std::vector<uint8_t>& bytes, size_t count);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_NUMBERS_H_
