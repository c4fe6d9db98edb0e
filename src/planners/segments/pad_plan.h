// A pad is one pass over its segments, except where a copy does better with the body.
#ifndef SRC_PLANNERS_SEGMENTS_PAD_PLAN_H_
#define SRC_PLANNERS_SEGMENTS_PAD_PLAN_H_

#include "src/planners/copy/copy_plan.h"
#include "src/planners/segments/segment_plan.h"

namespace spk {

class PadPlan {
 public:
  // The caller describes the axes here, and then plans with a CopyPlan that outlives this.
  SegmentPlan& segments() { return segments_; }
  void Plan(const Cpu& cpu, CopyPlan& body, TableArena& arena);
  void PlanBordersOnly(const Cpu& cpu, TableArena& arena);

  // The source is the input's first element.
  void Run(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Method {
    kSegments,
    kFillThenBody,     // a small constant pad
    kBodyThenBorders,  // of a transposed view. The borders then find the body in order.
  };

  Method method_;
  const Cpu* cpu_;
  const CopyPlan* body_;
  SegmentPlan segments_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_SEGMENTS_PAD_PLAN_H_
