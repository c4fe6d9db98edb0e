// The choice of kernels. It is made once per process, so most of these tests run in a child.
// GoogleTest starts death tests before all others, while the parent has not used the library.
#include <cpuinfo.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "test/api/expectations.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"

// Defined only under LeakSanitizer.
extern "C" __attribute__((weak)) void __lsan_disable();
extern "C" __attribute__((weak)) void __lsan_enable();

namespace spk::test {
namespace {

void AbortUnlessIsaIs(const std::string& expected) {
  AbortIfFault(spk_get_isa() == expected ? "" : spk_get_isa() + (" is not " + expected));
}

[[noreturn]] void CheckRandomCasesAndExit(size_t count) {
  Random random(VariedSeed(count));
  for (size_t i = kAllKinds.size() + ScaledByEffort(count); i > 0; --i) {
    const Case c =
        RandomCase(random, kAllKinds[i % kAllKinds.size()], size_t{1200} << random.Below(9));
    AbortIfFault(Check(c, OnShuffledTasks(2), random));
  }
  std::exit(0);
}

void ExpectChildSucceeds(void (*child)()) { EXPECT_EXIT(child(), testing::ExitedWithCode(0), ""); }

TEST(CpuDetectionDeathTest, WorksWhenCpuinfoCannotInitialize) {
  ExpectChildSucceeds([] {
    // With no file descriptors, /proc and /sys are as closed as in a sandbox.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const rlimit none{0, files.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
    // cpuinfo leaks a table when it fails. It tries only once, so the library sees the same
    // failure.
    if (__lsan_disable != nullptr) __lsan_disable();
    const bool initialized = cpuinfo_initialize();
    if (__lsan_enable != nullptr) __lsan_enable();
    setrlimit(RLIMIT_NOFILE, &files);
    AbortIfFault(initialized ? "cpuinfo did not fail" : "");
    CheckRandomCasesAndExit(100);
  });
}

// cpuinfo keeps its tables on the heap, so they can be changed before the library reads them.
void ReportCachesOf(uint32_t bytes) {
  AbortIfFault(cpuinfo_initialize() ? "" : "cpuinfo failed");
  for (uint32_t i = 0; i < cpuinfo_get_processors_count(); ++i) {
    const auto& caches = cpuinfo_get_processor(i)->cache;
    for (const cpuinfo_cache* cache : {caches.l1d, caches.l2, caches.l3, caches.l4}) {
      if (cache != nullptr) const_cast<cpuinfo_cache*>(cache)->size = bytes;
    }
  }
}

TEST(CpuDetectionDeathTest, WorksWithoutCacheSizes) {
  ExpectChildSucceeds([] {
    ReportCachesOf(0);
    CheckRandomCasesAndExit(100);
  });
}

TEST(CpuDetectionDeathTest, WorksWithHugeCaches) {
  ExpectChildSucceeds([] {
    ReportCachesOf(UINT32_MAX);
    CheckRandomCasesAndExit(300);
  });
}

// This also brings streaming stores, which are for outputs past the cache, within reach of many
// small cases.
TEST(CpuDetectionDeathTest, WorksWithTinyCaches) {
  ExpectChildSucceeds([] {
    ReportCachesOf(1024);
    // Transposes whose output rows are whole cache lines have a streaming kernel of their own.
    for (const size_t size : {1, 2, 4, 8}) {
      for (const Shape& shape : {Shape{128, 256}, Shape{192, 131}, Shape{320, 70}}) {
        const Case c = Transpose(shape).WithElementSize(size);
        const Tensors inputs = RandomInputs(c, size);
        const Outcome outcome = Execute(Operator(c).get(), c, inputs, OnShuffledTasks(2));
        AbortIfFault(outcome.fault);
        AbortIfFault(CheckOutputs(c, inputs, outcome.outputs));
      }
    }
    CheckRandomCasesAndExit(3000);
  });
}

TEST(CpuDetectionDeathTest, ReadsTheCapOnce) {
  ExpectChildSucceeds([] {
    setenv("STRIDEPACK_MAX_ISA", "portable", 1);
    const Operator first(SmallCase(Kind::kSlice));
    unsetenv("STRIDEPACK_MAX_ISA");
    AbortUnlessIsaIs("portable");
    std::exit(0);
  });
}

// Exits with the index of the instruction set that the library picks under a cap.
void ExitWithIsa(const char* cap) {
  unsetenv("STRIDEPACK_MAX_ISA");
  if (cap != nullptr) setenv("STRIDEPACK_MAX_ISA", cap, 1);
  int index = 0;
  for (const std::string name : {"portable", "sse41", "avx2", "avx512", "neon"}) {
    if (name == spk_get_isa()) std::exit(index);
    ++index;
  }
  std::abort();
}

int UncappedIsa() {
  int index = 0;
  const auto record = [&](int status) {
    index = WEXITSTATUS(status);
    return WIFEXITED(status);
  };
  EXPECT_EXIT(ExitWithIsa(nullptr), record, "");
  return index;
}

// A program may link a cpuinfo that has other flags at the places where our header has them.
TEST(CpuDetectionDeathTest, DoesNotDependOnTheLayoutOfCpuinfosFlags) {
  const int best = UncappedIsa();
  const auto exit_with_flags = [](int value) {
    AbortIfFault(cpuinfo_initialize() ? "" : "cpuinfo failed");
    std::memset(&cpuinfo_isa, value, sizeof(cpuinfo_isa));
    ExitWithIsa(nullptr);
  };
  for (const int value : {0, 1}) {
    EXPECT_EXIT(exit_with_flags(value), testing::ExitedWithCode(best), "");
  }
}

TEST(CpuDetectionDeathTest, ACapNeverRaisesTheChoiceAndUnknownNamesAreIgnored) {
  const int best = UncappedIsa();
  const auto expect = [](const char* cap, int index) {
    EXPECT_EXIT(ExitWithIsa(cap), testing::ExitedWithCode(index), "") << cap;
  };
  for (const char* unknown : {"", "AVX2", "portable2", "%s%n"}) expect(unknown, best);
#ifdef __x86_64__
  expect("sse41", std::min(best, 1));
  expect("avx2", std::min(best, 2));
  expect("avx512", best);
#else
  expect("neon", best);
#endif
}

// Suites for other processors set the variable, so that a silent fallback fails them.
TEST(CpuDetection, PicksTheExpectedInstructionSet) {
  const std::string isa = spk_get_isa();
  if (const char* expected = std::getenv("STRIDEPACK_EXPECTED_ISA")) {
    EXPECT_EQ(isa, expected);
  }
  EXPECT_TRUE(isa == "portable" || isa == "sse41" || isa == "avx2" || isa == "avx512" ||
              isa == "neon")
      << isa;
}

}  // namespace
}  // namespace spk::test
