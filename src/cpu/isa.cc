#include "src/cpu/isa.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__arm__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace spk {

#if defined(__x86_64__)

namespace {

// The registers that the system saves when it switches threads.
constexpr unsigned kAvxState = 0x06;
constexpr unsigned kAvx512State = 0xE0;
__attribute__((target("xsave"))) unsigned SavedState() { return static_cast<unsigned>(_xgetbv(0)); }

// All 0 if the CPU has no such leaf.
struct CpuidLeaf {
  explicit CpuidLeaf(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool HasAll(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

}  // namespace

Isa WidestIsa() {
  const CpuidLeaf basic(1);
  const CpuidLeaf extended(7);
  if (!HasAll(basic.ecx, bit_SSSE3 | bit_SSE4_1)) return Isa::kPortable;
  if (!HasAll(basic.ecx, bit_OSXSAVE | bit_AVX | bit_F16C | bit_FMA) ||
      !HasAll(extended.ebx, bit_AVX2) || !HasAll(SavedState(), kAvxState)) {
    return Isa::kSse41;
  }
  if (!HasAll(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) ||
      !HasAll(SavedState(), kAvx512State)) {
    return Isa::kAvx2;
  }
  return HasAll(extended.ecx, bit_AVX512VBMI) ? Isa::kAvx512Vbmi : Isa::kAvx512;
}

#elif defined(__arm__) && defined(__linux__)

Isa WidestIsa() {
  const unsigned long features = getauxval(AT_HWCAP);
  if ((features & HWCAP_NEON) == 0) return Isa::kPortable;
  // Linux has no bit for converting f16, which VFPv4 includes.
  return (features & HWCAP_VFPv4) != 0 ? Isa::kNeonFp16 : Isa::kNeon;
}

#elif defined(__ARM_NEON)

Isa WidestIsa() { return Isa::kNeon; }

#else

Isa WidestIsa() { return Isa::kPortable; }

#endif

}  // namespace spk
