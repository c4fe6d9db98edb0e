#include "src/planners/shuffle_program.h"

#include <algorithm>
#include <cstring>

#include "src/arithmetic.h"

namespace spk {
namespace {

constexpr size_t kMaxVectorBytes = 64;
// Making a byte of a table takes as long as some 40 loads. Two runs should pay for it.
constexpr size_t kTableCostPerByte = 20;
constexpr size_t kPreferredGroupVectors = 8;
// A smaller source is in a near cache, where a prefetch only costs a load.
constexpr size_t kMinPrefetchedBytes = size_t{4} << 20;
constexpr int32_t kCovered = INT32_MAX;

size_t TermBytes(const ShuffleKernel& kernel) {
  return kernel.vector_bytes / kernel.window_bytes * sizeof(ShuffleWindow) + kernel.vector_bytes;
}

// What a store loses on average by straddling a boundary, if its address advances by `stride`. That
// takes a cycle longer, and on Zen more still unless the address is a multiple of 4.
size_t MisalignmentCost(size_t stride, size_t store_bytes) {
  constexpr size_t kBoundary = 32;
  return stride % store_bytes == 0 ? 0 : (stride % 4 == 0 ? 2 : 4) * store_bytes / kBoundary;
}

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

// The source of each byte of one store, or kCovered once a term or a constant has it.
struct Sources {
  int32_t of[kMaxVectorBytes];
};

class ProgramWriter {
  using Loading = ShuffleStore::Loading;

 public:
  ProgramWriter(const ShuffleKernel& kernel, const ByteMap& map, const ShuffleRequest& request,
                size_t steps, TableArena& arena)
      : kernel_(kernel),
        map_(map),
        arena_(arena),
        budget_(request.rival_cost * steps * map.size / kCacheLine),
        store_cost_(2 + MisalignmentCost(steps * map.size, kernel.vector_bytes)),
        overhead_(kernel.vector_bytes == kLaneBytes                                     ? 1
                  : steps * map.size > kernel.vector_bytes && !request.readable.empty() ? 3
                                                                                        : 2),
        has_own_sources_(request.readable.empty()),
        readable_(has_own_sources_ ? Span{0, kCovered} : request.readable) {
    readable_.Repeat(steps, request.stride);
  }

  // Covers the group's bytes [begin, end), which lie `shift` further on in the target. Returns
  // false if the program gets too slow or too long.
  bool Cover(size_t begin, size_t end, size_t shift) {
    const size_t vector = kernel_.vector_bytes;
    for (size_t at = begin; at < end; at += vector) {
      const size_t first = std::min(at, end - vector);
      if (!AddStore(first, vector, first + shift)) return false;
    }
    return true;
  }

  // Makes the group's `bytes` from `first` on. What follows them in the store is 0.
  bool AddStore(size_t first, size_t bytes, size_t target) {
    uint8_t* record = arena_.Take(sizeof(ShuffleStore) + kernel_.vector_bytes);
    if (record == nullptr) return false;
    Sources sources = ReadMap(first, bytes, record + sizeof(ShuffleStore));
    ShuffleStore store = {static_cast<int32_t>(target), 0, ChooseLoading(sources)};
    for (; Lowest(sources, 0, kernel_.vector_bytes) != kCovered; ++store.terms) {
      uint8_t* term = arena_.Take(TermBytes(kernel_));
      if (term == nullptr) return false;
      WriteTerm(store.loading, sources, term);
    }
    std::memcpy(record, &store, sizeof(store));
    cost_ += std::max(TermsCost(store.loading, store.terms), store_cost_) + overhead_;
    return cost_ < budget_;
  }

  size_t cost() const { return cost_; }

 private:
  Sources ReadMap(size_t first, size_t bytes, uint8_t* constants) {
    Sources sources;
    std::fill_n(sources.of, kMaxVectorBytes, kCovered);
    std::fill_n(constants, kernel_.vector_bytes, 0);
    auto step = static_cast<int32_t>(first / map_.size);
    size_t at = first % map_.size;
    for (size_t i = 0; i < bytes; ++i) {
      const ByteMap::Byte byte = map_.bytes[at];
      if (byte.is_constant()) {
        constants[i] = static_cast<uint8_t>(byte.source);
      } else {
        sources.of[i] = byte.source + step * byte.stride;
      }
      strides_[i] = byte.stride;
      if (++at == map_.size) {
        at = 0;
        ++step;
      }
    }
    return sources;
  }

  // Each load comes with a shuffle, and a wide vector with the work of joining its windows.
  size_t TermsCost(Loading loading, size_t terms) const {
    if (kernel_.window_bytes == kernel_.vector_bytes) return 3 * terms * kernel_.window_cost / 2;
    return terms * (loading == ShuffleStore::kEachWindow ? 3 : 2);
  }

  Loading ChooseLoading(const Sources& sources) const {
    Loading best = ShuffleStore::kEachWindow;
    if (kernel_.window_bytes == kernel_.vector_bytes) return best;
    size_t cheapest = TermsCost(best, CountTerms(best, sources, kMaxVectorBytes));
    for (const Loading loading : {ShuffleStore::kRepeatedWindow, ShuffleStore::kAdjacentWindows}) {
      const bool may_read_vector = !has_own_sources_ && readable_.size() >= kernel_.vector_bytes;
      if (loading == ShuffleStore::kAdjacentWindows && !may_read_vector) continue;
      const size_t most = DivideRoundingUp(cheapest, TermsCost(loading, 1));
      const size_t terms = CountTerms(loading, sources, most);
      if (terms < most) {
        best = loading;
        cheapest = TermsCost(loading, terms);
      }
    }
    return best;
  }

  // Gives up at `most`, which is also where it ends if a byte is out of the windows' reach.
  size_t CountTerms(Loading loading, Sources sources, size_t most) const {
    uint8_t term[2 * sizeof(ShuffleWindow) + kMaxVectorBytes];
    size_t terms = 0;
    for (; terms < most && Lowest(sources, 0, kernel_.vector_bytes) != kCovered; ++terms) {
      WriteTerm(loading, sources, term);
    }
    return terms;
  }

  static int32_t Lowest(const Sources& sources, size_t first, size_t count) {
    int32_t lowest = kCovered;
    for (size_t i = 0; i < count; i += kLaneBytes) {
      for (size_t j = 0; j < kLaneBytes; ++j) lowest = std::min(lowest, sources.of[first + i + j]);
    }
    return lowest;
  }

  // As low as the lowest byte that is still missing, and no lower.
  int32_t WindowStart(Loading loading, const Sources& sources, size_t part) const {
    const size_t width = kernel_.window_bytes;
    const size_t vector = kernel_.vector_bytes;
    if (loading == ShuffleStore::kAdjacentWindows) {
      const ptrdiff_t lowest = std::min<ptrdiff_t>(Lowest(sources, 0, width),
                                                   Lowest(sources, width, width) - Signed(width));
      return std::max(std::min(lowest, readable_.end - Signed(vector)), readable_.begin) + part;
    }
    int32_t lowest = loading == ShuffleStore::kEachWindow ? Lowest(sources, part, width) : kCovered;
    // A part that lacks nothing must still read somewhere.
    if (lowest == kCovered) lowest = Lowest(sources, 0, vector);
    return std::min<ptrdiff_t>(lowest, readable_.end - Signed(width));
  }

  // Marks the bytes that the term covers.
  void WriteTerm(Loading loading, Sources& sources, uint8_t* term) const {
    const size_t width = kernel_.window_bytes;
    uint8_t* indices = term + TermBytes(kernel_) - kernel_.vector_bytes;
    const Sources missing = sources;
    for (size_t part = 0; part < kernel_.vector_bytes; part += width) {
      const int32_t start = WindowStart(loading, missing, part);
      ShuffleWindow window = {start, 0, static_cast<uint32_t>(start)};
      if (has_own_sources_) {
        window.stride =
            strides_[std::find(missing.of, missing.of + kMaxVectorBytes, start) - missing.of];
      }
      std::memcpy(term, &window, sizeof(window));
      term += sizeof(window);
      for (size_t lane = part; lane < part + width; lane += kLaneBytes) {
        uint8_t picked[kLaneBytes];
        for (size_t i = 0; i < kLaneBytes; ++i) {
          const uint32_t index = static_cast<uint32_t>(missing.of[lane + i]) - start;
          const bool within = index < static_cast<uint32_t>(width);
          picked[i] = within ? static_cast<uint8_t>(index) : kNoByte;
          sources.of[lane + i] = within ? kCovered : missing.of[lane + i];
        }
        std::memcpy(indices + lane, picked, kLaneBytes);
      }
    }
  }

  const ShuffleKernel& kernel_;
  const ByteMap& map_;
  TableArena& arena_;
  const size_t budget_;
  const size_t store_cost_;
  const size_t overhead_;  // of a store: more if it is wide, or if passes share a source
  const bool has_own_sources_;
  Span readable_;
  size_t cost_ = 0;
  int32_t strides_[kMaxVectorBytes] = {};
};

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
  const size_t cost = (steps * map.size >= kLaneBytes * 3 / 4 ? 2 : 3) * table->shuffle.window_cost;
  const bool is_one_store = shuffle.program.steps * map.size <= shuffle.table->shuffle.vector_bytes;
  if (is_one_store || cost * shuffle.program.steps >= group_cost * steps) return;

  // The exact group that ends a run is at least a lane long on both sides, so it takes in all that
  // the last overlapping group reads and writes.
  const uint8_t* begin = arena.top();
  ProgramWriter writer(table->shuffle, map, request, shuffle.program.steps, arena);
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

size_t MoveCost(size_t unit) {
  constexpr size_t kTypicalVector = 32;
  if (unit <= kTypicalVector && IsPowerOfTwo(unit)) return 2;
  const size_t store_bytes = std::min(kTypicalVector, FloorPowerOfTwo(unit));
  return DivideRoundingUp(unit, store_bytes) * (2 + MisalignmentCost(unit, store_bytes));
}

size_t DenseCopyCost(size_t unit, ptrdiff_t stride) {
  const bool is_one_wider_move =
      unit < 2 * kLaneBytes && !IsPowerOfTwo(unit) && stride >= Signed(unit);
  const size_t cost =
      is_one_wider_move ? 2 + MisalignmentCost(unit, 2 * FloorPowerOfTwo(unit)) : MoveCost(unit);
  return cost * kCacheLine / unit;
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
    ProgramWriter writer(kernel, map, request, steps, arena);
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
