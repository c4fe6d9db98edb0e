#include "src/planners/tiling.h"

#include "src/base/arithmetic.h"

namespace spk {

size_t Tiling::WalkInterleaved(Loop long_loop, Nest& others, size_t tile_bytes) {
  constexpr size_t kMaxSteps = 16;
  const size_t stride = Magnitude(long_loop.source);
  if (StepsWithin(tile_bytes, stride, long_loop.count) == long_loop.count) return 1;
  size_t steps = 1;
  const size_t depth = others.depth;
  others.depth = 0;
  for (size_t i = 0; i < depth; ++i) {
    const Loop loop = others.loops[i];
    if (Magnitude(loop.source) < stride && loop.count <= kMaxSteps / steps) {
      Walk(loop);
      steps *= loop.count;
    } else {
      others.Wrap(loop);
    }
  }
  return steps;
}

Loop Tiling::CutOuter(size_t cut, const Nest& nest, size_t step_bytes, size_t tile_bytes) {
  constexpr size_t kCallBytes = 2048;
  constexpr size_t kMaxSkippedSteps = 32;
  if (nest.depth == 0) return kOnce;
  size_t chosen = 0;
  size_t skipped = 1;
  for (size_t i = 1, steps = 1;
       i < nest.depth && nest.loops[chosen].count * step_bytes < kCallBytes; ++i) {
    steps *= nest.loops[i - 1].count;
    if (steps > kMaxSkippedSteps) break;
    if (nest.loops[i].count >= 2 * nest.loops[chosen].count) {
      chosen = i;
      skipped = steps;
    }
  }
  for (size_t i = 0; i < chosen; ++i) Walk(nest.loops[i]);
  const Loop& loop = nest.loops[chosen];
  const size_t bytes = skipped == 1 ? tile_bytes : std::max(tile_bytes / skipped, kCallBytes);
  Cut(cut, loop, StepsWithin(bytes, step_bytes, loop.count));
  WalkFrom(nest, chosen + 1);
  return loop;
}

}  // namespace spk
