#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/convert_list.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("avx512vbmi");
  AddLookUp<Avx512>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kAvx512VbmiConvert = ListOf<Kernels>(&kAvx512Convert);

}  // namespace spk

#endif
