#include "src/planners/shuffle_writer.h"

#include <algorithm>
#include <cstring>

#include "src/base/arithmetic.h"

namespace spk {

ShuffleWriter::ShuffleWriter(const ShuffleKernel& kernel, const ByteMap& map,
                             const ShuffleRequest& request, size_t steps, TableArena& arena)
    : kernel_(kernel),
      map_(map),
      arena_(arena),
      term_bytes_(kernel.vector_bytes / kernel.window_bytes * sizeof(ShuffleWindow) +
                  kernel.vector_bytes),
      has_own_sources_(request.readable.empty()),
      budget_(DivideRoundingUp(request.rival_cost * steps * map.size, kCacheLine)),
      store_cost_(2 + MisalignmentCost(steps * map.size, kernel.vector_bytes)),
      readable_(has_own_sources_ ? Span{0, kCovered} : request.readable) {
  readable_.Repeat(steps, request.stride);
  // Wide stores cost more, and more again where several passes wait for the same source.
  if (kernel.vector_bytes > kLaneBytes) {
    overhead_ = steps * map.size > kernel.vector_bytes && !has_own_sources_ ? 3 : 2;
  }
}

bool ShuffleWriter::Cover(size_t begin, size_t end, size_t shift) {
  const size_t vector = kernel_.vector_bytes;
  for (size_t at = begin; at < end; at += vector) {
    const size_t first = std::min(at, end - vector);
    if (!AddStore(first, vector, first + shift)) return false;
  }
  return true;
}

bool ShuffleWriter::AddStore(size_t first, size_t bytes, size_t target) {
  uint8_t* record = arena_.Take(sizeof(ShuffleStore) + kernel_.vector_bytes);
  if (record == nullptr) return false;
  Sources sources = ReadMap(first, bytes, record + sizeof(ShuffleStore));
  ShuffleStore store = {static_cast<int32_t>(target), 0, ChooseLoading(sources)};
  for (; sources.Lowest(0, kernel_.vector_bytes) != kCovered; ++store.terms) {
    uint8_t* term = arena_.Take(term_bytes_);
    if (term == nullptr) return false;
    WriteTerm(store.loading, sources, term);
  }
  std::memcpy(record, &store, sizeof(store));
  // Terms that do not fit the registers take further passes over scattered lines of the source.
  constexpr size_t kTermsInOnePass = 4;
  const size_t later =
      has_own_sources_ ? 0 : std::max<size_t>(store.terms, kTermsInOnePass) - kTermsInOnePass;
  cost_ += std::max(TermsCost(store.loading, store.terms) + later, store_cost_) + overhead_;
  return cost_ < budget_;
}

// Lane by lane, which the compiler turns into vector code.
int32_t ShuffleWriter::Sources::Lowest(size_t first, size_t count) const {
  int32_t lowest = kCovered;
  for (size_t lane = first; lane < first + count; lane += kLaneBytes) {
    for (size_t i = 0; i < kLaneBytes; ++i) lowest = std::min(lowest, of[lane + i]);
  }
  return lowest;
}

ShuffleWriter::Sources ShuffleWriter::ReadMap(size_t first, size_t bytes, uint8_t* constants) {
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

ShuffleWriter::Loading ShuffleWriter::ChooseLoading(const Sources& sources) const {
  Loading best = ShuffleStore::kEachWindow;
  if (kernel_.window_bytes == kernel_.vector_bytes) return best;
  size_t cheapest = TermsCost(best, CountTerms(best, sources, kMaxVectorBytes));
  const bool may_read_vector = !has_own_sources_ && readable_.size() >= kernel_.vector_bytes;
  for (const Loading loading : {ShuffleStore::kRepeatedWindow, ShuffleStore::kAdjacentWindows}) {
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
size_t ShuffleWriter::CountTerms(Loading loading, Sources sources, size_t most) const {
  uint8_t term[2 * sizeof(ShuffleWindow) + kMaxVectorBytes];
  size_t terms = 0;
  for (; terms < most && sources.Lowest(0, kernel_.vector_bytes) != kCovered; ++terms) {
    WriteTerm(loading, sources, term);
  }
  return terms;
}

// Each load comes with a shuffle, and separate windows with the work of joining them.
size_t ShuffleWriter::TermsCost(Loading loading, size_t terms) const {
  if (kernel_.window_bytes == kernel_.vector_bytes) return 3 * terms * kernel_.window_cost / 2;
  return terms * (loading == ShuffleStore::kEachWindow ? 3 : 2);
}

// At the lowest byte that is still missing, or as near to it as may be read.
int32_t ShuffleWriter::WindowStart(Loading loading, const Sources& sources, size_t part) const {
  const size_t width = kernel_.window_bytes;
  const size_t vector = kernel_.vector_bytes;
  if (loading == ShuffleStore::kAdjacentWindows) {
    const ptrdiff_t lowest =
        std::min<ptrdiff_t>(sources.Lowest(0, width), sources.Lowest(width, width) - Signed(width));
    const ptrdiff_t first = std::clamp(lowest, readable_.begin, readable_.end - Signed(vector));
    return static_cast<int32_t>(first + Signed(part));
  }
  int32_t lowest = loading == ShuffleStore::kEachWindow ? sources.Lowest(part, width) : kCovered;
  // A part that lacks nothing must still read somewhere.
  if (lowest == kCovered) lowest = sources.Lowest(0, vector);
  return static_cast<int32_t>(std::min<ptrdiff_t>(lowest, readable_.end - Signed(width)));
}

// Also marks the bytes that the term covers.
void ShuffleWriter::WriteTerm(Loading loading, Sources& sources, uint8_t* term) const {
  const size_t width = kernel_.window_bytes;
  uint8_t* indices = term + term_bytes_ - kernel_.vector_bytes;
  const Sources missing = sources;
  for (size_t part = 0; part < kernel_.vector_bytes; part += width) {
    const int32_t start = WindowStart(loading, missing, part);
    ShuffleWindow window = {start, 0, static_cast<uint32_t>(start)};
    if (has_own_sources_) {
      const int32_t* first = std::find(missing.of, missing.of + kMaxVectorBytes, start);
      window.stride = strides_[first - missing.of];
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

}  // namespace spk
