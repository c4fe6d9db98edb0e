#include "src/operators/reduce_recipe.h"

#include <cfloat>

#include "src/base/datatype.h"
#include "src/base/error.h"

namespace spk {
namespace {

constexpr uint32_t Bit(spk_reduction reduction) { return uint32_t{1} << reduction; }

// The reductions that a kind of type takes.
constexpr uint32_t kOfBools = Bit(spk_reduce_max) | Bit(spk_reduce_min);
constexpr uint32_t kOfQuantized = kOfBools | Bit(spk_reduce_sum) | Bit(spk_reduce_mean);
constexpr uint32_t kOfFloats = UINT32_MAX;
constexpr uint32_t kOfIntegers = kOfFloats & ~Bit(spk_reduce_mean_squares);

struct Treatment {
  Storage storage;
  uint32_t reductions;
};

struct Type : DatatypeFacts, Treatment {
  bool is_quantized() const { return reductions == kOfQuantized; }
  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  // Of a quantized type.
  int32_t lowest() const { return is_signed ? -static_cast<int32_t>(sign_bit()) : 0; }
  int32_t highest() const { return lowest() + static_cast<int32_t>(2 * sign_bit() - 1); }
};

// In the order of the public enums.
constexpr Treatment kTreatments[] = {
    {kF32, kOfFloats},      {kF16, kOfFloats},      {kBf16, kOfFloats},    {kF64, kOfFloats},
    {kInt8, kOfQuantized},  {kInt8, kOfQuantized},  {kInt32, kOfIntegers}, {kInt64, kOfIntegers},
    {kInt16, kOfQuantized}, {kInt16, kOfQuantized}, {kInt8, kOfBools}};
constexpr struct {
  const char* name;
  Formula of_floats;
  Formula of_integers;
} kReductions[] = {{"sum", kSum, kSum},
                   {"mean", kSum, kExactSum},
                   {"max", kModifiedMax, kModifiedMax},
                   {"min", kModifiedMax, kModifiedMax},
                   {"prod", kProduct, kProduct},
                   {"sum_squares", kSumSquares, kSumSquares},
                   {"mean_squares", kSumSquares, kSumSquares},
                   {"l1", kSumMagnitudes, kSumMagnitudes},
                   {"l2", kSumSquares, kExactSumSquares}};

Formula FormulaOf(spk_reduction reduction, const Type& type) {
  if (reduction == spk_reduce_max && type.storage == kF32) return kFloatMax;
  if (type.is_float) return kReductions[reduction].of_floats;
  const Formula formula = kReductions[reduction].of_integers;
  return type.is_quantized() && formula == kExactSum ? kSum : formula;  // it cannot wrap
}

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
  if (type.is_float && reduction == spk_reduce_max) return 0;
  if (type.is_float) return uint64_t{1} << (type.storage == kF64 ? 63 : 31);
  if (formula == kSum) return type.is_signed && type.is_quantized() ? type.sign_bit() : 0;
  if (formula == kExactSum) return type.storage == kInt32 ? type.sign_bit() : 0;
  const bool compares_signed = type.storage != kInt8;
  const uint64_t adapts_sign = type.is_signed != compares_signed ? type.sign_bit() : 0;
  return reduction == spk_reduce_min ? ~adapts_sign : adapts_sign;
}

}  // namespace

spk_status MakeRecipe(spk_reduction reduction, spk_datatype datatype, const spk_quantization* input,
                      const spk_quantization* output, ReduceRecipe* recipe) {
  const Type type = {kDatatypeFacts[datatype], kTreatments[datatype]};
  const Formula formula = FormulaOf(reduction, type);
  spk_quantization from;
  spk_quantization to;
  SPK_TRY(ReadQuantization("input", input, type, &from));
  SPK_TRY(ReadQuantization("output", output, type, &to));
  if ((type.reductions & Bit(reduction)) == 0) {
    return SPK_UNSUPPORTED("reduction is %s, which is not supported for %s",
                           kReductions[reduction].name, type.name);
  }
  if (formula == kModifiedMax && (from.zero_point != to.zero_point || from.scale != to.scale)) {
    return SPK_INVALID("output has zero point %" PRId32 " and scale %g, but %s needs the input's",
                       to.zero_point, static_cast<double>(to.scale), kReductions[reduction].name);
  }

  *recipe = {&ReduceKernelsFor(ThisCpu().isa),
             type.storage,
             formula,
             ModifierOf(reduction, formula, type),
             reduction == spk_reduce_mean || reduction == spk_reduce_mean_squares,
             {}};
  Finishing& finishing = recipe->finishing;
  finishing.modifier = formula == kModifiedMax ? recipe->modifier : 0;
  finishing.root = reduction == spk_reduce_l2;
  finishing.is_bool = datatype == spk_datatype_bool;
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
