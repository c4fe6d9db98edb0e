// Plans a gather or a scatter. Its nest goes through the dense buffer in order: that is a gather's
// output or a scatter's updates. The loops' source is the indexed tensor, apart from what the
// indices add, and the twin's source is the indices.
//
// A tile is a strip of indices, which lie end to end, for some rows that all use those same
// indices. Its indices are resolved to offsets in the scratch, and are kept while the next tile has
// the same.
#ifndef SRC_PLANNERS_INDEXING_INDEX_PLAN_H_
#define SRC_PLANNERS_INDEXING_INDEX_PLAN_H_

#include "src/planners/indexing/index_list.h"
#include "src/planners/row_mover.h"
#include "src/planners/tiling.h"
#include "src/shapes/twin_nest.h"

namespace spk {

class IndexPlan {
 public:
  // The caller fills the list, and then plans unless there is nothing to move.
  IndexList& list() { return list_; }
  const IndexList& list() const { return list_; }
  void Plan(const Cpu& cpu, const TwinNest& nest, size_t tensor_bytes, size_t dense_bytes,
            bool scatters);

  // The indices have been checked.
  void Run(const uint8_t* source, const uint8_t* indices, uint8_t* target,
           const Threads& threads) const;

  __attribute__((cold)) void Describe(Text& text) const;

 private:
  friend class IndexTask;
  enum TileCut { kUnit, kStrip, kRows };

  static constexpr size_t kMostOffsets = 4096;
  // Rows from this many on may repay the making of a shuffle program.
  static constexpr size_t kLeastShuffledRows = 16;

  size_t ChooseStrip(const TwinNest& nest);
  void CutTiles(const TwinNest& nest, size_t strip_steps, bool is_one_strip);

  IndexList list_;
  RowMover mover_;
  bool scatters_;
  size_t unit_;
  size_t touched_bytes_;
  size_t tensor_bytes_;
  bool is_far_;         // the tensor does not fit the L1 cache
  size_t list_length_;  // tuples in the loops of a strip, uncut
  size_t strip_span_;   // the bytes of one row of the tensor that a strip can reach
  size_t reach_;        // the units that indices can name lie below this

  // The loops that a strip spans, of which the last is cut. Where they move through the tensor,
  // each offset has a base.
  size_t strip_depth_;
  Loop strip_loops_[SPK_MAX_RANK];
  size_t tuples_per_step_;  // of the last
  bool has_bases_;
  Loop rows_;

  // NULL if each index is a call of the RowMover: for long units, or offsets past 32 bits.
  const IndexKernel* move_;
  // NULL unless the indices of the strip's first loop go into a table that registers can hold.
  const IndexKernel* look_up_;
  bool may_shuffle_;

  Tiling tiling_;
  Tiling index_tiling_;
  // A scatter's tiles that may write the same bytes are consecutive, and one task runs them in
  // order.
  size_t ordered_tiles_;
  // If that is all of them, tasks can share the units of the tensor instead, by their remainders.
  size_t remainders_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_INDEXING_INDEX_PLAN_H_
