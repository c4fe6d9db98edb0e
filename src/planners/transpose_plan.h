// A copy whose source and target are contiguous along different loops.
//
// A tile is a matrix. Its rows are the loops that are contiguous in the target, and its columns
// those that are contiguous in the source. Each side takes further loops until it spans whole cache
// lines, and a table of offsets hides from the kernel how many loops that took.
//
// A tile takes one of three routes:
//   direct  from the source to the target, and past the cache if its rows are whole lines.
//   zipped  where source rows lie so that they evict one another from the cache. A few source rows
//           at a time are zipped into a buffer, which is then a matrix of wider units with few
//           target rows to a tile. So each side's lines are visited once.
//   staged  transposed into a buffer, whose rows are then copied. This serves a kernel that writes
//           past the ends of rows, target rows that alone conflict, and other streamed outputs.
#ifndef SRC_PLANNERS_TRANSPOSE_PLAN_H_
#define SRC_PLANNERS_TRANSPOSE_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/copier.h"
#include "src/planners/table_arena.h"
#include "src/planners/tiling.h"
#include "src/shapes/nest.h"

namespace spk {

class MatrixSide;

class TransposePlan {
 public:
  // With kSeparateRows, up to this many rows or columns stay in one tile.
  static constexpr size_t kMaxUncutSide = 32;

  enum Buffers { kOneBuffer, kSeparateRows };

  // `across` is the loop with the smallest source stride, which is positive. The arena is empty.
  void Plan(const Cpu& cpu, const Nest& nest, size_t bytes, size_t across, Buffers buffers,
            TableArena& arena);

  // In loads for each cache line of output.
  size_t Cost() const;

  // For kSeparateRows: tables that the caller rewrites, of an uncut side.
  ptrdiff_t* SourceRows() {
    matrix_.is_even = has_even_source_ = false;
    return source_rows_;
  }
  ptrdiff_t* TargetRows() {
    matrix_.is_even = target_is_dense_ = false;
    return target_rows_;
  }

  size_t tiles() const { return tiling_.tiles(); }
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum Side { kRows, kColumns, kBatch };
  enum Family { kUnits, kTallTiles, kWideTiles, kZip, kUnzip };
  enum Route { kDirect, kZipped, kStaged };
  static constexpr size_t kBufferBytes = size_t{28} << 10;

  // In bytes: a tile's size, and how long its rows should be at least.
  struct TileShape {
    size_t bytes;
    size_t source_run;
    size_t target_run;
  };

  bool has_channels() const { return family_ == kZip || family_ == kUnzip; }

  // transpose_kernels.cc
  void ChooseChannelKernel(const Cpu& cpu, const Loop& down, const Loop& across);
  void ChooseTileKernel(const Cpu& cpu, size_t rows, size_t columns);
  void ChooseUnitKernel(const Cpu& cpu);
  void ChooseRoute(const Cpu& cpu, const MatrixSide& rows, const MatrixSide& columns,
                   Buffers buffers);
  void ChooseZipKernels(const Cpu& cpu, size_t columns);
  bool MayGoAlongTarget() const;
  void ChooseTilesAlongTarget(const Cpu& cpu);
  void ChooseStreamKernel(const Cpu& cpu, const Nest& nest);

  // transpose_plan.cc
  bool PlanOneCall(const Cpu& cpu, const Nest& nest, size_t across);
  TileShape ChooseShape(const Cpu& cpu) const;
  void ExtendSides(const Cpu& cpu, MatrixSide& rows, MatrixSide& columns) const;
  void CutSides(const Cpu& cpu, const MatrixSide& rows, const MatrixSide& columns, Buffers buffers);
  void CutIntoTiles(const Cpu& cpu, const Nest& nest, const MatrixSide& rows,
                    const MatrixSide& columns, Buffers buffers);
  void PlanZipping(TableArena& arena);
  void PlanStaging(const Cpu& cpu, TableArena& arena);

  // transpose_run.cc
  struct Tile;
  template <class Body>
  void ForEachTile(const uint8_t* source, uint8_t* target, size_t begin, size_t end, Body) const;
  void RunBuffered(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  void RunZipped(const Tile& tile, uint8_t* buffer) const;
  void ZipRows(const uint8_t* source, const Matrix& matrix, size_t top, size_t groups,
               uint8_t* buffer) const;
  void RunStaged(const Tile& tile, uint8_t* buffer) const;
  void Unstage(const uint8_t* buffer, const Matrix& staged, uint8_t* target,
               const ptrdiff_t* target_rows) const;
  inline void FetchRows(uintptr_t source, size_t columns, size_t first_row, size_t end_row) const;
  void Transpose(const uint8_t* source, ptrdiff_t position, uint8_t* target, const Matrix&) const;
  void TransposeAtEnd(const uint8_t* source, ptrdiff_t room, uint8_t* target, Matrix) const;

  Copier copier_;
  TransposeFn kernel_;
  TransposeFn stream_tiles_;  // if there is one, for a target that starts a cache line
  Family family_;
  Route route_;
  const char* table_name_;
  size_t min_rows_;
  size_t min_columns_;
  bool reads_past_rows_;
  bool writes_past_rows_;
  bool fetches_;  // each tile prefetches the next

  Matrix matrix_;
  ptrdiff_t* source_rows_;  // NULL where the kernel needs no table
  ptrdiff_t* target_rows_;
  // All that a channel kernel, or whole tiles on evenly spaced rows, read of the tables.
  ptrdiff_t first_source_rows_[kMaxChannels];
  ptrdiff_t first_target_rows_[kMaxChannels];
  ptrdiff_t row_stride_;  // of the rows' innermost loop, in the source

  size_t rows_per_step_;  // of the side's outermost loop, which is the one that is cut
  size_t columns_per_step_;
  ptrdiff_t source_end_;
  ptrdiff_t tile_reach_;  // the furthest that a kernel reads from a tile's start

  ptrdiff_t* buffer_rows_;
  size_t buffer_pitch_;
  size_t zipped_rows_;    // that make one of the buffer's; a single one is just copied
  size_t buffered_rows_;  // of the source, that the buffer takes at a time
  TransposeFn zip_;
  TransposeFn wide_tiles_;  // from the buffer to the target
  size_t staged_columns_;   // that the buffer takes at a time
  bool has_even_source_;
  bool target_is_dense_;  // a matrix's target rows lie end to end, as do its staged ones

  Tiling tiling_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_TRANSPOSE_PLAN_H_
