// Plans the segments of a split or a join. A tile is a strip of rows that fits the L1 cache.
#include "src/planners/segments/segment_plan.h"

namespace spk {

void SegmentPlan::PlanPieces(const Cpu& cpu, bool splits, const Piece* pieces, size_t count,
                             size_t rows, TableArena& arena) {
  const size_t row_bytes = pieces[count - 1].offset + pieces[count - 1].bytes;
  ResetPad(spk_pad_constant, 1, nullptr);
  pieces_ = pieces;
  piece_count_ = count;
  splits_ = splits;
  axes_[0] = {row_bytes, 0, 0, 1, 1};
  axes_[1] = {rows, 0, 0, 1, row_bytes};
  depth_ = 2;
  cut_level_ = 0;
  Reset(cpu);
  if (bytes() < kMinShuffledBytes) return CutIntoTiles(row_bytes, 1, rows, 1);

  const size_t transpose_cost = PlanTranspose(rows);
  if (!splits && rows != 1) PlanJoinShuffle(rows, transpose_cost, arena);

  // With very many narrow pieces, a tile is part of enough rows to outweigh a call for each piece.
  constexpr size_t kCallBytes = 512;
  constexpr size_t kRoundRows = 128;  // so that a strip mostly ends with a whole group or block
  const size_t mean_bytes = DivideRoundingUp(row_bytes, count);
  const bool is_one_pass = row_kernel_ == kTranspose && count <= kMaxChannels && !mover_.streams &&
                           bytes() >= 8 * kOnePassTileBytes;
  const size_t tile_bytes = is_one_pass ? kOnePassTileBytes : TileBytesFor(cpu, mean_bytes);
  size_t strip = StepsWithin(tile_bytes, row_bytes, rows);
  if (strip > kRoundRows && strip != rows) strip -= strip % kRoundRows;
  strip = std::clamp(kCallBytes / mean_bytes / (row_kernel_ == kTranspose ? 2 : 1), strip, rows);
  size_t range = std::max(tile_bytes, 2 * cpu.tuning.tile_bytes) / strip;
  if (row_kernel_ == kTranspose) {
    const MoveKernel& kernel = *transposer_.kernel;
    const size_t round = std::max<size_t>(kernel.block_rows, kernel.block_columns);
    const size_t least_rows =
        std::max<size_t>(splits ? kernel.min_rows : kernel.min_columns, round);
    const size_t least_pieces =
        std::max<size_t>(splits ? kernel.min_columns : kernel.min_rows, round);
    CutIntoTiles(RoundUp(range, round * mean_bytes), least_pieces * mean_bytes,
                 RoundUp(strip, round), least_rows);
  } else {
    CutIntoTiles(row_kernel_ == kJoinShuffle ? row_bytes : RoundUp(range, kCacheLine), 1, strip, 1);
  }

  if (!splits && rows != 1) ChooseUnpacking(mean_bytes);

  // Also beside a transpose, which an unwanted output rules out at run time.
  uint32_t widths = 1;  // that have been tried
  for (const Piece* piece = pieces; splits && piece != pieces + count; ++piece) {
    const size_t width = piece->bytes;
    if (width >= kLaneBytes || (widths >> width & 1) != 0) continue;
    widths |= 1U << width;
    AddSegmentShuffle(width, {strip, Signed(row_bytes), Signed(width)}, rows * width, arena);
  }
}

Matrix SegmentPlan::MatrixOfPieces(const void* table, size_t pieces, size_t rows) const {
  const size_t unit = pieces_[0].bytes;
  const Rows of_pieces = {table, 0};
  const Rows of_whole = {nullptr, Signed(axes_[0].extent)};
  return splits_
             ? Matrix{of_whole, of_pieces, rows, pieces, unit, Signed(unit), Signed(unit), kOnce, 0}
             : Matrix{of_pieces,    of_whole,     pieces, rows, unit,
                      Signed(unit), Signed(unit), kOnce,  0};
}

// Returns its line cost, or SIZE_MAX if the pieces are no transpose.
size_t SegmentPlan::PlanTranspose(size_t rows) {
  const Cpu& cpu = *mover_.cpu;
  const size_t unit = pieces_[0].bytes;
  if (piece_count_ < 2 || rows < 2 || unit > kLaneBytes ||
      !std::all_of(pieces_, pieces_ + piece_count_,
                   [&](const Piece& p) { return p.bytes == unit; })) {
    return SIZE_MAX;
  }
  const Matrix matrix = MatrixOfPieces(pieces_, piece_count_, rows);
  const MoveKernel* kernel = SelectChannels(cpu, matrix);
  // Separate sources have no room to read past. Whole lanes are joined as quickly one by one.
  if (kernel == nullptr && piece_count_ > kMaxChannels && (splits_ || unit < kLaneBytes)) {
    kernel = SelectSquares(cpu, matrix, splits_, true);
  }
  if (kernel == nullptr || (!splits_ && kernel->overread != 0)) return SIZE_MAX;
  row_kernel_ = kTranspose;
  transposer_ = {&cpu, kernel, 0};
  return MatrixLineCost(cpu, *kernel, matrix);
}

void SegmentPlan::PlanJoinShuffle(size_t rows, size_t rival_cost, TableArena& arena) {
  // Wider pieces take a move or two each, which a shuffle's passes cannot beat.
  constexpr size_t kMaxMeanBytes = 13;
  const Cpu& cpu = *mover_.cpu;
  const size_t row_bytes = axes_[0].extent;
  if (row_bytes > std::min(ByteMap::kMaxBytes, kMaxMeanBytes * piece_count_) ||
      piece_count_ > ByteMap::kMaxBytes) {
    return;
  }
  uint16_t strides[ByteMap::kMaxBytes];
  size_t row_cost = 0;
  size_t narrowest = row_bytes;
  size_t filled = 0;
  for (size_t i = 0; i < piece_count_; ++i) {
    strides[i] = static_cast<uint16_t>(pieces_[i].bytes);
    if (strides[i] == 0) continue;
    row_cost += UnitCost(cpu, strides[i]);
    narrowest = std::min<size_t>(narrowest, strides[i]);
    ++filled;
  }
  // To a quote, the pieces are equal units that lie far apart.
  const size_t mean_bytes = DivideRoundingUp(row_bytes, filled);
  const Loop apart = {filled, 1 << ByteMap::kPieceShift, 0};
  ShuffleRequest request = {
      mean_bytes, &apart,  1,
      row_bytes,  {0, 0},  Signed(mean_bytes),
      rows,       bytes(), std::min(rival_cost, row_cost * kCacheLine / row_bytes)};
  request.piece_strides = strides;
  const ShuffleQuote quote = QuoteShuffle(cpu, request);
  if (quote.kernel == nullptr) return;
  ByteMap map;
  for (size_t i = 0; i < piece_count_; ++i) {
    for (size_t at = 0; at < strides[i]; ++at) {
      map.sources[pieces_[i].offset + at] = static_cast<int32_t>(i << ByteMap::kPieceShift | at);
    }
  }
  if (!row_shuffle_.Plan(cpu, request, quote, map, arena)) return;
  row_kernel_ = kJoinShuffle;
  joinable_rows_ =
      rows -
      std::min(rows, DivideRoundingUp(row_shuffle_.kernel()->shuffle.window_bytes, narrowest));
}

}  // namespace spk
