// Copies units over two loops, and says what that costs. Most plans end here.
//
// Costs are counted in loads, where a store takes as long as two. A line cost is that of making one
// cache line of output.
#ifndef SRC_PLANNERS_ROW_MOVER_H_
#define SRC_PLANNERS_ROW_MOVER_H_

#include "src/base/arithmetic.h"
#include "src/microkernels/dispatch.h"

namespace spk {

// What a store loses on average by straddling a boundary, if its address advances by `stride`.
inline size_t StraddleCost(const Tuning& tuning, size_t stride, size_t store_bytes) {
  if ((stride & (store_bytes - 1)) == 0) return 0;
  const size_t loads = tuning.has_slow_odd_stores && stride % 4 != 0 ? 4 : 2;
  return loads * store_bytes >> __builtin_ctzl(tuning.store_boundary);
}

inline size_t UnitCost(const Cpu& cpu, size_t unit, const Loop& inner = kOnce) {
  const Stores stores = cpu.rows->stores(unit, inner);
  return stores.count * (2 + StraddleCost(cpu.tuning, unit, stores.bytes));
}

inline size_t RowsLineCost(const Cpu& cpu, size_t unit, const Loop& inner) {
  return UnitCost(cpu, unit, inner) * kCacheLine / unit;
}

// Only an output that would not stay in cache anyway, or the next operator would pay.
inline bool ShouldStream(const Cpu& cpu, size_t output_bytes) {
  return output_bytes >= cpu.tuning.uncached_bytes && cpu.streamed_rows != nullptr;
}

// Work that touches each line once gains nothing from the L1 cache, so its tiles need only be small
// enough to share.
constexpr size_t kOnePassTileBytes = size_t{64} << 10;

inline size_t TileBytesFor(const Cpu& cpu, size_t row_bytes) {
  return row_bytes >= cpu.long_rows->min_columns ? kOnePassTileBytes : cpu.tuning.tile_bytes;
}

struct RowMover {
  const Cpu* cpu;
  bool streams;

  const MoveKernel& KernelFor(size_t unit, const Loop& inner) const {
    if (inner.source == 0 && inner.target == Signed(unit) && TakesColumns(*cpu->fill, unit)) {
      return *cpu->fill;
    }
    const MoveKernel& for_long = *(streams ? cpu->streamed_rows : cpu->long_rows);
    return unit >= for_long.min_columns ? for_long : *cpu->rows;
  }

  void Move(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
            const Loop& outer) const {
    KernelFor(unit, inner).run.rows(source, target, unit, inner, outer);
  }
};

}  // namespace spk

#endif  // SRC_PLANNERS_ROW_MOVER_H_
