#include "src/planners/transpose_plan.h"

#include <algorithm>

#include "src/arithmetic.h"

namespace spk {
namespace {

constexpr size_t kStagingBytes = size_t{28} << 10;
constexpr size_t kStagedTileBytes = size_t{16} << 10;
// A side's table. The last tile may be longer by less than a vector.
constexpr size_t kMaxSide = 512;
static_assert(3 * (kMaxSide + 2 * kCacheLine) * sizeof(ptrdiff_t) <= TableArena::kBytes);

// A lane, or two unwanted channels of a lane each.
constexpr ptrdiff_t kMaxOverread = 2 * kLaneBytes;

// How many rows that lie `stride` apart can each keep a line in a typical L1 cache: its 8 ways
// repeat every 4 KiB.
size_t RowsThatFitCache(ptrdiff_t stride) {
  constexpr size_t kWayBytes = 4096;
  return 8 * kWayBytes >> __builtin_ctzl(static_cast<size_t>(stride) | kWayBytes);
}

ptrdiff_t* TakeTable(TableArena& arena, size_t entries) {
  return reinterpret_cast<ptrdiff_t*>(arena.Take(RoundUp(entries * sizeof(ptrdiff_t), 8)));
}

// The side of a square tile of about 16 KiB, in whole cache lines where the unit allows.
size_t SquareSide(size_t unit) {
  return unit == 1 ? 128 : unit <= 4 ? 64 : unit <= 16 ? 32 : unit <= 64 ? 16 : unit <= 256 ? 8 : 4;
}

}  // namespace

// The loops of one side of the matrix: contiguous on side `along`, and anything on the other.
class TransposePlan::Chain {
 public:
  Chain(const Nest& nest, size_t first, ptrdiff_t Loop::*along, uint64_t* taken)
      : nest_(nest), along_(along), taken_(*taken) {
    Add(first);
  }

  size_t length() const { return inner_length_ * last().count; }
  size_t inner_length() const { return inner_length_; }
  const Loop& first() const { return nest_.loops[loops_[0]]; }
  const Loop& last() const { return nest_.loops[loops_[depth_ - 1]]; }

  // Takes the loop that continues the side, if the side is short of `wanted` and there is one.
  bool Extend(size_t wanted) {
    if (length() >= wanted) return false;
    const size_t next = length() * static_cast<size_t>(nest_.loops[loops_[0]].*along_);
    for (size_t i = 0; i < nest_.depth; ++i) {
      if ((taken_ >> i & 1) == 0 && static_cast<size_t>(nest_.loops[i].*along_) == next) {
        inner_length_ = length();
        Add(i);
        return true;
      }
    }
    return false;
  }

  // Cuts the last loop so that the side is about `wanted` long, and never less than `least`. A side
  // that is little longer stays whole, up to `most`.
  void Cut(Tiling& tiling, size_t side, size_t wanted, size_t most, size_t least,
           size_t unit) const {
    if (length() <= std::max(wanted, std::min(wanted + wanted / 2, most)))
      return tiling.Cut(side, last(), last().count);
    const size_t line = IsPowerOfTwo(unit) && unit < kCacheLine ? kCacheLine / unit : kLaneBytes;
    if (wanted > line) wanted -= wanted % line;
    tiling.Cut(side, last(), wanted / inner_length_, DivideRoundingUp(least, inner_length_));
  }

  // The offsets on side `other` of the first `entries` positions.
  ptrdiff_t* MakeTable(ptrdiff_t Loop::*other, size_t entries, TableArena& arena) const {
    ptrdiff_t* table = TakeTable(arena, entries);
    table[0] = 0;
    for (size_t i = 0, filled = 1; i < depth_; ++i) {
      const Loop& loop = nest_.loops[loops_[i]];
      const size_t end = std::min(entries, filled * loop.count);
      const ptrdiff_t stride = loop.*other;
      if (filled == 1) {
        for (size_t at = 1; at < end; ++at) table[at] = Signed(at) * stride;
      } else {
        for (size_t at = filled; at < end; ++at) table[at] = table[at - filled] + stride;
      }
      filled = end;
    }
    return table;
  }

 private:
  void Add(size_t loop) {
    loops_[depth_++] = static_cast<uint8_t>(loop);
    taken_ |= uint64_t{1} << loop;
  }

  const Nest& nest_;
  ptrdiff_t Loop::*along_;
  uint64_t& taken_;
  size_t inner_length_ = 1;
  size_t depth_ = 0;
  uint8_t loops_[kMaxLoops];
};

void TransposePlan::Plan(const Cpu& cpu, const Nest& nest, size_t bytes, size_t across,
                         Buffers buffers, TableArena& arena) {
  const size_t unit = nest.unit;
  const Loop& down = nest.loops[0];
  copier_.Reset(cpu, bytes);
  matrix_.unit = unit;
  matrix_.source_step = nest.loops[across].source;
  matrix_.target_step = down.target;
  row_stride_ = down.source;
  reads_past_rows_ = writes_past_rows_ = false;
  min_rows_ = min_columns_ = 1;

  uint64_t taken = 0;
  Chain rows(nest, 0, &Loop::target, &taken);
  Chain columns(nest, across, &Loop::source, &taken);
  const bool has_channels = ChooseChannelKernel(cpu, down, nest.loops[across]);
  tiling_.Reset();
  if (nest.depth <= 3 && bytes < kMinShuffledBytes) {
    // One tile, and too small for longer sides to pay.
    matrix_.rows = down.count;
    matrix_.columns = nest.loops[across].count;
    matrix_.batch = nest.LoopOrOnce(3 - across);
    rows_per_step_ = columns_per_step_ = 1;
    staged_columns_ = matrix_.columns;
    if (!has_channels) ChooseTileKernel(cpu, matrix_.rows, matrix_.columns);
  } else {
    CutIntoTiles(cpu, nest, has_channels, rows, columns, taken);
  }
  matrix_.is_even = rows_per_step_ == 1 && columns_per_step_ == 1;

  const bool unzips = family_ == kUnzip;
  const bool stages = !has_channels && WantsStaging(nest.loops[across]);
  // A tile kernel finds evenly spaced rows from the first two entries.
  const bool needs_all = has_channels || !matrix_.is_even || stages || reads_past_rows_ ||
                         buffers == kSeparateRows || family_ == kUnits;
  matrix_.source_rows = source_rows_ =
      unzips ? nullptr : rows.MakeTable(&Loop::source, needs_all ? matrix_.rows : 2, arena);
  matrix_.target_rows = target_rows_ =
      family_ == kZip ? nullptr
                      : columns.MakeTable(&Loop::target, needs_all ? matrix_.columns : 2, arena);

  if (reads_past_rows_) {
    source_end_ = nest.SourceSpan().end - nest.source_offset;
    Span reach = {0, Signed(matrix_.columns * unit)};
    reach.Repeat(matrix_.batch.count, matrix_.batch.source);
    tile_reach_ =
        reach.end + (unzips ? Signed(matrix_.rows - 1) * row_stride_
                            : *std::max_element(source_rows_, source_rows_ + matrix_.rows));
  }
  staged_rows_ = nullptr;
  stream_tiles_ = nullptr;
  if (stages) PlanStaging(arena);
  if (stages && copier_.streams() && buffers == kOneBuffer) ChooseStreamKernel(cpu, nest);
}

void TransposePlan::CutIntoTiles(const Cpu& cpu, const Nest& nest, bool has_channels, Chain& rows,
                                 Chain& columns, const uint64_t& taken) {
  const size_t unit = nest.unit;
  const size_t tile_units = std::min(cpu.tile_bytes, kStagedTileBytes) / unit;
  // A side may be as long as the other leaves room for.
  const auto room_beside = [&](size_t other) {
    const size_t room = StepsWithin(tile_units, other, has_channels ? tile_units : kMaxSide);
    return std::max(room, SquareSide(unit));
  };
  if (!has_channels) {
    for (bool grew = nest.depth > 2; grew;) {
      Chain& shorter = rows.length() <= columns.length() ? rows : columns;
      Chain& longer = &shorter == &rows ? columns : rows;
      grew = shorter.Extend(room_beside(longer.length())) ||
             longer.Extend(room_beside(shorter.length()));
    }
    while (copier_.streams() && columns.Extend(2 * SquareSide(unit))) {
    }
    ChooseTileKernel(cpu, rows.length(), columns.length());
  }

  rows_per_step_ = rows.inner_length();
  columns_per_step_ = columns.inner_length();
  // Reads from memory want longer runs. The buffer then takes a tile in two parts.
  const size_t parts =
      copier_.streams() && !has_channels && columns.length() >= 2 * SquareSide(unit) ? 2 : 1;
  size_t wanted = std::max(room_beside(rows.length()), parts * SquareSide(unit));
  // Fewer columns are better than the buffer, as long as they span a cache line.
  const size_t fitting = RowsThatFitCache(columns.first().target);
  if (!has_channels && !copier_.streams() && fitting < wanted && fitting * unit >= kCacheLine)
    wanted = fitting;
  columns.Cut(tiling_, kColumns, wanted, kMaxSide, min_columns_, unit);
  matrix_.columns = tiling_.LongestSide(kColumns) * columns_per_step_;
  staged_columns_ = parts == 1 ? matrix_.columns
                               : std::max(DivideRoundingUp(matrix_.columns, parts), min_columns_);
  // Taking a whole side that is a little too long must leave room for the other.
  const size_t staged_rows =
      has_channels ? SIZE_MAX : (kStagingBytes / staged_columns_ - 2 * kLaneBytes) / unit;
  rows.Cut(tiling_, kRows, room_beside(staged_columns_), std::min(staged_rows, kMaxSide), min_rows_,
           unit);
  matrix_.rows = tiling_.LongestSide(kRows) * rows_per_step_;
  matrix_.batch = kOnce;
  Nest rest;
  rest.Reset(unit);
  for (size_t i = 1; i < nest.depth; ++i) {
    if ((taken >> i & 1) == 0) rest.Wrap(nest.loops[i]);
  }
  // Streamed stores may come in any order, but reads from memory are quickest in theirs.
  if (copier_.streams()) rest.SortBy(&Loop::source);
  for (size_t i = 0; i < rest.depth; ++i) {
    const Loop& loop = rest.loops[i];
    if (tiling_.tiles() == 1 && matrix_.batch.count == 1) {
      matrix_.batch = loop;
      tiling_.Cut(kBatch, loop,
                  StepsWithin(tile_units, matrix_.rows * matrix_.columns, loop.count));
    } else {
      tiling_.Walk(loop);
    }
  }
  matrix_.batch.count = tiling_.LongestSide(kBatch);
}

bool TransposePlan::ChooseChannelKernel(const Cpu& cpu, const Loop& down, const Loop& across) {
  const auto unit = Signed(matrix_.unit);
  if (matrix_.unit > kLaneBytes || !IsPowerOfTwo(unit)) return false;
  if (down.target != unit || across.source != unit) return false;
  const size_t index = __builtin_ctzl(matrix_.unit);
  const bool zips = down.count <= kMaxChannels && across.target == Signed(down.count) * unit;
  size_t pixel = across.count;  // in the source, where it may have more channels than are wanted
  while (pixel <= kMaxChannels && Signed(pixel) * unit != down.source) ++pixel;
  if (!zips && pixel > kMaxChannels) return false;

  for (const MoveKernels* table = cpu.move; table != nullptr; table = table->narrower) {
    table_name_ = table->name;
    if (zips) {
      const ChannelKernel& zip = table->zip[index][down.count - kMinChannels];
      if (zip.run != nullptr && across.count >= zip.min_pixels) {
        kernel_ = zip.run;
        family_ = kZip;
        min_columns_ = zip.min_pixels;
        return true;
      }
    }
    if (pixel <= kMaxChannels) {
      const ChannelKernel& unzip = table->unzip[index][pixel - kMinChannels];
      if (unzip.run != nullptr && down.count >= unzip.min_pixels) {
        kernel_ = unzip.run;
        family_ = kUnzip;
        min_rows_ = unzip.min_pixels;
        reads_past_rows_ = pixel > across.count;
        return true;
      }
    }
  }
  return false;
}

void TransposePlan::ChooseTileKernel(const Cpu& cpu, size_t rows, size_t columns) {
  const size_t unit = matrix_.unit;
  kernel_ = copier_.kernels().units;
  family_ = kUnits;
  table_name_ = cpu.move->name;
  if (unit > kMaxTileUnit || matrix_.source_step != Signed(unit) ||
      matrix_.target_step != Signed(unit)) {
    return;
  }
  const size_t index = TileIndex(unit);
  const bool widened = index >= kPlainUnits;
  const size_t side = unit <= 2 ? kLaneBytes >> (unit - 1) : unit <= 4 ? 4 : 2;
  for (const MoveKernels* table = cpu.move; table != nullptr; table = table->narrower) {
    const auto fits = [&](const TileKernel& kernel) {
      return kernel.run != nullptr && rows >= kernel.min_rows && columns >= kernel.min_columns;
    };
    const bool tall = fits(table->tall_tiles[index]);
    if (!tall && (widened || !fits(table->wide_tiles[index]))) continue;
    const TileKernel& kernel = tall ? table->tall_tiles[index] : table->wide_tiles[index];
    kernel_ = kernel.run;
    family_ = tall ? kTallTiles : kWideTiles;
    table_name_ = table->name;
    // No tile of a side that is long enough may come out narrow.
    min_rows_ = std::max<size_t>(kernel.min_rows, std::min(rows, side));
    min_columns_ = std::max<size_t>(kernel.min_columns, std::min(columns, side));
    reads_past_rows_ = widened || columns < side;
    writes_past_rows_ = widened || rows < side;
    return;
  }
}

// Streaming without the buffer lets reads and writes overlap, but needs whole cache lines.
void TransposePlan::ChooseStreamKernel(const Cpu& cpu, const Nest& nest) {
  // The kernel comes back to each source line four times, so the caches must hold a tile's rows.
  constexpr ptrdiff_t kConflictingStride = 2048;
  const size_t unit = matrix_.unit;
  if (family_ != kTallTiles || reads_past_rows_ || row_stride_ % kConflictingStride == 0) return;
  // Every tile's rows, and every step to another row, must be whole lines.
  size_t sizes = (tiling_.LongestSide(kRows) | tiling_.ShortestSide(kRows)) * rows_per_step_ * unit;
  for (size_t i = 0; i < nest.depth; ++i) {
    if (nest.loops[i].target > Signed(rows_per_step_ * unit) || nest.loops[i].target < 0)
      sizes |= nest.loops[i].target;
  }
  if (sizes % kCacheLine != 0) return;
  for (const MoveKernels* table = cpu.move; table != nullptr && stream_tiles_ == nullptr;
       table = table->narrower) {
    stream_tiles_ = table->streamed_tiles[TileIndex(unit)];
  }
}

bool TransposePlan::WantsStaging(const Loop& across) const {
  const size_t row_bytes = matrix_.rows * matrix_.unit;
  const bool conflicts = family_ != kUnits && matrix_.columns > RowsThatFitCache(across.target) &&
                         row_bytes >= kCacheLine;
  const bool streams = copier_.streams() && matrix_.target_step == Signed(matrix_.unit);
  return writes_past_rows_ || conflicts || streams;
}

void TransposePlan::PlanStaging(TableArena& arena) {
  // A later tile along the rows must not find its row's start overwritten by the row before.
  const bool needs_gaps = !IsPowerOfTwo(matrix_.unit) && writes_past_rows_;
  staged_pitch_ = matrix_.rows * matrix_.unit + (needs_gaps ? kLaneBytes : 0);
  if (staged_pitch_ * staged_columns_ * matrix_.batch.count + kLaneBytes > kStagingBytes) {
    if (writes_past_rows_) {
      kernel_ = copier_.kernels().units;
      family_ = kUnits;
      reads_past_rows_ = writes_past_rows_ = false;
    }
    return;
  }
  staged_rows_ = TakeTable(arena, matrix_.columns);
  has_even_source_ = rows_per_step_ == 1;
  target_is_dense_ = true;
  for (size_t i = 0; i < matrix_.columns; ++i) {
    staged_rows_[i] = Signed(i * staged_pitch_);
    target_is_dense_ &= staged_rows_[i] == target_rows_[i];
  }
}

size_t TransposePlan::Cost() const {
  constexpr size_t kMatrixCost = 16;
  constexpr size_t kStagingCost = 5;
  const size_t unit = matrix_.unit;
  const size_t units = matrix_.rows * matrix_.columns;
  size_t cost = kMatrixCost;
  if (family_ == kUnits) {
    cost += units * MoveCost(unit) + matrix_.columns * kMatrixCost / 2;
  } else if (family_ == kZip || family_ == kUnzip) {
    cost = units * unit / kLaneBytes;
  } else {
    // Whole tiles are paid for, at about three loads a lane, and more for the four rounds of bytes.
    const size_t slot = unit == 3 ? 4 : unit > 4 ? 8 : unit;
    const size_t side = kLaneBytes / slot;
    const size_t lanes = RoundUp(matrix_.rows, side) * DivideRoundingUp(matrix_.columns, side);
    cost += lanes * (unit == 1 && min_rows_ <= side && min_columns_ <= side ? 5 : 3);
  }
  if (writes_past_rows_ && !target_is_dense_)
    cost += matrix_.columns * MoveCost(matrix_.rows * unit);
  return cost * kCacheLine / (units * unit) + (writes_past_rows_ ? kStagingCost : 0);
}

Matrix TransposePlan::MatrixAt(const TileCursor& tile) const {
  Matrix matrix = matrix_;
  if (tiling_.tiles() == 1) return matrix;
  matrix.rows = tile.Side(kRows) * rows_per_step_;
  matrix.columns = tile.Side(kColumns) * columns_per_step_;
  matrix.batch.count = tile.Side(kBatch);
  return matrix;
}

void TransposePlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  if (stream_tiles_ != nullptr && AddressOf(target) % kCacheLine == 0)
    return RunStreamed(source, target, begin, end);
  if (staged_rows_ != nullptr) return RunStaged(source, target, begin, end);
  if (tiling_.tiles() == 1) return Transpose(source, 0, target, matrix_);
  TileCursor tile(tiling_, begin);
  for (size_t i = begin; i < end; ++i, tile.Next()) {
    Transpose(source, tile.source(), target + tile.target(), MatrixAt(tile));
  }
}

void TransposePlan::RunStreamed(const uint8_t* source, uint8_t* target, size_t begin,
                                size_t end) const {
  TileCursor tile(tiling_, begin);
  for (size_t i = begin; i < end; ++i) {
    const Matrix matrix = MatrixAt(tile);
    const ptrdiff_t position = tile.source();
    uint8_t* to = target + tile.target();
    tile.Next();
    stream_tiles_(source + position, to, matrix, tile.source() - position);
  }
  copier_.Finish();
}

// Not inlined, so that only staged plans have the buffer on their stack.
__attribute__((noinline)) void TransposePlan::RunStaged(const uint8_t* source, uint8_t* target,
                                                        size_t begin, size_t end) const {
  alignas(kCacheLine) uint8_t buffer[kStagingBytes];
  TileCursor tile(tiling_, begin);
  for (size_t i = begin; i < end; ++i) {
    const Matrix matrix = MatrixAt(tile);
    const ptrdiff_t position = tile.source();
    uint8_t* to = target + tile.target();
    tile.Next();

    Matrix part = matrix;
    part.target_rows = staged_rows_;
    part.is_even = has_even_source_;
    for (size_t done = 0; done < matrix.columns; done += part.columns) {
      part.columns = std::clamp(matrix.columns - done, min_columns_, staged_columns_);
      done = std::min(done, matrix.columns - part.columns);
      part.batch.target = Signed(part.columns * staged_pitch_);
      const ptrdiff_t start = position + Signed(done) * matrix.source_step;
      if (copier_.streams() && matrix.unit < kCacheLine) {
        TransposeAndFetch(source, start, buffer, part, tile.source() - position);
      } else {
        Transpose(source, start, buffer, part);
      }
      Unstage(buffer, part, to, target_rows_ + done);
    }
  }
  copier_.Finish();
}

void TransposePlan::Unstage(const uint8_t* buffer, const Matrix& staged, uint8_t* target,
                            const ptrdiff_t* target_rows) const {
  const size_t row_bytes = staged.rows * staged.unit;
  const Loop batch = {staged.batch.count, staged.batch.target, matrix_.batch.target};
  if (target_is_dense_ && row_bytes == staged_pitch_) {
    return copier_.Copy(buffer, target + target_rows[0], row_bytes * staged.columns, batch, kOnce);
  }
  // Each row is one unit of a matrix with one row.
  const bool streams = copier_.streams() && row_bytes >= kMinStreamedUnit;
  (streams ? copier_.kernels().stream_units : copier_.kernels().units)(
      buffer, target,
      {staged_rows_, target_rows, 1, staged.columns, row_bytes, Signed(staged_pitch_), 0, batch,
       false});
}

void TransposePlan::Transpose(const uint8_t* source, ptrdiff_t position, uint8_t* target,
                              const Matrix& matrix) const {
  if (!reads_past_rows_ || source_end_ - position - tile_reach_ >= kMaxOverread) {
    kernel_(source + position, target, matrix);
    return;
  }
  Matrix one = matrix;
  one.batch = kOnce;
  for (size_t b = 0; b < matrix.batch.count; ++b) {
    const ptrdiff_t start = position + Signed(b) * matrix.batch.source;
    TransposeAtEnd(source + start, source_end_ - start, target + Signed(b) * matrix.batch.target,
                   one);
  }
}

// A tile is too many short streams for a hardware prefetcher. So this goes a few rows at a time,
// and first asks for as many rows of the next tile.
void TransposePlan::TransposeAndFetch(const uint8_t* source, ptrdiff_t position, uint8_t* target,
                                      const Matrix& matrix, ptrdiff_t ahead) const {
  const size_t row_bytes = (matrix.columns - 1) * matrix.source_step + matrix.unit;
  const size_t group = RoundUp(8, min_rows_);
  Matrix part = matrix;
  for (size_t row = 0; row < matrix.rows; row += part.rows) {
    part.rows = matrix.rows - row < 2 * group ? matrix.rows - row : group;
    for (size_t b = 0; b < matrix.batch.count; ++b) {
      for (size_t r = row; r < row + part.rows; ++r) {
        const uintptr_t start =
            AddressOf(source) + position + ahead + b * matrix.batch.source + source_rows_[r];
        for (uintptr_t line = start - start % kCacheLine; line < start + row_bytes;
             line += kCacheLine)
          PrefetchToL2(line);
      }
    }
    // Evenly spaced rows count from the first.
    part.source_rows = source_rows_ + (matrix.is_even ? 0 : row);
    Transpose(source, position + (matrix.is_even ? source_rows_[row] : 0),
              target + row * matrix.unit, part);
  }
}

// The rows that end too near the source's end are copied unit by unit.
void TransposePlan::TransposeAtEnd(const uint8_t* source, ptrdiff_t room, uint8_t* target,
                                   Matrix matrix) const {
  const ptrdiff_t last_start = room - Signed(matrix.columns * matrix.unit) - kMaxOverread;
  const size_t rows = matrix.rows;
  size_t safe = 0;
  if (source_rows_ != nullptr) {
    while (safe < rows && source_rows_[safe] <= last_start) ++safe;
  } else if (last_start >= 0) {
    safe = std::min<size_t>(rows, last_start / row_stride_ + 1);
  }
  if (safe < std::max<size_t>(min_rows_, 2)) safe = 0;
  matrix.rows = safe;
  if (safe != 0) kernel_(source, target, matrix);
  if (safe == rows) return;

  target += safe * matrix.unit;
  matrix.rows = rows - safe;
  if (source_rows_ != nullptr) {
    matrix.source_rows += safe;
  } else {
    static constexpr ptrdiff_t kFirstRow = 0;
    source += Signed(safe) * row_stride_;
    matrix.source_rows = &kFirstRow;
    matrix.batch = {matrix.rows, row_stride_, Signed(matrix.unit)};
    matrix.rows = 1;
  }
  copier_.kernels().units(source, target, matrix);
}

void TransposePlan::Describe(Text& text) const {
  static constexpr const char* kNames[] = {"units", "tall tiles", "wide tiles", "zip", "unzip"};
  text.Append("%s/%s on %zux%zux%zu%s", kNames[family_], table_name_, matrix_.batch.count,
              matrix_.rows, matrix_.columns,
              staged_rows_ == nullptr    ? ""
              : stream_tiles_ != nullptr ? " streamed"
              : copier_.streams()        ? " staged and streamed"
                                         : " staged");
}

}  // namespace spk
