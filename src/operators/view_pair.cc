#include "src/operators/view_pair.h"

#include "src/shapes/views.h"

namespace spk {
namespace {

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

}  // namespace

spk_status ViewPair::Set(spk_operator& op, const spk_view* given_input,
                         const spk_view* given_output, size_t input_element_size) {
  input = given_input != nullptr ? given_input : &dense;
  output = given_output != nullptr ? given_output : &dense;
  if (given_output != nullptr) SPK_TRY(CheckView("output", output, op.element_size));
  SPK_TRY(given_input != nullptr || given_output == nullptr
              ? CheckView("input", given_input, input_element_size)
              : InitView(output->rank, output->shape, input_element_size, &dense));
  SPK_TRY(given_output != nullptr ? CheckEqualShapes(*input, *output)
                                  : InitView(input->rank, input->shape, op.element_size, &dense));
  SPK_TRY(SetDenseOutput(op, output->rank, output->shape, &output_bytes));
  op.has_input = output_bytes != 0;
  return given_output != nullptr && op.has_input ? CheckNested(*output) : spk_status_success;
}

}  // namespace spk
