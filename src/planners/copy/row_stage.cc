// A Stage that goes through its target in order: rows, fills, and shuffles of short rows.
#include "src/planners/copy/stage.h"

namespace spk {
namespace {

constexpr size_t kLoopStartCost = 8;
// A loop of this many bytes outweighs its start, and the overlap of a shuffle's last group.
constexpr size_t kLongLoopBytes = 512;

// For a shuffle whose steps hold the innermost `depth` loops whole.
ShuffleRequest RequestFor(const Job& job, const Nest& nest, size_t depth, size_t rival_cost) {
  const Loop& along = nest.loops[depth];
  ShuffleRequest request = CopyRequest(nest.unit, nest.loops, depth, along, job.bytes, rival_cost);
  if (job.reads_scratch) request.slack = Scratch::kSlack;
  if (job.unit_map != nullptr) {
    request.step_bytes = job.unit_map->size;
    request.max_steps = along.target == Signed(request.step_bytes) ? along.count : 1;
    request.rival_cost = 4 * kCacheLine;
  }
  return request;
}

}  // namespace

size_t Stage::RowsCost(const Cpu& cpu, const Nest& nest) {
  const Loop inner = nest.LoopOrOnce(0);
  const size_t unit = std::min(nest.unit, kLongLoopBytes);
  const size_t bytes = std::min(inner.count, kLongLoopBytes) * unit;
  if (inner.source == 0 && inner.target == Signed(unit) && IsPowerOfTwo(unit)) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a loop has a step, and a unit a byte
    return (UnitCost(cpu, bytes) + cpu.fill->block_cost) * kCacheLine / bytes;
  }
  return RowsLineCost(cpu, unit, inner) + DivideRoundingUp(kLoopStartCost * kCacheLine, bytes);
}

// Short loops may join the step, so that the kernel gets a long one to run along.
void Stage::QuoteShuffles(const Job& job, const Nest& nest, StageQuote& quote) {
  quote.shuffle = {};
  quote.unshuffled_cost = quote.line_cost;
  if (job.bytes < kMinShuffledBytes || (nest.unit > kLaneBytes && job.unit_map == nullptr)) return;
  size_t step_bytes = nest.unit;
  for (size_t depth = 0; depth < nest.depth; ++depth) {
    const Loop& loop = nest.loops[depth];
    ShuffleQuote shuffle = QuoteShuffle(job.cpu, RequestFor(job, nest, depth, quote.line_cost + 1));
    if (shuffle.kernel != nullptr) {
      // The last group of each loop is moved back, and so is partly made twice.
      const size_t count = std::min(loop.count, kLongLoopBytes * shuffle.steps);
      shuffle.line_cost = shuffle.line_cost * RoundUp(count, shuffle.steps) / count;
      // A matrix wins a tie, since its tiles stay in the cache.
      const size_t handicap = quote.is_matrix() ? 1 : 0;
      if (shuffle.line_cost + handicap <= quote.line_cost || job.unit_map != nullptr) {
        quote.shuffle = shuffle;
        quote.shuffled_loops = depth;
        quote.line_cost = shuffle.line_cost;
        // Each store of a longer step starts a pass of its own, which only a long loop outweighs.
        constexpr size_t kLongLoop = 32;
        if (loop.count >= 3 * shuffle.steps && nest.LoopOrOnce(depth + 1).count < kLongLoop) return;
      }
    }
    const size_t limit = depth < quote.crossing ? ByteMap::kMaxBytes : kLongLoopBytes;
    if (job.unit_map != nullptr || loop.target != Signed(step_bytes)) return;
    step_bytes *= loop.count;
    if (step_bytes > limit) return;
  }
}

// Returns false if only a shuffle would do, and there is none after all.
bool Stage::PlanRows(const Job& job, const Nest& nest, const StageQuote& quote) {
  rows_.mover = {&job.cpu, job.streams};
  Shuffle& shuffle = rows_.shuffle;
  shuffle.Reset();
  size_t depth = 0;
  size_t step_bytes = nest.unit;
  if (quote.shuffle.kernel != nullptr) {
    const ShuffleRequest request =
        RequestFor(job, nest, quote.shuffled_loops, quote.unshuffled_cost + 1);
    if (job.unit_map != nullptr) {
      ByteMap map = *job.unit_map;
      shuffle.Plan(job.cpu, request, quote.shuffle, map, job.arena);
    } else if (shuffle.PlanCopy(job.cpu, request, quote.shuffle, job.arena)) {
      depth = request.depth;
      step_bytes = request.step_bytes;
    }
  }
  const bool shuffles = shuffle.kernel() != nullptr;
  if (!shuffles && (quote.crossing != 0 || job.unit_map != nullptr)) return false;

  size_t tile_bytes = job.reads_scratch ? Scratch::kBytes : TileBytesFor(job.cpu, step_bytes);
  const Loop inner = rows_.inner = nest.LoopOrOnce(depth);
  tiling_.Reset();
  tiling_.Cut(kUnit, {step_bytes, 1, 1}, tile_bytes, tile_bytes / 2);

  Nest rest;
  rest.Reset(nest.unit);
  for (size_t i = depth + 1; i < nest.depth; ++i) rest.Wrap(nest.loops[i]);
  const size_t visits = shuffles ? tiling_.WalkInterleaved(inner, rest, tile_bytes) : 1;
  step_bytes *= visits;
  if (shuffles && visits == 1 && job.bytes >= 8 * kOnePassTileBytes && !job.reads_scratch)
    tile_bytes = kOnePassTileBytes;
  const size_t group = shuffles ? shuffle.program().steps : 1;
  size_t inner_steps = StepsWithin(tile_bytes, step_bytes, inner.count);
  if (inner_steps != inner.count && shuffles) {
    inner_steps = RoundUp(inner_steps, shuffle.kernel()->shuffle.strip_groups * group);
  }
  tiling_.Cut(kInner, inner, inner_steps, group);
  rows_.outer = tiling_.CutOuter(kOuter, rest, step_bytes * inner.count, tile_bytes);
  return true;
}

void Stage::RunRows(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  TileCursor tile(tiling_, begin);
  for (size_t left = end - begin; left != 0; --left, tile.Next()) {
    const uint8_t* from = source + tile.source();
    uint8_t* to = target + tile.target();
    const Loop inner = {tile.Steps(kInner), rows_.inner.source, rows_.inner.target};
    const Loop outer = {tile.Steps(kOuter), rows_.outer.source, rows_.outer.target};
    if (rows_.shuffle.kernel() != nullptr) {
      rows_.shuffle.Run(from, to, inner, outer);
    } else {
      rows_.mover.Move(from, to, tile.JoinAlong(kUnit, left), inner, outer);
    }
  }
}

}  // namespace spk
