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

/* [apply] */
/* `split` is reshaped once, to cut [tokens, 3 * depth] in three. Any number of requests may then
 * call this at once. */
enum spk_status SplitQkv(const struct spk_operator* split, const float* qkv, float* q, float* k,
                         float* v, struct pthreadpool* pool) {
  const void* const inputs[] = {qkv};
  void* const outputs[] = {q, k, v};
  const struct spk_executor executor = spk_pthreadpool_executor(pool, /*yield_workers=*/false);
  return spk_apply_operator(split, inputs, outputs, &executor);
}
/* [end] */
