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

class ProgramWriter {
 public:
  ProgramWriter(const ShuffleKernel& kernel, const ByteMap& map, const ShuffleRequest& request,
                size_t steps, TableArena& arena)
      : kernel_(kernel),
        map_(map),
        arena_(arena),
        budget_(request.rival_cost * steps * map.size / kCacheLine),
        store_cost_(2 + MisalignmentCost(steps * map.size, kernel.vector_bytes)) {
    Span readable = request.readable;
    readable.Repeat(steps, request.stride);
    last_window_ = request.readable.empty()
                       ? kCovered
                       : static_cast<int32_t>(readable.end - kernel.window_bytes);
  }

  // Covers the group's bytes [begin, end), which lie `shift` further on in the target. Returns
  // false if the program gets too slow or too long.
  bool Cover(size_t begin, size_t end, size_t shift) {
    const size_t vector = kernel_.vector_bytes;
    for (size_t at = begin; at < end; at += vector) {
      const size_t first = std::min(at, end - vector);
      if (!AddStore(first, first + shift)) return false;
    }
    return true;
  }

 private:
  bool AddStore(size_t first, size_t target) {
    uint8_t* record = arena_.Take(sizeof(ShuffleStore) + kernel_.vector_bytes);
    if (record == nullptr) return false;
    size_t uncovered = ReadMap(first, record + sizeof(ShuffleStore));
    ShuffleStore store = {static_cast<int32_t>(target), 0};
    for (; uncovered != 0; ++store.terms) {
      uint8_t* term = arena_.Take(TermBytes(kernel_));
      if (term == nullptr) return false;
      uncovered -= WriteTerm(term);
    }
    std::memcpy(record, &store, sizeof(store));
    const size_t loads = store.terms * kernel_.vector_bytes / kernel_.window_bytes;
    // Each load comes with a shuffle, and a wide vector with the work of joining its windows.
    const size_t overhead = kernel_.vector_bytes > kLaneBytes ? 2 : 1;
    cost_ += std::max(3 * loads * kernel_.window_cost / 2, store_cost_) + overhead;
    return cost_ < budget_;
  }

  // Notes the source of each byte of a vector, and returns how many have one.
  size_t ReadMap(size_t first, uint8_t* constants) {
    auto step = static_cast<int32_t>(first / map_.size);
    size_t at = first % map_.size;
    size_t sourced = 0;
    for (size_t i = 0; i < kernel_.vector_bytes; ++i) {
      const ByteMap::Byte byte = map_.bytes[at];
      constants[i] = byte.is_constant() ? static_cast<uint8_t>(byte.source) : 0;
      sources_[i] = byte.is_constant() ? kCovered : byte.source + step * byte.stride;
      strides_[i] = byte.stride;
      sourced += byte.is_constant() ? 0 : 1;
      if (++at == map_.size) {
        at = 0;
        ++step;
      }
    }
    return sourced;
  }

  // Each window starts at the lowest byte that its part of the vector still lacks. Returns how
  // many bytes the term covers.
  size_t WriteTerm(uint8_t* term) {
    const size_t width = kernel_.window_bytes;
    uint8_t* indices = term + TermBytes(kernel_) - kernel_.vector_bytes;
    // A part that lacks nothing must still read somewhere.
    const int32_t* anywhere = std::min_element(sources_, sources_ + kernel_.vector_bytes);
    const ShuffleWindow spare = WindowAt(anywhere);
    size_t covered = 0;
    for (size_t part = 0; part < kernel_.vector_bytes; part += width) {
      const int32_t* lowest = std::min_element(sources_ + part, sources_ + part + width);
      const ShuffleWindow window = *lowest != kCovered ? WindowAt(lowest) : spare;
      std::memcpy(term + part / width * sizeof(window), &window, sizeof(window));
      for (size_t i = part; i < part + width; ++i) {
        const bool within = sources_[i] < window.source + Signed(width);
        indices[i] = within ? static_cast<uint8_t>(sources_[i] - window.source) : kNoByte;
        sources_[i] = within ? kCovered : sources_[i];
        covered += within ? 1 : 0;
      }
    }
    return covered;
  }

  ShuffleWindow WindowAt(const int32_t* source) const {
    const int32_t start = std::min(*source, last_window_);
    return {start, static_cast<uint32_t>(strides_[source - sources_]),
            static_cast<uint32_t>(start)};
  }

  const ShuffleKernel& kernel_;
  const ByteMap& map_;
  TableArena& arena_;
  const size_t budget_;
  const size_t store_cost_;
  size_t cost_ = 0;
  int32_t last_window_;
  int32_t sources_[kMaxVectorBytes] = {};
  int32_t strides_[kMaxVectorBytes] = {};
};

}  // namespace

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
      return {table, {begin, arena.top(), steps}};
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
}

}  // namespace spk
