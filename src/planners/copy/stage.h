// A stage copies a nest with one kernel. It is quoted before it is planned, so that a plan can
// compare routes without making any tables.
//
// Where source and target are contiguous along the same loop, it goes through the target in order:
// by rows, fills or a shuffle. Where a crossing loop is contiguous in the source instead, a tile is
// a matrix, unless a shuffle is cheaper.
#ifndef SRC_PLANNERS_COPY_STAGE_H_
#define SRC_PLANNERS_COPY_STAGE_H_

#include "src/planners/copy/matrix_side.h"
#include "src/planners/matrix_mover.h"
#include "src/planners/row_mover.h"
#include "src/planners/shuffle/shuffle.h"
#include "src/planners/tiling.h"

namespace spk {

// What a stage knows beside its nest, whose loops are in the order of their target strides.
struct Job {
  const Cpu& cpu;
  TableArena& arena;
  size_t bytes;  // of its output, over all its calls in a run
  bool streams = false;
  bool reads_scratch = false;
  // If there is one, each unit becomes the bytes of this map, which only a shuffle can make.
  const ByteMap* unit_map = nullptr;
};

// A line cost that no further stage could lower.
constexpr size_t kEasyCost = 20;
// Added to a line cost in a pipeline. Its stages take turns, so that reading the source no longer
// overlaps writing the target.
constexpr size_t kStageCost = 3;

struct StageQuote {
  size_t line_cost;
  size_t crossing;  // a loop, or 0

  ShuffleQuote shuffle;  // if it has a kernel, the best way
  size_t shuffled_loops;
  size_t unshuffled_cost;

  // The rest is for a matrix.
  const MoveKernel* kernel;
  const MoveKernel* streamed_kernel;  // may be NULL
  MatrixSide rows;
  MatrixSide columns;
  bool has_channels;
  // The rows of one buffer lie so that they evict one another, or the stores should be streamed and
  // cannot be. Either way that end is better served through the scratch.
  bool wants_pack;
  bool wants_unpack;

  bool is_matrix() const { return crossing != 0 && shuffle.kernel == nullptr; }
};

class Stage {
 public:
  // The loop that comes back to the source lines that the innermost loop has left, or 0.
  static size_t FindCrossing(const Nest& nest, bool streams);

  // Both may reverse a loop of the nest. Plan fails only with a unit map.
  static StageQuote Quote(const Job& job, Nest& nest);
  bool Plan(const Job& job, Nest& nest, const StageQuote& quote);

  // Plans a small nest as a single matrix, if it is one: quotes and tiles would take longer.
  bool PlanOneMatrix(const Cpu& cpu, const Nest& nest);

  size_t tiles() const { return tiling_.tiles(); }

  // Nothing from `source_end` on may be read. Unless `ahead` is 0, the next call's source lies that
  // far on. A stage that streams leaves FinishStreaming to its caller.
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end, uintptr_t source_end,
           ptrdiff_t ahead = 0) const {
    source += source_offset_;
    target += target_offset_;
    if (is_matrix_) {
      RunMatrices(AddressOf(source), AddressOf(target), begin, end, source_end, ahead);
    } else {
      RunRows(source, target, begin, end);
    }
  }

  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum RowCut { kUnit, kInner, kOuter };
  enum MatrixCut { kRows, kColumns, kBatch };

  // row_stage.cc
  static size_t RowsCost(const Cpu& cpu, const Nest& nest);
  static void QuoteShuffles(const Job& job, const Nest& nest, StageQuote& quote);
  bool PlanRows(const Job& job, const Nest& nest, const StageQuote& quote);
  void RunRows(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;

  // matrix_stage.cc
  static void QuoteMatrix(const Job& job, const Nest& nest, StageQuote& quote);
  void PlanMatrices(const Job& job, const Nest& nest, const StageQuote& quote);
  void CutSides(const Job& job, const StageQuote& quote);
  void RunMatrices(uintptr_t source, uintptr_t target, size_t begin, size_t end,
                   uintptr_t source_end, ptrdiff_t ahead) const;

  struct ByRows {
    RowMover mover;
    Shuffle shuffle;
    Loop inner;
    Loop outer;
  };
  struct ByMatrices {
    MatrixMover mover;
    const MoveKernel* streamed_kernel;  // if there is one, for a target that starts at a lane
    Matrix matrix;                      // of the largest tile
    size_t rows_per_step;               // of the side's last loop, which is the one that is cut
    size_t columns_per_step;
    bool fetches;  // each tile prefetches the next
  };

  bool is_matrix_;
  ptrdiff_t source_offset_;
  ptrdiff_t target_offset_;
  union {
    ByRows rows_;
    ByMatrices matrices_;
  };
  Tiling tiling_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_STAGE_H_
