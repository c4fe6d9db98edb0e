/* Loads the shared library with dlopen, and calls it while malloc fails. */
#include <dlfcn.h>
#include <stdio.h>
#include <stridepack.h>
#include <string.h>

void* __libc_malloc(size_t size);

static volatile int is_out_of_memory;

/* This also stands in for the malloc of the dynamic linker, which thread-local data comes from. */
void* malloc(size_t size) { return is_out_of_memory ? NULL : __libc_malloc(size); }

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (library == NULL) return 2;
  enum spk_status (*create)(size_t, uint32_t, spk_operator_t*) = NULL;
  const char* (*message)(void) = NULL;
  *(void**)&create = dlsym(library, "spk_create_slice");
  *(void**)&message = dlsym(library, "spk_get_error_message");

  spk_operator_t op = NULL;
  is_out_of_memory = 1;
  const int survived = message()[0] == '\0' && create(4, 0, &op) == spk_status_out_of_memory &&
                       create(0, 0, &op) == spk_status_invalid_parameter &&
                       strstr(message(), "out of memory") != NULL;
  is_out_of_memory = 0;
  const int recovered =
      create(0, 0, &op) == spk_status_invalid_parameter && strstr(message(), "element_size");
  puts(message());
  return !(survived && recovered && op == NULL);
}
