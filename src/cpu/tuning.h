// All that a plan's choices owe to the CPU, apart from its instruction set.
#ifndef SRC_CPU_TUNING_H_
#define SRC_CPU_TUNING_H_

#include <cstddef>

namespace spk {

// What cpuinfo reports. A size of 0 is a cache that is absent or unknown.
struct Hardware {
  size_t l1_bytes = 0;
  size_t l1_ways = 0;
  size_t l2_bytes = 0;
  size_t l2_ways = 0;
  size_t l3_bytes = 0;
  size_t l3_sharers = 0;      // hardware threads
  bool is_early_zen = false;  // up to Zen 3
  bool is_late_zen = false;   // from Zen 5 on
};

struct Cache {
  size_t bytes;
  size_t way_bytes;  // addresses this far apart share a set; a power of two

  // How many rows that lie `stride` apart can each keep a line here: 8 at a stride of 4096 in a
  // cache of 32 KiB with 8 ways.
  size_t RowsThatFit(ptrdiff_t stride) const {
    return bytes >> __builtin_ctzl(static_cast<size_t>(stride) | way_bytes);
  }
};

struct Tuning {
  Cache l1;
  Cache l2;
  size_t tile_bytes;  // a tile's source and target fit the L1 cache together
  // A tensor of this size comes partly from memory, so prefetching it gains more than it costs.
  size_t far_bytes;
  // An output of this size and its input cannot both stay in our share of the last cache.
  size_t uncached_bytes;
  // A store that straddles a multiple of this takes a cycle longer, or two if it is `odd`: not at a
  // multiple of 4.
  size_t store_boundary;
  bool has_slow_odd_stores;
  // Rows of a few cache lines that change places are best read in order, and not written in order.
  bool reads_in_order;
  // A transpose past the cache is best done in one stage, even if its rows share cache sets.
  bool streams_crowded_rows;
};

// Of unequal cores any may run a task, so this takes the smallest caches.
Hardware DetectHardware();

Tuning TuningFor(const Hardware& hardware);

}  // namespace spk

#endif  // SRC_CPU_TUNING_H_
