#if defined(__x86_64__)

#include "src/microkernels/avx512/vector.h"
#include "src/microkernels/generic/move_list.h"

namespace spk {
namespace {

// Only the kernels that permute bytes across a whole vector.
constexpr MoveDraft Kernels() {
  MoveDraft draft("avx512vbmi");
  AddShuffles<Avx512>(draft);
  AddChannels<Avx512, 1>(draft);
  return draft;
}

}  // namespace

constexpr MoveKernels kAvx512VbmiMove = ListOf<Kernels>(&kAvx512Move);

}  // namespace spk

#endif
