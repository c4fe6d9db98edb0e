#ifndef SRC_BASE_TEXT_H_
#define SRC_BASE_TEXT_H_

#include <cstdarg>
#include <cstddef>

namespace spk {

// Appends to a caller's buffer, always terminated, and drops what does not fit.
class Text {
 public:
  Text(char* buffer, size_t capacity) : next_(buffer), room_(capacity) { *next_ = '\0'; }

  __attribute__((format(printf, 2, 3))) void Append(const char* format, ...);
  __attribute__((format(printf, 2, 0))) void AppendList(const char* format, va_list arguments);

 private:
  char* next_;
  size_t room_;
};

}  // namespace spk

#endif  // SRC_BASE_TEXT_H_
