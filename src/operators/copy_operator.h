// The operator that is one strided copy. Most operators are view arithmetic and then this.
#ifndef SRC_OPERATORS_COPY_OPERATOR_H_
#define SRC_OPERATORS_COPY_OPERATOR_H_

#include "src/operators/operator.h"
#include "src/planners/copy_plan.h"
#include "src/shapes/views.h"

namespace spk {

struct CopyOperator : spk_operator {
  CopyPlan copy;
  uint8_t value[SPK_MAX_ELEMENT_SIZE];  // what PlanFill fills with

  // Checks a dense input and gives its view.
  spk_status SetDenseInput(size_t rank, const size_t* shape, spk_view* view) {
    SPK_TRY(InitView(rank, shape, element_size, view));
    input_span = {0, Signed(view->capacity * element_size)};
    return spk_status_success;
  }

  spk_status SetInput(const spk_view* view) {
    SPK_TRY(CheckView("input", view, element_size));
    input_span = SpanOf(*view, element_size);
    return spk_status_success;
  }

  // Copies a view of the input, whose size has been checked, to a dense output of its shape.
  void PlanCopy(const spk_view& view);
  // Copies `bytes` as the plan's nest says.
  void PlanNest(size_t bytes);
  // Fills a dense output of `bytes`, which is not empty.
  void PlanFill(size_t bytes);
};

inline spk_status CreateCopyOperator(const Kind& kind, size_t element_size, uint32_t flags,
                                     spk_operator_t* out) {
  return Create<CopyOperator>(kind, element_size, flags, out, [](CopyOperator&) {});
}

}  // namespace spk

#endif  // SRC_OPERATORS_COPY_OPERATOR_H_
