// The copy operator: from any view to any view.
#include "src/operators/copy_operator.h"

namespace spk {
namespace {

constexpr Kind kCopy = {"copy", 0};

spk_status CheckEqualShapes(const spk_view& input, const spk_view& output) {
  if (input.rank != output.rank) {
    return SPK_INVALID("output->rank is %zu, but must equal the input's, %zu", output.rank,
                       input.rank);
  }
  for (size_t i = 0; i < input.rank; ++i) {
    if (input.shape[i] != output.shape[i]) {
      return SPK_INVALID("output->shape[%zu] is %zu, but must equal the input's, %zu", i,
                         output.shape[i], input.shape[i]);
    }
  }
  return spk_status_success;
}

// Proves that no two elements of a checked view are the same.
spk_status CheckNested(const spk_view& output) {
  for (size_t i = 0; i < output.rank; ++i) {
    const uint64_t stride = Magnitude(output.strides[i]);
    uint64_t reach = 0;
    for (size_t inner = 0; inner < output.rank; ++inner) {
      const uint64_t other = Magnitude(output.strides[inner]);
      if (inner != i && other <= stride) reach += (output.shape[inner] - 1) * other;
    }
    if (output.shape[i] != 1 && stride <= reach) {
      return SPK_INVALID("output->strides[%zu] is %" PRId64 ", but must step past the %" PRIu64
                         " elements that the inner axes reach",
                         i, output.strides[i], reach + 1);
    }
  }
  return spk_status_success;
}

spk_status PlanViewCopy(CopyOperator& op, const spk_view* input, const spk_view* output) {
  if (output == nullptr) {
    SPK_TRY(op.SetInput(input));
    op.PlanCopy(*input);
    return spk_status_success;
  }
  SPK_TRY(CheckView("output", output, op.element_size));
  spk_view dense;
  SPK_TRY(input != nullptr ? op.SetInput(input)
                           : op.SetDenseInput(output->rank, output->shape, &dense));
  if (input == nullptr) input = &dense;
  SPK_TRY(CheckEqualShapes(*input, *output));
  size_t bytes = 0;
  SPK_TRY(SetDenseOutput(op, output->rank, output->shape, &bytes));
  if (bytes == 0) return spk_status_success;

  SPK_TRY(CheckNested(*output));
  Nest& nest = op.copy.nest();
  NestBetweenViews(*input, *output, op.element_size, &nest);
  nest.Order(&Loop::target);
  op.output_span = nest.TargetSpan();
  op.PlanNest(bytes);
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
