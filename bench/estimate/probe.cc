// Runs each case under an emulator, so that estimate.py learns which instructions it executes.
// The output is "isa NAME", and for each case "begin TITLE BYTES", its trace, and "end".
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#ifdef __x86_64__
#include <sys/time.h>
#include <x86intrin.h>
#endif

#include "bench/support/command_line.h"
#include "bench/support/job.h"

namespace spk::bench {
namespace {

#ifdef __x86_64__

// Under Bochs, single-stepping a whole run would take hours. So a timer interrupts repeated runs,
// and the trap flag steps through a short window each time.
constexpr size_t kWindows = 24, kWindowLength = 160;
constexpr greg_t kTrapFlag = 0x100;
// Bochs's time-stamp counter ticks once per instruction, and tools/bochs/run sets this rate.
constexpr uint64_t kInstructionsPerMicrosecond = 100;

std::array<greg_t, kWindows * kWindowLength> addresses;
volatile size_t recorded;
itimerval gap;

void Step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  addresses[recorded] = registers[REG_RIP];
  recorded = recorded + 1;
  registers[REG_EFL] |= kTrapFlag;
  if (recorded % kWindowLength != 0) return;
  registers[REG_EFL] &= ~kTrapFlag;
  if (recorded < addresses.size()) setitimer(ITIMER_REAL, &gap, nullptr);
}

void Trace(const Job& job) {
  const uint64_t start = __rdtsc();
  job.Run(nullptr);
  const uint64_t count = __rdtsc() - start;

  struct sigaction action = {};
  action.sa_sigaction = Step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGALRM, &action, nullptr);
  sigaction(SIGTRAP, &action, nullptr);
  // The constant outlasts the kernel's own work on a signal.
  const uint64_t microseconds = 100 + count / kInstructionsPerMicrosecond / kWindows;
  gap.it_value.tv_sec = static_cast<time_t>(microseconds / 1000000);
  gap.it_value.tv_usec = static_cast<suseconds_t>(microseconds % 1000000);
  recorded = 0;
  setitimer(ITIMER_REAL, &gap, nullptr);
  while (recorded < addresses.size()) job.Run(nullptr);

  // Differences are short, and the guest's console is slow.
  std::printf("steps %s", std::to_string(count).c_str());
  greg_t previous = 0;
  for (const greg_t address : addresses) {
    std::printf(" %lld", address - previous);
    previous = address;
  }
  std::printf("\n");
}

#else

// qemu logs every block that it executes into the same stream.
void Trace(const Job& job) { job.Run(nullptr); }

#endif

// Takes a few instructions, where printf would add thousands to the trace.
void Mark(const std::string& line) {
  std::fflush(stdout);
  if (write(STDOUT_FILENO, line.data(), line.size()) < 0) throw std::runtime_error("cannot write");
}

void TraceAll(const CommandLine& line) {
  std::vector<Job> jobs = LoadJobs(line.operands, line.options.at("only"));
  const Arena arena = PlaceAll(jobs);
  Mark(std::string("isa ") + spk_get_isa() + "\n");
  for (const Job& job : jobs) {
    job.Fill();
    Mark("begin " + job.Title() + " " + std::to_string(job.PayloadBytes()) + "\n");
    Trace(job);
    Mark("end\n");
  }
}

}  // namespace
}  // namespace spk::bench

int main(int argc, char** argv) {
  return spk::bench::Main(argc, argv, "probe [OPTION...] FILE...",
                          {{"only", "", "the cases whose operator/name contains this"}},
                          spk::bench::TraceAll);
}
