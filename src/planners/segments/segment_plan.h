// Pads, splits and joins in one pass over the whole: the dense tensor that a pad or a join writes,
// and that a split reads. The other buffers are its parts: a pad's input, or the pieces.
//
// Each axis of the whole falls into segments. A tile is a range of one axis with everything inside
// it. Within a tile, each segment of an outer axis becomes a loop that is handed down, so that a
// kernel call for a segment of the innermost axis covers many rows of many planes.
//
// Where segments are too short for that, one kernel makes all those of a row at once.
#ifndef SRC_PLANNERS_SEGMENTS_SEGMENT_PLAN_H_
#define SRC_PLANNERS_SEGMENTS_SEGMENT_PLAN_H_

#include "src/base/tasks.h"
#include "src/planners/matrix_mover.h"
#include "src/planners/row_mover.h"
#include "src/planners/segments/segment_axis.h"
#include "src/planners/shuffle/shuffle.h"
#include "src/planners/tiling.h"

namespace spk {

class SegmentPlan {
 public:
  // A smaller pad is made in less time than any table.
  static constexpr size_t kMinBytesForTables = 4096;

  size_t bytes() const { return axes_[depth_ - 1].step_bytes * axes_[depth_ - 1].size(); }
  size_t unit() const { return unit_; }
  size_t row_start() const { return axes_[0].before * unit_; }  // of the body, in a padded row
  const uint8_t* constant() const { return mode_ == spk_pad_constant ? value_ : nullptr; }

  // ---- pad_segments.cc ----

  // Axes are added innermost first, and at least one is padded. The value outlives the plan.
  void ResetPad(spk_pad_mode mode, size_t element_size, const uint8_t* value);
  void AddAxis(size_t extent, size_t before, size_t after, ptrdiff_t stride);
  // From the input's first element to its place in the whole. Returns the input's size.
  size_t DescribeBody(Nest* nest) const;
  // The map of a padded row from a dense one, if it is short. Returns the dense row's size, or 0.
  size_t MapDenseRow(ByteMap* map) const;

  void PlanPad(const Cpu& cpu, TableArena& arena);
  // For a whole that already holds the body, or with `has_rows` all its padded rows. Run then needs
  // no parts.
  void PlanBorders(const Cpu& cpu, bool has_rows, TableArena& arena);

  // ---- piece_segments.cc ----

  // The pieces outlive the plan. They are in order, and add up to a row that is not empty.
  void PlanPieces(const Cpu& cpu, bool splits, const Piece* pieces, size_t count, size_t rows,
                  TableArena& arena);

  // ---- segment_run.cc ----

  // A piece is skipped if it is NULL, or already lies at its place in the whole.
  void Run(const void* const* parts, uint8_t* whole, const Threads& threads) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  class Task;
  enum Cut { kRange, kStrip };
  enum RowKernel {
    kBySegment,
    kPaddedRows,     // a body and two narrow borders
    kBorderShuffle,  // both borders, after the body's copy
    kBlockShuffle,   // all the axes inside block_level_
    kJoinShuffle,    // narrow pieces
    kTranspose,      // pieces of one small size
  };

  // Copies segments of one kind: units that lie `stride` apart in their source.
  struct SegmentShuffle {
    size_t unit;
    ptrdiff_t stride;
    Shuffle shuffle;
  };

  void Reset(const Cpu& cpu);
  void CutIntoTiles(size_t range, size_t least_range, size_t strip, size_t least_strip);
  void ChooseUnpacking(size_t segment_bytes);
  void AddSegmentShuffle(size_t unit, const Loop& along, size_t total_bytes, TableArena& arena);

  void CutPad();
  bool PlanPaddedRows();
  void PlanBlockShuffle(TableArena& arena);
  void PlanBorderShuffle(TableArena& arena);
  void PlanRowShuffles(TableArena& arena);
  void MapAxis(const SegmentAxis& axis, size_t head, size_t tail, ByteMap& map) const;
  size_t PaddedRowCost() const;

  Matrix MatrixOfPieces(const void* table, size_t pieces, size_t rows) const;
  size_t PlanTranspose(size_t rows);
  void PlanJoinShuffle(size_t rows, size_t rival_cost, TableArena& arena);

  spk_pad_mode mode_;
  const uint8_t* value_;
  size_t unit_;  // of the innermost axis: a byte of pieces, or a pad's element or folded row
  size_t depth_;
  SegmentAxis axes_[SPK_MAX_RANK];
  // If there are pieces, they are the innermost axis, and the strides of the outer one count rows.
  const Piece* pieces_;
  size_t piece_count_;
  bool splits_;
  bool skips_body_;
  bool unpacks_;

  size_t cut_level_;
  // A tile's source() is its index among the positions outside the cut axis, and its target() is
  // its first position on that axis.
  Tiling tiling_;

  RowMover mover_;
  RowKernel row_kernel_;
  const MoveKernel* pad_kernel_;
  PaddedRow padded_row_;
  Shuffle row_shuffle_;
  size_t block_level_;
  size_t joinable_rows_;  // the windows of later rows would reach past a piece's end
  MatrixMover transposer_;

  size_t shuffle_count_;
  SegmentShuffle shuffles_[4];
};

}  // namespace spk

#endif  // SRC_PLANNERS_SEGMENTS_SEGMENT_PLAN_H_
