/* A program that only slices, pads and splits. The package suite checks what the linker keeps. */
#include <stridepack.h>

static int slice(const int input[3], int* last) {
  const size_t shape = 3;
  const int64_t offset = 2;
  const int64_t size = 1;
  spk_operator_t op = NULL;
  const int failed = spk_create_slice(sizeof(int), 0, &op) ||
                     spk_reshape_slice(op, 1, &shape, &offset, &size) ||
                     spk_setup_operator(op, input, last) || spk_run_operator(op, NULL);
  spk_delete_operator(op);
  return failed;
}

static int pad(const int* input, int value, int output[2]) {
  const size_t shape = 1;
  const int64_t before = 0;
  const int64_t after = 1;
  spk_operator_t op = NULL;
  const int failed = spk_create_pad(sizeof(int), spk_pad_constant, 0, &op) ||
                     spk_reshape_pad(op, 1, &shape, &before, &after, &value) ||
                     spk_setup_operator(op, input, output) || spk_run_operator(op, NULL);
  spk_delete_operator(op);
  return failed;
}

static int split(const int input[2], void* const outputs[2]) {
  const size_t shape = 2;
  spk_operator_t op = NULL;
  const int failed = spk_create_split(sizeof(int), 2, 0, &op) ||
                     spk_reshape_split(op, 1, &shape, 0, NULL) ||
                     spk_setup_split(op, input, outputs) || spk_run_operator(op, NULL);
  spk_delete_operator(op);
  return failed;
}

int main(void) {
  const int input[] = {1, 2, 3};
  int last = 0;
  int padded[2] = {0};
  int first = 0;
  int second = 0;
  void* const halves[] = {&first, &second};
  const int failed = slice(input, &last) || pad(&last, 7, padded) || split(padded, halves);
  return failed || first != 3 || second != 7;
}
