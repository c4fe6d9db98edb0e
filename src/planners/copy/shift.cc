#include "src/planners/copy/shift.h"

#include <cstring>

#include "src/base/arithmetic.h"
#include "src/planners/tiling.h"

namespace spk {
namespace {

size_t Reach(const Nest& nest, size_t depth) {
  size_t reach = nest.unit;
  for (size_t i = 0; i < depth; ++i) reach += (nest.loops[i].count - 1) * nest.loops[i].target;
  return reach;
}

// Of the innermost `depth` loops. Only two multiples of the outermost stride can come near.
// NOLINTNEXTLINE(misc-no-recursion): once for each loop
bool Meet(const Nest& nest, size_t depth, size_t distance) {
  if (distance >= Reach(nest, depth)) return false;
  if (depth == 0) return true;
  const Loop& loop = nest.loops[depth - 1];
  const size_t stride = loop.target;
  return Meet(nest, depth - 1, distance % stride) ||
         (distance / stride + 1 < loop.count && Meet(nest, depth - 1, stride - distance % stride));
}

}  // namespace

bool ViewsMeet(const Nest& nest, size_t distance) { return Meet(nest, nest.depth, distance); }

void Shift(const Cpu& cpu, const Nest& nest, const uint8_t* source, uint8_t* target,
           const Threads& threads) {
  const ptrdiff_t distance =
      Signed(AddressOf(target) + nest.target_offset - AddressOf(source) - nest.source_offset);
  // Outer loops whose steps stay clear of one another, such as a cache's heads, can be shared.
  size_t ordered_loops = nest.depth;
  size_t bytes = nest.unit;
  for (size_t i = 0; i < nest.depth; ++i) bytes *= nest.loops[i].count;
  while (ordered_loops != 0 && Reach(nest, ordered_loops - 1) + Magnitude(distance) <=
                                   Magnitude(nest.loops[ordered_loops - 1].target)) {
    --ordered_loops;
  }
  // Each unit is read before another is written there, if they start at the end that leads.
  Nest walk = nest;
  for (size_t i = 0; i < nest.depth && distance > 0; ++i) walk.Reverse(i);
  const Loop inner = ordered_loops != 0 ? walk.loops[0] : kOnce;
  Tiling rows;
  rows.Reset();
  size_t rows_in_order = 1;
  for (size_t i = 1; i < ordered_loops; ++i) rows_in_order *= nest.loops[i].count;
  rows.WalkFrom(walk, std::min<size_t>(ordered_loops, 1));

  threads.Share(rows.tiles() / rows_in_order, bytes, [&](size_t begin, size_t end) {
    TileCursor row(rows, begin * rows_in_order);
    for (size_t left = (end - begin) * rows_in_order; left != 0; --left, row.Next()) {
      const uint8_t* from = source + walk.source_offset + row.source();
      uint8_t* to = target + walk.target_offset + row.target();
      if (Magnitude(distance) >= nest.unit) {
        cpu.rows->run.rows(from, to, nest.unit, inner, kOnce);
        continue;
      }
      for (ptrdiff_t i = 0; i < Signed(inner.count); ++i) {
        std::memmove(to + i * inner.target, from + i * inner.source, nest.unit);
      }
    }
  });
}

}  // namespace spk
