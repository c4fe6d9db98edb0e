// Plans any strided copy: slices, transposes, broadcasts and views.
//
// Most are one stage. The others are a pipeline, which takes each box of the nest through the
// scratch: pack, kernel, unpack, of which either end may be left out. That serves
//   rows that evict one another from the cache, which the pack or the unpack visits only once;
//   outputs that should be streamed, by a kernel that cannot;
//   hard views, such as RGB out of turned RGBA, that are two or three easy copies.
#ifndef SRC_PLANNERS_COPY_COPY_PLAN_H_
#define SRC_PLANNERS_COPY_COPY_PLAN_H_

#include "src/base/tasks.h"
#include "src/planners/copy/box_grid.h"
#include "src/planners/copy/stage.h"

namespace spk {

class CopyPlan {
 public:
  // The caller fills the nest, in the order of its target strides, and then plans its `bytes`.
  Nest& nest() { return nest_; }
  const Nest& nest() const { return nest_; }
  void Plan(const Cpu& cpu, size_t bytes, TableArena& arena) {
    nest_.MergeUnit();
    cpu_ = &cpu;
    // Planning would take longer than the copy.
    constexpr size_t kFewUnits = 96;
    if (nest_.depth <= 2 && bytes < cpu.long_rows->min_columns && bytes < kFewUnits * nest_.unit) {
      stage_count_ = 0;
    } else {
      PlanStages({cpu, arena, bytes, ShouldStream(cpu, bytes)});
    }
  }

  // The same where the unpack makes each row, of `row_bytes` in the nest, into the bytes of a map.
  // Returns false if no kernel can.
  bool PlanMappingRows(const Cpu& cpu, size_t bytes, size_t row_bytes, const ByteMap& row_map,
                       TableArena& arena);

  void Run(const uint8_t* source, uint8_t* target, const Threads& threads) const {
    if (stage_count_ != 0) return RunStages(source, target, threads);
    cpu_->rows->run.rows(source + nest_.source_offset, target + nest_.target_offset, nest_.unit,
                         nest_.depth > 0 ? nest_.loops[0] : kOnce,
                         nest_.depth > 1 ? nest_.loops[1] : kOnce);
  }

  __attribute__((cold)) void Describe(Text& text) const;

 private:
  void PlanStages(const Job& job);
  Route ChooseRoute(const Job& job, const StageQuote& direct) const;
  size_t RouteCost(const Job& job, Route route) const;
  bool PlanPipeline(const Job& job, Route route, size_t mapped_row_bytes = 0);
  void CountTouchedBytes(size_t bytes, size_t crossing);

  void RunStages(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  void RunBoxes(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  size_t tiles() const { return stage_count_ > 1 ? boxes_.tiles() : stages_[0].tiles(); }

  const Cpu* cpu_;
  Nest nest_;
  ptrdiff_t source_end_;
  size_t touched_bytes_;  // that the copy passes over, with the gaps inside cache lines
  bool streams_;
  bool fetches_;        // each box prefetches the next
  size_t stage_count_;  // 0 for one call of a kernel
  Stage stages_[3];

  BoxGrid boxes_;
  size_t scratch_bytes_;  // of each stage but the last
};

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_COPY_PLAN_H_
