// The convert kernels that a vector layer gets. Integers become f32 by a dequantize kernel, with a
// scale of 1.
#ifndef SRC_MICROKERNELS_GENERIC_CONVERT_LIST_H_
#define SRC_MICROKERNELS_GENERIC_CONVERT_LIST_H_

#include "src/microkernels/generic/convert.h"
#include "src/microkernels/generic/quantize.h"
#include "src/microkernels/generic/wide_casts.h"

namespace spk {
namespace {

template <class V>
constexpr void AddHalfConversions(ConvertDraft& draft) {
  AddScaled<V, F16>(draft);
  if constexpr (!V::kIsCompact) {
    AddDequantize<V, I8, F16>(draft);
    AddDequantize<V, U8, F16>(draft);
  }
  AddCastsFrom<V, F32, F16>(draft);
  AddCastsTo<V, F32, F16>(draft);
}

// Those that round floats or pack integers, for which the portable layer needs many instructions.
template <class V>
constexpr void AddPackingConversions(ConvertDraft& draft) {
  AddQuantize<V, I8>(draft);
  AddQuantize<V, U8>(draft);
  AddQuantize<V, I16>(draft);
  AddCastsFrom<V, F32, U8>(draft);
}

// The rest for the types that models compute in.
template <class V>
constexpr void AddCommonConversions(ConvertDraft& draft) {
  AddDequantize<V, I8>(draft);
  AddDequantize<V, U8>(draft);
  AddDequantize<V, I16>(draft);
  AddDequantize<V, I32>(draft);
  AddDequantize<V, F32>(draft);
  AddCastsFrom<V, F32, Bf16>(draft);
  AddCastsTo<V, F32, Bf16, Bool>(draft);
  AddCastsFrom<V, I32, I64>(draft);
  AddCastsTo<V, I32, I64>(draft);
  AddWideCasts<V, I64, F32>(draft);
}

template <class V>
constexpr void AddOtherConversions(ConvertDraft& draft) {
  AddScaled<V, Bf16, U16>(draft);
  AddQuantize<V, F32>(draft);
  AddQuantize<V, I32>(draft);
  AddCastsFrom<V, F32, I8, I16, U16, I32, Bool>(draft);
  AddCastsFrom<V, I32, U8, U16, Bool>(draft);
  AddCastsTo<V, I32, I8, U8, I16, U16, Bool>(draft);
  AddWideCasts<V, F32, F64>(draft);
  AddWideCasts<V, I32, F64>(draft);
  AddWideCasts<V, F64, F32>(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_CONVERT_LIST_H_
