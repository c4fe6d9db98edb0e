#include "src/planners/row_plan.h"

#include "src/base/arithmetic.h"

namespace spk {
namespace {

// In loads.
constexpr size_t kLoopStartCost = 8;
constexpr size_t kFillStartCost = 10;
constexpr size_t kCheapestStrided = 10;  // of a shuffle that skips bytes, for each line

// A run of this length outweighs the start of a loop and the overlap of its last group.
constexpr size_t kLongRunBytes = 512;

}  // namespace

size_t RowPlan::Cost(const Nest& nest) {
  const Loop inner = nest.LoopOrOnce(0);
  const size_t count = std::min(inner.count, kLongRunBytes);
  const size_t run = count * nest.unit;
  const bool fills = inner.source == 0 && IsPowerOfTwo(nest.unit);
  if (fills) return (MoveCost(run) + kFillStartCost) * kCacheLine / run;
  return DenseCopyCost(nest.unit, count < kMinWidenedRows ? 0 : inner.source) +
         DivideRoundingUp(kLoopStartCost * kCacheLine, run);
}

void RowPlan::Plan(const Cpu& cpu, const Nest& nest, size_t bytes) {
  shuffle_.table = nullptr;
  Tile(cpu, nest, bytes, 0, nest.unit);
}

bool RowPlan::PlanShuffle(const Cpu& cpu, const Nest& nest, size_t bytes, size_t depth,
                          size_t rival_cost, TableArena& arena) {
  // Short loops join the group, so that the kernel gets long runs.
  size_t step_bytes[kMaxLoops];
  step_bytes[0] = nest.unit;
  size_t deepest = 0;
  for (; deepest + 1 < nest.depth; ++deepest) {
    const Loop& loop = nest.loops[deepest];
    const size_t run = step_bytes[deepest] * loop.count;
    const size_t limit = deepest < depth ? ByteMap::kMaxBytes : kLongRunBytes;
    if (loop.target != Signed(step_bytes[deepest]) || run > limit) break;
    step_bytes[deepest + 1] = run;
  }
  // A group may also leave the crossing loop out, if its own bytes lie close together.
  const bool is_close = Magnitude(nest.loops[0].source) <= 2 * kLaneBytes;
  const size_t shallowest = is_close && rival_cost > kCheapestStrided ? 0 : depth;
  for (size_t tried = deepest + 1; tried-- > shallowest;) {
    shuffle_ = MakeCopyShuffle(*cpu.move, nest.unit, nest.loops, tried, nest.loops[tried], bytes,
                               rival_cost, arena);
    if (shuffle_.table != nullptr) {
      Tile(cpu, nest, bytes, tried, step_bytes[tried]);
      return true;
    }
  }
  return false;
}

void RowPlan::Tile(const Cpu& cpu, const Nest& nest, size_t bytes, size_t depth,
                   size_t step_bytes) {
  copier_.Reset(cpu, bytes);
  inner_ = nest.LoopOrOnce(depth);

  tiling_.Reset();
  tiling_.Cut(kUnit, {step_bytes, 1, 1}, cpu.tile_bytes, cpu.tile_bytes / 2);

  Nest rest;
  rest.Reset(nest.unit);
  for (size_t i = depth + 1; i < nest.depth; ++i) rest.Wrap(nest.loops[i]);
  const bool shuffles = shuffle_.table != nullptr;
  const size_t visits = shuffles ? tiling_.WalkInterleaved(inner_, rest, cpu.tile_bytes) : 1;
  const size_t group = shuffles ? shuffle_.program.steps : 1;

  size_t inner_steps = StepsWithin(cpu.tile_bytes, step_bytes * visits, inner_.count);
  if (inner_steps != inner_.count && shuffles) {
    inner_steps = RoundUp(inner_steps, kMinShuffleStrip * group);
  }
  tiling_.Cut(kInner, inner_, inner_steps, group);
  outer_ = tiling_.CutOuter(kOuter, rest, step_bytes * visits * inner_.count, cpu.tile_bytes);
}

void RowPlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  TileCursor tile(tiling_, begin);
  for (size_t i = begin; i < end; ++i, tile.Next()) {
    copier_.Copy(shuffle_, source + tile.source(), target + tile.target(), tile.Side(kUnit),
                 {tile.Side(kInner), inner_.source, inner_.target},
                 {tile.Side(kOuter), outer_.source, outer_.target});
  }
  copier_.Finish();
}

void RowPlan::Describe(Text& text) const {
  if (shuffle_.table != nullptr) {
    shuffle_.Describe(text);
  } else {
    text.Append("%s", copier_.KernelName(tiling_.LongestSide(kUnit), inner_));
  }
}

}  // namespace spk
