#if defined(__x86_64__)

#include "src/microkernels/avx2/vector.h"
#include "src/microkernels/generic/convert_list.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("avx2");
  AddPackingConversions<Avx2>(draft);
  AddHalfConversions<Avx2>(draft);
  AddCommonConversions<Avx2>(draft);
  AddOtherConversions<Avx2>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kAvx2Convert = ListOf<Kernels>(&kSse41Convert);

}  // namespace spk

#endif
