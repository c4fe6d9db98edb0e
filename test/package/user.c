/* A C99 user of the library, built by every route of the package and bazel suites. */
#include <pthreadpool.h>
#include <stdio.h>
#include <stridepack.h>
#include <stridepack/normalization.h>
#include <stridepack/view.h>

#if defined(EXPECT_OWN_DEPENDENCIES) && !(defined(OWN_CPUINFO) && defined(OWN_PTHREADPOOL))
#error "stridepack did not take the user's own cpuinfo and pthreadpool"
#endif

/* Sums the columns of a matrix through a transposed view of it. */
static int sum_columns(const float matrix[6], float sums[3], pthreadpool_t pool) {
  const size_t shape[] = {2, 3};
  const int64_t axis = 1;
  struct spk_view view;
  spk_operator_t op = NULL;
  const int failed = spk_view_init(&view, 2, shape) || spk_view_transpose(&view, NULL) ||
                     spk_create_reduce(spk_reduce_sum, spk_datatype_f32, NULL, NULL, 0, &op) ||
                     spk_reshape_reduce_view(op, &view, 1, &axis) ||
                     spk_setup_operator(op, matrix, sums) || spk_run_operator(op, pool);
  spk_delete_operator(op);
  return failed;
}

int main(void) {
  const float matrix[] = {1, 2, 3, 10, 20, 30};
  float sums[3] = {0};
  pthreadpool_t pool = pthreadpool_create(2);
  const int failed = sum_columns(matrix, sums, pool);
  pthreadpool_destroy(pool);
  if (failed) {
    fprintf(stderr, "%s\n", spk_get_error_message());
    return 1;
  }
  printf("stridepack on %s: %g %g %g\n", spk_get_isa(), sums[0], sums[1], sums[2]);
  return !(spk_get_version() == SPK_VERSION && sums[0] == 11 && sums[1] == 22 && sums[2] == 33);
}
