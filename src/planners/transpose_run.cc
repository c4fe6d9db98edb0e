// Runs a TransposePlan.
#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/planners/transpose_plan.h"

namespace spk {
namespace {

// What a kernel may read past a row: a lane, or two unwanted channels of a lane each.
constexpr ptrdiff_t kMaxOverread = 2 * kLaneBytes;
// Prefetches come a few rows at a time, so that they overlap the kernels.
constexpr size_t kRowsPerFetch = 8;

}  // namespace

struct TransposePlan::Tile {
  const uint8_t* source;  // of the tensor
  ptrdiff_t position;     // of the tile in it
  uint8_t* target;        // of the tile
  Matrix matrix;
};

template <class Body>
void TransposePlan::ForEachTile(const uint8_t* source, uint8_t* target, size_t begin, size_t end,
                                Body body) const {
  TileCursor cursor(tiling_, begin);
  Tile tile = {source, 0, nullptr, matrix_};
  for (size_t i = begin; i < end; ++i) {
    tile.position = cursor.source();
    tile.target = target + cursor.target();
    tile.matrix.rows = cursor.Side(kRows) * rows_per_step_;
    tile.matrix.columns = cursor.Side(kColumns) * columns_per_step_;
    tile.matrix.batch.count = cursor.Side(kBatch);
    cursor.Next();
    if (fetches_) tile.matrix.ahead = cursor.source() - tile.position;
    body(tile);
  }
  copier_.Finish();
}

// A tile is too many short streams for a hardware prefetcher. Always inlined, since compilers drop
// a call that only prefetches.
__attribute__((always_inline)) inline void TransposePlan::FetchRows(uintptr_t source,
                                                                    size_t columns,
                                                                    size_t first_row,
                                                                    size_t end_row) const {
  const size_t row_bytes = (columns - 1) * matrix_.source_step + matrix_.unit;
  for (size_t row = first_row; row < end_row; ++row) {
    const uintptr_t start = source + source_rows_[row];
    for (uintptr_t line = start - start % kCacheLine; line < start + row_bytes;
         line += kCacheLine) {
      PrefetchToL2(line);
    }
  }
}

void TransposePlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  const bool streams = stream_tiles_ != nullptr && AddressOf(target) % kCacheLine == 0;
  if (route_ != kDirect && !streams) return RunBuffered(source, target, begin, end);
  if (tiling_.tiles() == 1 && !reads_past_rows_) return kernel_(source, target, matrix_);
  ForEachTile(source, target, begin, end, [&](const Tile& tile) {
    if (streams) {
      stream_tiles_(source + tile.position, tile.target, tile.matrix);
    } else {
      Transpose(source, tile.position, tile.target, tile.matrix);
    }
  });
}

// Not inlined, so that only these routes have the buffer on their stack.
__attribute__((noinline)) void TransposePlan::RunBuffered(const uint8_t* source, uint8_t* target,
                                                          size_t begin, size_t end) const {
  alignas(kCacheLine) uint8_t buffer[kBufferBytes];
  ForEachTile(source, target, begin, end, [&](const Tile& tile) {
    route_ == kZipped ? RunZipped(tile, buffer) : RunStaged(tile, buffer);
  });
}

void TransposePlan::RunZipped(const Tile& tile, uint8_t* buffer) const {
  const Matrix& matrix = tile.matrix;
  const size_t wide_unit = zipped_rows_ * matrix.unit;
  for (size_t b = 0; b < matrix.batch.count; ++b) {
    const uint8_t* source = tile.source + tile.position + Signed(b) * matrix.batch.source;
    uint8_t* target = tile.target + Signed(b) * matrix.batch.target;
    // Rows that the buffer or its groups leave over come last, moved back to make up enough.
    for (size_t top = 0; top < matrix.rows;) {
      const size_t rows = std::clamp(matrix.rows - top, min_rows_, buffered_rows_);
      const size_t groups = rows / zipped_rows_;
      top = std::min(top, matrix.rows - rows);
      ZipRows(source, matrix, top, groups, buffer);
      wide_tiles_(buffer, target + top * matrix.unit,
                  {buffer_rows_, target_rows_, groups, matrix.columns, wide_unit, Signed(wide_unit),
                   Signed(wide_unit), kOnce, columns_per_step_ == 1});
      top += groups * zipped_rows_;
    }
  }
}

// Makes so many of the buffer's rows, from the source's rows at `top`.
void TransposePlan::ZipRows(const uint8_t* source, const Matrix& matrix, size_t top, size_t groups,
                            uint8_t* buffer) const {
  const size_t unit = matrix.unit;
  const auto pitch = Signed(buffer_pitch_);
  // A zip takes its groups as a batch, if they are evenly spaced. A copy takes each row as a unit.
  const bool zips = zipped_rows_ != 1;
  const size_t per_call = zips && !has_even_source_ ? 1
                          : matrix.ahead != 0       ? kRowsPerFetch / zipped_rows_
                                                    : groups;
  Matrix part = {nullptr, buffer_rows_, 0, 1, matrix.columns * unit, 0, pitch, kOnce, false};
  if (zips) {
    const Loop batch = {0, Signed(zipped_rows_ * row_stride_), pitch};
    part = {nullptr,      nullptr,      zipped_rows_, matrix.columns, unit,
            Signed(unit), Signed(unit), batch,        false};
  }
  for (size_t group = 0; group < groups; group += per_call) {
    const size_t count = std::min(per_call, groups - group);
    const size_t row = top + group * zipped_rows_;
    if (matrix.ahead != 0) {
      FetchRows(AddressOf(source) + matrix.ahead, matrix.columns, row, row + count * zipped_rows_);
    }
    part.source_rows = source_rows_ + row;
    (zips ? part.batch.count : part.rows) = count;
    zip_(source, buffer + buffer_rows_[group], part);
  }
}

void TransposePlan::RunStaged(const Tile& tile, uint8_t* buffer) const {
  const Matrix& matrix = tile.matrix;
  // Units of whole lines are copied too quickly for a prefetch to run beside them.
  const bool fetches = matrix.ahead != 0 && matrix.unit < kCacheLine;
  const size_t group = fetches ? RoundUp(kRowsPerFetch, min_rows_) : matrix.rows;

  Matrix part = matrix;
  part.target_rows = buffer_rows_;
  part.is_even = has_even_source_;
  part.ahead = 0;
  for (size_t done = 0; done < matrix.columns; done += part.columns) {
    part.columns = std::clamp(matrix.columns - done, min_columns_, staged_columns_);
    done = std::min(done, matrix.columns - part.columns);
    part.batch.target = Signed(part.columns * buffer_pitch_);
    const ptrdiff_t start = tile.position + Signed(done) * matrix.source_step;
    const ptrdiff_t next = done + part.columns < matrix.columns
                               ? start + Signed(part.columns) * matrix.source_step
                               : tile.position + matrix.ahead;
    for (size_t row = 0; row < matrix.rows; row += part.rows) {
      part.rows = matrix.rows - row < 2 * group ? matrix.rows - row : group;
      for (size_t b = 0; fetches && b < matrix.batch.count; ++b) {
        FetchRows(AddressOf(tile.source) + next + b * matrix.batch.source, part.columns, row,
                  row + part.rows);
      }
      // Evenly spaced rows count from the first.
      part.source_rows = source_rows_ + (part.is_even ? 0 : row);
      Transpose(tile.source, start + (part.is_even ? source_rows_[row] : 0),
                buffer + row * matrix.unit, part);
    }
    part.rows = matrix.rows;
    Unstage(buffer, part, tile.target, target_rows_ + done);
  }
}

void TransposePlan::Unstage(const uint8_t* buffer, const Matrix& staged, uint8_t* target,
                            const ptrdiff_t* target_rows) const {
  const size_t row_bytes = staged.rows * staged.unit;
  const Loop batch = {staged.batch.count, staged.batch.target, matrix_.batch.target};
  if (target_is_dense_ && row_bytes == buffer_pitch_) {
    return copier_.Copy(buffer, target + target_rows[0], row_bytes * staged.columns, batch, kOnce);
  }
  // Each row is one unit of a matrix with one row.
  const bool streams = copier_.streams() && row_bytes >= kMinStreamedUnit;
  (streams ? copier_.kernels().stream_units : copier_.kernels().units)(
      buffer, target,
      {buffer_rows_, target_rows, 1, staged.columns, row_bytes, Signed(buffer_pitch_), 0, batch,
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

// The rows that end too near the source's end are copied unit by unit.
void TransposePlan::TransposeAtEnd(const uint8_t* source, ptrdiff_t room, uint8_t* target,
                                   Matrix matrix) const {
  const ptrdiff_t last_start = room - Signed(matrix.columns * matrix.unit) - kMaxOverread;
  const size_t rows = matrix.rows;
  size_t safe = 0;
  if (source_rows_ != nullptr) {
    while (safe < rows && matrix.source_rows[safe] <= last_start) ++safe;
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

}  // namespace spk
