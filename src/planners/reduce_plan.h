// Plans a reduction over any axes of any view.
//
// A tile is a run of outputs. For each tile, a sweep visits the reduced loops step by step, and at
// each step one of three methods feeds a kernel:
//   rows     a reduced loop is contiguous.
//   columns  a kept loop is contiguous. If it is short, several rows are folded into one: [N,3] is
//            [N/32,96], and the 32 parts are combined at the end. Likewise a short reduced loop
//            inside the kept one is columns too, if another reduced loop is long.
//   gather   neither is long enough. A copy plan lays the step out in a buffer, as columns.
//
// Dense rows of 2 to 4 elements need no sweep: a kernel reduces such pixels whole. Nor does
// a small tensor that one call of a kernel can take.
//
// If there are few tiles, the sweep is split into chunks whose totals are combined last. Tiles and
// chunks depend on the shape alone, so the result does not depend on the threads.
#ifndef SRC_PLANNERS_REDUCE_PLAN_H_
#define SRC_PLANNERS_REDUCE_PLAN_H_

#include <atomic>

#include "src/cpu/float_mode.h"
#include "src/microkernels/dispatch.h"
#include "src/planners/copy_plan.h"
#include "src/planners/tiling.h"
#include "src/shapes/nest.h"

namespace spk {

// What a reduction is, whatever the shape.
struct ReduceRecipe {
  const ReduceKernels* kernels;  // the widest table
  Storage storage;
  Formula formula;
  uint64_t modifier;
  bool is_mean;
  Finishing finishing;  // but for the counts
};

class ReducePlan {
 public:
  // All the memory that a reduction needs beside its stack.
  static constexpr size_t kScratchBytes = size_t{64} << 10;

  // The nest's unit is the element, and the nest outlives the plan.
  void Plan(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& nest, TableArena& arena);

  // The result of reducing no elements.
  static void ReduceNothing(const ReduceRecipe& recipe, uint8_t* element);

  size_t items() const { return items_; }
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end);
  // Follows all items.
  void Finish(const uint8_t* source, uint8_t* target);
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Method { kOneCall, kPixels, kRows, kColumns, kGather };
  enum Side { kInner, kOuter };
  class Task;

  static constexpr size_t kAccumulatorBytes = size_t{4} << 10;
  static constexpr size_t kGatherBytes = size_t{16} << 10;

  void PlanTiles(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& nest, TableArena& arena);
  bool ChooseKernel(const ReduceRecipe& recipe, uint8_t ReduceKernel::*step, size_t width);
  bool PlanOneCall(const ReduceRecipe& recipe, const Nest& nest);
  // These three take a contiguous reduced loop.
  bool PlanPixels(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  bool PlanRuns(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  bool PlanRows(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);

  bool PlanColumns(const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced);
  void PlanGather(const Cpu& cpu, const ReduceRecipe& recipe, const Nest& kept, const Nest& reduced,
                  TableArena& arena);
  void PlanColumnSweep(const Nest& reduced, size_t first, size_t width);
  size_t ChooseFold(size_t width, size_t rows) const;
  void ChooseRowsPerCall(size_t width, size_t rows, ptrdiff_t stride);
  void PlanChunks();
  void RunOneCall(const uint8_t* source, uint8_t* target) const;
  void RunTiles(const uint8_t* source, uint8_t* target, size_t begin, size_t end);

  void Redo(const uint8_t* source, uint8_t* target) const;

  const Nest* nest_;
  std::atomic<bool> left_range_;
  size_t element_;
  size_t outputs_;
  size_t values_;       // for each output
  size_t max_outputs_;  // in a tile
  ptrdiff_t source_offset_;
  uint64_t modifier_;
  Finishing finishing_;

  Method method_;
  const char* table_name_;
  const ReduceKernel* kernel_;
  const TotalKernel* totals_;
  size_t fold_;
  size_t run_;  // of adjacent columns that make one output
  size_t rows_per_call_;
  size_t calls_per_flush_;
  size_t chunks_;
  size_t items_;

  AccumulateFn one_call_;
  ReduceBlock block_;

  Tiling tiles_;
  Tiling sweep_;
  // The strides that the kernel is given: between rows, and between batches.
  ptrdiff_t row_stride_;
  ptrdiff_t batch_stride_;
  ptrdiff_t ahead_;

  // A gathered block always has its full size. One that would pass the end of a loop moves back.
  struct GatherSide {
    size_t inner;  // positions in one step of the cut loop
    size_t steps;
    ptrdiff_t stride;
  };
  GatherSide gathered_outputs_;
  GatherSide gathered_rows_;
  CopyPlan gather_;

  alignas(uint64_t) uint8_t scratch_[kScratchBytes + kAccumulatorSlack];
};

}  // namespace spk

#endif  // SRC_PLANNERS_REDUCE_PLAN_H_
