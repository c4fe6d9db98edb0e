#include "src/planners/convert/recipe.h"

namespace spk {
namespace {

bool IsInteger(spk_datatype type) { return !IsFloat(type) && type != spk_datatype_bool; }

// The step of a cast, which need not have a kernel.
ConvertRecipe::Step CastStep(spk_datatype from, spk_datatype to) {
  if (IsInteger(from) && SizeOf(from) <= 4 && to == spk_datatype_f32) {
    return {ConvertRole::kDequantizeRows, from, to};
  }
  // Wrapping gives the same bits for both signs.
  if (!IsFloat(from) && to == spk_datatype_i8) to = spk_datatype_u8;
  if (!IsFloat(from) && to == spk_datatype_i16) to = spk_datatype_u16;
  return {ConvertRole::kCast, from, to};
}

}  // namespace

ConvertRecipe::ConvertRecipe(const ConvertKernels& widest, spk_datatype from, spk_datatype to,
                             bool scales_input, bool scales_output)
    : kernels(widest), source_size(SizeOf(from)), target_size(SizeOf(to)), step_count(0) {
  const auto add = [&](Step step) { steps[step_count++] = step; };
  if (scales_input && !scales_output && to == spk_datatype_f16 &&
      Select(kernels, ConvertKey(ConvertRole::kDequantizeRows, from, to)) != nullptr) {
    add({ConvertRole::kDequantizeRows, from, to});
    return;
  }
  if (scales_input || scales_output) {
    if (scales_input) {
      add({ConvertRole::kDequantizeRows, from, spk_datatype_f32});
    } else if (from != spk_datatype_f32) {
      add(CastStep(from, spk_datatype_f32));
    }
    if (scales_output || IsInteger(to)) {
      add({ConvertRole::kQuantizeRows, spk_datatype_f32, to});
    } else if (to != spk_datatype_f32) {
      add(CastStep(spk_datatype_f32, to));
    }
    return;
  }
  if (IsFloat(from) ? from == to : IsInteger(from) && IsInteger(to) && source_size == target_size) {
    return;
  }
  const Step direct = CastStep(from, to);
  if (Select(kernels, ConvertKey(direct.role, from, direct.to)) != nullptr) {
    add(direct);
  } else if (!IsFloat(from) && (!IsFloat(to) || to == spk_datatype_f64) &&
             (source_size <= 4 || IsInteger(to))) {
    add(CastStep(from, spk_datatype_i32));
    add(CastStep(spk_datatype_i32, to));
  } else {
    // An integer that f32 cannot hold is past the range of f16.
    const bool rounds_twice =
        from == spk_datatype_f64 || (source_size >= 4 && to == spk_datatype_bf16);
    add(rounds_twice ? Step{ConvertRole::kRoundToOdd, from, spk_datatype_f32}
                     : CastStep(from, spk_datatype_f32));
    add(CastStep(spk_datatype_f32, to));
  }
}

}  // namespace spk
