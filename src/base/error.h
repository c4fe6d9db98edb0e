// Failures. The check that finds one words its cause; the API function adds its own name.
#ifndef SRC_BASE_ERROR_H_
#define SRC_BASE_ERROR_H_

#include <cinttypes>
#include <cstring>

#include "stridepack.h"

#define SPK_TRY(call)                                            \
  do {                                                           \
    const spk_status tried = (call);                             \
    if (__builtin_expect(tried != spk_status_success, 0) != 0) { \
      return tried;                                              \
    }                                                            \
  } while (false)

namespace spk {

__attribute__((cold, format(printf, 1, 2))) void SetCause(const char* format, ...);
__attribute__((cold)) void NameFunction(const char* function);

// Macros, so that compilers and analyzers see both the format and the status.
#define SPK_FAIL(status, ...) (::spk::SetCause(__VA_ARGS__), status)
#define SPK_INVALID(...) SPK_FAIL(spk_status_invalid_parameter, __VA_ARGS__)
#define SPK_UNSUPPORTED(...) SPK_FAIL(spk_status_unsupported_parameter, __VA_ARGS__)

// Every API function returns through here.
inline spk_status Report(const char* function, spk_status status) {
  if (status != spk_status_success) NameFunction(function);
  return status;
}

inline spk_status CheckPointer(const char* name, const void* pointer) {
  return pointer != nullptr ? spk_status_success : SPK_INVALID("%s is NULL, but is needed", name);
}

inline spk_status CheckArray(const char* name, const void* array, size_t length) {
  if (array != nullptr || length == 0) return spk_status_success;
  return SPK_INVALID("%s is NULL, but must hold %zu entries", name, length);
}

// C callers can pass any number, which C++ must not read as the enum before it is checked.
template <class Enum>
spk_status CheckEnum(const char* name, const Enum& argument, Enum last) {
  static_assert(sizeof(Enum) == sizeof(int));
  int value = 0;
  std::memcpy(&value, &argument, sizeof(value));
  if (value >= 0 && value <= static_cast<int>(last)) return spk_status_success;
  return SPK_INVALID("%s is %d, but must lie in [0, %d]", name, value, static_cast<int>(last));
}

}  // namespace spk

#endif  // SRC_BASE_ERROR_H_
