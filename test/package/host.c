/* The examples of docs/integration.md: a host with its own threads and its own memory. */
#include <stdio.h>
#include <stdlib.h>
#include <stridepack.h>

/* [executor] */
static void parallel_for(void* context, void (*task)(void*, size_t), void* task_context,
                         size_t count) {
  (void)context;
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < count; ++i) task(task_context, i);
}

static enum spk_status run_on_openmp(spk_operator_t op, size_t num_threads) {
  const struct spk_executor executor = {parallel_for, NULL, num_threads};
  return spk_run_operator_on(op, &executor);
}
/* [end] */

struct counts {
  int allocated, freed;
};

/* [allocator] */
static void* allocate(void* context, size_t size) {
  ++((struct counts*)context)->allocated;
  return malloc(size);
}

static void deallocate(void* context, void* pointer) {
  ++((struct counts*)context)->freed;
  free(pointer);
}

static enum spk_status count_allocations(struct counts* counts) {
  const struct spk_allocator allocator = {allocate, deallocate, counts};
  return spk_set_allocator(&allocator);
}
/* [end] */

/* [describe] */
static enum spk_status print_plan(spk_operator_t op) {
  char text[256];
  const enum spk_status status = spk_describe_operator(op, text, sizeof(text));
  if (status == spk_status_success) puts(text);
  return status;
}
/* [end] */

enum { kRows = 1000, kColumns = 600 };

int main(void) {
  static int input[kRows][kColumns];
  static int output[kColumns][kRows];
  for (int i = 0; i < kRows * kColumns; ++i) input[i / kColumns][i % kColumns] = i;

  const size_t shape[] = {kRows, kColumns};
  struct counts counts = {0, 0};
  spk_operator_t op = NULL;
  int failed = count_allocations(&counts) || spk_create_transpose(sizeof(int), 0, &op) ||
               spk_reshape_transpose(op, 2, shape, NULL) || print_plan(op) ||
               spk_setup_operator(op, input, output) || run_on_openmp(op, 2);
  spk_delete_operator(op);

  for (int i = 0; i < kRows * kColumns; ++i) failed |= output[i % kColumns][i / kColumns] != i;
  return failed || counts.allocated != 1 || counts.freed != 1;
}
