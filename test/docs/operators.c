/* The snippets of docs/operators.md. */
#include "test/docs/snippets.h"

/* [life_cycle] */
/* `transpose` comes from spk_create_transpose(sizeof(float), 0, &transpose). */
enum spk_status TransposeBatch(spk_operator_t transpose, size_t rows, size_t columns, size_t count,
                               const float* const* inputs, float* const* outputs) {
  const size_t shape[] = {rows, columns};
  const int64_t perm[] = {1, 0};
  enum spk_status status = spk_reshape_transpose(transpose, 2, shape, perm);
  for (size_t i = 0; i < count && status == spk_status_success; ++i) {
    status = spk_setup_operator(transpose, inputs[i], outputs[i]);
    if (status == spk_status_success) {
      status = spk_run_operator(transpose, NULL);
    }
  }
  return status;
}
/* [end] */
