#include "src/microkernels/generic/convert_list.h"
#include "src/microkernels/portable/vector.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("portable");
#ifndef __aarch64__  // where the NEON list always comes first
  AddPackingConversions<Portable>(draft);
  AddHalfConversions<Portable>(draft);
#endif
  AddCommonConversions<Portable>(draft);
  AddOtherConversions<Portable>(draft);
  // No instruction set does these much better.
  AddWideCasts<Portable, F32, I64>(draft);
  AddWideCasts<Portable, F64, I32, I64>(draft);
  AddWideCasts<Portable, I64, F64>(draft);
  AddRoundsToOdd<Portable, F64, I32, I64>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kPortableConvert = ListOf<Kernels>();

}  // namespace spk
