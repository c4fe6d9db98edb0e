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

template <class V, size_t kSlot, bool kWidened>
constexpr void AddTallTiles(MoveKernels& table) {
  table.tall_tiles[TileIndex(kWidened ? kSlot - 1 : kSlot)] =
      TileTransposer<V, kSlot, kWidened, Tiles::kTall>::Kernel();
  // Only where the tiles that make up whole cache lines fit the registers.
  if constexpr (V::kStreams && !kWidened && kCacheLine / V::kBytes * (kLaneBytes / kSlot) <= 8) {
    table.streamed_tiles[TileIndex(kSlot)] = TileTransposer<V, kSlot, false, Tiles::kTall>::Stream;
  }
}

template <class V, size_t kUnit>
constexpr void AddTiles(MoveKernels& table) {
  AddTallTiles<V, kUnit, false>(table);
  if constexpr (V::kBytes > kLaneBytes) {
    table.wide_tiles[TileIndex(kUnit)] = TileTransposer<V, kUnit, false, Tiles::kWide>::Kernel();
  }
}

template <class V, size_t kUnit, size_t kChannels = kMinChannels>
constexpr void AddChannels(MoveKernels& table) {
  if constexpr (kChannels != 3 || V::kPermutes) {
    constexpr size_t kPixels = V::kBytes / kUnit;
    table.zip[Log2(kUnit)][kChannels - kMinChannels] = {Zip<V, kUnit, kChannels>, kPixels};
    table.unzip[Log2(kUnit)][kChannels - kMinChannels] = {Unzip<V, kUnit, kChannels>, kPixels};
  }
  if constexpr (kChannels < kMaxChannels) AddChannels<V, kUnit, kChannels + 1>(table);
}

template <class V, size_t kUnit = 1>
constexpr void AddPlainUnits(MoveKernels& table) {
  AddTiles<V, kUnit>(table);
  AddChannels<V, kUnit>(table);
  if constexpr (kUnit < 8) AddPlainUnits<V, 2 * kUnit>(table);
}

// Every family. Kernels that need byte lookups are left out where there is no instruction for them.
template <class V>
constexpr MoveKernels MoveKernelsOf(const char* name, const MoveKernels* narrower) {
  MoveKernels table = EmptyMoveKernels(name, narrower);
  table.copy = CopyKernelsOf<V>();
  table.shuffle = ShuffleKernelOf<V>();
  AddPlainUnits<V>(table);
  AddChannels<V, kLaneBytes>(table);
  if constexpr (V::kPermutes) {
    table.pad = PadRows<V>;
    AddTallTiles<V, 4, true>(table);
    AddTallTiles<V, 8, true>(table);
  }
  return table;
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_MOVE_TABLE_H_
