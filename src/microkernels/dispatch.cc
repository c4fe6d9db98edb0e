#include "src/microkernels/dispatch.h"

#include <cpuinfo.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "stridepack.h"

namespace spk {
namespace {

struct Level {
  Isa isa;
  const char* name;  // an extension shares the name of what it extends
  const MoveKernels* move;
  bool (*is_present)();
};

constexpr Level kLevels[] = {
    {Isa::kPortable, "portable", &kPortableMove, nullptr},
#if defined(__x86_64__)
    {Isa::kSse41, "sse41", &kSse41Move,
     [] { return cpuinfo_has_x86_ssse3() && cpuinfo_has_x86_sse4_1(); }},
    {Isa::kAvx2, "avx2", &kAvx2Move,
     [] { return cpuinfo_has_x86_avx2() && cpuinfo_has_x86_f16c() && cpuinfo_has_x86_fma3(); }},
    {Isa::kAvx512, "avx512", &kAvx512Move,
     [] {
       return cpuinfo_has_x86_avx512f() && cpuinfo_has_x86_avx512bw() &&
              cpuinfo_has_x86_avx512dq() && cpuinfo_has_x86_avx512vl();
     }},
    {Isa::kAvx512Vbmi, "avx512", &kAvx512VbmiMove, [] { return cpuinfo_has_x86_avx512vbmi(); }},
#elif defined(__aarch64__)
    {Isa::kNeon, "neon", &kNeonMove, nullptr},
#elif defined(__arm__)
    {Isa::kNeon, "neon", &kNeonMove, [] { return cpuinfo_has_arm_neon(); }},
    {Isa::kNeonFp16, "neon", &kNeonMove, [] { return cpuinfo_has_arm_neon_fp16(); }},
#endif
};

constexpr size_t kDefaultL1Bytes = size_t{32} << 10;
constexpr size_t kDefaultLastCacheBytes = size_t{16} << 20;

Cpu cpu;
const char* isa_name;
pthread_once_t detection = PTHREAD_ONCE_INIT;

// A level without a test is part of the architecture, and so is safe without cpuinfo.
const Level& ChooseLevel(bool has_cpuinfo) {
  const char* cap = std::getenv("STRIDEPACK_MAX_ISA");
  const auto is_cap = [&](const Level& level) {
    return cap != nullptr && std::strcmp(cap, level.name) == 0;
  };
  const Level* chosen = kLevels;
  for (const Level& level : kLevels) {
    if (is_cap(*chosen) && !is_cap(level)) break;
    if (level.is_present != nullptr && !(has_cpuinfo && level.is_present())) break;
    chosen = &level;
  }
  return *chosen;
}

// Of unequal cores, any may run a task. Returns 0 if the caches are unknown.
size_t SmallestCache(const cpuinfo_cache* caches, uint32_t count) {
  size_t smallest = 0;
  for (uint32_t i = 0; caches != nullptr && i < count; ++i) {
    if (smallest == 0 || caches[i].size < smallest) smallest = caches[i].size;
  }
  return smallest;
}

void Detect() {
  // cpuinfo's getters abort unless it has initialized.
  const bool has_cpuinfo = cpuinfo_initialize();
  size_t l1 = 0;
  size_t last = 0;
  if (has_cpuinfo) {
    l1 = SmallestCache(cpuinfo_get_l1d_caches(), cpuinfo_get_l1d_caches_count());
    last = SmallestCache(cpuinfo_get_l3_caches(), cpuinfo_get_l3_caches_count());
  }
  const Level& level = ChooseLevel(has_cpuinfo);
  const MoveKernels* with_copy = level.move;
  while (with_copy->copy.rows == nullptr) with_copy = with_copy->narrower;

  isa_name = level.name;
  cpu = {level.isa, level.move, &with_copy->copy,
         std::clamp((l1 != 0 ? l1 : kDefaultL1Bytes) / 2, kMinTileBytes, kMaxTileBytes),
         (last != 0 ? last : kDefaultLastCacheBytes) / 2};
}

}  // namespace

const Cpu& ThisCpu() {
  pthread_once(&detection, Detect);
  return cpu;
}

}  // namespace spk

const char* spk_get_isa() {
  spk::ThisCpu();
  return spk::isa_name;
}
