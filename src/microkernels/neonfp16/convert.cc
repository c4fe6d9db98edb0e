#if defined(__arm__)

#include "src/microkernels/generic/convert_list.h"
#include "src/microkernels/neon/vector.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("neonfp16");
  AddHalfConversions<Neon>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kNeonFp16Convert = ListOf<Kernels>(&kNeonConvert);

}  // namespace spk

#endif
