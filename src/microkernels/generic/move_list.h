// The movement kernels that a vector layer gets. Each family's own header describes its kernels.
#ifndef SRC_MICROKERNELS_GENERIC_MOVE_LIST_H_
#define SRC_MICROKERNELS_GENERIC_MOVE_LIST_H_

#include "src/microkernels/generic/channels.h"
#include "src/microkernels/generic/copy.h"
#include "src/microkernels/generic/fill.h"
#include "src/microkernels/generic/pad.h"
#include "src/microkernels/generic/shuffle.h"
#include "src/microkernels/generic/transpose.h"

namespace spk {
namespace {

// What takes more than moves and zips. In vectors of one lane, the portable kernels do the rest as
// well as any, if the compiler has such vectors for them.
template <class V>
constexpr void AddSpecialMoves(MoveDraft& draft) {
  AddChannels<V, 1, 2, 4, 8>(draft);
  if constexpr (V::kStreams) {
    AddStreamedCopies<V>(draft);
    AddStreamedTransposes<V, 4, 8, 16>(draft);
  }
  if constexpr (V::kPermutes) {
    AddShuffles<V>(draft);
    AddPad<V>(draft);
    AddTallTransposes<V, 3, 5, 6, 7>(draft);
  }
}

template <class V>
constexpr void AddOtherMoves(MoveDraft& draft) {
  AddCopies<V>(draft);
  AddLongRows<V>(draft);
  AddFill<V>(draft);
  AddChannels<V, 16>(draft);
  AddTallTransposes<V, 1, 2, 4, 8, 16>(draft);
  AddTransposesAlongTarget<V, 4, 8, 16>(draft);
  if constexpr (V::kBytes > kLaneBytes) AddWideTransposes<V, 1, 2, 4, 8>(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_MOVE_LIST_H_
