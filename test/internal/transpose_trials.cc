// The kernels that take a Matrix: units, squares, zips and unzips.
#include <algorithm>
#include <cstdlib>

#include "test/internal/moves.h"

namespace spk::test {
namespace {

// Where the rows of a batch of matrices lie, on one side.
struct Side {
  std::vector<ptrdiff_t> rows;
  ptrdiff_t step;  // along a row
  ptrdiff_t batch_stride;
  bool has_table = false;

  Rows AsRows() const {
    return has_table ? Rows{rows.data(), 0} : Rows{nullptr, rows.size() > 1 ? rows[1] : 0};
  }
};

enum class Order { kAscending, kEven, kAny };

// `count` rows that each have `bytes` to themselves.
Side RandomSide(Random& random, size_t count, size_t bytes, ptrdiff_t step, Order order,
                size_t alignment = 1) {
  const auto stride_for = order == Order::kAscending ? RandomForwardStride : RandomStride;
  const ptrdiff_t stride = stride_for(random, bytes, alignment);
  Side side = {{}, step, stride_for(random, count * std::abs(stride), alignment)};
  for (size_t i = 0; i < count; ++i) side.rows.push_back(Signed(i) * stride);
  side.has_table = order == Order::kAny;
  if (side.has_table) random.Shuffle(side.rows);
  return side;
}

Side PixelSide(Random& random, size_t pixels, size_t channels, size_t unit) {
  Side side = {{}, Signed(unit), RandomStride(random, pixels * channels * unit)};
  for (size_t i = 0; i < pixels; ++i) side.rows.push_back(Signed(i * channels * unit));
  return side;
}

struct Transposition {
  size_t unit;
  Side source;
  Side target;
  size_t overread = 0;  // past each row
  size_t overwrite = 0;
  size_t target_alignment = 1;
};

std::string Check(Random& random, const MoveKernel& kernel, const Transposition& t) {
  const Matrix m = {t.source.AsRows(),
                    t.target.AsRows(),
                    t.source.rows.size(),
                    t.target.rows.size(),
                    t.unit,
                    t.source.step,
                    t.target.step,
                    {random.Between(1, 3), t.source.batch_stride, t.target.batch_stride},
                    random.OneIn(2) ? 0 : RandomStride(random, 4096)};
  Moves moves(t.target_alignment);
  Loops{kOnce, m.batch}.ForEach([&](ptrdiff_t from, ptrdiff_t to) {
    for (size_t row = 0; row < m.rows; ++row) {
      for (size_t column = 0; column < m.columns; ++column) {
        moves.Copy(from + t.source.rows[row] + Signed(column) * m.source_step,
                   to + t.target.rows[column] + Signed(row) * m.target_step, m.unit);
      }
    }
    if (t.overread != 0) {
      for (const ptrdiff_t row : t.source.rows) {
        moves.MayRead(from + row + Signed(m.columns * m.unit), t.overread);
      }
    }
    if (t.overwrite != 0) {
      for (const ptrdiff_t row : t.target.rows) {
        moves.MayWrite(to + row + Signed(m.rows * m.unit), t.overwrite);
      }
    }
  });
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) {
        kernel.run.transpose(reinterpret_cast<uintptr_t>(source),
                             reinterpret_cast<uintptr_t>(target), m);
      },
      [&] {
        return Named({{"unit", m.unit}, {"rows", m.rows}, {"columns", m.columns}}) +
               Named({{"batches", m.batch.count},
                      {"source_table", t.source.has_table},
                      {"target_table", t.target.has_table}});
      });
}

Order RandomOrder(Random& random) { return random.Pick({Order::kEven, Order::kAny}); }

}  // namespace

std::string TryUnits(Random& random, const MoveKernel& kernel) {
  const bool streams = RoleOf(kernel) == MoveRole::kStreamedUnits;
  const size_t alignment = streams ? kLaneBytes : 1;
  const size_t unit = alignment * RandomCount(random, 1, random.OneIn(2) || streams ? 40 : 400);
  const size_t rows = random.Between(1, 11);
  const size_t columns = random.Between(1, 6);
  const auto side = [&](size_t count, size_t length, ptrdiff_t step) {
    return RandomSide(random, count, length * std::abs(step), step, RandomOrder(random), alignment);
  };
  return Check(
      random, kernel,
      {unit, side(rows, columns, RandomStride(random, unit)),
       side(columns, rows, streams ? Signed(unit) : RandomStride(random, unit)), 0, 0, alignment});
}

std::string TrySquares(Random& random, const MoveKernel& kernel) {
  const size_t unit = UnitOf(kernel);
  const bool streams = RoleOf(kernel) == MoveRole::kStreamedTranspose;
  const size_t alignment = streams ? kLaneBytes : 1;
  size_t rows =
      RandomCount(random, kernel.min_rows, (random.OneIn(3) ? 12 : 2) * kernel.block_rows + 4);
  if (streams) rows -= rows % (kLaneBytes / unit);
  const size_t least = kernel.min_columns;
  const size_t columns = kernel.max_columns != 0
                             ? random.Between(least, kernel.max_columns)
                             : RandomCount(random, least, 3 * kernel.block_columns + 4);
  // Target rows need no gaps if they ascend: each is written after the one that spills on it.
  const bool is_packed = random.OneIn(3);
  return Check(
      random, kernel,
      {unit, RandomSide(random, rows, columns * unit, Signed(unit), RandomOrder(random)),
       RandomSide(random, columns, rows * unit + (is_packed ? 0 : kernel.overwrite), Signed(unit),
                  is_packed ? Order::kAscending : RandomOrder(random), alignment),
       kernel.overread, kernel.overwrite, alignment});
}

std::string TryChannels(Random& random, const MoveKernel& kernel) {
  const size_t unit = UnitOf(kernel);
  const bool zips = RoleOf(kernel) <= MoveRole::kZip4;
  const size_t least = zips ? kernel.min_columns : kernel.min_rows;
  const size_t count = RandomCount(random, least, 4 * least + 4);
  const size_t channels = zips ? kernel.block_rows : kernel.block_columns;
  const size_t wanted = zips ? channels : random.Between(kernel.min_columns, channels);
  const Side planes = RandomSide(random, wanted, count * unit, Signed(unit), RandomOrder(random));
  const Side pixels = PixelSide(random, count, channels, unit);
  return Check(random, kernel,
               {unit, zips ? planes : pixels, zips ? pixels : planes, kernel.overread});
}

}  // namespace spk::test
