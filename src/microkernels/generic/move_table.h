// Builds a table of movement kernels from a vector layer.
#ifndef SRC_MICROKERNELS_GENERIC_MOVE_TABLE_H_
#define SRC_MICROKERNELS_GENERIC_MOVE_TABLE_H_

#include "src/microkernels/generic/channels.h"
#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"
#include "src/microkernels/generic/fill.h"
#include "src/microkernels/generic/pad.h"
#include "src/microkernels/generic/shuffle.h"
#include "src/microkernels/generic/transpose.h"

namespace spk {
namespace {

constexpr MoveKernels EmptyMoveKernels(const char* name, const MoveKernels* narrower) {
  MoveKernels table = {};
  table.name = name;
  table.narrower = narrower;
  return table;
}

template <class V>
constexpr CopyKernels CopyKernelsOf() {
  CopyKernels kernels = {CopyRows<V>, Fill<V>, CopyUnits<V>, nullptr, nullptr, nullptr};
  if constexpr (V::kStreams) {
    kernels.stream_rows = StreamRows<V>;
    kernels.stream_units = StreamUnits<V>;
    kernels.finish_streaming = V::FinishStreaming;
  }
  return kernels;
}

template <class V>
constexpr ShuffleKernel ShuffleKernelOf() {
  return {Shuffle<V>, Gather<V>, V::kBytes, V::kWindowBytes, V::kLookupCost};
}

template <class V, size_t kSlot, bool kWidened = false>
using TallTransposer = TileTransposer<V, kSlot, kWidened, Tiles::kTall>;

template <class V, size_t kUnit = 1>
constexpr void AddTallTiles(MoveKernels& table) {
  table.tall_tiles[TileIndex(kUnit)] = TallTransposer<V, kUnit>::Kernel();
  if constexpr (kUnit < kLaneBytes) AddTallTiles<V, 2 * kUnit>(table);
}

// Narrower units are zipped into these first.
template <class V, size_t kUnit = 4>
constexpr void AddTilesAlongTarget(MoveKernels& table) {
  table.tiles_along_target[TileIndex(kUnit)] =
      TallTransposer<V, kUnit>::template RunAlongTarget<false>;
  if constexpr (kUnit < kLaneBytes) AddTilesAlongTarget<V, 2 * kUnit>(table);
}

// Only where the tiles that make up whole cache lines fit the registers.
template <class V, size_t kUnit = kLaneBytes>
constexpr void AddStreamedTiles(MoveKernels& table) {
  if constexpr (V::kStreams && kCacheLine / V::kBytes * (kLaneBytes / kUnit) <= 8) {
    table.streamed_tiles[TileIndex(kUnit)] =
        TallTransposer<V, kUnit>::template RunAlongTarget<true>;
    AddStreamedTiles<V, kUnit / 2>(table);
  }
}

template <class V, size_t kUnit = 1>
constexpr void AddWideTiles(MoveKernels& table) {
  table.wide_tiles[TileIndex(kUnit)] = TileTransposer<V, kUnit, false, Tiles::kWide>::Kernel();
  if constexpr (2 * kUnit < kLaneBytes) AddWideTiles<V, 2 * kUnit>(table);
}

template <class V, size_t kUnit, size_t kChannels = kMinChannels>
constexpr void AddChannels(MoveKernels& table) {
  if constexpr (kChannels != 3 || kUnit == kLaneBytes || V::kPermutes) {
    constexpr size_t kPixels = V::kBytes / kUnit;
    table.zip[Log2(kUnit)][kChannels - kMinChannels] = {Zip<V, kUnit, kChannels>, kPixels};
    table.unzip[Log2(kUnit)][kChannels - kMinChannels] = {Unzip<V, kUnit, kChannels>, kPixels};
  }
  if constexpr (kChannels < kMaxChannels) AddChannels<V, kUnit, kChannels + 1>(table);
}

// What takes more than moves and zips. In vectors of one lane, the portable kernels do the rest as
// well as any, if the compiler has such vectors for them. Kernels that need byte lookups are left
// out where there is no instruction for them.
template <class V>
constexpr MoveKernels SpecialMoveKernelsOf(const char* name, const MoveKernels* narrower) {
  MoveKernels table = EmptyMoveKernels(name, narrower);
  if constexpr (V::kStreams) table.copy = CopyKernelsOf<V>();
  AddStreamedTiles<V>(table);

  AddChannels<V, 1>(table);
  AddChannels<V, 2>(table);
  AddChannels<V, 4>(table);
  AddChannels<V, 8>(table);

  if constexpr (V::kPermutes) {
    table.shuffle = ShuffleKernelOf<V>();
    table.pad = PadRows<V>;
    table.tall_tiles[TileIndex(3)] = TallTransposer<V, 4, true>::Kernel();
    table.tall_tiles[TileIndex(7)] = TallTransposer<V, 8, true>::Kernel();
  }
  return table;
}

// Every family.
template <class V>
constexpr MoveKernels MoveKernelsOf(const char* name, const MoveKernels* narrower) {
  MoveKernels table = SpecialMoveKernelsOf<V>(name, narrower);
  table.copy = CopyKernelsOf<V>();
  AddChannels<V, kLaneBytes>(table);
  AddTallTiles<V>(table);
  AddTilesAlongTarget<V>(table);
  if constexpr (V::kBytes > kLaneBytes) AddWideTiles<V>(table);
  return table;
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_MOVE_TABLE_H_
