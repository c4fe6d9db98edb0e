/* A program that only slices. The package suite checks what the linker keeps for it. */
#include <stridepack.h>

int main(void) {
  const int input[] = {1, 2, 3};
  const size_t shape = 3;
  const int64_t offset = 2;
  const int64_t size = 1;
  int output = 0;
  spk_operator_t op = NULL;
  const int failed = spk_create_slice(sizeof(int), 0, &op) ||
                     spk_reshape_slice(op, 1, &shape, &offset, &size) ||
                     spk_setup_operator(op, input, &output) || spk_run_operator(op, NULL);
  spk_delete_operator(op);
  return failed || output != 3;
}
