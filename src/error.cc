#include "src/error.h"

#include <cstdarg>

#include "src/text.h"

namespace spk {
namespace {

constexpr size_t kMessageBytes = 256;
thread_local char message[kMessageBytes];

}  // namespace

void SetCause(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Text(message, kMessageBytes).AppendList(format, arguments);
  va_end(arguments);
}

void NameFunction(const char* function) {
  char cause[kMessageBytes];
  std::memcpy(cause, message, kMessageBytes);
  Text(message, kMessageBytes).Append("%s: %s", function, cause);
}

}  // namespace spk

const char* spk_get_error_message() { return spk::message; }
