// The copy operator: from any view to any view.
#include "src/operators/copy_operator.h"
#include "src/operators/view_pair.h"

namespace spk {
namespace {

constexpr Kind kCopy = {"copy", 0};

spk_status PlanViewCopy(CopyOperator& op, const spk_view* input, const spk_view* output) {
  if (output == nullptr) {
    SPK_TRY(op.SetInput(input));
    op.PlanCopy(*input);
    return spk_status_success;
  }
  ViewPair views;
  SPK_TRY(views.Set(op, input, output, op.element_size));
  if (views.output_bytes == 0) return spk_status_success;
  Nest& nest = op.copy.nest();
  NestBetweenViews(*views.input, *views.output, op.element_size, &nest);
  nest.Order(&Loop::target);
  op.output_span = nest.TargetSpan();
  op.PlanNest(views.output_bytes);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_copy(size_t element_size, uint32_t flags, spk_operator_t* out) {
  return spk::Report(
      __func__, spk::Create<spk::CopyOperator>(spk::kCopy, element_size, flags, out,
                                               [](spk::CopyOperator& op) { op.may_shift = true; }));
}

spk_status spk_reshape_copy(spk_operator_t op, const spk_view* input, const spk_view* output) {
  return spk::Report(__func__, spk::Reshape(op, spk::kCopy, spk::PlanViewCopy, input, output));
}
