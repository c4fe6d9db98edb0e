// An operator that reads one tensor, which is dense or a view.
#ifndef SRC_OPERATORS_INPUT_OPERATOR_H_
#define SRC_OPERATORS_INPUT_OPERATOR_H_

#include "src/operators/operator.h"
#include "src/shapes/views.h"

namespace spk {

struct InputOperator : spk_operator {
  // Checks a dense input and gives its view.
  spk_status SetDenseInput(size_t rank, const size_t* shape, spk_view* view) {
    SPK_TRY(InitView(rank, shape, element_size, view));
    has_input = view->capacity != 0;
    return spk_status_success;
  }

  spk_status SetInput(const spk_view* view) {
    SPK_TRY(CheckView("input", view, element_size));
    has_input = !IsEmpty(*view);
    return spk_status_success;
  }
};

}  // namespace spk

#endif  // SRC_OPERATORS_INPUT_OPERATOR_H_
