// Runs a TransposePlan.
#include <algorithm>

#include "src/arithmetic.h"
#include "src/planners/transpose_plan.h"

namespace spk {
namespace {

// What a kernel may read past a row: a lane, or two unwanted channels of a lane each.
constexpr ptrdiff_t kMaxOverread = 2 * kLaneBytes;

}  // namespace

Matrix TransposePlan::MatrixAt(const TileCursor& tile) const {
  Matrix matrix = matrix_;

  matrix.rows = tile.Side(kRows) * rows_per_step_;
  matrix.columns = tile.Side(kColumns) * columns_per_step_;
  matrix.batch.count = tile.Side(kBatch);
  return matrix;
}

void TransposePlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  if (stream_tiles_ != nullptr && AddressOf(target) % kCacheLine == 0) {
    return RunStreamed(source, target, begin, end);
  }
  if (staged_rows_ != nullptr) return RunStaged(source, target, begin, end);
  if (tiling_.tiles() == 1 && !reads_past_rows_) return kernel_(source, target, matrix_);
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
             line += kCacheLine) {
          PrefetchToL2(line);
        }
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
