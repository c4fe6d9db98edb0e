// The contracts of the kernels that move data. Unless a contract says otherwise, a kernel writes
// exactly its target's bytes, reads only between its source's lowest and highest byte, and needs no
// alignment. No count is 0.
#ifndef SRC_MICROKERNELS_MOVE_KERNELS_H_
#define SRC_MICROKERNELS_MOVE_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/loop.h"

namespace spk {

// Vector code works in lanes of this size: most shuffles cannot cross them.
constexpr size_t kLaneBytes = 16;

// ---- Copy and fill ----

// Copies `unit` bytes at each step of two loops.
using RowsFn = void (*)(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
                        const Loop& outer);

// From this many on, odd units that lie end to end in the target take one wider move each.
constexpr size_t kMinWidenedRows = 8;

// At each step of `outer`, writes the unit at the source `count` times, end to end.
using FillFn = void (*)(const uint8_t* source, uint8_t* target, size_t unit, size_t count,
                        const Loop& outer);

// ---- Pad ----

constexpr size_t kMinPaddedBody = 2 * kLaneBytes;

// A row whose borders are at most a lane each. Sizes are in bytes.
struct PaddedRow {
  size_t before;
  size_t body;
  size_t after;
  // The first and the last lane of the target row, as one term of a shuffle each. What they hold
  // where the body goes does not matter.
  struct Border {
    size_t source;
    uint8_t indices[kLaneBytes];
    uint8_t constants[kLaneBytes];
  } borders[2];
};

using PadFn = void (*)(const PaddedRow& row, const uint8_t* source, uint8_t* target,
                       const Loop& inner, const Loop& outer);

// ---- Shuffle ----

// A program makes one group of output bytes. It is a packed list of
//   ShuffleStore, a vector of constant bytes, and for each term:
//     one ShuffleWindow for each window of a vector, and a vector of indices.
// An index picks a byte of its own window, or is kNoByte. A byte of the store is picked by one term
// at most, and its constant is then 0.
struct ShuffleStore {
  // Where a vector has several windows, one load for all of them is quicker than one for each.
  enum Loading : uint16_t {
    kEachWindow,
    kAdjacentWindows,  // they lie end to end, from the first
    kRepeatedWindow,   // they are all the first
  };

  int32_t target;
  uint16_t terms;
  Loading loading;
};
struct ShuffleWindow {
  int64_t source;
  // Only where windows have their own sources:
  uint32_t stride;  // replaces the inner loop's source stride
  uint32_t origin;  // the planner's note of what `source` points at
};
constexpr uint8_t kNoByte = 0x80;

struct ShuffleProgram {
  const uint8_t* begin;
  const uint8_t* end;
  size_t steps;             // of the inner loop, in one group
  bool prefetches = false;  // the source is likely to be far from the core
};

// Each store of a program is made for a strip of groups at a time. Fewer than this do not pay.
constexpr size_t kMinShuffleStrip = 8;

// Runs a program over two loops. inner.count is at least program.steps: a last, partial group is
// moved back. A program of one store makes its groups in order, so the store may be longer than a
// group.
using ShuffleFn = void (*)(const ShuffleProgram& program, const uint8_t* source, uint8_t* target,
                           const Loop& inner, const Loop& outer);

struct ShuffleKernel {
  ShuffleFn run;
  // Each window's `source` is an address, and `source` is unused. The groups start at step `first`
  // of the windows' own sources.
  void (*gather)(const ShuffleProgram& program, size_t first, uint8_t* target, const Loop& inner);
  uint8_t vector_bytes;
  uint8_t window_bytes;
  uint8_t window_cost;  // in loads
};

// ---- Transpose ----

// Unit (row, column) goes from  source_rows[row] + column * source_step
//                         to    target_rows[column] + row * target_step.
// The tables let a row or a column stand for several of a tensor's axes, or for another buffer.
struct Matrix {
  const ptrdiff_t* source_rows;
  const ptrdiff_t* target_rows;
  size_t rows;
  size_t columns;
  size_t unit;
  ptrdiff_t source_step;
  ptrdiff_t target_step;
  Loop batch;
  // Both tables go up in even steps from 0. A tile kernel with whole tiles then reads only their
  // second entries.
  bool is_even;
  // Unless it is 0, a kernel may prefetch the same matrix this many bytes on in the source.
  ptrdiff_t ahead = 0;
};

using TransposeFn = void (*)(const uint8_t* source, uint8_t* target, const Matrix& matrix);

// A kernel built from square tiles whose rows fill one lane. Both steps equal the unit, and there
// are at least two rows and two columns. A unit of 3, 5, 6 or 7 bytes is widened to 4 or 8 inside
// the tile.
//
// With a widened unit, or fewer columns than a tile has, it reads up to a lane past each source
// row. With fewer rows, it writes up to a lane past each target row. It works through the target
// rows in order.
struct TileKernel {
  TransposeFn run;
  uint8_t min_rows;
  uint8_t min_columns;
};

// Tables are indexed by unit: the powers of two up to a lane, and then the two widened kinds.
constexpr size_t kPlainUnits = 5;
constexpr size_t kTileUnits = kPlainUnits + 2;

static constexpr bool HasTiles(size_t unit) { return unit <= kLaneBytes / 2 || unit == kLaneBytes; }
static constexpr size_t TileIndex(size_t unit) {
  return (unit & (unit - 1)) == 0 ? __builtin_ctzl(unit) : kPlainUnits + unit / 4;
}

// A kernel for pixels of 2 to 4 interleaved channels. Both steps equal the unit.
//   zip:    rows are channels and columns are pixels; target_rows is unused.
//   unzip:  rows are pixels and columns are channels; source_rows is unused. Channels past
//           `columns`, which is at least 2, are read and dropped.
struct ChannelKernel {
  TransposeFn run;
  uint8_t min_pixels;
};

constexpr size_t kMinChannels = 2;
constexpr size_t kMaxChannels = 4;

constexpr size_t kChannelCounts = kMaxChannels - kMinChannels + 1;

// ---- The table ----

struct CopyKernels {
  RowsFn rows;
  FillFn fill;
  TransposeFn units;  // one unit at a time: any unit and steps
  // The same past the cache, for units of at least kMinStreamedUnit. Another thread sees the bytes
  // only after finish_streaming.
  RowsFn stream_rows;
  TransposeFn stream_units;
  void (*finish_streaming)();
};

constexpr size_t kMinStreamedUnit = kCacheLine;

// Planners take the first kernel down the chain of narrower tables that is present and fits.
struct MoveKernels {
  const char* name;
  const MoveKernels* narrower;
  CopyKernels copy;
  PadFn pad;
  ShuffleKernel shuffle;
  TileKernel tall_tiles[kTileUnits];   // a vector spans several tiles' rows
  TileKernel wide_tiles[kPlainUnits];  // a vector spans several tiles' columns
  // Tall tiles that make each target row from start to end, which suits memory better than caches.
  // There are at least a cache line's rows, and a tile's columns.
  TransposeFn tiles_along_target[kPlainUnits];
  // The same past the cache. Each target row starts and ends with a cache line.
  TransposeFn streamed_tiles[kPlainUnits];
  ChannelKernel zip[kPlainUnits][kChannelCounts];
  ChannelKernel unzip[kPlainUnits][kChannelCounts];
};

extern const MoveKernels kPortableMove, kSse41Move, kAvx2Move, kAvx512Move, kAvx512VbmiMove,
    kNeonMove;

}  // namespace spk

#endif  // SRC_MICROKERNELS_MOVE_KERNELS_H_
