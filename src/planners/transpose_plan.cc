#include "src/planners/transpose_plan.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/planners/matrix_side.h"

namespace spk {
namespace {

// A side's table. The last tile may be longer by less than a cache line.
constexpr size_t kMaxSide = 512;
static_assert(3 * (kMaxSide + 2 * kCacheLine) * sizeof(ptrdiff_t) <= TableArena::kBytes);

// Below these, the source is in a cache so near that prefetching gains less than it costs. Between
// the calls of a kernel it costs more than inside one.
constexpr size_t kMinFetchedBytes = size_t{512} << 10;
constexpr size_t kMinBytesFetchedBetweenCalls = size_t{4} << 20;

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
  matrix_.ahead = 0;
  row_stride_ = down.source;

  route_ = kDirect;
  stream_tiles_ = nullptr;
  tiling_.Reset();
  ChooseUnitKernel(cpu);
  ChooseChannelKernel(cpu, down, nest.loops[across]);
  if (bytes < kMinShuffledBytes && buffers == kOneBuffer && PlanOneCall(cpu, nest, across)) return;

  uint64_t taken = 0;
  MatrixSide rows(nest, 0, &Loop::target, &taken);
  MatrixSide columns(nest, across, &Loop::source, &taken);
  if (!has_channels()) {
    if (nest.depth > 2) ExtendSides(cpu, rows, columns);
    ChooseTileKernel(cpu, rows.length(), columns.length());
    ChooseRoute(cpu, rows, columns, buffers);
  }
  rows_per_step_ = rows.inner_length();
  columns_per_step_ = columns.inner_length();
  CutIntoTiles(cpu, nest, rows, columns, buffers);
  has_even_source_ = rows_per_step_ == 1;
  matrix_.is_even = has_even_source_ && columns_per_step_ == 1;
  fetches_ = !has_channels() && matrix_.columns * unit >= kCacheLine &&
             bytes >= (route_ == kDirect ? kMinFetchedBytes : kMinBytesFetchedBetweenCalls);

  const bool unzips = family_ == kUnzip;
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
  if (route_ == kZipped) PlanZipping(arena);
  if (route_ == kStaged) PlanStaging(cpu, arena);
  if (buffers != kOneBuffer) return;
  if (route_ == kStaged && copier_.streams()) ChooseStreamKernel(cpu, nest);
  if (route_ == kDirect && bytes >= cpu.uncached_bytes / 2) ChooseTilesAlongTarget(cpu);
}

// Sides and tables for a small tensor would take longer to plan than it takes to copy.
bool TransposePlan::PlanOneCall(const Cpu& cpu, const Nest& nest, size_t across) {
  if (nest.depth > 3) return false;
  const Loop& down = nest.loops[0];
  const Loop& along = nest.loops[across];
  if (family_ == kUnits) ChooseTileKernel(cpu, down.count, along.count);
  if (family_ == kUnits || reads_past_rows_ || writes_past_rows_) {
    if (!has_channels()) ChooseUnitKernel(cpu);
    return false;
  }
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

TransposePlan::TileShape TransposePlan::ChooseShape(const Cpu& cpu) const {
  constexpr size_t kTileBytes = size_t{16} << 10;
  const size_t square = SquareSide(matrix_.unit) * matrix_.unit;
  // Memory is quickest at long reads, which a prefetch then keeps in the L2 cache.
  if (copier_.streams() && !has_channels()) {
    const size_t bytes = matrix_.unit < kCacheLine ? 4 * kTileBytes : kTileBytes;
    return {bytes, std::max(2 * square, 16 * kCacheLine), std::max(square, 4 * kCacheLine)};
  }
  if (route_ == kZipped) {
    return {kBufferBytes * 7 / 8, (matrix_.unit == 1 ? 3 : 4) * kCacheLine, kCacheLine};
  }
  const size_t bytes = std::min(cpu.tile_bytes, kTileBytes);
  if (family_ == kTallTiles && route_ == kDirect) return {bytes, 4 * kCacheLine, kCacheLine};
  return {bytes, square, square};
}

// A side may be as long as the other leaves room for.
void TransposePlan::ExtendSides(const Cpu& cpu, MatrixSide& rows, MatrixSide& columns) const {
  const TileShape shape = ChooseShape(cpu);
  const auto extend = [&](MatrixSide& side, const MatrixSide& other) {
    const size_t run = &side == &rows ? shape.target_run : shape.source_run;
    const size_t room = StepsWithin(shape.bytes, other.length() * matrix_.unit, kMaxSide);
    return side.Extend(std::clamp(run / matrix_.unit, room, kMaxSide));
  };
  for (bool grew = true; grew;) {
    MatrixSide& shorter = rows.length() <= columns.length() ? rows : columns;
    MatrixSide& longer = &shorter == &rows ? columns : rows;
    grew = extend(shorter, longer) || extend(longer, shorter);
  }
}

void TransposePlan::CutSides(const Cpu& cpu, const MatrixSide& rows, const MatrixSide& columns,
                             Buffers buffers) {
  const size_t unit = matrix_.unit;
  const size_t line = DivideRoundingUp(kCacheLine, unit);
  const TileShape shape = ChooseShape(cpu);
  const size_t longest = has_channels() ? shape.bytes : kMaxSide;
  const auto room_beside = [&](size_t other, size_t run) {
    return std::clamp(run / unit, StepsWithin(shape.bytes, other * unit, longest), longest);
  };

  // A side that is little longer stays whole, unless it has a buffer to fit.
  const auto cut = [&](const MatrixSide& side, Side name, size_t length, size_t least) {
    if (buffers == kSeparateRows) length = std::max(length, kMaxUncutSide);
    side.Cut(tiling_, name, length, route_ == kZipped ? length : kMaxSide, least, unit);
    return tiling_.LongestSide(name) * side.inner_length();
  };

  size_t wanted = room_beside(rows.length(), shape.source_run);
  // Target lines that a tile fills only in part must stay in the cache for the tile below.
  const bool stacks = IsPowerOfTwo(unit) && row_stride_ % kConflictingStride != 0 &&
                      rows_per_step_ * columns_per_step_ == 1;
  const bool fills_lines = family_ == kTallTiles && (unit <= 2 || stacks);
  if (route_ == kDirect && !has_channels() && !fills_lines && buffers == kOneBuffer) {
    wanted = std::min(wanted, std::max(columns.RowsThatFit(&Loop::target), line));
  }
  matrix_.columns = cut(columns, kColumns, wanted, min_columns_);

  wanted = room_beside(matrix_.columns, shape.target_run);
  // The unit kernel comes back to a source line for each of its units.
  if (family_ == kUnits && unit < kCacheLine) {
    wanted = std::min(wanted, std::max(rows.RowsThatFit(&Loop::source), line));
  }
  if (route_ == kStaged) wanted = StepsWithin(kBufferBytes / 2, unit, wanted);
  if (copier_.streams()) wanted = std::min(RoundUp(wanted, rows_per_step_), longest);
  matrix_.rows = cut(rows, kRows, wanted, min_rows_);
}

// If the matrices are whole, a tile is a batch of them.
void TransposePlan::CutIntoTiles(const Cpu& cpu, const Nest& nest, const MatrixSide& rows,
                                 const MatrixSide& columns, Buffers buffers) {
  Nest rest;
  rest.Reset(nest.unit);
  for (size_t i = 1; i < nest.depth; ++i) {
    if (rows.IsFree(i)) rest.Wrap(nest.loops[i]);
  }
  // Streamed stores may come in any order, but reads from memory are quickest in theirs.
  if (copier_.streams()) rest.SortBy(&Loop::source);
  const Loop long_loop = rows.length() > kMaxSide ? rows.last() : rest.LoopOrOnce(0);
  const size_t visits = tiling_.WalkInterleaved(long_loop, rest, cpu.tile_bytes);
  CutSides(cpu, rows, columns, buffers);

  matrix_.batch = kOnce;
  if (tiling_.tiles() == visits) {
    matrix_.batch =
        tiling_.CutOuter(kBatch, rest, matrix_.rows * matrix_.columns * nest.unit, cpu.tile_bytes);
  } else {
    tiling_.WalkFrom(rest, 0);
  }
  matrix_.batch.count = tiling_.LongestSide(kBatch);
}

void TransposePlan::PlanZipping(TableArena& arena) {
  // An odd number of lines, so that the buffer's own rows do not conflict.
  buffer_pitch_ = RoundUp(matrix_.columns * matrix_.unit * zipped_rows_, kCacheLine) | kCacheLine;
  const size_t most = (kBufferBytes - kLaneBytes) / buffer_pitch_;
  if (most * zipped_rows_ < min_rows_) {
    route_ = kDirect;
    return;
  }
  buffered_rows_ = most * zipped_rows_;
  const size_t rows = std::min(most, matrix_.rows / zipped_rows_);
  buffer_rows_ = arena.TakeOffsets(rows);
  for (size_t i = 0; i < rows; ++i) buffer_rows_[i] = Signed(i * buffer_pitch_);
}

void TransposePlan::PlanStaging(const Cpu& cpu, TableArena& arena) {
  buffer_pitch_ = matrix_.rows * matrix_.unit;
  const size_t most = (kBufferBytes - kLaneBytes) / (buffer_pitch_ * matrix_.batch.count);
  if (most < min_columns_) {
    route_ = kDirect;
    if (writes_past_rows_) ChooseUnitKernel(cpu);
    return;
  }
  staged_columns_ = matrix_.columns;
  if (most < matrix_.columns) staged_columns_ = std::max(FloorPowerOfTwo(most), min_columns_);
  buffer_rows_ = arena.TakeOffsets(staged_columns_);
  for (size_t i = 0; i < staged_columns_; ++i) buffer_rows_[i] = Signed(i * buffer_pitch_);
  target_is_dense_ = true;
  for (size_t i = 0; i < matrix_.columns; ++i) {
    target_is_dense_ &= target_rows_[i] == Signed(i * buffer_pitch_);
  }
}

void TransposePlan::Describe(Text& text) const {
  static constexpr const char* kNames[] = {"units", "tall tiles", "wide tiles", "zip", "unzip"};
  text.Append("%s/%s on %zux%zux%zu%s", kNames[family_], table_name_, matrix_.batch.count,
              matrix_.rows, matrix_.columns,
              route_ == kDirect          ? ""
              : route_ == kZipped        ? " zipped"
              : stream_tiles_ != nullptr ? " streamed"
              : copier_.streams()        ? " staged and streamed"
                                         : " staged");
}

}  // namespace spk
