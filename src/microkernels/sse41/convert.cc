#if defined(__x86_64__)

#include "src/microkernels/generic/convert_list.h"
#include "src/microkernels/sse41/vector.h"

namespace spk {
namespace {

constexpr ConvertDraft Kernels() {
  ConvertDraft draft("sse41");
  AddPackingConversions<Sse41>(draft);
  return draft;
}

}  // namespace

constexpr ConvertKernels kSse41Convert = ListOf<Kernels>(&kPortableConvert);

}  // namespace spk

#endif
