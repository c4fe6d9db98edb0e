#include "src/operators/reduce_recipe.h"

#include <cfloat>

#include "src/error.h"

namespace spk {
namespace {

struct Type {
  const char* name;
  Storage storage;
  uint8_t bytes;
  bool is_signed;

  bool is_float() const { return storage < kInt8; }
  bool is_quantized() const { return storage == kInt8 || storage == kInt16; }
  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  // Of a quantized type.
  int32_t lowest() const { return is_signed ? -static_cast<int32_t>(sign_bit()) : 0; }
  int32_t highest() const { return lowest() + static_cast<int32_t>(2 * sign_bit() - 1); }
};

// In the order of the public enums.
constexpr Type kTypes[] = {
    {"f32", kF32, 4, true},   {"f16", kF16, 2, true},   {"bf16", kBf16, 2, true},
    {"f64", kF64, 8, true},   {"i8", kInt8, 1, true},   {"u8", kInt8, 1, false},
    {"i32", kInt32, 4, true}, {"i64", kInt64, 8, true}, {"i16", kInt16, 2, true}};
constexpr struct {
  const char* name;
  Formula formula;
} kReductions[] = {{"sum", kSum},
                   {"mean", kSum},
                   {"max", kMax},
                   {"min", kMax},
                   {"prod", kProduct},
                   {"sum_squares", kSumSquares},
                   {"mean_squares", kSumSquares},
                   {"l1", kSum},
                   {"l2", kSumSquares}};

spk_status ReadQuantization(const char* name, const spk_quantization* given, const Type& type,
                            spk_quantization* result) {
  *result = given != nullptr ? *given : spk_quantization{0, 1};
  if (given == nullptr) return spk_status_success;
  if (!type.is_quantized()) {
    return SPK_INVALID("%s is a quantization, but must be NULL for %s", name, type.name);
  }
  if (!(given->scale > 0 && given->scale <= FLT_MAX)) {
    return SPK_INVALID("%s->scale is %g, but must be finite and positive", name,
                       static_cast<double>(given->scale));
  }
  if (given->zero_point < type.lowest() || given->zero_point > type.highest()) {
    return SPK_INVALID("%s->zero_point is %" PRId32 ", but must fit %s", name, given->zero_point,
                       type.name);
  }
  return spk_status_success;
}

// See Formula.
uint64_t ModifierOf(spk_reduction reduction, Formula formula, const Type& type) {
  if (type.is_float()) {
    const uint64_t sign = uint64_t{1} << (type.storage == kF64 ? 63 : 31);
    return reduction == spk_reduce_min  ? sign
           : reduction == spk_reduce_l1 ? ~sign
           : formula == kSum            ? UINT64_MAX
                                        : 0;
  }
  if (formula == kSum) return type.is_signed && type.is_quantized() ? type.sign_bit() : 0;
  if (formula == kExactSum) return type.storage == kInt32 ? type.sign_bit() : 0;
  if (formula != kMax) return 0;
  const uint64_t to_unsigned = type.storage == kInt8 && type.is_signed ? type.sign_bit() : 0;
  return reduction == spk_reduce_min ? ~to_unsigned : to_unsigned;
}

}  // namespace

size_t SizeOf(spk_datatype datatype) { return kTypes[datatype].bytes; }

spk_status MakeRecipe(spk_reduction reduction, spk_datatype datatype, const spk_quantization* input,
                      const spk_quantization* output, ReduceRecipe* recipe) {
  const Type& type = kTypes[datatype];
  Formula formula = kReductions[reduction].formula;
  spk_quantization from;
  spk_quantization to;
  SPK_TRY(ReadQuantization("input", input, type, &from));
  SPK_TRY(ReadQuantization("output", output, type, &to));
  const spk_reduction last = type.is_float()       ? spk_reduce_l2
                             : type.is_quantized() ? spk_reduce_min
                                                   : spk_reduce_prod;
  if (reduction > last) {
    return SPK_UNSUPPORTED("reduction is %s, which is not supported for %s",
                           kReductions[reduction].name, type.name);
  }
  if (formula == kMax && (from.zero_point != to.zero_point || from.scale != to.scale)) {
    return SPK_INVALID("output has zero point %" PRId32 " and scale %g, but %s needs the input's",
                       to.zero_point, static_cast<double>(to.scale), kReductions[reduction].name);
  }
  if (type.storage >= kInt32 && reduction == spk_reduce_mean) formula = kExactSum;

  *recipe = {&ReduceKernelsFor(ThisCpu().isa),
             type.storage,
             formula,
             ModifierOf(reduction, formula, type),
             reduction == spk_reduce_mean || reduction == spk_reduce_mean_squares,
             {}};
  Finishing& finishing = recipe->finishing;
  finishing.modifier = formula == kMax ? recipe->modifier : 0;
  finishing.root = reduction == spk_reduce_l2;
  if (type.is_quantized()) {
    finishing.bias = from.zero_point - type.lowest();
    finishing.scale = static_cast<double>(from.scale) / static_cast<double>(to.scale);
    finishing.zero_point = to.zero_point;
    finishing.lowest = type.lowest();
    finishing.highest = type.highest();
  }
  return spk_status_success;
}

}  // namespace spk
