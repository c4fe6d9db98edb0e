#include "src/cpu/tuning.h"

#include <cpuinfo.h>

#include <algorithm>

#include "src/base/arithmetic.h"

namespace spk {
namespace {

constexpr size_t kKiB = 1024;

cpuinfo_cache Smallest(const cpuinfo_cache* caches, uint32_t count) {
  cpuinfo_cache smallest = {};
  for (uint32_t i = 0; caches != nullptr && i < count; ++i) {
    if (smallest.size == 0 || caches[i].size < smallest.size) smallest = caches[i];
  }
  return smallest;
}

Cache CacheOf(size_t bytes, size_t ways, size_t typical_bytes) {
  constexpr size_t kTypicalWays = 8;
  constexpr size_t kMaxWays = 32;
  if (bytes == 0) bytes = typical_bytes;
  bytes = std::clamp(bytes, typical_bytes / 4, typical_bytes * 32);
  return {bytes, FloorPowerOfTwo(bytes / (ways != 0 && ways <= kMaxWays ? ways : kTypicalWays))};
}

}  // namespace

Hardware DetectHardware() {
  // cpuinfo's getters abort unless it has initialized.
  if (!cpuinfo_initialize()) return {};
  const cpuinfo_cache l1 = Smallest(cpuinfo_get_l1d_caches(), cpuinfo_get_l1d_caches_count());
  const cpuinfo_cache l2 = Smallest(cpuinfo_get_l2_caches(), cpuinfo_get_l2_caches_count());
  const cpuinfo_cache l3 = Smallest(cpuinfo_get_l3_caches(), cpuinfo_get_l3_caches_count());
  const cpuinfo_uarch_info* core = cpuinfo_get_uarch(0);
  return {l1.size, l1.associativity, l2.size, l2.associativity, l3.size, l3.processor_count,
          core != nullptr && core->uarch >= cpuinfo_uarch_zen && core->uarch <= cpuinfo_uarch_zen3,
          // By its larger L1 cache, since an older cpuinfo has no name for it.
          cpuinfo_get_core(0)->vendor == cpuinfo_vendor_amd && l1.size == 48 * kKiB};
}

Tuning TuningFor(const Hardware& hardware) {
  Tuning tuning = {};
  tuning.l1 = CacheOf(hardware.l1_bytes, hardware.l1_ways, 32 * kKiB);
  tuning.l2 = CacheOf(hardware.l2_bytes, hardware.l2_ways, 512 * kKiB);
  tuning.tile_bytes = std::min(tuning.l1.bytes / 2, 24 * kKiB);

  // Threads share the L3 cache, but seldom do all of them move tensors at once. Without one, as in
  // many phones, the L2 cache is the last. A CPU that reports nothing gets a desktop's.
  constexpr size_t kThreadsPerShare = 4;
  const size_t shares = std::max<size_t>(hardware.l3_sharers / kThreadsPerShare, 2);
  tuning.uncached_bytes = hardware.l3_bytes != 0   ? hardware.l3_bytes / shares
                          : hardware.l2_bytes != 0 ? hardware.l2_bytes
                                                   : 8 * kKiB * kKiB;
  tuning.far_bytes = std::max(tuning.uncached_bytes / 4, tuning.l2.bytes);

  tuning.store_boundary = hardware.is_early_zen ? 32 : 64;
  tuning.has_slow_odd_stores = hardware.is_early_zen;
  tuning.reads_in_order = tuning.streams_crowded_rows = hardware.is_late_zen;
  return tuning;
}

}  // namespace spk
