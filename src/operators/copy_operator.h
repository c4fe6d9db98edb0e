// The operator that is one strided copy. Most operators are view arithmetic and then this.
#ifndef SRC_OPERATORS_COPY_OPERATOR_H_
#define SRC_OPERATORS_COPY_OPERATOR_H_

#include "src/operators/input_operator.h"
#include "src/planners/copy/copy_plan.h"

namespace spk {

struct CopyOperator : InputOperator {
  CopyPlan copy;
  bool may_shift = false;               // its views may overlap
  bool defers_plan = false;             // reshape stops at the nest, which a graph may never run
  uint8_t value[SPK_MAX_ELEMENT_SIZE];  // what PlanFill fills with

  // Copies a view of the input, whose size has been checked, to a dense output of its shape.
  void PlanCopy(const spk_view& view);
  // Copies `bytes` as the plan's nest says.
  void PlanNest(size_t bytes);
  void PlanDeferred() { copy.Plan(*cpu, output_span.size(), arena); }
  // Repeats each axis of a dense input whole, or else each of its steps.
  spk_status PlanRepeats(size_t rank, const size_t* shape, const int64_t* repeats, bool of_steps);
  // Fills a dense output of `bytes`, which is not empty.
  void PlanFill(size_t bytes);
};

inline spk_status CreateCopyOperator(const Kind& kind, size_t element_size, uint32_t flags,
                                     spk_operator_t* out) {
  return Create<CopyOperator>(kind, element_size, flags, out, [](CopyOperator&) {});
}

}  // namespace spk

#endif  // SRC_OPERATORS_COPY_OPERATOR_H_
