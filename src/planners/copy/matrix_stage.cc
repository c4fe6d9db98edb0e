// A Stage whose tiles are matrices. The rows start as the target's innermost loop and the columns
// as the crossing loop, and each side takes further loops until it spans whole cache lines.
#include "src/planners/copy/stage.h"

namespace spk {
namespace {

// In bytes: a tile's size, and how long its rows should be at least.
struct TileShape {
  size_t bytes;
  size_t source_row;
  size_t target_row;
};

// Without a kernel, the shape that any could use.
TileShape ShapeFor(const Job& job, size_t unit, const MoveKernel* kernel, bool streams) {
  const Tuning& tuning = job.cpu.tuning;
  // Memory is quickest at long rows, and the next tile's source waits in the L2 cache.
  if (streams) {
    return {std::min<size_t>(tuning.l2.bytes / 6, 128 << 10), std::max(8 * kCacheLine, 16 * unit),
            std::max(16 * kCacheLine, 8 * unit)};
  }
  const size_t bytes =
      job.reads_scratch ? Scratch::kBytes : std::min<size_t>(tuning.tile_bytes, 16 << 10);
  if (kernel != nullptr && kernel->block_rows * unit >= 2 * kLaneBytes) {
    return {bytes, 4 * kCacheLine, kCacheLine};
  }
  const size_t side = unit == 1 ? 128 : unit <= 4 ? 64 : unit <= 16 ? 32 : 16;
  return {bytes, side * unit, side * unit};
}

// The longest that a side with a table may be cut, so that both tables fit. The last tile may be
// longer by a kernel's least, and a streamed one reads a line further.
size_t LongestTable(const TableArena& arena) {
  constexpr size_t kSpare = kCacheLine + kLaneBytes;
  const size_t entries = std::min<size_t>(arena.room() / (2 * sizeof(ptrdiff_t)), 512);
  return entries >= kSpare + 2 * kCacheLine ? entries - kSpare : 0;
}

Matrix MatrixOf(const Nest& nest, const StageQuote& quote) {
  return {quote.rows.Outline(),
          quote.columns.Outline(),
          quote.rows.length(),
          quote.columns.length(),
          nest.unit,
          nest.loops[quote.crossing].source,
          nest.loops[0].target,
          kOnce,
          0};
}

// Whether so few source rows can wait in the L2 cache that a streamed tile has to be short.
bool AreCrowded(const MatrixSide& rows, const Tuning& tuning) {
  return rows.RowsThatFit(tuning.l2) < 2 * kCacheLine;
}

// The shorter side grows first, to `longest` or as far as the other leaves room for in a tile.
void ExtendSides(const Job& job, const Nest& nest, size_t longest, StageQuote& quote) {
  const Tuning& tuning = job.cpu.tuning;
  const TileShape shape = ShapeFor(job, nest.unit, nullptr, job.streams);
  MatrixSide& rows = quote.rows;
  MatrixSide& columns = quote.columns;
  const auto extend = [&](MatrixSide& side, const MatrixSide& other) {
    // Target rows of under a lane must stay evenly spaced, so that each can spill into the next.
    if (&side == &columns && rows.length() * nest.unit < kLaneBytes && longest > kMaxChannels &&
        columns.length() * nest.unit >= 2 * kLaneBytes) {
      return false;
    }
    if (&side == &rows && job.streams && tuning.streams_crowded_rows &&
        rows.length() * nest.unit >= 2 * kCacheLine && AreCrowded(rows, tuning)) {
      return false;
    }
    const size_t row_bytes = &side == &rows ? shape.target_row : shape.source_row;
    const size_t room = StepsWithin(shape.bytes, other.length() * nest.unit, longest);
    return side.Extend(nest, other, std::clamp(row_bytes / nest.unit, room, longest));
  };
  for (bool grew = nest.depth > 2 && longest != 0; grew;) {
    MatrixSide& shorter = rows.length() <= columns.length() ? rows : columns;
    MatrixSide& longer = &shorter == &rows ? columns : rows;
    grew = extend(shorter, longer) || extend(longer, shorter);
  }
}

const MoveKernel* SelectStreamed(const Cpu& cpu, const Nest& nest, const StageQuote& quote,
                                 const Matrix& matrix) {
  size_t starts = matrix.rows * matrix.unit;  // of target rows, all ORed
  for (size_t i = 0; i < nest.depth; ++i) starts |= quote.rows.Has(i) ? 0 : nest.loops[i].target;
  if (starts % kLaneBytes != 0) return nullptr;
  if (quote.kernel == cpu.units) {
    return nest.unit % kLaneBytes == 0 ? Select(*cpu.move, MoveKey(MoveRole::kStreamedUnits))
                                       : nullptr;
  }
  // The streamed kernel comes back to each source line four times, and alternates between target
  // rows, which memory may be slow at if they lie a multiple of a page apart.
  const bool is_crowded =
      AreCrowded(quote.rows, cpu.tuning) || matrix.target_rows.stride % 4096 == 0;
  if (is_crowded && !cpu.tuning.streams_crowded_rows) return nullptr;
  return Select(*cpu.move, MoveKey(MoveRole::kStreamedTranspose, nest.unit),
                {matrix.rows, matrix.columns});
}

}  // namespace

void Stage::QuoteMatrix(const Job& job, const Nest& nest, StageQuote& quote) {
  const Cpu& cpu = job.cpu;
  const size_t unit = nest.unit;
  const size_t longest = LongestTable(job.arena);
  quote.rows = {nest, 0, &Loop::target, &Loop::source};
  quote.columns = {nest, quote.crossing, &Loop::source, &Loop::target};
  quote.streamed_kernel = nullptr;
  ExtendSides(job, nest, std::min(longest, kMaxChannels), quote);
  Matrix matrix = MatrixOf(nest, quote);
  quote.kernel = SelectChannels(cpu, matrix);
  quote.has_channels = quote.kernel != nullptr;
  if (!quote.has_channels) {
    ExtendSides(job, nest, longest, quote);
    matrix = MatrixOf(nest, quote);
    // Kernels work on a line's worth of one buffer's rows, and half as many of the other's.
    const size_t source_bytes = quote.rows.RowsThatFit(cpu.tuning.l1) * unit;
    const size_t target_bytes = quote.columns.RowsThatFit(cpu.tuning.l1) * unit;
    quote.kernel = SelectSquares(cpu, matrix, true, source_bytes > kCacheLine);
    if (quote.kernel == nullptr) quote.kernel = cpu.units;
    if (job.streams && matrix.target_step == Signed(unit)) {
      quote.streamed_kernel = SelectStreamed(cpu, nest, quote, matrix);
      // A box of many short loops has target rows that are too short to stream.
      const bool has_short_rows = nest.depth > 3 && nest.loops[0].count * unit < 4 * kCacheLine &&
                                  matrix.target_rows.stride % 4096 == 0;
      quote.wants_unpack = quote.streamed_kernel == nullptr && unit < kCacheLine && !has_short_rows;
    } else if (quote.kernel != cpu.units && matrix.rows * unit >= kCacheLine) {
      quote.wants_pack =
          matrix.columns * unit >= kLaneBytes &&
          (source_bytes < kCacheLine / 2 || std::max(source_bytes, target_bytes) <= kCacheLine);
      quote.wants_unpack =
          !quote.wants_pack && target_bytes < std::min(kCacheLine, matrix.columns * unit);
    }
  }
  quote.line_cost = MatrixLineCost(cpu, *quote.kernel, matrix);
}

void Stage::PlanMatrices(const Job& job, const Nest& nest, const StageQuote& quote) {
  const Tuning& tuning = job.cpu.tuning;
  const MatrixSide& rows = quote.rows;
  Matrix& matrix = matrices_.matrix = MatrixOf(nest, quote);
  matrices_.mover = {&job.cpu, quote.kernel, 0};
  matrices_.streamed_kernel = quote.streamed_kernel;
  matrices_.rows_per_step = rows.inner_length();
  matrices_.columns_per_step = quote.columns.inner_length();

  Nest rest;
  rest.Reset(nest.unit);
  for (size_t i = 1; i < nest.depth; ++i) {
    if (!rows.Has(i) && !quote.columns.Has(i)) rest.Wrap(nest.loops[i]);
  }
  // Streamed stores may come in any order, but reads from memory are quickest in theirs.
  if (job.streams) rest.SortBy(&Loop::source);
  tiling_.Reset();
  const size_t visits = tiling_.WalkInterleaved(
      rows.length() > 512 ? rows.last() : rest.LoopOrOnce(0), rest, tuning.tile_bytes);
  CutSides(job, quote);
  // If the matrices are whole, a tile is a batch of them.
  if (tiling_.tiles() == visits) {
    matrix.batch = tiling_.CutOuter(kBatch, rest, matrix.rows * matrix.columns * nest.unit,
                                    job.reads_scratch ? Scratch::kBytes : tuning.tile_bytes);
    matrix.batch.count = tiling_.MostSteps(kBatch);
  } else {
    tiling_.WalkFrom(rest, 0);
  }
  ptrdiff_t highest_column = 0;
  matrix.source_rows =
      rows.MakeRows(matrix.rows + kLaneBytes, job.arena, &matrices_.mover.highest_row);
  matrix.target_rows = quote.columns.MakeRows(matrix.columns, job.arena, &highest_column);
  matrices_.fetches = !job.reads_scratch &&
                      job.bytes >= std::min<size_t>(tuning.l2.bytes, 512 << 10) &&
                      matrix.columns * nest.unit >= kCacheLine && !quote.has_channels;

  // A kernel that goes along the target comes back to each source line four times. It pays where
  // the source is at hand and the target's rows may conflict, or where its prefetching gains more
  // than the order loses.
  const bool is_far =
      job.bytes >= 2 * tuning.far_bytes && matrix.rows <= rows.RowsThatFit(tuning.l1);
  if ((job.reads_scratch || is_far) && !quote.has_channels && quote.kernel != job.cpu.units) {
    const MoveKernel* along =
        Select(*job.cpu.move, MoveKey(MoveRole::kTransposeAlongTarget, nest.unit),
               {matrix.rows, matrix.columns});
    if (along != nullptr) matrices_.mover.kernel = along;
  }
}

bool Stage::PlanOneMatrix(const Cpu& cpu, const Nest& nest) {
  const size_t crossing = nest.depth == 3 && nest.loops[2].source == Signed(nest.unit) ? 2 : 1;
  if (nest.depth < 2 || nest.depth > 3) return false;
  const Loop& down = nest.loops[0];
  const Loop& along = nest.loops[crossing];
  const Matrix& matrix = matrices_.matrix = {{nullptr, down.source},
                                             {nullptr, along.target},
                                             down.count,
                                             along.count,
                                             nest.unit,
                                             along.source,
                                             down.target,
                                             nest.LoopOrOnce(3 - crossing),
                                             0};
  const MoveKernel* kernel = SelectChannels(cpu, matrix);
  if (kernel == nullptr) kernel = SelectSquares(cpu, matrix, true, false);
  if (kernel == nullptr) return false;
  is_matrix_ = true;
  source_offset_ = nest.source_offset;
  target_offset_ = nest.target_offset;
  matrices_.mover = {&cpu, kernel, 0};
  matrices_.streamed_kernel = nullptr;
  tiling_.Reset();
  return true;
}

void Stage::CutSides(const Job& job, const StageQuote& quote) {
  Matrix& matrix = matrices_.matrix;
  const MoveKernel& kernel = *quote.kernel;
  const size_t unit = matrix.unit;
  const size_t line = DivideRoundingUp(kCacheLine, unit);
  const bool streams = quote.streamed_kernel != nullptr;
  const TileShape shape = ShapeFor(job, unit, &kernel, streams);

  // To a row of `row_bytes`, or to more if a tile has the room beside `other`, but not past `most`.
  const auto cut = [&](MatrixCut name, const MatrixSide& side, size_t row_bytes, size_t other,
                       size_t least, size_t most) {
    size_t longest = side.inner_length() != 1 ? LongestTable(job.arena) : 512;
    if (quote.has_channels) longest = shape.bytes;
    size_t wanted = std::min(
        most,
        std::clamp(row_bytes / unit, StepsWithin(shape.bytes, other * unit, longest), longest));
    if (side.length() <= std::max(least, std::min(wanted + wanted / 2, longest))) {
      wanted = side.length();
    } else if (const size_t round = IsPowerOfTwo(unit) ? line : kLaneBytes; wanted > round) {
      wanted -= wanted % round;
    }
    const size_t inner = side.inner_length();
    tiling_.Cut(name, side.last(), wanted / inner, DivideRoundingUp(least, inner));
    return tiling_.MostSteps(name) * inner;
  };

  // Target lines that a tile fills only in part must stay in the cache for the tile below.
  const bool leaves_lines = !kernel.fills_lines && !quote.has_channels && !streams;
  const size_t least_columns =
      std::max<size_t>(kernel.min_columns, std::min<size_t>(kernel.block_columns, matrix.columns));
  matrix.columns =
      cut(kColumns, quote.columns, shape.source_row, matrix.rows, least_columns,
          leaves_lines ? std::max(quote.columns.RowsThatFit(job.cpu.tuning.l1), line) : SIZE_MAX);
  // The streamed and unit kernels come back to each source line several times.
  size_t most_rows = SIZE_MAX;
  if (streams) {
    // The next tile is fetched into the same sets.
    const size_t share = job.cpu.tuning.streams_crowded_rows ? 4 : 1;
    most_rows = std::max(quote.rows.RowsThatFit(job.cpu.tuning.l2) / share, line);
  } else if (&kernel == job.cpu.units && unit < kCacheLine) {
    most_rows = std::max(quote.rows.RowsThatFit(job.cpu.tuning.l1), line);
  }
  // Two lines leave any kernel enough, also after a streamed tile has given one away.
  const size_t least_rows = quote.has_channels || unit < 4 ? 0 : std::min(2 * line, matrix.rows);
  matrix.rows = cut(kRows, quote.rows, shape.target_row, matrix.columns,
                    std::max<size_t>({least_rows, kernel.min_rows,
                                      std::min<size_t>(kernel.block_rows, matrix.rows)}),
                    most_rows);
}

void Stage::RunMatrices(uintptr_t source, uintptr_t target, size_t begin, size_t end,
                        uintptr_t source_end, ptrdiff_t ahead) const {
  const ByMatrices& plan = matrices_;
  const bool streams = plan.streamed_kernel != nullptr && target % kLaneBytes == 0;
  if (tiling_.tiles() == 1 && ahead == 0 && !streams) {
    return plan.mover.Move(source, target, plan.matrix, source_end);
  }
  TileCursor tile(tiling_, begin);
  for (size_t i = begin; i < end; ++i) {
    uintptr_t from = source + tile.source();
    uintptr_t to = target + tile.target();
    Matrix matrix = plan.matrix;
    matrix.rows = tile.Steps(kRows) * plan.rows_per_step;
    matrix.columns = tile.Steps(kColumns) * plan.columns_per_step;
    matrix.batch.count = tile.Steps(kBatch);
    const bool starts_rows = tile.IsFirst(kRows);
    const bool ends_rows = tile.IsLast(kRows);
    tile.Next();
    matrix.ahead = ahead != 0 || !plan.fetches ? ahead : Signed(source + tile.source() - from);
    if (!streams) {
      plan.mover.Move(from, to, matrix, source_end);
      continue;
    }
    // Streaming part of a line costs as much as several whole ones, so the edges between tiles move
    // on to where a line of the target starts.
    const auto units_to_line = [&](size_t row) {
      return matrix.unit <= kLaneBytes ? (0 - (to + row * matrix.unit)) % kCacheLine / matrix.unit
                                       : 0;
    };
    if (!ends_rows) matrix.rows += units_to_line(matrix.rows);
    if (!starts_rows) SkipRows(units_to_line(0), from, to, matrix);
    plan.streamed_kernel->run.transpose(from, to, matrix);
  }
}

}  // namespace spk
