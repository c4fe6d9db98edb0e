#include "src/planners/shuffle/shuffle.h"

#include <algorithm>

#include "src/planners/row_mover.h"
#include "src/planners/shuffle/program_writer.h"

namespace spk {
namespace {

// About how many windows hold the sources of `bytes` consecutive target bytes.
size_t CountWindows(const ShuffleRequest& request, size_t bytes, size_t window_bytes) {
  size_t covered = request.unit;
  size_t span = covered;  // of each cluster of sources
  size_t clusters = 1;
  for (size_t i = 0; i <= request.depth && covered < bytes; ++i) {
    const Loop loop = i < request.depth ? request.loops[i] : Loop{bytes, request.stride, 0};
    const size_t steps = std::min(loop.count, DivideRoundingUp(bytes, covered));
    const size_t stride = Magnitude(loop.source);
    if (stride < span + window_bytes / 2) {
      span += (steps - 1) * stride;
    } else {
      clusters *= steps;
    }
    covered *= steps;
  }
  return clusters * DivideRoundingUp(span * bytes / covered, window_bytes);
}

// The group that makes best use of its stores.
size_t ChooseSteps(const Tuning& tuning, size_t vector, size_t step_bytes, size_t least,
                   size_t most) {
  const size_t exact = RoundUp(least, vector >> __builtin_ctzl(step_bytes | vector));
  if (exact <= most) return exact;
  size_t best = least;
  size_t best_cost = SIZE_MAX / ByteMap::kMaxBytes;
  for (size_t steps = least; steps <= most; ++steps) {
    const size_t bytes = steps * step_bytes;
    const size_t stores = (bytes + vector - 1) >> __builtin_ctzl(vector);
    const size_t cost = stores * (4 + StraddleCost(tuning, bytes, vector));
    if (steps * best_cost > best * cost) {
      best = steps;
      best_cost = cost;
    }
  }
  return best;
}

ShuffleQuote QuoteKernel(const Cpu& cpu, const MoveKernel& kernel, const ShuffleRequest& request) {
  const size_t vector = kernel.block_columns;
  const size_t window = kernel.shuffle.window_bytes;
  const size_t stride = Magnitude(request.stride);
  size_t least = DivideRoundingUp(vector, request.step_bytes);
  const size_t readable = request.readable.size() + request.slack;
  if (request.piece_strides == nullptr && readable < window) {
    if (stride == 0) return {};
    least = std::max(least, 1 + DivideRoundingUp(window - readable, stride));
  }
  size_t most = std::min(request.max_steps, ByteMap::kMaxBytes / request.step_bytes);
  if (stride > ByteMap::kMaxReach / ByteMap::kMaxBytes) {
    most = std::min(most, 1 + ByteMap::kMaxReach / stride);
  }
  const auto fits = [&](size_t bytes) { return bytes == 0 || bytes >= vector; };
  if (least > most || !fits(request.gap_at) || !fits(least * request.step_bytes - request.gap_at)) {
    return {};
  }

  const size_t terms = CountWindows(request, window, window);
  size_t terms_cost = TermsCost(kernel, ShuffleStore::kEachWindow, terms);
  if (vector != window) {
    terms_cost = std::min(terms_cost, TermsCost(kernel, ShuffleStore::kRepeatedWindow,
                                                CountWindows(request, vector, window)));
  }
  const size_t least_cost = (terms_cost + kernel.block_cost) * kCacheLine / vector;
  if (least_cost >= request.rival_cost) return {};

  // A table may take about 0.3 us and a tenth of the run. More must be won back in one run.
  constexpr size_t kFreeCost = 2000;
  constexpr size_t kPreferredStores = 8;
  const size_t lines = std::min<size_t>(request.total_bytes / kCacheLine + 1, 1 << 16);
  const size_t allowance = kFreeCost + lines * least_cost / 10;
  const size_t writing_cost = ProgramWriter::CostOfStore(vector, terms);
  const size_t preferred = std::max<size_t>(kPreferredStores * vector / request.step_bytes, 4);
  most = std::min({most, preferred, allowance / writing_cost * vector / request.step_bytes});
  const size_t steps = ChooseSteps(cpu.tuning, vector, request.step_bytes, least, most);

  const size_t bytes = steps * request.step_bytes;
  const size_t stores = DivideRoundingUp(bytes, vector);
  const size_t excess = std::max(stores * writing_cost, allowance) - allowance;
  const size_t cost = stores * StoreCost(cpu, kernel, bytes, terms_cost) * kCacheLine / bytes;
  if (cost + excess / lines >= request.rival_cost || excess > kFreeCost + lines * cost / 2)
    return {};
  return {&kernel, steps, cost + excess / lines};
}

// Makes the map of one step that of a group.
void RepeatSteps(const ShuffleRequest& request, size_t steps, ByteMap& map) {
  map.size = request.step_bytes;
  if (request.piece_strides == nullptr) return map.Repeat(steps, request.stride);
  for (; map.size < steps * request.step_bytes; ++map.size) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the first step is there
    const int32_t before = map.sources[map.size - request.step_bytes];
    map.sources[map.size] = before + request.piece_strides[before >> ByteMap::kPieceShift];
  }
}

}  // namespace

ShuffleRequest CopyRequest(size_t unit, const Loop* loops, size_t depth, const Loop& along,
                           size_t total_bytes, size_t rival_cost) {
  Span readable = {0, Signed(unit)};
  size_t bytes = unit;
  for (size_t i = 0; i < depth; ++i) {
    readable.Repeat(loops[i].count, loops[i].source);
    bytes *= loops[i].count;
  }
  const size_t max_steps = along.target == Signed(bytes) ? along.count : 1;
  return {unit, loops, depth, bytes, readable, along.source, max_steps, total_bytes, rival_cost};
}

ShuffleQuote QuoteShuffle(const Cpu& cpu, const ShuffleRequest& request, size_t max_vector_bytes) {
  if (request.total_bytes < kMinShuffledBytes || request.readable.size() > ByteMap::kMaxReach) {
    return {};
  }
  const size_t key =
      MoveKey(request.piece_strides != nullptr ? MoveRole::kJoin : MoveRole::kShuffle);
  while (const MoveKernel* kernel = Select(*cpu.move, key, {SIZE_MAX, max_vector_bytes})) {
    const ShuffleQuote quote = QuoteKernel(cpu, *kernel, request);
    if (quote.kernel != nullptr) return quote;
    max_vector_bytes = kernel->min_columns - 1;
  }
  return {};
}

bool Shuffle::Plan(const Cpu& cpu, const ShuffleRequest& request, ShuffleQuote quote, ByteMap& map,
                   TableArena& arena) {
  for (; quote.kernel != nullptr;
       quote = QuoteShuffle(cpu, request, quote.kernel->min_columns - 1)) {
    RepeatSteps(request, quote.steps, map);
    const uint8_t* begin = arena.top();
    ProgramWriter writer(cpu, *quote.kernel, request, map, arena);
    if (!writer.Cover(0, request.gap_at, 0) ||
        !writer.Cover(request.gap_at, map.size, request.gap)) {
      arena.ReleaseFrom(begin);
      continue;
    }
    // Several stores read a strip in an order that hardware prefetchers cannot follow.
    const size_t spread = std::max<size_t>(Magnitude(request.stride) / request.step_bytes, 1);
    const bool prefetches = map.size > quote.kernel->block_columns &&
                            request.total_bytes >= cpu.tuning.far_bytes / spread;
    kernel_ = quote.kernel;
    program_ = {begin, arena.top(), quote.steps, prefetches && request.slack == 0};
    overlapping_kernel_ = nullptr;
    AddOverlapping(cpu, request, map, writer.cost(), arena);
    return true;
  }
  Reset();
  return false;
}

bool Shuffle::PlanCopy(const Cpu& cpu, const ShuffleRequest& request, const ShuffleQuote& quote,
                       TableArena& arena) {
  Reset();
  if (quote.kernel == nullptr) return false;
  ByteMap map;
  map.Reset(request.unit);
  for (size_t i = 0; i < request.depth; ++i)
    map.Repeat(request.loops[i].count, request.loops[i].source);
  return Plan(cpu, request, quote, map, arena);
}

// Steps that do not divide a lane, such as 3-byte pixels, make most stores of a group need several
// windows. Stores that each advance by five whole pixels, and overlap by a byte, need only one.
void Shuffle::AddOverlapping(const Cpu& cpu, const ShuffleRequest& request, const ByteMap& group,
                             size_t group_cost, TableArena& arena) {
  const size_t stride = Magnitude(request.stride);
  const size_t readable = request.readable.size();
  if (request.step_bytes > kLaneBytes || request.piece_strides != nullptr || stride == 0 ||
      readable > kLaneBytes || group.size <= kernel_->block_columns ||
      request.max_steps < kMinOverlappedGroups * program_.steps) {
    return;
  }
  const size_t steps =
      std::min(kLaneBytes / request.step_bytes, 1 + (kLaneBytes - readable) / stride);
  // Stores that mostly overlap one another also wait for one another.
  const size_t cost = steps * request.step_bytes >= kLaneBytes * 3 / 4 ? 2 : 3;
  if (cost * program_.steps >= group_cost * steps) return;

  // The exact group that ends a loop is at least a lane long on both sides, so it takes in all that
  // the last overlapping group reads and writes.
  const MoveKernel* kernel = Select(*cpu.move, MoveKey(MoveRole::kShuffle), {SIZE_MAX, kLaneBytes});
  const uint8_t* begin = arena.top();
  if (ProgramWriter(cpu, *kernel, request, group, arena)
          .AddStore(0, steps * request.step_bytes, 0)) {
    overlapping_kernel_ = kernel;
    overlapping_ = {begin, arena.top(), steps, false};
  }
}

void Shuffle::Run(const uint8_t* source, uint8_t* target, const Loop& inner,
                  const Loop& outer) const {
  Loop exact = inner;
  if (overlapping_kernel_ != nullptr && inner.count >= kMinOverlappedGroups * program_.steps) {
    const size_t first_exact = inner.count - program_.steps;
    overlapping_kernel_->run.shuffle(
        overlapping_, source, target,
        {RoundUp(first_exact, overlapping_.steps), inner.source, inner.target}, outer);
    source += Signed(first_exact) * inner.source;
    target += Signed(first_exact) * inner.target;
    exact.count = program_.steps;
  }
  kernel_->run.shuffle(program_, source, target, exact, outer);
}

void Shuffle::Describe(Text& text) const {
  if (overlapping_kernel_ != nullptr) {
    text.Append("%s/%s overlapping by %zu, ending with ", overlapping_kernel_->name,
                overlapping_kernel_->isa, overlapping_.steps);
  }
  text.Append("%s/%s in groups of %zu, %td table bytes", kernel_->name, kernel_->isa,
              program_.steps, program_.end - program_.begin);
}

}  // namespace spk
