#include "step.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "image.h"

/* A time is the best of this many runs, so that page faults and other programs do not count. */
enum { kRuns = 20 };

static double Microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double BestTime(void (*work)(void*), void* context) {
  double best = INFINITY;
  for (int run = 0; run < kRuns; ++run) {
    const double start = Microseconds();
    work(context);
    const double time = Microseconds() - start;
    best = time < best ? time : best;
  }
  return best;
}

static void RunOperator(void* op) { Check(spk_run_operator(op, NULL)); }

struct Copy {
  /* volatile, or the compiler would drop a copy that nothing reads. */
  uint8_t* volatile target;
  uint8_t* volatile source;
  size_t bytes;
};

static void RunCopy(void* context) {
  const struct Copy* copy = context;
  memcpy(copy->target, copy->source, copy->bytes);
}

static double TimeMemcpy(size_t bytes) {
  struct Copy copy = {AllocateBytes(bytes), AllocateBytes(bytes), bytes};
  memset(copy.source, 1, bytes); /* Untouched pages would all be one page of zeros. */
  const double time = BestTime(RunCopy, &copy);
  free(copy.target);
  free(copy.source);
  return time;
}

void Check(enum spk_status status) {
  if (status != spk_status_success) {
    fprintf(stderr, "%s\n", spk_get_error_message());
    exit(EXIT_FAILURE);
  }
}

void PrintHeading(const char* title) {
  printf("\n%-28s%-18s%12s%12s\n", title, "output shape", "time", "memcpy");
}

double RunStep(const char* name, spk_operator_t op, size_t bytes) {
  size_t rank = 0;
  size_t shape[SPK_MAX_RANK];
  Check(spk_get_output_shape(op, 0, &rank, shape));
  const double time = BestTime(RunOperator, op);
  Check(spk_delete_operator(op));

  printf("  %-26s", name);
  int width = printf("[");
  for (size_t axis = 0; axis < rank; ++axis) {
    width += printf("%s%zu", axis == 0 ? "" : ", ", shape[axis]);
  }
  printf("%-*s%9.1f us%9.1f us\n", 18 - width, "]", time, TimeMemcpy(bytes));
  return time;
}
