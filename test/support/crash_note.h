// A touched guard page ends the process, so the case must be printed from the signal handler.
#ifndef STRIDEPACK_TEST_SUPPORT_CRASH_NOTE_H_
#define STRIDEPACK_TEST_SUPPORT_CRASH_NOTE_H_

#include <functional>
#include <string>

namespace spk::test {

// While it lives, a memory fault on this thread prints describe() before it takes its usual course.
class CrashNote {
 public:
  explicit CrashNote(std::function<std::string()> describe);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  std::function<std::string()> describe_;
};

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_CRASH_NOTE_H_
