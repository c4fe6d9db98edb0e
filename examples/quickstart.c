#include <stdio.h>

#include <stridepack.h>

int main(void) {
  /* Mirror one column onto each side of a 2x3 matrix. */
  const float input[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const size_t shape[] = {2, 3};
  const int64_t border[] = {0, 1};
  float output[2][5];

  /* Each call returns 0 on success. The last NULL is the thread pool: here, none. */
  spk_operator_t pad = NULL;
  const int failed = spk_create_pad(sizeof(float), spk_pad_reflect, 0, &pad) ||
                     spk_reshape_pad(pad, 2, shape, border, border, NULL) ||
                     spk_setup_operator(pad, input, output) || spk_run_operator(pad, NULL);
  spk_delete_operator(pad);
  if (failed) {
    fprintf(stderr, "%s\n", spk_get_error_message());
    return 1;
  }

  for (int y = 0; y < 2; ++y) { /* 2 1 2 3 2, then 5 4 5 6 5 */
    const float* row = output[y];
    printf("%g %g %g %g %g\n", row[0], row[1], row[2], row[3], row[4]);
  }
  return 0;
}
