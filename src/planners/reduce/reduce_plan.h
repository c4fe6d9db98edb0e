// Plans a reduction over any axes of any view.
//
// A tile is a range of outputs. For each tile, a sweep visits the reduced loops step by step, and
// at each step one of three methods feeds a kernel:
//   rows     a reduced loop is contiguous.
//   columns  a kept loop is contiguous. If it is short, several rows are folded into one: [N,3] is
//            [N/32,96], and the 32 parts are combined at the end. Likewise [N,K,3] over axes 0 and
//            2 is 3K columns, and each 3 neighbours are combined at the end.
//   packed   neither is long enough. A copy stage packs the step into the scratch, as columns.
// If the columns are not in the target's order, as in a transposed view, the tile is then unpacked.
//
// Dense rows of 2 to 4 elements need no sweep: a kernel reduces such pixels whole. Nor does a small
// tensor that one call of a kernel can take.
//
// If there are few tiles, the sweep is split into chunks whose totals are combined last. Tiles and
// chunks depend on the shape and the instruction set alone, so the result does not depend on the
// threads.
#ifndef SRC_PLANNERS_REDUCE_REDUCE_PLAN_H_
#define SRC_PLANNERS_REDUCE_REDUCE_PLAN_H_

#include "src/base/tasks.h"
#include "src/planners/copy/stage.h"

namespace spk {

// What a reduction is, whatever the shape.
struct ReduceRecipe {
  const ReduceKernels* kernels;  // the widest list
  Storage storage;
  Formula formula;
  uint64_t modifier;
  bool is_mean;
  Finishing finishing;  // but for the counts
};

class ReducePlan {
 public:
  // The caller fills the nest, whose unit is the element, and then plans.
  Nest& nest() { return nest_; }
  void Plan(const Cpu& cpu, ReduceRecipe recipe, TableArena& arena);
  // For outputs of `bytes` that each reduce no elements.
  void PlanOverNothing(const Cpu& cpu, const ReduceRecipe& recipe, size_t element, size_t bytes);

  void Run(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Method { kNothing, kOneCall, kPixels, kRows, kColumns, kPacked };
  enum Cut { kInner, kOuter };
  class Task;

  // The areas of a task's scratch. Totals are up to twice as wide as accumulators, and the last
  // tile of a row may be wider than the others by less than a vector.
  static constexpr size_t kAccumulatorBytes = size_t{4} << 10;
  static constexpr size_t kAccumulatorRoom = kAccumulatorBytes + kAccumulatorSlack;
  static constexpr size_t kBlockBytes = Scratch::kBytes - 3 * kAccumulatorRoom;
  static_assert(kAccumulatorSlack <= Scratch::kSlack);
  // The totals of all chunks, on the stack of the thread that runs the plan.
  static constexpr size_t kChunkTotalsBytes = size_t{8} << 10;

  void SplitNest(Nest* kept, Nest* reduced) const;
  void PlanTiles(const ReduceRecipe& recipe, TableArena& arena);
  bool ChooseKernel(const ReduceRecipe& recipe, ReduceRole role, size_t width);
  bool PlanOneCall(const ReduceRecipe& recipe);
  // These three take a contiguous reduced loop.
  bool PlanPixels(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  bool PlanNeighbours(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  bool PlanRows(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);

  bool PlanColumns(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  bool PlanTurnedColumns(const ReduceRecipe& recipe, Nest kept, const Nest& reduced);
  void PlanPacked(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced,
                  TableArena& arena);
  void PlanColumnSweep(const Nest& reduced, size_t first, size_t width);
  size_t ChooseFold(size_t width, size_t rows) const;
  void ChooseRowsPerCall(size_t width, size_t rows, ptrdiff_t stride);
  void PlanChunks();
  void ChooseFewRows(const ReduceRecipe& recipe, size_t width);

  // Each returns whether a value may have left the range.
  bool RunOneCall(const uint8_t* source, uint8_t* target) const;
  bool RunChunks(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  bool RunTiles(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  bool RunTask(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  void Redo(const uint8_t* source, uint8_t* target) const;

  const Cpu* cpu_;
  Nest nest_;
  size_t element_;
  size_t outputs_;
  size_t values_;       // for each output
  size_t max_outputs_;  // in a tile
  ptrdiff_t source_offset_;
  uint64_t modifier_;
  Finishing finishing_;

  Method method_;
  const ReduceKernel* kernel_;
  const ReduceKernel* few_rows_;  // if not null, takes the place of a sweep
  bool accumulates_in_target_;
  const TotalKernel* totals_;
  size_t fold_;
  size_t neighbours_;  // adjacent columns that make one output
  size_t rows_per_call_;
  size_t calls_per_flush_;
  size_t chunks_;
  ReduceBlock block_;  // of the one call; otherwise only its strides and `ahead`
  uint8_t over_nothing_[sizeof(uint64_t)];

  Tiling tiles_;
  Tiling sweep_;

  // A packed block always has its full size. One that would pass the end of a loop moves back.
  struct PackedLoop {
    size_t inner;  // positions in one of its steps
    size_t steps;
    ptrdiff_t stride;
  };
  PackedLoop packed_outputs_;
  PackedLoop packed_rows_;
  ptrdiff_t source_end_;
  Stage pack_;

  bool unpacks_;
  ptrdiff_t target_offset_;
  ptrdiff_t column_target_;  // the target's strides, for the unpack
  ptrdiff_t batch_target_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_REDUCE_REDUCE_PLAN_H_
