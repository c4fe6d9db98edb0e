#include "src/planners/piece_plan.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/planners/tiling.h"

namespace spk {
namespace {

// What a kernel call should copy, to outweigh the call.
constexpr size_t kCallBytes = 512;
// Strips of a multiple of this many rows mostly end with a whole shuffle group.
constexpr size_t kRoundRows = 128;
constexpr size_t kMinTransposedRows = 64;

// In a joining shuffle's byte map, each piece has its own range of sources.
constexpr unsigned kOriginShift = 16;
constexpr size_t kMaxJoinedPieces = ByteMap::kMaxBytes;

bool SuitsTranspose(PiecePlan::Direction direction, size_t unit, size_t pieces) {
  if (unit == 0 || !HasTiles(unit)) return false;
  if (pieces <= kMaxChannels) return IsPowerOfTwo(unit);
  // Tiles of odd units read past their rows, which separate sources have no room for. Whole lanes
  // are joined as quickly one by one.
  return direction == PiecePlan::kSplit || (IsPowerOfTwo(unit) && unit < kLaneBytes);
}

uintptr_t AddressOfOrigin(const void* pieces, uint32_t origin) {
  return AddressOf(static_cast<const Piece*>(pieces)[origin >> kOriginShift].data) +
         origin % (1U << kOriginShift);
}

}  // namespace

void PiecePlan::Plan(const Cpu& cpu, Direction direction, const Piece* pieces, size_t count,
                     size_t rows, TableArena& arena) {
  direction_ = direction;
  pieces_ = pieces;
  count_ = count;
  rows_ = rows;
  row_bytes_ = pieces[count - 1].offset + pieces[count - 1].bytes;
  copier_.Reset(cpu, rows * row_bytes_);
  PlanTiles(cpu);

  shuffled_widths_ = 0;
  join_.table = nullptr;
  may_transpose_ = transposes_ = false;
  if (rows == 1 || rows * row_bytes_ < kMinShuffledBytes) return;
  PlanTranspose(cpu, arena);
  if (direction == kSplit) {
    PlanSplitShuffles(cpu, arena);  // an unwanted output rules the transpose out at setup
  } else {
    PlanJoinShuffle(cpu, arena);
  }
}

void PiecePlan::PlanTiles(const Cpu& cpu) {
  strip_rows_ = StepsWithin(cpu.tile_bytes, row_bytes_, rows_);
  window_bytes_ = row_bytes_;
  strips_ = windows_ = 1;
  if (rows_ * row_bytes_ <= cpu.tile_bytes) return;
  if (strip_rows_ > kRoundRows) strip_rows_ -= strip_rows_ % kRoundRows;
  // With very many narrow pieces, a tile is part of several rows and not all of one.
  const size_t rows_per_call = kCallBytes / DivideRoundingUp(row_bytes_, count_);
  strip_rows_ = std::clamp(rows_per_call, strip_rows_, rows_);
  strips_ = DivideRoundingUp(rows_, strip_rows_);
  if (row_bytes_ > ByteMap::kMaxBytes) {
    window_bytes_ = std::min(row_bytes_, RoundUp(2 * cpu.tile_bytes / strip_rows_, kCacheLine));
    windows_ = DivideRoundingUp(row_bytes_, window_bytes_);
  }
}

void PiecePlan::PlanTranspose(const Cpu& cpu, TableArena& arena) {
  const size_t unit = pieces_[0].bytes;
  if (count_ < 2 || count_ > TransposePlan::kMaxUncutSide || rows_ < kMinTransposedRows ||
      !SuitsTranspose(direction_, unit, count_) ||
      !std::all_of(pieces_, pieces_ + count_, [&](const Piece& p) { return p.bytes == unit; })) {
    return;
  }
  // As if the pieces lay end to end. Bind puts their real places into the plan's table.
  const auto row = Signed(row_bytes_);
  const auto piece = Signed(rows_ * unit);
  Nest nest;
  nest.Reset(unit);
  if (direction_ == kSplit) {
    nest.Wrap({rows_, row, Signed(unit)});
    nest.Wrap({count_, Signed(unit), piece});
  } else {
    nest.Wrap({count_, piece, Signed(unit)});
    nest.Wrap({rows_, Signed(unit), row});
  }
  transpose_.Plan(cpu, nest, rows_ * row_bytes_, 1, TransposePlan::kSeparateRows, arena);
  may_transpose_ = transposes_ = true;
}

void PiecePlan::PlanSplitShuffles(const Cpu& cpu, TableArena& arena) {
  uint32_t tried = 1;  // empty pieces need none
  for (const Piece* piece = pieces_; piece != pieces_ + count_; ++piece) {
    const size_t width = piece->bytes;
    if (width >= kLaneBytes || (tried >> width & 1) != 0) continue;
    tried |= 1U << width;
    by_width_[width] = MakeCopyShuffle(
        *cpu.move, width, nullptr, 0, {strip_rows_, Signed(row_bytes_), Signed(width)},
        rows_ * width, DenseCopyCost(width, Signed(row_bytes_)), arena);
    if (by_width_[width].table != nullptr) shuffled_widths_ |= 1U << width;
  }
}

void PiecePlan::PlanJoinShuffle(const Cpu& cpu, TableArena& arena) {
  // Wider pieces take a move or two each, which a shuffle's passes cannot beat.
  constexpr size_t kMaxMeanBytes = 13;
  if (row_bytes_ > std::min(ByteMap::kMaxBytes, kMaxMeanBytes * count_) ||
      count_ > kMaxJoinedPieces) {
    return;
  }
  ByteMap map;
  map.size = row_bytes_;
  size_t row_cost = 0;
  size_t narrowest = row_bytes_;
  for (size_t i = 0; i < count_; ++i) {
    const Piece& piece = pieces_[i];
    if (piece.bytes == 0) continue;
    row_cost += MoveCost(piece.bytes);
    narrowest = std::min(narrowest, piece.bytes);
    for (size_t at = 0; at < piece.bytes; ++at) {
      map.bytes[piece.offset + at] = {static_cast<int32_t>(i << kOriginShift | at),
                                      static_cast<int32_t>(piece.bytes)};
    }
  }
  const size_t rival_cost = may_transpose_ ? transpose_.Cost() : row_cost * kCacheLine / row_bytes_;
  join_ =
      MakeShuffle(*cpu.move, map, {{0, 0}, 0, strip_rows_, rows_ * row_bytes_, rival_cost}, arena);
  if (join_.table == nullptr) return;
  may_transpose_ = transposes_ = false;
  joinable_rows_ =
      rows_ - std::min(rows_, DivideRoundingUp(join_.table->shuffle.window_bytes, narrowest));
}

void PiecePlan::Bind() {
  if (join_.table != nullptr) BindWindows(join_, AddressOfOrigin, pieces_);
  transposes_ = may_transpose_ && std::all_of(pieces_, pieces_ + count_,
                                              [](const Piece& p) { return p.data != nullptr; });
  if (!transposes_) return;
  ptrdiff_t* offsets = direction_ == kSplit ? transpose_.TargetRows() : transpose_.SourceRows();
  for (size_t i = 0; i < count_; ++i) {
    offsets[i] = Signed(AddressOf(pieces_[i].data) - AddressOf(pieces_[0].data));
  }
}

void PiecePlan::Run(uint8_t* whole, size_t begin, size_t end) const {
  if (transposes_) {
    uint8_t* first = pieces_[0].data;
    return direction_ == kSplit ? transpose_.Run(whole, first, begin, end)
                                : transpose_.Run(first, whole, begin, end);
  }
  for (size_t tile = begin; tile < end; ++tile) {
    const size_t strip = windows_ == 1 ? tile : tile / windows_;
    const size_t column = (tile - strip * windows_) * window_bytes_;
    size_t row = strip * strip_rows_;
    const size_t last_row = std::min(row + strip_rows_, rows_);
    if (join_.table != nullptr && row < joinable_rows_) {
      const size_t joined = std::min(last_row, joinable_rows_) - row;
      if (join_.Takes(joined)) {
        join_.table->shuffle.gather(join_.program, row, whole + row * row_bytes_,
                                    {joined, 0, Signed(row_bytes_)});
        row += joined;
      }
    }
    if (row != last_row) {
      CopyPieces(whole, row, last_row - row, column, std::min(column + window_bytes_, row_bytes_));
    }
  }
  copier_.Finish();
}

// Copies bytes [begin, end) of `rows` rows, piece by piece.
void PiecePlan::CopyPieces(uint8_t* whole, size_t row, size_t rows, size_t begin,
                           size_t end) const {
  const Piece* last = pieces_ + count_;
  const Piece* piece = pieces_;
  if (begin != 0) {
    piece = std::partition_point(pieces_, last,
                                 [&](const Piece& p) { return p.offset + p.bytes <= begin; });
  }
  for (; piece != last && piece->offset < end; ++piece) {
    if (piece->data == nullptr) continue;
    const size_t first = std::max(begin, piece->offset);
    const size_t width = std::min(end, piece->offset + piece->bytes) - first;
    uint8_t* in_whole = whole + row * row_bytes_ + first;
    uint8_t* in_piece = piece->data + row * piece->bytes + (first - piece->offset);
    if (direction_ == kJoin) {
      copier_.Copy(in_piece, in_whole, width, {rows, Signed(piece->bytes), Signed(row_bytes_)},
                   kOnce);
      continue;
    }
    const Loop loop = {rows, Signed(row_bytes_), Signed(piece->bytes)};
    if (width == piece->bytes && width < kLaneBytes && (shuffled_widths_ >> width & 1) != 0) {
      copier_.Copy(by_width_[width], in_whole, in_piece, width, loop, kOnce);
    } else {
      copier_.Copy(in_whole, in_piece, width, loop, kOnce);
    }
  }
}

void PiecePlan::Describe(Text& text) const {
  if (transposes_) {
    transpose_.Describe(text);
  } else if (join_.table != nullptr) {
    join_.Describe(text);
  } else {
    text.Append("strips of %zu rows%s", strip_rows_, shuffled_widths_ != 0 ? " with shuffles" : "");
  }
  text.Append("; %zu pieces in %zu rows of %zu", count_, rows_, row_bytes_);
}

}  // namespace spk
