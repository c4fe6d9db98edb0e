/* Runs an operator as one line of a table: its name, output shape and time, beside memcpy's. */
#ifndef STRIDEPACK_EXAMPLES_PREPARE_IMAGE_STEP_H_
#define STRIDEPACK_EXAMPLES_PREPARE_IMAGE_STEP_H_

#include <stddef.h>

#include <stridepack.h>

/* Exits with the library's message unless `status` is success. */
void Check(enum spk_status status);

void PrintHeading(const char* title);

/* Times `op`, which is set up, beside a memcpy of `bytes`, and deletes it. Returns microseconds. */
double RunStep(const char* name, spk_operator_t op, size_t bytes);

#endif /* STRIDEPACK_EXAMPLES_PREPARE_IMAGE_STEP_H_ */
