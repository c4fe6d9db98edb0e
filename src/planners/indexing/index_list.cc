#include "src/planners/indexing/index_list.h"

#include <algorithm>
#include <atomic>

#include "src/base/arithmetic.h"

namespace spk {

size_t IndexList::FindBad(const uint8_t* indices, const Threads& threads) const {
  if (count >= kWidestIndexBlock) {
    constexpr size_t kTileTuples = 1024;
    const size_t tile = kTileTuples * period;
    const size_t tiles = std::max<size_t>(count / tile, 1);
    std::atomic<bool> has_doubt{false};
    threads.Share(tiles, count * index_size, [&](size_t begin, size_t end) {
      // From the back, which leaves the first indices in the cache for the move.
      constexpr size_t kTilesAtOnce = 16;
      for (size_t stop = end, start = 0; stop != begin; stop = start) {
        start = stop - std::min(kTilesAtOnce, stop - begin);
        const size_t length = (stop == tiles ? count : stop * tile) - start * tile;
        if (!SeemInRange(indices + start * tile * index_size, length)) {
          has_doubt.store(true, std::memory_order_relaxed);
        }
      }
    });
    if (!has_doubt.load(std::memory_order_relaxed)) return count;
  }
  for (size_t position = 0, axis = 0; position < count; ++position) {
    const int64_t index = At(indices, position);
    if (static_cast<uint64_t>(index < 0 ? ~index : index) >= extents[axis]) return position;
    axis = axis + 1 < period ? axis + 1 : 0;
  }
  return count;
}

// It may be wrong to doubt an index into an axis that is longer than a kernel takes.
bool IndexList::SeemInRange(const uint8_t* indices, size_t length) const {
  const auto check = [&](IndexRole role, auto longest) {
    IndexPattern<decltype(longest)> pattern;
    MakePattern(extents, longest, pattern);
    return Select(*kernels, role, length)->run.check(indices, length, &pattern, period);
  };
  return index_size == 4 ? check(IndexRole::kCheck32, uint32_t{1} << 30)
                         : check(IndexRole::kCheck64, uint64_t{1} << 62);
}

}  // namespace spk
