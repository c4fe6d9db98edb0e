// Plans any strided copy: slices, transposes, broadcasts and views.
#ifndef SRC_PLANNERS_COPY_PLAN_H_
#define SRC_PLANNERS_COPY_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/nest.h"
#include "src/planners/row_plan.h"
#include "src/planners/table_arena.h"
#include "src/planners/transpose_plan.h"

namespace spk {

class CopyPlan {
 public:
  // The caller fills the nest, in the order of its target strides, and then plans.
  Nest& nest() { return nest_; }
  const Nest& nest() const { return nest_; }
  void Plan(const Cpu& cpu, TableArena& arena);

  // The loop that comes back to the cache lines that the innermost loop has left, or 0 if none
  // does.
  static size_t FindCrossingLoop(const Nest& nest);

  size_t tiles() const { return transposes_ ? transpose_.tiles() : rows_.tiles(); }
  // The memory that the copy passes over, with the gaps inside cache lines.
  size_t touched_bytes() const { return touched_bytes_; }

  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
    source += nest_.source_offset;
    target += nest_.target_offset;
    if (transposes_) {
      transpose_.Run(source, target, begin, end);
    } else {
      rows_.Run(source, target, begin, end);
    }
  }

  void Describe(Text& text) const;

 private:
  void PlanWithTables(const Cpu& cpu, size_t bytes, TableArena& arena);

  Nest nest_;
  size_t touched_bytes_;
  bool transposes_;
  RowPlan rows_;
  TransposePlan transpose_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_PLAN_H_
