#if defined(__aarch64__) || defined(__arm__)

#include "src/microkernels/generic/convert_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("neon");
  AddPackingConversions<Neon>(draft);
#ifdef __aarch64__
  AddLookUp<Neon>(draft);
#else
  AddCommonConversions<Neon>(draft);  // the portable kernels are built without NEON here
#endif
  AddHalfConversions<Neon>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kNeonConvert = ListOf<Kernels>(&kPortableConvert);

}  // namespace spk

#endif
