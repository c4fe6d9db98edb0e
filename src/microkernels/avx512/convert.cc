#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/convert_list.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("avx512");
  AddPackingConversions<Avx512>(draft);
  AddCommonConversions<Avx512>(draft);
  AddHalfConversions<Avx512>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kAvx512Convert = ListOf<Kernels>(&kAvx2Convert);

}  // namespace spk

#endif
