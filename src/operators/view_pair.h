#ifndef SRC_OPERATORS_VIEW_PAIR_H_
#define SRC_OPERATORS_VIEW_PAIR_H_

#include "src/operators/operator.h"
#include "stridepack/view.h"

namespace spk {

// The two views of a copy or a convert. One that the caller leaves out is dense.
struct ViewPair {
  // Checks them, and notes the output's shape in the operator, whose element size is the output's.
  spk_status Set(spk_operator& op, const spk_view* given_input, const spk_view* given_output,
                 size_t input_element_size);

  const spk_view* input;
  const spk_view* output;
  size_t output_bytes;
  spk_view dense;
};

}  // namespace spk

#endif  // SRC_OPERATORS_VIEW_PAIR_H_
