#include "src/base/text.h"

#include <algorithm>
#include <cstdio>

namespace spk {

void Text::Append(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AppendList(format, arguments);
  va_end(arguments);
}

void Text::AppendList(const char* format, va_list arguments) {
  const int wanted = std::vsnprintf(next_, room_, format, arguments);
  const size_t written = std::min<size_t>(std::max(wanted, 0), room_ - 1);
  next_ += written;
  room_ -= written;
}

}  // namespace spk
