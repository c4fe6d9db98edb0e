#include "src/planners/matrix_mover.h"

#include <algorithm>
#include <cstring>

#include "src/planners/row_mover.h"

namespace spk {
namespace {

bool HasUnitSteps(const Matrix& m) {
  return m.unit <= kLaneBytes && m.source_step == Signed(m.unit) && m.target_step == Signed(m.unit);
}

bool HasPackedTarget(const Matrix& m) {
  return m.target_rows.table == nullptr && m.target_rows.stride == Signed(m.rows * m.unit);
}

ptrdiff_t RowStart(const Rows& rows, size_t row) {
  ptrdiff_t start = Signed(row * rows.stride);
  if (rows.table != nullptr) {
    std::memcpy(&start, static_cast<const uintptr_t*>(rows.table) + row, sizeof(start));
  }
  return start;
}

void Skip(size_t count, uintptr_t& base, Rows& rows) {
  if (rows.table == nullptr) {
    base += count * rows.stride;
  } else {
    rows.table = static_cast<const uintptr_t*>(rows.table) + count;
  }
}

}  // namespace

const MoveKernel* SelectChannels(const Cpu& cpu, const Matrix& m) {
  if (!HasUnitSteps(m)) return nullptr;
  const auto select = [&](MoveRole of_two, size_t channels) {
    return Select(*cpu.move, MoveKey(WithChannels(of_two, channels), m.unit),
                  {m.rows, m.columns, true});
  };
  if (m.rows <= kMaxChannels && HasPackedTarget(m)) {
    if (const MoveKernel* zip = select(MoveRole::kZip2, m.rows)) return zip;
  }
  // A pixel may have more channels than are wanted.
  for (size_t pixel = m.columns; pixel <= kMaxChannels && m.source_rows.table == nullptr; ++pixel) {
    if (m.source_rows.stride == Signed(pixel * m.unit)) return select(MoveRole::kUnzip2, pixel);
  }
  return nullptr;
}

const MoveKernel* SelectSquares(const Cpu& cpu, const Matrix& m, bool may_overread,
                                bool has_spread_rows) {
  if (!HasUnitSteps(m)) return nullptr;
  return Select(*cpu.move, MoveKey(MoveRole::kTranspose, m.unit),
                {m.rows, m.columns, may_overread, HasPackedTarget(m), has_spread_rows});
}

size_t MatrixLineCost(const Cpu& cpu, const MoveKernel& kernel, const Matrix& m) {
  constexpr size_t kLoopStartCost = 8;
  // The loops of a larger matrix cost no less.
  const size_t rows = std::min<size_t>(m.rows, 512);
  const size_t columns = std::min<size_t>(m.columns, 512);
  const size_t cost = &kernel == cpu.units
                          ? columns * (rows * UnitCost(cpu, m.unit) + kLoopStartCost)
                          : DivideRoundingUp(rows, kernel.block_rows) *
                                DivideRoundingUp(columns, kernel.block_columns) * kernel.block_cost;
  return (cost + kLoopStartCost) * kCacheLine / (rows * columns * m.unit);
}

void SkipRows(size_t count, uintptr_t& source, uintptr_t& target, Matrix& matrix) {
  Skip(count, source, matrix.source_rows);
  target += count * matrix.target_step;
  matrix.rows -= count;
}

void MatrixMover::MoveWithin(uintptr_t source, uintptr_t target, Matrix m,
                             uintptr_t source_end) const {
  const Loop batch = m.batch;
  const ptrdiff_t highest = m.source_rows.table != nullptr
                                ? highest_row
                                : std::max<ptrdiff_t>(RowStart(m.source_rows, m.rows - 1), 0);
  // How far above the first matrix's base a row may start.
  const ptrdiff_t room = Signed(source_end - source - m.columns * m.unit - kernel->overread);
  size_t safe = batch.count;
  if (kernel->overread != 0 &&
      room - highest < std::max<ptrdiff_t>(Signed(safe - 1) * batch.source, 0)) {
    safe = room < highest ? 0 : (room - highest) / batch.source + 1;
  }
  // Each matrix spills into the next, if that follows at once.
  if (kernel->overwrite != 0) {
    const size_t bytes = m.rows * m.columns * m.unit;
    const size_t spilled = DivideRoundingUp(kernel->overwrite, bytes);
    safe = batch.target == Signed(bytes) && batch.count > spilled
               ? std::min(safe, batch.count - spilled)
               : 0;
  }
  m.batch.count = safe;
  if (safe != 0) kernel->run.transpose(source, target, m);

  m.batch = kOnce;
  for (size_t b = safe; b < batch.count; ++b) {
    const ptrdiff_t last_start = room - Signed(b) * batch.source;
    size_t safe_rows = kernel->overread == 0 || highest <= last_start ? m.rows : 0;
    while (safe_rows < m.rows && RowStart(m.source_rows, safe_rows) <= last_start) ++safe_rows;
    MoveAtEdge(source + b * batch.source, target + b * batch.target, m, safe_rows);
  }
}

void MatrixMover::MoveAtEdge(uintptr_t source, uintptr_t target, Matrix m, size_t safe_rows) const {
  Matrix part = m;
  part.rows = safe_rows;
  part.columns -= std::min(m.columns, DivideRoundingUp(kernel->overwrite, m.rows * m.unit));
  const bool is_one_cut = part.rows == m.rows || part.columns == m.columns;
  if (is_one_cut && part.rows >= kernel->min_rows && part.columns >= kernel->min_columns) {
    kernel->run.transpose(source, target, part);
    if (part.columns == m.columns) {
      SkipRows(part.rows, source, target, m);
    } else {
      source += part.columns * m.source_step;
      Skip(part.columns, target, m.target_rows);
      m.columns -= part.columns;
    }
  }
  if (m.rows != 0) cpu->units->run.transpose(source, target, m);
}

}  // namespace spk
