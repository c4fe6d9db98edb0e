#include "key.h"

#include <stdlib.h>
#include <string.h>

/* The parameters' values follow the tensors, whose `data` points to them. */
struct Key {
  size_t count;
  struct Tensor inputs[];
};

struct Key* CreateKey(size_t count, const struct Tensor* inputs) {
  size_t size = sizeof(struct Key) + count * sizeof(struct Tensor);
  for (size_t i = 0; i < count; ++i) {
    size += inputs[i].parameter_bytes;
  }
  struct Key* key = malloc(size);
  if (key == NULL) {
    return NULL;
  }
  key->count = count;
  char* values = (char*)(key->inputs + count);
  for (size_t i = 0; i < count; ++i) {
    const size_t bytes = inputs[i].parameter_bytes;
    key->inputs[i] = inputs[i];
    key->inputs[i].data = bytes == 0 ? NULL : memcpy(values, inputs[i].data, bytes);
    values += bytes;
  }
  return key;
}

/* Values are compared as bytes, so a pad of -0 differs from one of +0, and a NaN matches itself. */
static int PlanAlike(const struct Tensor* a, const struct Tensor* b) {
  return a->present == b->present && HaveSameShape(a, b) &&
         (a->parameter_bytes == 0 || memcmp(a->data, b->data, a->parameter_bytes) == 0);
}

int KeyMatches(const struct Key* key, const struct Tensor* inputs) {
  if (key == NULL) {
    return 0;
  }
  for (size_t i = 0; i < key->count; ++i) {
    if (!PlanAlike(&key->inputs[i], &inputs[i])) {
      return 0;
    }
  }
  return 1;
}
