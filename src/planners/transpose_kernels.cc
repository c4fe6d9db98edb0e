// Chooses a TransposePlan's kernels and route, and says what they cost.
#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/planners/matrix_side.h"
#include "src/planners/transpose_plan.h"

namespace spk {
namespace {

// The widest kernel that kernel_of(table) finds.
template <class KernelOf>
TransposeFn FirstPresent(const Cpu& cpu, KernelOf kernel_of) {
  for (const MoveKernels* table = cpu.move; table != nullptr; table = table->narrower) {
    if (const TransposeFn kernel = kernel_of(*table)) return kernel;
  }
  return nullptr;
}

}  // namespace

void TransposePlan::ChooseUnitKernel(const Cpu& cpu) {
  kernel_ = cpu.copy->units;
  family_ = kUnits;
  table_name_ = cpu.move->name;
  reads_past_rows_ = writes_past_rows_ = false;
  min_rows_ = min_columns_ = 1;
}

void TransposePlan::ChooseChannelKernel(const Cpu& cpu, const Loop& down, const Loop& across) {
  const auto unit = Signed(matrix_.unit);
  if (matrix_.unit > kLaneBytes || !IsPowerOfTwo(unit)) return;
  if (down.target != unit || across.source != unit) return;
  const size_t index = TileIndex(matrix_.unit);
  const bool zips = down.count <= kMaxChannels && across.target == Signed(down.count) * unit;
  size_t pixel = across.count;  // in the source, where it may have more channels than are wanted
  while (pixel <= kMaxChannels && Signed(pixel) * unit != down.source) ++pixel;
  if (!zips && pixel > kMaxChannels) return;

  for (const MoveKernels* table = cpu.move; table != nullptr; table = table->narrower) {
    if (zips) {
      const ChannelKernel& zip = table->zip[index][down.count - kMinChannels];
      if (zip.run != nullptr && across.count >= zip.min_pixels) {
        kernel_ = zip.run;
        family_ = kZip;
        table_name_ = table->name;
        min_columns_ = zip.min_pixels;
        return;
      }
    }
    if (pixel <= kMaxChannels) {
      const ChannelKernel& unzip = table->unzip[index][pixel - kMinChannels];
      if (unzip.run != nullptr && down.count >= unzip.min_pixels) {
        kernel_ = unzip.run;
        family_ = kUnzip;
        table_name_ = table->name;
        min_rows_ = unzip.min_pixels;
        reads_past_rows_ = pixel > across.count;
        return;
      }
    }
  }
}

void TransposePlan::ChooseTileKernel(const Cpu& cpu, size_t rows, size_t columns) {
  const size_t unit = matrix_.unit;
  if (!HasTiles(unit) || matrix_.source_step != Signed(unit) ||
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
    writes_past_rows_ = rows < side;
    return;
  }
}

void TransposePlan::ChooseRoute(const Cpu& cpu, const MatrixSide& rows, const MatrixSide& columns,
                                Buffers buffers) {
  const size_t unit = matrix_.unit;
  if (writes_past_rows_ || (copier_.streams() && matrix_.target_step == Signed(unit))) {
    route_ = kStaged;
    return;
  }
  if (family_ != kTallTiles || buffers != kOneBuffer || rows.length() * unit < kCacheLine) return;
  // The direct route works on a line's worth of one side's rows, and half as many of the other's.
  const size_t source_bytes = rows.RowsThatFit(&Loop::source) * unit;
  const size_t target_bytes = columns.RowsThatFit(&Loop::target) * unit;
  if (source_bytes < kCacheLine / 2 || (source_bytes <= kCacheLine && target_bytes <= kCacheLine)) {
    ChooseZipKernels(cpu, columns.length());
  } else if (target_bytes < std::min(kCacheLine, columns.length() * unit)) {
    route_ = kStaged;
  }
}

void TransposePlan::ChooseZipKernels(const Cpu& cpu, size_t columns) {
  const size_t unit = matrix_.unit;
  if (columns * unit < kLaneBytes) return;
  route_ = kZipped;
  zipped_rows_ = unit <= 2 ? 4 : unit == 4 ? 2 : 1;
  min_rows_ = DivideRoundingUp(kCacheLine, unit);
  min_columns_ = std::min(columns, min_rows_);
  zip_ = zipped_rows_ == 1 ? cpu.copy->units : FirstPresent(cpu, [&](const MoveKernels& table) {
    const ChannelKernel& zip = table.zip[TileIndex(unit)][zipped_rows_ - kMinChannels];
    return zip.min_pixels <= min_columns_ ? zip.run : nullptr;
  });
  wide_tiles_ = !IsPowerOfTwo(unit) ? kernel_ : FirstPresent(cpu, [&](const MoveKernels& table) {
    return table.tiles_along_target[TileIndex(unit * zipped_rows_)];
  });
}

// These kernels come back to each source line four times, so the caches must hold a tile's rows.
bool TransposePlan::MayGoAlongTarget() const {
  return family_ == kTallTiles && !reads_past_rows_ && row_stride_ % kConflictingStride != 0 &&
         tiling_.ShortestSide(kRows) * rows_per_step_ * matrix_.unit >= kCacheLine;
}

// For a source in memory, where their prefetching gains more than their order loses.
void TransposePlan::ChooseTilesAlongTarget(const Cpu& cpu) {
  if (!MayGoAlongTarget() || matrix_.rows > RowsThatFitCache(row_stride_)) return;
  const TransposeFn kernel = FirstPresent(cpu, [&](const MoveKernels& table) {
    return table.tiles_along_target[TileIndex(matrix_.unit)];
  });
  if (kernel != nullptr) kernel_ = kernel;
}

// Streaming without the buffer lets reads and writes overlap. Every tile's rows, and every step to
// another row, must be whole lines.
void TransposePlan::ChooseStreamKernel(const Cpu& cpu, const Nest& nest) {
  const size_t unit = matrix_.unit;
  size_t sizes = (tiling_.LongestSide(kRows) | tiling_.ShortestSide(kRows)) * rows_per_step_ * unit;
  for (size_t i = 0; i < nest.depth; ++i) {
    if (nest.loops[i].target > Signed(rows_per_step_ * unit) || nest.loops[i].target < 0) {
      sizes |= nest.loops[i].target;
    }
  }
  if (sizes % kCacheLine != 0) return;
  if (unit % kCacheLine == 0) {
    stream_tiles_ = cpu.copy->stream_units;
  } else if (MayGoAlongTarget()) {
    stream_tiles_ = FirstPresent(
        cpu, [&](const MoveKernels& table) { return table.streamed_tiles[TileIndex(unit)]; });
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
    // Whole tiles are paid for, at about three loads a lane. Storing lane by lane costs more, and
    // so do the shuffles of odd units and a fourth round of zips.
    const size_t side = UnitsPerLane(unit);
    const size_t lanes = RoundUp(matrix_.rows, side) * DivideRoundingUp(matrix_.columns, side);
    const bool stores_lanes = min_rows_ <= side;
    cost += lanes * (3 + (stores_lanes ? (unit == 1 ? 2 : 1) : 0) + (IsPowerOfTwo(unit) ? 0 : 1));
  }
  if (writes_past_rows_ && !target_is_dense_) {
    cost += matrix_.columns * MoveCost(matrix_.rows * unit);
  }
  return cost * kCacheLine / (units * unit) + (writes_past_rows_ ? kStagingCost : 0);
}

}  // namespace spk
