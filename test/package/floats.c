/* Results that a parent project's float flags could change. They are compared as bits, since this
 * file is built with those flags too. */
#include <stdio.h>
#include <stridepack.h>
#include <string.h>

enum { kCount = 100 };
static const uint32_t kOne = 0x3F800000, kNan = 0x7FC00000, kInfinity = 0x7F800000;

static int reduce(enum spk_reduction reduction, enum spk_datatype type, size_t count,
                  const void* input, void* output) {
  const int64_t axis = 0;
  spk_operator_t op = NULL;
  const int failed = spk_create_reduce(reduction, type, NULL, NULL, 0, &op) ||
                     spk_reshape_reduce(op, 1, &count, 1, &axis) ||
                     spk_setup_operator(op, input, output) || spk_run_operator(op, NULL);
  spk_delete_operator(op);
  return !failed;
}

static int max_keeps_nan(void) {
  for (size_t place = 0; place < kCount; ++place) {
    uint32_t input[kCount];
    uint32_t max = 0;
    for (size_t i = 0; i < kCount; ++i) input[i] = i == place ? kNan : kOne;
    if (!reduce(spk_reduce_max, spk_datatype_f32, kCount, input, &max)) return 0;
    if ((max & INT32_MAX) <= kInfinity) return 0;
  }
  return 1;
}

static int nan_scale_is_refused(void) {
  struct spk_quantization quantization = {0, 0};
  spk_operator_t op = NULL;
  memcpy(&quantization.scale, &kNan, sizeof(kNan));
  return spk_create_reduce(spk_reduce_sum, spk_datatype_i8, &quantization, NULL, 0, &op) ==
         spk_status_invalid_parameter;
}

static int mean_rounds_to_even(void) {
  const int8_t input[] = {-3, -4};
  int8_t mean = 0;
  return reduce(spk_reduce_mean, spk_datatype_i8, 2, input, &mean) && mean == -4;
}

static int denormal_has_a_norm(void) {
  const uint32_t input[] = {3, 4};
  uint32_t norm = 0;
  return reduce(spk_reduce_l2, spk_datatype_f32, 2, input, &norm) && norm == 5;
}

int main(void) {
  const int holds[] = {max_keeps_nan(), nan_scale_is_refused(), mean_rounds_to_even(),
                       denormal_has_a_norm()};
  printf("float rules that hold: %d %d %d %d\n", holds[0], holds[1], holds[2], holds[3]);
  return !(holds[0] && holds[1] && holds[2] && holds[3]);
}
