// The contracts of the kernels that move data. Unless its descriptor says otherwise, a kernel
// writes exactly its target's bytes, reads only between its source's lowest and highest byte, and
// needs no alignment. No count is 0.
#ifndef SRC_MICROKERNELS_MOVE_KERNELS_H_
#define SRC_MICROKERNELS_MOVE_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/kernel_list.h"
#include "src/microkernels/loop.h"

namespace spk {

// Vector code works in lanes of this size: most shuffles cannot cross them.
constexpr size_t kLaneBytes = 16;

constexpr size_t kMinChannels = 2;
constexpr size_t kMaxChannels = 4;

// What a planner can ask for. All kernels of a role follow one contract.
enum class MoveRole {
  // RowsFn. The columns are the bytes of a unit.
  kRows,
  kLongRows,
  kStreamedRows,
  kFill,  // the inner loop repeats one unit, end to end

  kPad,      // PadFn. The columns are the bytes of a row's body.
  kShuffle,  // ShuffleFn. The columns are the bytes of a group.
  kJoin,     // JoinFn, likewise

  // TransposeFn, for any unit and steps.
  kUnits,
  kStreamedUnits,  // the unit is whole lanes, and the target's step is the unit
  // TransposeFn, for one unit, which both steps equal.
  kTranspose,
  kTransposeAlongTarget,  // makes each target row from start to end, and prefetches
  kStreamedTranspose,     // likewise. Each target row is whole lanes.
  // The rows are 2 to 4 planes and the columns are pixels, which lie end to end in the target.
  kZip2,
  kZip3,
  kZip4,
  // The rows are pixels of 2 to 4 units, end to end in the source, and the columns are planes.
  // Units of a pixel past the last column are read and dropped.
  kUnzip2,
  kUnzip3,
  kUnzip4,
  kCount,
};

// `unit` is 0 for the roles that take any.
static constexpr size_t MoveKey(MoveRole role, size_t unit = 0) {
  return static_cast<size_t>(role) * (kLaneBytes + 1) + unit;
}
static constexpr MoveRole WithChannels(MoveRole of_two, size_t channels) {
  return static_cast<MoveRole>(static_cast<size_t>(of_two) + channels - kMinChannels);
}

// Streamed kernels write past the caches, and other threads see their bytes only after this. Those
// that take a Matrix need every target row to start at a multiple of kLaneBytes.
static inline void FinishStreaming() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

// ---- Rows ----

// Copies `unit` bytes at each step of two loops. kRows goes through the steps in order.
using RowsFn = void (*)(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
                        const Loop& outer);

// The stores that a kRows kernel makes for each unit of a loop.
struct Stores {
  size_t count;
  size_t bytes;
};
using StoresFn = Stores (*)(size_t unit, const Loop& inner);

// ---- Pad ----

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
    kAdjacentWindows,  // they lie end to end, from the first; not in a join
    kRepeatedWindow,   // they are all the first
  };

  int32_t target;
  uint16_t terms;
  Loading loading;
};
struct ShuffleWindow {
  int32_t source;
  // Only in a join: the piece that `source` counts from, and how far each step goes in it.
  uint16_t piece;
  uint16_t stride;
};
constexpr uint8_t kNoByte = 0x80;

struct ShuffleProgram {
  const uint8_t* begin;
  const uint8_t* end;
  size_t steps;     // of the inner loop, in one group
  bool prefetches;  // the source is likely to be far from the core
};

// Runs a program over two loops. inner.count is at least program.steps: a last, partial group is
// moved back. A program of one store makes its groups in order, so the store may be longer than a
// group.
using ShuffleFn = void (*)(const ShuffleProgram& program, const uint8_t* source, uint8_t* target,
                           const Loop& inner, const Loop& outer);

// The same from several buffers, from step `first` of each on. inner.source is unused.
using JoinFn = void (*)(const ShuffleProgram& program, const void* const* pieces, size_t first,
                        uint8_t* target, const Loop& inner);

// Beside the descriptor, whose block_columns are a vector's bytes and whose block_cost is what each
// store costs on top of its terms.
struct ShuffleGeometry {
  uint8_t window_bytes;
  uint8_t strip_groups;       // fewer groups than this in a call do not pay
  uint8_t term_costs[3];      // by Loading, in halves of a load
  uint8_t terms_per_pass[3];  // further terms take another pass over the strip
};

// ---- Transpose ----

// Where the rows on one side of a matrix start, counted from the kernel's base on that side.
struct Rows {
  // NULL, or a uintptr_t for each row. So a row can stand for a position on several axes, or the
  // table can be the caller's pointers to separate buffers, with a base that counts into each.
  const void* table;
  ptrdiff_t stride;  // without a table
};

// Unit (row, column) goes from  source_rows[row] + column * source_step
//                         to    target_rows[column] + row * target_step.
// A kernel that writes past its target rows makes them in order.
struct Matrix {
  Rows source_rows;
  Rows target_rows;
  size_t rows;
  size_t columns;
  size_t unit;
  ptrdiff_t source_step;
  ptrdiff_t target_step;
  Loop batch;
  // Unless it is 0, a kernel may prefetch the same matrix this many bytes on in the source.
  ptrdiff_t ahead;
};

using TransposeFn = void (*)(uintptr_t source, uintptr_t target, const Matrix& matrix);

// ---- The lists ----

struct MoveKernel : Descriptor {
  static constexpr size_t kKeys = MoveKey(MoveRole::kCount);

  // Of kTranspose: it completes each target line before it moves on to further columns.
  bool fills_lines = false;

  // The role says which.
  union Function {
    constexpr Function() : rows(nullptr) {}
    constexpr explicit Function(RowsFn function) : rows(function) {}
    constexpr explicit Function(PadFn function) : pad(function) {}
    constexpr explicit Function(ShuffleFn function) : shuffle(function) {}
    constexpr explicit Function(JoinFn function) : join(function) {}
    constexpr explicit Function(TransposeFn function) : transpose(function) {}

    RowsFn rows;
    PadFn pad;
    ShuffleFn shuffle;
    JoinFn join;
    TransposeFn transpose;
  } run;

  StoresFn stores = nullptr;     // of kRows
  ShuffleGeometry shuffle = {};  // of kShuffle and kJoin
};

static constexpr MoveRole RoleOf(const MoveKernel& kernel) {
  return static_cast<MoveRole>(kernel.key / (kLaneBytes + 1));
}
static constexpr size_t UnitOf(const MoveKernel& kernel) { return kernel.key % (kLaneBytes + 1); }

using MoveKernels = KernelList<MoveKernel>;

extern const MoveKernels kPortableMove, kSse41Move, kAvx2Move, kAvx512Move, kAvx512VbmiMove,
    kNeonMove;

}  // namespace spk

#endif  // SRC_MICROKERNELS_MOVE_KERNELS_H_
