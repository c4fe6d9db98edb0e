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
};

constexpr Level kLevels[] = {
    {Isa::kPortable, "portable", &kPortableMove},
#if defined(__x86_64__)
    {Isa::kSse41, "sse41", &kSse41Move},          {Isa::kAvx2, "avx2", &kAvx2Move},
    {Isa::kAvx512, "avx512", &kAvx512Move},       {Isa::kAvx512Vbmi, "avx512", &kAvx512VbmiMove},
#elif defined(__aarch64__) || defined(__arm__)
    {Isa::kNeon, "neon", &kNeonMove},
    {Isa::kNeonFp16, "neon", &kNeonMove},
#endif
};

constexpr size_t kDefaultL1Bytes = size_t{32} << 10;
constexpr size_t kDefaultLastCacheBytes = size_t{16} << 20;

Cpu cpu;
const char* isa_name;
pthread_once_t detection = PTHREAD_ONCE_INIT;

const Level& ChooseLevel() {
  const Isa widest = WidestIsa();
  const char* cap = std::getenv("STRIDEPACK_MAX_ISA");
  const auto is_cap = [&](const Level& level) {
    return cap != nullptr && std::strcmp(cap, level.name) == 0;
  };
  const Level* chosen = kLevels;
  for (const Level& level : kLevels) {
    if (level.isa > widest || (is_cap(*chosen) && !is_cap(level))) break;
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
  const Level& level = ChooseLevel();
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
