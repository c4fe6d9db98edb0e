// Plans any strided copy: slices, transposes, broadcasts and views.
#ifndef SRC_PLANNERS_COPY_PLAN_H_
#define SRC_PLANNERS_COPY_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/row_plan.h"
#include "src/planners/table_arena.h"
#include "src/planners/transpose_plan.h"
#include "src/shapes/nest.h"

namespace spk {

class CopyPlan {
 public:
  // The caller fills the nest, in the order of its target strides, and then plans its `bytes`.
  Nest& nest() { return nest_; }
  const Nest& nest() const { return nest_; }
  void Plan(const Cpu& cpu, size_t bytes, TableArena& arena) {
    nest_.FoldUnit();
    touched_bytes_ = bytes;
    // Planning would take longer than the copy.
    if (nest_.depth <= 2 && bytes <= kMinTileBytes && bytes < kMinUnitsForTables * nest_.unit) {
      method_ = kOneCall;
      one_call_ = cpu.copy->rows;
      tiles_ = 1;
    } else {
      PlanTiles(cpu, bytes, arena);
    }
  }

  // The loop that comes back to the cache lines that the innermost loop has left, or 0 if none
  // does.
  static size_t FindCrossingLoop(const Cpu& cpu, const Nest& nest, size_t bytes);

  size_t tiles() const { return tiles_; }
  // The memory that the copy passes over, with the gaps inside cache lines.
  size_t touched_bytes() const { return touched_bytes_; }

  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
    source += nest_.source_offset;
    target += nest_.target_offset;
    if (method_ == kOneCall) {
      one_call_(source, target, nest_.unit, nest_.depth > 0 ? nest_.loops[0] : kOnce,
                nest_.depth > 1 ? nest_.loops[1] : kOnce);
    } else if (method_ == kTranspose) {
      transpose_.Run(source, target, begin, end);
    } else {
      rows_.Run(source, target, begin, end);
    }
  }

  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Method { kOneCall, kRows, kTranspose };

  // Fewer units are copied in less time than a table takes to make.
  static constexpr size_t kMinUnitsForTables = 96;

  void PlanTiles(const Cpu& cpu, size_t bytes, TableArena& arena);
  Method PlanWithTables(const Cpu& cpu, size_t bytes, TableArena& arena);

  Nest nest_;
  size_t touched_bytes_;
  size_t tiles_;
  Method method_;
  RowsFn one_call_;
  RowPlan rows_;
  TransposePlan transpose_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_PLAN_H_
