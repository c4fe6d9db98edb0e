// The kernels that take a Matrix: units, tiles, zips and unzips.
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
  bool is_listed = true;  // or else the kernel must do without the table
};

enum class Order { kAscending, kEven, kAny };

// `count` rows that each have `bytes` to themselves.
Side RandomSide(Random& random, size_t count, size_t bytes, ptrdiff_t step, Order order,
                size_t alignment = 1) {
  const auto stride_for = order == Order::kAscending ? RandomForwardStride : RandomStride;
  const ptrdiff_t stride = stride_for(random, bytes, alignment);
  Side side = {{}, step, stride_for(random, count * std::abs(stride), alignment)};
  for (size_t i = 0; i < count; ++i) side.rows.push_back(Signed(i) * stride);
  if (order == Order::kAny) random.Shuffle(side.rows);
  return side;
}

Side PixelSide(Random& random, size_t pixels, size_t channels, size_t unit) {
  Side side = {{}, Signed(unit), RandomStride(random, pixels * channels * unit), false};
  for (size_t i = 0; i < pixels; ++i) side.rows.push_back(Signed(i * channels * unit));
  return side;
}

struct Transposition {
  size_t unit;
  bool is_even;
  Side source;
  Side target;
  size_t overread = 0;  // past each row
  size_t overwrite = 0;
  size_t target_alignment = 1;
};

using Kernel = std::function<void(const uint8_t*, uint8_t*, const Matrix&)>;

std::string Check(Random& random, const Kernel& kernel, const Transposition& t) {
  const Matrix m = {t.source.is_listed ? t.source.rows.data() : nullptr,
                    t.target.is_listed ? t.target.rows.data() : nullptr,
                    t.source.rows.size(),
                    t.target.rows.size(),
                    t.unit,
                    t.source.step,
                    t.target.step,
                    {random.Between(1, 3), t.source.batch_stride, t.target.batch_stride},
                    t.is_even,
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
      random, [&](const uint8_t* source, uint8_t* target) { kernel(source, target, m); },
      [&] {
        return Named({{"unit", m.unit}, {"rows", m.rows}, {"columns", m.columns}}) +
               Named({{"batches", m.batch.count}, {"is_even", m.is_even}});
      });
}

Order RandomOrder(Random& random) { return random.Pick({Order::kEven, Order::kAny}); }

std::string TryUnits(Random& random, const Kernel& kernel, size_t least_unit) {
  const size_t unit = RandomCount(random, least_unit, random.OneIn(2) ? 40 : 400);
  const size_t rows = random.Between(1, 11);
  const size_t columns = random.Between(1, 6);
  const Order order = RandomOrder(random);
  const auto side = [&](size_t count, size_t length) {
    const ptrdiff_t step = RandomStride(random, unit);
    return RandomSide(random, count, length * std::abs(step), step, order);
  };
  return Check(random, kernel,
               {unit, order != Order::kAny, side(rows, columns), side(columns, rows)});
}

std::string TryTiles(Random& random, const TileKernel& kernel, size_t unit) {
  const size_t slot = unit == 3 ? 4 : unit > 4 && unit < 8 ? 8 : unit;
  const size_t tile = kLaneBytes / slot;
  const auto length = [&](size_t least, size_t tiles) {
    return RandomCount(random, std::max<size_t>(least, 2), tiles * std::max(least, tile) + 4);
  };
  // Kernels stack their tiles where there are many rows.
  const size_t rows = length(kernel.min_rows, random.OneIn(3) ? 24 : 2);
  const size_t columns = length(kernel.min_columns, 2);
  const size_t overread = slot != unit || columns < tile ? kLaneBytes : 0;
  const size_t overwrite = rows < tile ? kLaneBytes : 0;
  const Order order = RandomOrder(random);
  // Short target rows need no gaps if they ascend: each is written after the one that spills on it.
  const bool is_packed = random.OneIn(3);
  return Check(
      random, kernel.run,
      {unit, order != Order::kAny, RandomSide(random, rows, columns * unit, Signed(unit), order),
       RandomSide(random, columns, rows * unit + (is_packed ? 0 : overwrite), Signed(unit),
                  is_packed ? Order::kAscending : order),
       overread, overwrite});
}

std::string TryTilesAlongTarget(Random& random, TransposeFn kernel, size_t unit, bool streams) {
  const size_t line = kCacheLine / unit;
  const size_t rows = streams ? random.Between(1, 3) * line : RandomCount(random, line, 3 * line);
  const size_t columns = RandomCount(random, std::max<size_t>(kLaneBytes / unit, 2), 2 * line);
  const size_t alignment = streams ? kCacheLine : 1;
  const Order order = RandomOrder(random);
  const auto run = [&](const uint8_t* source, uint8_t* target, const Matrix& matrix) {
    kernel(source, target, matrix);
    if (streams) ThisCpu().copy->finish_streaming();
  };
  return Check(
      random, run,
      {unit, order != Order::kAny, RandomSide(random, rows, columns * unit, Signed(unit), order),
       RandomSide(random, columns, rows * unit, Signed(unit), order, alignment), 0, 0, alignment});
}

std::string TryChannels(Random& random, const ChannelKernel& kernel, size_t unit, size_t channels,
                        bool zips) {
  const size_t count = RandomCount(random, kernel.min_pixels, 4 * kernel.min_pixels + 4);
  const size_t wanted = zips ? channels : random.Between(kMinChannels, channels);
  const Order order = RandomOrder(random);
  const Side planes = RandomSide(random, wanted, count * unit, Signed(unit), order);
  const Side pixels = PixelSide(random, count, channels, unit);
  return Check(random, kernel.run,
               {unit, order != Order::kAny, zips ? planes : pixels, zips ? pixels : planes,
                (channels - wanted) * unit});
}

TEST_P(MoveKernelTest, Units) {
  if (const TransposeFn units = table().copy.units) {
    Try("units", 4000, [&](Random& random) { return TryUnits(random, units, 1); });
  }
  ExpectKernels({{"portable", 1},
                 {"sse41", 1},
                 {"avx2", 1},
                 {"avx512", 1},
                 {"neon", kNeonIsOptional ? 1 : 0}});
}

TEST_P(MoveKernelTest, StreamedUnits) {
  if (const CopyKernels& copy = table().copy; copy.stream_units != nullptr) {
    Try("stream_units", 1000, [&](Random& random) {
      const auto stream = [&](const uint8_t* source, uint8_t* target, const Matrix& matrix) {
        copy.stream_units(source, target, matrix);
        copy.finish_streaming();
      };
      return TryUnits(random, stream, kMinStreamedUnit);
    });
  }
  ExpectKernels({{"sse41", 1}, {"avx2", 1}, {"avx512", 1}});
}

// Counts units and not entries: 5, 6 and 7 share one.
TEST_P(MoveKernelTest, TallTiles) {
  for (const size_t unit : {1, 2, 3, 4, 5, 6, 7, 8, 16}) {
    const TileKernel& kernel = table().tall_tiles[TileIndex(unit)];
    if (kernel.run == nullptr) continue;
    Try("tall tiles", 1000, [&](Random& random) { return TryTiles(random, kernel, unit); });
  }
  ExpectKernels({{"portable", 5},
                 {"sse41", 4},
                 {"avx2", 9},
                 {"avx512", 5},
                 {"neon", kNeonIsOptional ? 9 : 4}});
}

TEST_P(MoveKernelTest, WideTiles) {
  for (size_t unit = 1; unit <= kLaneBytes; unit *= 2) {
    const TileKernel& kernel = table().wide_tiles[TileIndex(unit)];
    if (kernel.run == nullptr) continue;
    Try("wide tiles", 1000, [&](Random& random) { return TryTiles(random, kernel, unit); });
  }
  ExpectKernels({{"avx2", 4}});
}

TEST_P(MoveKernelTest, TilesAlongTarget) {
  for (size_t index = 0; index < kPlainUnits; ++index) {
    for (const bool streams : {false, true}) {
      const TransposeFn kernel =
          (streams ? table().streamed_tiles : table().tiles_along_target)[index];
      if (kernel == nullptr) continue;
      Try(streams ? "streamed tiles" : "tiles along the target", 300, [&](Random& random) {
        return TryTilesAlongTarget(random, kernel, size_t{1} << index, streams);
      });
    }
  }
  ExpectKernels({{"portable", 3},
                 {"sse41", 2},
                 {"avx2", 6},
                 {"avx512", 4},
                 {"neon", kNeonIsOptional ? 3 : 0}});
}

TEST_P(MoveKernelTest, ZipAndUnzip) {
  for (size_t index = 0; index < kPlainUnits; ++index) {
    for (size_t channels = kMinChannels; channels <= kMaxChannels; ++channels) {
      for (const bool zips : {true, false}) {
        const ChannelKernel& kernel =
            (zips ? table().zip : table().unzip)[index][channels - kMinChannels];
        if (kernel.run == nullptr) continue;
        Try((zips ? "zip" : "unzip") + Named({{"channels", channels}}), 300, [&](Random& random) {
          return TryChannels(random, kernel, size_t{1} << index, channels, zips);
        });
      }
    }
  }
  ExpectKernels({{"portable", 22},
                 {"sse41", 24},
                 {"avx2", 30},
                 {"avx512", 18},
                 {"avx512vbmi", 6},
                 {"neon", kNeonIsOptional ? 30 : 24}});
}

}  // namespace
}  // namespace spk::test
