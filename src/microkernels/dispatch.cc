#include "src/microkernels/dispatch.h"

#include <pthread.h>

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

void Detect() {
  const Level& level = ChooseLevel();
  isa_name = level.name;
  cpu = MakeCpu(level.isa, TuningFor(DetectHardware()));
}

}  // namespace

Cpu MakeCpu(Isa isa, const Tuning& tuning) {
  const Level* level = kLevels;
  while (level->isa != isa) ++level;
  const MoveKernels& move = *level->move;
  constexpr Demand kShortUnit = {SIZE_MAX, 1};
  return {isa,
          tuning,
          &move,
          Select(move, MoveKey(MoveRole::kRows)),
          Select(move, MoveKey(MoveRole::kLongRows)),
          Select(move, MoveKey(MoveRole::kStreamedRows)),
          Select(move, MoveKey(MoveRole::kFill), kShortUnit),
          Select(move, MoveKey(MoveRole::kUnits))};
}

const Cpu& ThisCpu() {
  pthread_once(&detection, Detect);
  return cpu;
}

}  // namespace spk

const char* spk_get_isa() {
  spk::ThisCpu();
  return spk::isa_name;
}
