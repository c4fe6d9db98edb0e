// The transpose family. Each lane of a vector holds a row of its own square tile, so that only
// zips within lanes are needed.
#ifndef SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
#define SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/matrix_rows.h"

namespace spk {
namespace {

// Where the tiles of one vector lie: below one another, or side by side.
enum class Tiles { kTall, kWide };

// Indices that spread odd units over slots of kSlot bytes, and that close the gaps again.
template <size_t kSlot>
struct Widening {
  static constexpr size_t kHalf = kLaneBytes / 2;

  Indices<kLaneBytes> spread;
  Indices<kLaneBytes> pack;
  Indices<kLaneBytes> pack_ends;  // the first and the last half lane of the packed bytes

  constexpr explicit Widening(size_t unit)
      : spread([=](size_t i) { return i / kSlot * unit + i % kSlot; }),
        pack([=](size_t i) { return (i / unit * kSlot + i % unit) % kLaneBytes; }),
        pack_ends([=](size_t i) {
          const size_t at = i < kHalf ? i : i - kLaneBytes + kLaneBytes / kSlot * unit;
          return at / unit * kSlot + at % unit;
        }) {}

  static const Widening& For(size_t unit) {
    static constexpr Widening kByGap[] = {Widening(kSlot - 1), Widening(kSlot - 2),
                                          Widening(kSlot - 3)};
    return kByGap[kSlot - 1 - unit];
  }
};

template <class V, size_t kSlot, bool kWidened, Tiles kTiles>
class TileTransposer {
  using Vec = typename V::Vec;
  static constexpr size_t kLanes = V::kBytes / kLaneBytes;
  static constexpr size_t kSide = kLaneBytes / kSlot;
  static constexpr bool kTall = kTiles == Tiles::kTall;
  static constexpr size_t kRows = kTall ? kLanes * kSide : kSide;
  static constexpr size_t kColumns = kTall ? kSide : kLanes * kSide;

  // Small tiles go several at a time, one below the other, to fill more of each target cache line.
  static constexpr bool kIsSmall = kSide <= 4;
  static constexpr size_t kLineStack = kCacheLine / V::kBytes;
  static constexpr size_t kStack =
      kTall && kIsSmall && !kWidened ? Smaller(kLineStack, 8 / kSide) : 1;

  // kWhole has the rows and columns for whole tiles. kHalf has at most half a tile's columns, which
  // takes half the zips.
  enum Fit { kWhole, kAny, kHalf };

 public:
  // With one lane both kinds are the same kernel, and take any shape.
  static constexpr TileKernel Kernel() {
    return {Run, kTall && kLanes > 1 ? kRows : 1, kTall ? 1 : kColumns};
  }

  // Memory takes whole lines best one after another.
  template <bool kStreams>
  static void RunAlongTarget(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
    const auto sweep = [&](auto source_rows, auto target_rows) SPK_LAMBDA {
      TileTransposer(matrix).template SweepBands<kWhole, kStreams ? kLineStack : kStack, kStreams>(
          source, target, source_rows, target_rows, matrix.rows);
    };
    // Streaming waits for memory, and has time to read the tables.
    if (!kStreams && matrix.is_even) {
      sweep(EvenRows::Of(matrix.source_rows), EvenRows::Of(matrix.target_rows));
    } else {
      sweep(ListedRows{matrix.source_rows}, ListedRows{matrix.target_rows});
    }
  }

 private:
  static void Run(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
    const TileTransposer transposer(matrix);
    if (matrix.is_even && matrix.rows >= kRows && matrix.columns >= kColumns) {
      const auto source_rows = EvenRows::Of(matrix.source_rows);
      const auto target_rows = EvenRows::Of(matrix.target_rows);
      if constexpr (kStack > 1) {
        // Twice as many source rows must not evict one another from the cache.
        if (matrix.rows >= 4 * kStack * kRows && source_rows.stride % kConflictingStride != 0) {
          return transposer.template Sweep<kWhole, kStack>(source, target, source_rows,
                                                           target_rows);
        }
      }
      return transposer.template Sweep<kWhole>(source, target, source_rows, target_rows);
    }
    const ListedRows source_rows = {matrix.source_rows};
    const ListedRows target_rows = {matrix.target_rows};
    if constexpr (kTall && !kIsSmall && kLanes <= 2) {
      if (matrix.columns <= kSide / 2) {
        return transposer.template Sweep<kHalf>(source, target, source_rows, target_rows);
      }
    }
    transposer.template Sweep<kAny>(source, target, source_rows, target_rows);
  }

  // Field by field: a vector load of what the caller has just written would wait for every store.
  SPK_INLINE explicit TileTransposer(const Matrix& matrix)
      : rows_(matrix.rows),
        columns_(matrix.columns),
        unit_(matrix.unit),
        batch_{matrix.batch.count, matrix.batch.source, matrix.batch.target},
        ahead_(matrix.ahead) {
    if constexpr (kWidened) {
      const auto& widening = Widening<kSlot>::For(unit());
      spread_ = RepeatLane<V>(widening.spread.values);
      pack_ = RepeatLane<V>(widening.pack.values);
      pack_ends_ = RepeatLane<V>(widening.pack_ends.values);
    }
  }

  SPK_INLINE size_t unit() const { return !kWidened ? kSlot : kSlot == 4 ? kSlot - 1 : unit_; }

  template <Fit kFit>
  SPK_INLINE size_t TileRows() const {
    return kFit == kWhole || (kTall && kLanes > 1) ? kRows : Smaller(rows_, kRows);
  }
  template <Fit kFit>
  SPK_INLINE size_t TileColumns() const {
    return kFit == kWhole || !kTall ? kColumns
                                    : Smaller(columns_, kFit == kHalf ? kColumns / 2 : kColumns);
  }

  // Goes along the source's rows, so that its cache lines are used up at once. Large tiles are too
  // many rows to stack in registers, and fill a target line with a loop.
  template <Fit kFit, size_t kCount = 1, class Rows>
  SPK_INLINE void Sweep(const uint8_t* source, uint8_t* target, Rows source_rows,
                        Rows target_rows) const {
    if constexpr (kTall && !kIsSmall) {
      SweepBands<kFit, 1, false>(source, target, source_rows, target_rows, kCacheLine / kSlot);
    } else {
      const size_t rows = kCount * TileRows<kFit>();
      for (size_t b = 0; b < batch_.count; ++b) {
        const uint8_t* from = source + Signed(b) * batch_.source;
        uint8_t* to = target + Signed(b) * batch_.target;
        ForEachWindow(rows_, rows, [&](size_t row) SPK_LAMBDA {
          // Twice the code, and no test for each tile.
          const auto sweep_row = [&](bool ends_rows) SPK_LAMBDA {
            ForEachWindow(columns_, TileColumns<kFit>(), [&](size_t column) SPK_LAMBDA {
              MoveTiles<kFit, kCount, false>(source_rows.From(from + column * unit(), row),
                                             target_rows.From(to + row * unit(), column),
                                             ends_rows);
            });
          };
          const bool is_near_end = row + rows + 1 >= rows_;
          if (kWidened && is_near_end) {
            sweep_row(true);
          } else {
            sweep_row(false);
          }
        });
      }
    }
  }

  // Goes along the target's rows, within each band of so many of the source's.
  template <Fit kFit, size_t kCount, bool kStreams, class Rows>
  SPK_INLINE void SweepBands(const uint8_t* source, uint8_t* target, Rows source_rows,
                             Rows target_rows, size_t band) const {
    const size_t last_row = rows_ - kCount * TileRows<kFit>();
    const bool fetches = kFit != kHalf && ahead_ != 0 && TileRows<kFit>() == kRows;
    for (size_t b = 0; b < batch_.count; ++b) {
      uint8_t* to = target + Signed(b) * batch_.target;
      RowFetcher fetcher(source_rows.From(source + Signed(b) * batch_.source, 0), rows_,
                         columns_ * kSlot, ahead_);
      for (size_t top = 0; top < rows_; top += band) {
        const size_t bottom = Smaller(top + band, rows_);
        ForEachWindow(columns_, TileColumns<kFit>(), [&](size_t column) SPK_LAMBDA {
          const uint8_t* from = source + Signed(b) * batch_.source + column * kSlot;
          for (size_t next = top; next < bottom; next += kCount * kRows) {
            const size_t row = Smaller(next, last_row);
            MoveTiles<kFit, kCount, kStreams>(source_rows.From(from, row),
                                              target_rows.From(to + row * kSlot, column), false);
            if (fetches) fetcher.template Fetch<(kCount * kRows + 3) / 4>();
          }
        });
      }
    }
  }

  template <Fit kFit, size_t kCount, bool kStreams, class Sources, class Targets>
  SPK_INLINE void MoveTiles(Sources sources, Targets targets, bool ends_rows) const {
    Vec tiles[kCount][kSide];
    SPK_UNROLL
    for (auto& tile : tiles) {
      LoadTransposed(sources, TileRows<kFit>(), tile);
      sources.Skip(kRows - kSide);
    }
    StoreTiles<kStreams>(targets, TileColumns<kFit>(), ends_rows, tiles);
  }

  // Sixteen vectors would not leave a register to zip them with, so they go in two halves.
  template <class Cursor>
  SPK_INLINE void LoadTransposed(Cursor& next_row, size_t rows, Vec (&tile)[kSide]) const {
    if constexpr (kSide == 16) {
      Vec halves[2][kSide / 2];
      LoadAndZip(next_row, 0, rows, halves[0]);
      LoadAndZip(next_row, kSide / 2, rows, halves[1]);
      SPK_UNROLL
      for (size_t i = 0; i < kSide / 2; ++i) {
        tile[2 * i] = V::template ZipLow<kSide / 2>(halves[0][i], halves[1][i]);
        tile[2 * i + 1] = V::template ZipHigh<kSide / 2>(halves[0][i], halves[1][i]);
      }
    } else {
      LoadAndZip(next_row, 0, rows, tile);
    }
  }

  // Row r of a tall tile goes to lane r / kSide of vector r % kSide.
  template <class Cursor, size_t kCount>
  SPK_INLINE void LoadAndZip(Cursor& next_row, size_t first, size_t rows,
                             Vec (&vectors)[kCount]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i, next_row.Skip(1)) {
      if (first + i >= 2 && first + i >= rows) {
        vectors[i] = Vec{};
      } else if constexpr (kTall) {
        vectors[i] =
            LoadLanes<V>([&](size_t lane) SPK_LAMBDA { return next_row.Below(lane * kSide); });
      } else {
        vectors[i] = Load<Vec>(next_row.Below(0));
      }
      if constexpr (kWidened) vectors[i] = V::Permute(vectors[i], spread_);
    }
    ZipRounds<V, kSlot, Log2(kCount)>(vectors);
  }

  template <bool kStreams, class NextRow, size_t kCount>
  SPK_INLINE void StoreTiles(NextRow next_row, size_t columns, bool ends_rows,
                             Vec (&tiles)[kCount][kSide]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kColumns; ++i, next_row.Skip(1)) {
      if (i >= 2 && i >= columns) return;
      uint8_t* row = next_row.Below(0);
      if constexpr (!kTall) {
        V::StoreLane(row, tiles[0][i % kSide], i / kSide);
      } else if constexpr (kWidened) {
        StorePacked(row, tiles[0][i], ends_rows);
      } else {
        SPK_UNROLL
        for (size_t t = 0; t < kCount; ++t) {
          if constexpr (kStreams) {
            V::Stream(row + t * V::kBytes, tiles[t][i]);
          } else {
            Store(row + t * V::kBytes, tiles[t][i]);
          }
        }
      }
    }
  }

  // The next lane covers what is too much of each. Near a row's end there is none.
  SPK_INLINE void StorePacked(uint8_t* target, Vec units, bool ends_row) const {
    const size_t bytes = kSide * unit();
    if (ends_row) {
      const auto halves = As<Vector<uint64_t, V::kBytes>>(V::Permute(units, pack_ends_));
      SPK_UNROLL
      for (size_t lane = 0; lane < kLanes; ++lane) {
        Store<uint64_t>(target + lane * bytes, halves[2 * lane]);
        Store<uint64_t>(target + (lane + 1) * bytes - sizeof(uint64_t), halves[2 * lane + 1]);
      }
    } else {
      const Vec packed = V::Permute(units, pack_);
      SPK_UNROLL
      for (size_t lane = 0; lane < kLanes; ++lane) {
        V::StoreLane(target + lane * bytes, packed, lane);
      }
    }
  }

  const size_t rows_;
  const size_t columns_;
  const size_t unit_;
  const Loop batch_;
  const ptrdiff_t ahead_;

  Vec spread_ = {};
  Vec pack_ = {};
  Vec pack_ends_ = {};
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
