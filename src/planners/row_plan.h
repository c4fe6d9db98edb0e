// A copy that goes through its target in order: rows, fills, and shuffles of short rows.
#ifndef SRC_PLANNERS_ROW_PLAN_H_
#define SRC_PLANNERS_ROW_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/copier.h"
#include "src/planners/shuffle_program.h"
#include "src/planners/tiling.h"
#include "src/shapes/nest.h"

namespace spk {

class RowPlan {
 public:
  // With the copy or fill kernel.
  void Plan(const Cpu& cpu, const Nest& nest, size_t bytes);

  // With a shuffle whose groups hold the innermost `depth` loops whole, or more of them. Returns
  // false if none can beat `rival_cost`, in loads for each cache line of output.
  bool PlanShuffle(const Cpu& cpu, const Nest& nest, size_t bytes, size_t depth, size_t rival_cost,
                   TableArena& arena);

  // What Plan's kernel would spend, in the same measure.
  static size_t Cost(const Nest& nest);

  size_t tiles() const { return tiling_.tiles(); }
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Side { kUnit, kInner, kOuter };

  void Tile(const Cpu& cpu, const Nest& nest, size_t bytes, size_t depth, size_t step_bytes);

  Copier copier_;
  Shuffle shuffle_;
  Loop inner_;
  Loop outer_;
  Tiling tiling_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_ROW_PLAN_H_
