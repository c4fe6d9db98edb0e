// A copy whose source and target are contiguous along different loops.
//
// A tile is a matrix. Its rows are the loops that are contiguous in the target, and its columns
// those that are contiguous in the source. Each side takes further loops until it spans whole cache
// lines, and a table of offsets hides from the kernel how many loops that took.
//
// A tile goes through a buffer on the stack if its kernel writes past the ends of rows, if the
// target's rows would evict one another from the cache, or if the output is streamed and
// its rows are not whole cache lines.
#ifndef SRC_PLANNERS_TRANSPOSE_PLAN_H_
#define SRC_PLANNERS_TRANSPOSE_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/nest.h"
#include "src/planners/copier.h"
#include "src/planners/table_arena.h"
#include "src/planners/tiling.h"

namespace spk {

class MatrixSide;

class TransposePlan {
 public:
  // With kSeparateRows, up to this many rows or columns stay in one tile, if the unit has a tile
  // kernel.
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
  static constexpr size_t kStagingBytes = size_t{28} << 10;

  bool ChooseChannelKernel(const Cpu& cpu, const Loop& down, const Loop& across);
  void ChooseTileKernel(const Cpu& cpu, size_t rows, size_t columns);
  bool PlanOneCall(const Cpu& cpu, const Nest& nest, size_t across);
  void CutIntoTiles(const Cpu& cpu, const Nest& nest, Buffers buffers, MatrixSide& rows,
                    MatrixSide& columns);
  void TileOtherLoops(const Nest& nest, const MatrixSide& side, size_t tile_units);
  void ChooseStreamKernel(const Cpu& cpu, const Nest& nest);
  bool WantsStaging(const Loop& across) const;
  void PlanStaging(TableArena& arena);

  Matrix MatrixAt(const TileCursor& tile) const;
  void RunStreamed(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  void Unstage(const uint8_t* buffer, const Matrix& staged, uint8_t* target,
               const ptrdiff_t* target_rows) const;
  void RunStaged(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  void Transpose(const uint8_t* source, ptrdiff_t position, uint8_t* target, const Matrix&) const;
  void TransposeAndFetch(const uint8_t* source, ptrdiff_t position, uint8_t* target, const Matrix&,
                         ptrdiff_t ahead) const;
  void TransposeAtEnd(const uint8_t* source, ptrdiff_t room, uint8_t* target, Matrix) const;

  Copier copier_;
  TransposeFn kernel_;
  StreamTilesFn stream_tiles_;  // if there is one, for a target that starts a cache line
  Family family_;
  const char* table_name_;
  size_t min_rows_;
  size_t min_columns_;
  bool reads_past_rows_;
  bool writes_past_rows_;

  Matrix matrix_;
  ptrdiff_t* source_rows_;  // NULL where the kernel needs no table
  ptrdiff_t* target_rows_;
  // All that a channel kernel, or a tile kernel on evenly spaced rows, reads of the tables.
  ptrdiff_t first_source_rows_[kMaxChannels];
  ptrdiff_t first_target_rows_[kMaxChannels];
  ptrdiff_t row_stride_;  // of the innermost loop, in the source
  size_t rows_per_step_;  // of the side's outermost loop, which is the one that is cut
  size_t columns_per_step_;
  ptrdiff_t source_end_;
  ptrdiff_t tile_reach_;  // the furthest that a kernel reads from a tile's start

  ptrdiff_t* staged_rows_;  // NULL if tiles are not staged
  size_t staged_pitch_;
  size_t staged_columns_;  // that the buffer takes at a time
  bool has_even_source_;
  bool target_is_dense_;  // a matrix's target rows lie end to end, as do its staged ones

  Tiling tiling_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_TRANSPOSE_PLAN_H_
