// Splits rows into pieces, or joins pieces into rows, in one sweep over the whole tensor.
//
// A tile is a strip of rows that fits the L1 cache, and each piece is copied over it in turn. Equal
// pieces of one small unit are a transpose instead, and short rows are joined by one shuffle.
#ifndef SRC_PLANNERS_PIECE_PLAN_H_
#define SRC_PLANNERS_PIECE_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/copier.h"
#include "src/planners/shuffle_program.h"
#include "src/planners/transpose_plan.h"

namespace spk {

struct Piece {
  size_t extent;  // on the axis
  size_t offset;  // in a row of the whole
  size_t bytes;   // of one row
  uint8_t* data;  // NULL if it is to be skipped
};

class PiecePlan {
 public:
  enum Direction { kSplit, kJoin };

  // The pieces outlive the plan. They are in order, and add up to a row that is not empty.
  void Plan(const Cpu& cpu, Direction direction, const Piece* pieces, size_t count, size_t rows,
            TableArena& arena);

  // Takes note of the pieces' data pointers. It may change the number of tiles.
  void Bind();

  size_t tiles() const { return transposes_ ? transpose_.tiles() : strips_ * windows_; }
  void Run(uint8_t* whole, size_t begin, size_t end) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  void PlanTiles(const Cpu& cpu);
  void PlanTranspose(const Cpu& cpu, TableArena& arena);
  void PlanSplitShuffles(const Cpu& cpu, TableArena& arena);
  void PlanJoinShuffle(const Cpu& cpu, TableArena& arena);
  void CopyPieces(uint8_t* whole, size_t row, size_t rows, size_t begin, size_t end) const;

  Direction direction_;
  const Piece* pieces_;
  size_t count_;
  size_t rows_;
  size_t row_bytes_;

  size_t strip_rows_;
  size_t strips_;
  size_t window_bytes_;  // of a row, in one tile
  size_t windows_;
  Copier copier_;

  uint32_t shuffled_widths_;  // a bit for each entry of `by_width_` that holds a program
  Shuffle by_width_[kLaneBytes];
  Shuffle join_;
  size_t joinable_rows_;  // the windows of later rows would reach past a piece's end

  bool may_transpose_;
  bool transposes_;
  TransposePlan transpose_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_PIECE_PLAN_H_
