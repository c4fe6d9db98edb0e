// A kernel that returns with data in the upper halves of the AVX registers makes the SSE code after
// it stall, in the library and in its caller. Results stay right, so no other test would notice.
#if defined(__x86_64__)

#include <immintrin.h>

#include <algorithm>

#include "test/internal/harness.h"
#include "test/support/calls.h"
#include "test/support/random_cases.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

constexpr uint64_t kAvxState = 4;
constexpr size_t kUpperHalvesOffset = 576;
constexpr size_t kUpperHalvesBytes = 16 * kLaneBytes;

__attribute__((target("avx"), noinline)) void ClearUpperHalves() { _mm256_zeroupper(); }

// `area` holds zeros, which a CPU leaves if it knows the state to be clear.
__attribute__((target("xsave"), noinline)) void SaveAvxState(uint8_t* area) {
  _xsave(area, kAvxState);
}

std::string TryOperator(Random& random) {
  const Kind kind = random.Pick({Kind::kSlice, Kind::kPad, Kind::kSplit, Kind::kConcat,
                                 Kind::kTranspose, Kind::kTile, Kind::kCopy, Kind::kReduce});
  const Case c = RandomCase(random, kind, random.Pick<size_t>({256, 16384}));
  alignas(64) uint8_t area[kUpperHalvesOffset + kUpperHalvesBytes] = {};
  const auto launch = [&](spk_operator_t op) {
    ClearUpperHalves();
    const spk_status status = spk_run_operator(op, nullptr);
    SaveAvxState(area);
    return status;
  };
  const std::string fault = Check(Operator(c).get(), c, launch, random);
  const bool is_clear = std::all_of(area + kUpperHalvesOffset, area + sizeof(area),
                                    [](uint8_t byte) { return byte == 0; });
  return is_clear ? fault : "upper halves in use after " + ToString(c);
}

TEST_F(KernelTest, UpperHalvesAreClearAfterARun) {
  if (ThisCpu().isa < Isa::kAvx2) GTEST_SKIP() << "Not checked: the AVX state, on a CPU without it";
#ifndef __OPTIMIZE__
  GTEST_SKIP() << "Not checked: the AVX state, which GCC clears only when it optimizes";
#endif
  Try("operators", 1000, TryOperator);
}

}  // namespace
}  // namespace spk::test

#endif
