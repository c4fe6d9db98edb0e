#include "src/base/error.h"

#include <pthread.h>

#include <atomic>
#include <cstdarg>
#include <cstdlib>

#include "src/base/text.h"

namespace spk {
namespace {

constexpr size_t kMessageBytes = 256;

// Each thread's message hangs on a key, and is not thread_local: on Android, on Apple's systems and
// after dlopen, the first use of a thread_local allocates, and aborts if it cannot.
pthread_once_t key_creation = PTHREAD_ONCE_INIT;
pthread_key_t key;
std::atomic<bool> has_key;
// What the threads without a message of their own report.
std::atomic<const char*> common_message{""};

char* OwnMessage() { return has_key ? static_cast<char*>(pthread_getspecific(key)) : nullptr; }

char* MakeOwnMessage() {
  // The destructor is libc's, so it outlives a library that is unloaded.
  pthread_once(&key_creation, [] { has_key = pthread_key_create(&key, std::free) == 0; });
  if (char* message = OwnMessage()) return message;
  void* memory = std::malloc(kMessageBytes);
  if (memory != nullptr && has_key && pthread_setspecific(key, memory) == 0) {
    return static_cast<char*>(memory);
  }
  std::free(memory);
  common_message = "stridepack: out of memory, even for the message of a failed call";
  return nullptr;
}

}  // namespace

void SetCause(const char* format, ...) {
  char* message = MakeOwnMessage();
  if (message == nullptr) return;
  va_list arguments;
  va_start(arguments, format);
  Text(message, kMessageBytes).AppendList(format, arguments);
  va_end(arguments);
}

void NameFunction(const char* function) {
  char* message = OwnMessage();
  if (message == nullptr) return;
  char cause[kMessageBytes];
  std::memcpy(cause, message, kMessageBytes);
  Text(message, kMessageBytes).Append("%s: %s", function, cause);
}

}  // namespace spk

const char* spk_get_error_message() {
  const char* message = spk::OwnMessage();
  return message != nullptr ? message : spk::common_message.load();
}
