#include "src/planners/shuffle_program.h"

#include <algorithm>
#include <cstring>

#include "src/base/arithmetic.h"
#include "src/planners/shuffle_writer.h"

namespace spk {
namespace {

// Making a byte of a table takes as long as some 40 loads. Two runs should pay for it.
constexpr size_t kTableCostPerByte = 20;
constexpr size_t kPreferredGroupVectors = 8;
// A smaller source is in a near cache, where a prefetch only costs a load.
constexpr size_t kMinPrefetchedBytes = size_t{4} << 20;

// The group that makes best use of its stores, or 0 if there can be none.
size_t ChooseSteps(const ShuffleKernel& kernel, size_t step_bytes, const ShuffleRequest& request) {
  const size_t vector = kernel.vector_bytes;
  const size_t stride = Magnitude(request.stride);
  size_t least = DivideRoundingUp(vector, step_bytes);
  if (!request.readable.empty() && request.readable.size() < kernel.window_bytes) {
    if (stride == 0) return 0;
    least = std::max(least,
                     1 + DivideRoundingUp(kernel.window_bytes - request.readable.size(), stride));
  }
  const size_t group_bytes = AffordableBytes(request.total_bytes, request.rival_cost);
  size_t most =
      std::min({request.max_steps, group_bytes / step_bytes,
                std::max({least, size_t{4}, kPreferredGroupVectors * vector / step_bytes})});
  if (stride != 0) most = std::min<size_t>(most, 1 + ByteMap::kMaxReach / stride);

  size_t best = 0;
  size_t best_cost = 1;
  for (size_t steps = least; steps <= most; ++steps) {
    const size_t bytes = steps * step_bytes;
    const size_t cost = DivideRoundingUp(bytes, vector) * (4 + MisalignmentCost(bytes, vector));
    if (steps * best_cost > best * cost) {
      best = steps;
      best_cost = cost;
    }
    if (bytes % vector == 0) break;
  }
  return best;
}

// Steps that do not divide a lane make most stores of a group need several windows. Stores that
// each advance by whole steps, and overlap, may need only one.
void AddOverlapping(const ByteMap& map, const ShuffleRequest& request, size_t group_cost,
                    Shuffle& shuffle, TableArena& arena) {
  const size_t stride = Magnitude(request.stride);
  if (map.size > kLaneBytes || request.readable.empty() || request.readable.size() > kLaneBytes ||
      stride == 0 || request.max_steps < Shuffle::kMinOverlappedGroups * shuffle.program.steps) {
    return;
  }
  const MoveKernels* table = shuffle.table;
  while (table->shuffle.run == nullptr || table->shuffle.vector_bytes != kLaneBytes) {
    table = table->narrower;
  }
  const size_t steps =
      std::min(kLaneBytes / map.size, 1 + (kLaneBytes - request.readable.size()) / stride);
  // Stores that mostly overlap one another also wait for one another.
  const size_t cost = steps * map.size >= kLaneBytes * 3 / 4 ? 2 : 3;
  const bool is_one_store = shuffle.program.steps * map.size <= shuffle.table->shuffle.vector_bytes;
  if (is_one_store || cost * shuffle.program.steps >= group_cost * steps) return;

  // The exact group that ends a run is at least a lane long on both sides, so it takes in all that
  // the last overlapping group reads and writes.
  const uint8_t* begin = arena.top();
  ShuffleWriter writer(table->shuffle, map, request, shuffle.program.steps, arena);
  if (writer.AddStore(0, steps * map.size, 0)) {
    shuffle.overlapping_run = table->shuffle.run;
    shuffle.overlapping = {begin, arena.top(), steps};
  }
}

}  // namespace

void Shuffle::Run(const uint8_t* source, uint8_t* target, const Loop& inner,
                  const Loop& outer) const {
  Loop exact = inner;
  if (overlapping_run != nullptr && inner.count >= kMinOverlappedGroups * program.steps) {
    const size_t first_exact = inner.count - program.steps;
    overlapping_run(overlapping, source, target,
                    {RoundUp(first_exact, overlapping.steps), inner.source, inner.target}, outer);
    source += Signed(first_exact) * inner.source;
    target += Signed(first_exact) * inner.target;
    exact.count = program.steps;
  }
  table->shuffle.run(program, source, target, exact, outer);
}

size_t AffordableBytes(size_t total_bytes, size_t rival_cost) {
  const size_t lines = std::min(total_bytes / kCacheLine, ByteMap::kMaxBytes * kTableCostPerByte);
  return std::min(lines * rival_cost / kTableCostPerByte, ByteMap::kMaxBytes);
}

Shuffle MakeShuffle(const MoveKernels& widest, const ByteMap& map, const ShuffleRequest& request,
                    TableArena& arena) {
  for (const MoveKernels* table = &widest; table != nullptr; table = table->narrower) {
    const ShuffleKernel& kernel = table->shuffle;
    if (kernel.run == nullptr) continue;
    const size_t steps = ChooseSteps(kernel, map.size, request);
    const size_t end = steps * map.size;
    const auto fits = [&](size_t bytes) { return bytes == 0 || bytes >= kernel.vector_bytes; };
    if (steps == 0 || !fits(request.gap_at) || !fits(end - request.gap_at)) continue;

    const uint8_t* begin = arena.top();
    ShuffleWriter writer(kernel, map, request, steps, arena);
    if (writer.Cover(0, request.gap_at, 0) && writer.Cover(request.gap_at, end, request.gap)) {
      // Several passes read a strip in an order that hardware prefetchers cannot follow.
      const size_t spread = std::max<size_t>(Magnitude(request.stride) / map.size, 1);
      const bool prefetches =
          end > kernel.vector_bytes && request.total_bytes >= kMinPrefetchedBytes / spread;
      Shuffle shuffle = {table, {begin, arena.top(), steps, prefetches}, nullptr, {}};
      AddOverlapping(map, request, writer.cost(), shuffle, arena);
      return shuffle;
    }
    arena.ReleaseFrom(begin);
  }
  return {};
}

Shuffle MakeCopyShuffle(const MoveKernels& widest, size_t unit, const Loop* loops, size_t depth,
                        const Loop& along, size_t total_bytes, size_t rival_cost,
                        TableArena& arena) {
  Span readable = {0, Signed(unit)};
  size_t step_bytes = unit;
  for (size_t i = 0; i < depth; ++i) {
    readable.Repeat(loops[i].count, loops[i].source);
    step_bytes *= loops[i].count;
  }
  if (std::max(step_bytes, kLaneBytes) > AffordableBytes(total_bytes, rival_cost) ||
      readable.size() > ByteMap::kMaxReach) {
    return {};
  }
  ByteMap map;
  map.Reset(unit);
  for (size_t i = 0; i < depth; ++i) {
    for (size_t step = 1; step < loops[i].count; ++step) {
      ByteMap::Move(map.bytes, map.size, Signed(step) * loops[i].source,
                    map.bytes + step * map.size);
    }
    map.size *= loops[i].count;
  }
  map.SetStride(along.source);
  const size_t max_steps = along.target == Signed(map.size) ? along.count : 1;
  return MakeShuffle(widest, map, {readable, along.source, max_steps, total_bytes, rival_cost},
                     arena);
}

void BindWindows(const Shuffle& shuffle, uintptr_t (*address_of)(const void*, uint32_t origin),
                 const void* context) {
  const ShuffleKernel& kernel = shuffle.table->shuffle;
  // The program lies in its operator's own arena.
  auto* next = const_cast<uint8_t*>(shuffle.program.begin);
  while (next != shuffle.program.end) {
    ShuffleStore store;
    std::memcpy(&store, next, sizeof(store));
    next += sizeof(store) + kernel.vector_bytes;
    for (uint32_t term = 0; term < store.terms; ++term, next += kernel.vector_bytes) {
      for (size_t part = 0; part < kernel.vector_bytes; part += kernel.window_bytes) {
        ShuffleWindow window;
        std::memcpy(&window, next, sizeof(window));
        window.source = static_cast<int64_t>(address_of(context, window.origin));
        std::memcpy(next, &window, sizeof(window));
        next += sizeof(window);
      }
    }
  }
}

void Shuffle::Describe(Text& text) const {
  text.Append("shuffle/%s in groups of %zu, %td table bytes", table->name, program.steps,
              program.end - program.begin);
  if (overlapping_run != nullptr) text.Append(", overlapping by %zu", overlapping.steps);
}

}  // namespace spk
