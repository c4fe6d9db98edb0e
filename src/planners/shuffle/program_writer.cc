#include "src/planners/shuffle/program_writer.h"

#include <cstring>

namespace spk {
namespace {

constexpr size_t kMaxVectorBytes = 64;
constexpr size_t kMaxWindows = 2;
constexpr int32_t kDone = ByteMap::kConstant;

// The sources of one lane of a store. A byte that a term or a constant has supplied is kDone or
// more.
struct Lane {
  Quad quads[4];

  int32_t Lowest() const {
    const auto lower = [](Quad a, Quad b) { return a < b ? a : b; };
    const Quad low = lower(lower(quads[0], quads[1]), lower(quads[2], quads[3]));
    return std::min(std::min(low[0], low[1]), std::min(low[2], low[3]));
  }

  // INT32_MIN if all are done.
  int32_t Highest() const {
    const auto higher = [](Quad a, Quad b) { return ((b < kDone) & (b > a)) ? b : a; };
    Quad high = Quad{} + INT32_MIN;
    for (const Quad quad : quads) high = higher(high, quad);
    return std::max(std::max(high[0], high[1]), std::max(high[2], high[3]));
  }

  // Marks the bytes that lie in a window as done, and returns their indices.
  Lane Take(int32_t start, size_t window_bytes) {
    using Unsigned = uint32_t __attribute__((vector_size(sizeof(Quad))));
    Lane indices;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const auto index = Quad(Unsigned(quads[i]) - static_cast<uint32_t>(start));
      const Quad is_within = (index & -static_cast<int32_t>(window_bytes)) == 0;
      indices.quads[i] = is_within ? index : Quad{} + kNoByte;
      quads[i] = is_within ? Quad{} + kDone : quads[i];
    }
    return indices;
  }

  Lane Constants() const {
    Lane values;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) values.quads[i] = quads[i] & (quads[i] >= kDone);
    return values;
  }

  void StoreLowBytes(uint8_t* target) const {
    using Words = int32_t __attribute__((vector_size(4 * kLaneBytes)));
    using Halves = int16_t __attribute__((vector_size(2 * kLaneBytes)));
    using Bytes = int8_t __attribute__((vector_size(kLaneBytes)));
    Words words;
    std::memcpy(&words, quads, sizeof(words));
    const auto bytes = __builtin_convertvector(__builtin_convertvector(words, Halves), Bytes);
    std::memcpy(target, &bytes, sizeof(bytes));
  }
};

}  // namespace

struct ProgramWriter::Missing {
  Lane lanes[kMaxVectorBytes / kLaneBytes];
};

ProgramWriter::ProgramWriter(const Cpu& cpu, const MoveKernel& kernel,
                             const ShuffleRequest& request, const ByteMap& group, TableArena& arena)
    : cpu_(cpu),
      kernel_(kernel),
      request_(request),
      group_(group),
      arena_(arena),
      vector_bytes_(kernel.block_columns),
      window_bytes_(kernel.shuffle.window_bytes),
      windows_(vector_bytes_ == window_bytes_ ? 1 : kMaxWindows),
      budget_(DivideRoundingUp(request.rival_cost * group.size, kCacheLine)),
      readable_(request.readable) {
  assert(windows_ * window_bytes_ == vector_bytes_);
  readable_.Repeat(group.size / request.step_bytes, request.stride);
  readable_.end = request.piece_strides != nullptr ? kDone : readable_.end + Signed(request.slack);
}

bool ProgramWriter::Cover(size_t begin, size_t end, size_t shift) {
  for (size_t at = begin; at < end; at += vector_bytes_) {
    const size_t first = std::min(at, end - vector_bytes_);
    if (!AddStore(first, vector_bytes_, first + shift)) return false;
    // The stores to come are unlikely to be much cheaper.
    if (2 * cost_ * group_.size > 3 * budget_ * (at + vector_bytes_)) return false;
  }
  return true;
}

bool ProgramWriter::AddStore(size_t first, size_t bytes, size_t target) {
  uint8_t* record = arena_.Take(sizeof(ShuffleStore) + vector_bytes_);
  if (record == nullptr) return false;
  Missing missing;
  for (size_t lane = 0; lane < vector_bytes_ / kLaneBytes; ++lane) {
    std::memcpy(&missing.lanes[lane], group_.sources + first + lane * kLaneBytes, sizeof(Lane));
    for (size_t i = bytes; i < kLaneBytes; ++i) missing.lanes[0].quads[i / 4][i % 4] = kDone;
    missing.lanes[lane].Constants().StoreLowBytes(record + sizeof(ShuffleStore) +
                                                  lane * kLaneBytes);
  }
  const Loading loading = windows_ == 1 ? ShuffleStore::kEachWindow : ChooseLoading(missing);
  const size_t terms = AddTerms(loading, missing, vector_bytes_, true);
  if (terms == SIZE_MAX) return false;
  const ShuffleStore store = {static_cast<int32_t>(target), static_cast<uint16_t>(terms), loading};
  std::memcpy(record, &store, sizeof(store));
  cost_ += StoreCost(cpu_, kernel_, group_.size, TermsCost(kernel_, loading, terms));
  return cost_ < budget_;
}

ShuffleStore::Loading ProgramWriter::ChooseLoading(const Missing& missing) {
  const int32_t lowest[] = {missing.lanes[0].Lowest(), missing.lanes[1].Lowest()};
  const int32_t highest[] = {missing.lanes[0].Highest(), missing.lanes[1].Highest()};
  const bool may_read_vector =
      request_.piece_strides == nullptr && readable_.size() >= vector_bytes_;
  // Most stores need one term, which the ends of each lane's sources show without counting.
  for (const Loading loading :
       {ShuffleStore::kRepeatedWindow, ShuffleStore::kAdjacentWindows, ShuffleStore::kEachWindow}) {
    const auto holds = [&](size_t window) {
      const int32_t start = WindowStart(loading, lowest, window);
      return start <= lowest[window] && highest[window] < int64_t{start} + Signed(window_bytes_);
    };
    if ((loading != ShuffleStore::kAdjacentWindows || may_read_vector) && holds(0) && holds(1))
      return loading;
  }
  // Counting terms takes longer than writing them, so a count serves while it stays true.
  if (counted_terms_ != 0 && AddTerms(counted_loading_, missing, counted_terms_, false) != SIZE_MAX)
    return counted_loading_;
  Loading best = ShuffleStore::kEachWindow;
  counted_terms_ = AddTerms(best, missing, vector_bytes_, false);
  size_t cheapest = TermsCost(kernel_, best, counted_terms_);
  for (const Loading loading : {ShuffleStore::kRepeatedWindow, ShuffleStore::kAdjacentWindows}) {
    if (loading == ShuffleStore::kAdjacentWindows && !may_read_vector) continue;
    const size_t terms =
        AddTerms(loading, missing, (cheapest - 1) / TermsCost(kernel_, loading, 1), false);
    if (terms == SIZE_MAX || TermsCost(kernel_, loading, terms) >= cheapest) continue;
    best = loading;
    counted_terms_ = terms;
    cheapest = TermsCost(kernel_, loading, terms);
  }
  counted_loading_ = best;
  return best;
}

// Returns how many terms supply the missing bytes, or SIZE_MAX if `most` do not, or do not fit.
size_t ProgramWriter::AddTerms(Loading loading, const Missing& missing, size_t most,
                               bool writes) const {
  const size_t lanes = vector_bytes_ / kLaneBytes;
  Missing left;
  for (size_t lane = 0; lane < lanes; ++lane) left.lanes[lane] = missing.lanes[lane];
  for (size_t terms = 0;; ++terms) {
    int32_t lowest[kMaxWindows] = {kDone, kDone};
    for (size_t lane = 0; lane < lanes; ++lane) {
      int32_t& of_window = lowest[lane & (windows_ - 1)];
      of_window = std::min(of_window, left.lanes[lane].Lowest());
    }
    if (std::min(lowest[0], lowest[1]) == kDone) return terms;
    if (terms == most) return SIZE_MAX;
    uint8_t* term =
        writes ? arena_.Take(windows_ * sizeof(ShuffleWindow) + vector_bytes_) : nullptr;
    if (writes && term == nullptr) return SIZE_MAX;
    for (size_t lane = 0; lane < lanes; ++lane) {
      const size_t window = lane & (windows_ - 1);
      const int32_t start = WindowStart(loading, lowest, window);
      const Lane indices = left.lanes[lane].Take(start, window_bytes_);
      if (!writes) continue;
      ShuffleWindow record = {start, 0, 0};
      if (request_.piece_strides != nullptr) {
        const auto piece = static_cast<uint16_t>(start >> ByteMap::kPieceShift);
        record = {start - (piece << ByteMap::kPieceShift), piece, request_.piece_strides[piece]};
      }
      std::memcpy(term + window * sizeof(record), &record, sizeof(record));
      indices.StoreLowBytes(term + windows_ * sizeof(record) + lane * kLaneBytes);
    }
  }
}

// At the lowest byte that is still missing, or as near to it as may be read.
int32_t ProgramWriter::WindowStart(Loading loading, const int32_t* lowest, size_t window) const {
  const ptrdiff_t width = Signed(window_bytes_);
  if (loading == ShuffleStore::kAdjacentWindows) {
    const ptrdiff_t first = std::clamp(std::min<ptrdiff_t>(lowest[0], lowest[1] - width),
                                       readable_.begin, readable_.end - 2 * width);
    return static_cast<int32_t>(first + Signed(window) * width);
  }
  // A window that lacks nothing must still read somewhere.
  const bool is_own = loading == ShuffleStore::kEachWindow && lowest[window] != kDone;
  const int32_t start = is_own ? lowest[window] : std::min(lowest[0], lowest[1]);
  return static_cast<int32_t>(std::min<ptrdiff_t>(start, readable_.end - width));
}

}  // namespace spk
