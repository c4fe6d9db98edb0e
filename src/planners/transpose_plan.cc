#include "src/planners/transpose_plan.h"

#include <algorithm>

#include "src/arithmetic.h"
#include "src/planners/matrix_side.h"

namespace spk {
namespace {

constexpr size_t kStagedTileBytes = size_t{16} << 10;
// A side's table. The last tile may be longer by less than a vector.
constexpr size_t kMaxSide = 512;
static_assert(3 * (kMaxSide + 2 * kCacheLine) * sizeof(ptrdiff_t) <= TableArena::kBytes);

// How many rows that lie `stride` apart can each keep a line in a typical L1 cache: its 8 ways
// repeat every 4 KiB.
size_t RowsThatFitCache(ptrdiff_t stride) {
  constexpr size_t kWayBytes = 4096;
  return 8 * kWayBytes >> __builtin_ctzl(static_cast<size_t>(stride) | kWayBytes);
}

// In a tile kernel, which widens odd units.
size_t UnitsPerLane(size_t unit) { return unit == 1 ? 16 : unit == 2 ? 8 : unit <= 4 ? 4 : 2; }

// The side of a square tile of about 16 KiB, in whole cache lines where the unit allows.
size_t SquareSide(size_t unit) {
  return unit == 1 ? 128 : unit <= 4 ? 64 : unit <= 16 ? 32 : unit <= 64 ? 16 : unit <= 256 ? 8 : 4;
}

}  // namespace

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
  family_ = kUnits;

  staged_rows_ = nullptr;
  stream_tiles_ = nullptr;
  tiling_.Reset();
  const bool has_channels = ChooseChannelKernel(cpu, down, nest.loops[across]);
  if (bytes < kMinShuffledBytes && buffers == kOneBuffer && PlanOneCall(cpu, nest, across)) return;

  uint64_t taken = 0;
  MatrixSide rows(nest, 0, &Loop::target, &taken);
  MatrixSide columns(nest, across, &Loop::source, &taken);
  CutIntoTiles(cpu, nest, buffers, rows, columns);
  matrix_.is_even = rows_per_step_ == 1 && columns_per_step_ == 1;

  const bool unzips = family_ == kUnzip;
  const bool stages = !has_channels && WantsStaging(nest.loops[across]);
  matrix_.source_rows = source_rows_ =
      unzips ? nullptr : rows.MakeTable(&Loop::source, matrix_.rows, arena);
  matrix_.target_rows = target_rows_ =
      family_ == kZip ? nullptr : columns.MakeTable(&Loop::target, matrix_.columns, arena);

  if (reads_past_rows_) {
    source_end_ = nest.SourceSpan().end - nest.source_offset;
    Span reach = {0, Signed(matrix_.columns * unit)};
    reach.Repeat(matrix_.batch.count, matrix_.batch.source);
    tile_reach_ =
        reach.end + (unzips ? Signed(matrix_.rows - 1) * row_stride_
                            : *std::max_element(source_rows_, source_rows_ + matrix_.rows));
  }
  if (stages) PlanStaging(arena);
  if (stages && copier_.streams() && buffers == kOneBuffer) ChooseStreamKernel(cpu, nest);
}

// Sides and tables for a small tensor would take longer to plan than it takes to copy.
bool TransposePlan::PlanOneCall(const Cpu& cpu, const Nest& nest, size_t across) {
  if (nest.depth > 3) return false;
  const Loop& down = nest.loops[0];
  const Loop& along = nest.loops[across];
  if (family_ == kUnits) ChooseTileKernel(cpu, down.count, along.count);
  if (family_ == kUnits || reads_past_rows_ || writes_past_rows_) return false;
  for (size_t i = 0; i < kMaxChannels; ++i) {
    first_source_rows_[i] = Signed(i * down.source);
    first_target_rows_[i] = Signed(i * along.target);
  }
  matrix_.source_rows = first_source_rows_;
  matrix_.target_rows = first_target_rows_;
  matrix_.rows = down.count;
  matrix_.columns = along.count;
  matrix_.batch = nest.LoopOrOnce(3 - across);
  matrix_.is_even = true;
  return true;
}

void TransposePlan::CutIntoTiles(const Cpu& cpu, const Nest& nest, Buffers buffers,
                                 MatrixSide& rows, MatrixSide& columns) {
  const bool has_channels = family_ == kZip || family_ == kUnzip;
  const size_t unit = nest.unit;
  const size_t tile_units = std::min(cpu.tile_bytes, kStagedTileBytes) / unit;
  // A side may be as long as the other leaves room for.
  const auto room_beside = [&](size_t other) {
    const size_t room = StepsWithin(tile_units, other, has_channels ? tile_units : kMaxSide);
    return std::max(room, SquareSide(unit));
  };
  if (!has_channels) {
    for (bool grew = nest.depth > 2; grew;) {
      MatrixSide& shorter = rows.length() <= columns.length() ? rows : columns;
      MatrixSide& longer = &shorter == &rows ? columns : rows;
      grew = shorter.Extend(room_beside(longer.length())) ||
             longer.Extend(room_beside(shorter.length()));
    }
    for (bool grew = copier_.streams(); grew;) grew = columns.Extend(2 * SquareSide(unit));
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
  if (!has_channels && !copier_.streams() && buffers == kOneBuffer && fitting < wanted &&
      fitting * unit >= kCacheLine) {
    wanted = fitting;
  }
  columns.Cut(tiling_, kColumns, wanted, kMaxSide, min_columns_, unit);
  matrix_.columns = tiling_.LongestSide(kColumns) * columns_per_step_;
  staged_columns_ = parts == 1 ? matrix_.columns
                               : std::max(DivideRoundingUp(matrix_.columns, parts), min_columns_);
  // Taking a whole side that is a little too long must leave room for the other.
  const size_t staged_rows =
      has_channels ? SIZE_MAX : (kStagingBytes / staged_columns_ - 2 * kLaneBytes) / unit;
  size_t wanted_rows = room_beside(staged_columns_);
  // The unit kernel comes back to a source line for each of its units.
  if (family_ == kUnits && unit < kCacheLine) {
    wanted_rows = std::min(wanted_rows, std::max(RowsThatFitCache(row_stride_), kCacheLine / unit));
  }
  rows.Cut(tiling_, kRows, wanted_rows, std::min(staged_rows, kMaxSide), min_rows_, unit);
  matrix_.rows = tiling_.LongestSide(kRows) * rows_per_step_;
  TileOtherLoops(nest, rows, tile_units);
}

// If the matrices are whole, a tile is a batch of them.
void TransposePlan::TileOtherLoops(const Nest& nest, const MatrixSide& side, size_t tile_units) {
  matrix_.batch = kOnce;
  Nest rest;
  rest.Reset(nest.unit);
  for (size_t i = 1; i < nest.depth; ++i) {
    if (side.IsFree(i)) rest.Wrap(nest.loops[i]);
  }
  // Streamed stores may come in any order, but reads from memory are quickest in theirs.
  if (copier_.streams()) rest.SortBy(&Loop::source);
  if (tiling_.tiles() == 1) {
    matrix_.batch = tiling_.CutOuter(kBatch, rest, 0, matrix_.rows * matrix_.columns * nest.unit,
                                     tile_units * nest.unit);
  } else {
    tiling_.WalkFrom(rest, 0);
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
  reads_past_rows_ = writes_past_rows_ = false;
  min_rows_ = min_columns_ = 1;
  table_name_ = cpu.move->name;
  if (unit > kMaxTileUnit || matrix_.source_step != Signed(unit) ||
      matrix_.target_step != Signed(unit)) {
    return;
  }
  const size_t index = TileIndex(unit);
  const bool widened = index >= kPlainUnits;
  const size_t side = UnitsPerLane(unit);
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
    if (nest.loops[i].target > Signed(rows_per_step_ * unit) || nest.loops[i].target < 0) {
      sizes |= nest.loops[i].target;
    }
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
  staged_rows_ = arena.TakeOffsets(matrix_.columns);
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
    const size_t side = UnitsPerLane(unit);
    const size_t lanes = RoundUp(matrix_.rows, side) * DivideRoundingUp(matrix_.columns, side);
    cost += lanes * (unit == 1 && min_rows_ <= side && min_columns_ <= side ? 5 : 3);
  }
  if (writes_past_rows_ && !target_is_dense_) {
    cost += matrix_.columns * MoveCost(matrix_.rows * unit);
  }
  return cost * kCacheLine / (units * unit) + (writes_past_rows_ ? kStagingCost : 0);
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
