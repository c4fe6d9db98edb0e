#include "test/support/crash_note.h"

#include <csignal>
#include <cstdio>
#include <mutex>
#include <utility>

namespace spk::test {
namespace {

thread_local const std::function<std::string()>* current_note = nullptr;
struct sigaction usual_action;

// The library holds no lock of malloc or stdio while it runs, so they are safe here. On return the
// fault repeats, and reaches a sanitizer's handler or the default.
void PrintNote(int /*signal*/) {
  sigaction(SIGSEGV, &usual_action, nullptr);
  if (current_note != nullptr) std::fprintf(stderr, "%s\n", (*current_note)().c_str());
}

}  // namespace

CrashNote::CrashNote(std::function<std::string()> describe) : describe_(std::move(describe)) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action = {};
    action.sa_handler = PrintNote;
    sigaction(SIGSEGV, &action, &usual_action);
  });
  current_note = &describe_;
}

CrashNote::~CrashNote() { current_note = nullptr; }

}  // namespace spk::test
