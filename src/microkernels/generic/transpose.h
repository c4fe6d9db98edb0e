// The transpose family. Each lane of a vector holds a row of its own square tile, so that only
// zips within lanes are needed.
#ifndef SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
#define SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

// Where the tiles of one vector lie: below one another, or side by side.
enum class Tiles { kTall, kWide };

// How to find a matrix's rows. Reading a table takes as many loads as the data does.
struct ListedRows {
  const ptrdiff_t* offsets;

  template <class Byte>
  struct Next {
    Byte* base;
    const ptrdiff_t* offset;
    SPK_INLINE Byte* operator()() { return base + *offset++; }
  };

  template <class Byte>
  SPK_INLINE Next<Byte> From(Byte* base, size_t first) const {
    return {base, offsets + first};
  }
};

struct EvenRows {
  ptrdiff_t stride;

  static SPK_INLINE EvenRows Of(const ptrdiff_t* offsets) { return {offsets[1]}; }

  template <class Byte>
  SPK_INLINE auto From(Byte* base, size_t first) const {
    return Stepper(base, stride, first);
  }
};

// Indices that spread odd units over slots of kSlot bytes, and that close the gaps again.
template <size_t kSlot>
struct Widening {
  Indices<kLaneBytes> spread;
  Indices<kLaneBytes> pack;

  constexpr explicit Widening(size_t unit)
      : spread([=](size_t i) { return i / kSlot * unit + i % kSlot; }),
        pack([=](size_t i) { return (i / unit * kSlot + i % unit) % kLaneBytes; }) {}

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

  // Small tiles go two at a time, one below the other, to fill more of each target cache line.
  static constexpr size_t kStack =
      kTall && !kWidened && kSide <= 4 && V::kBytes < kCacheLine && V::kPermutes ? 2 : 1;

 public:
  // With one lane both kinds are the same kernel, and take any shape.
  static constexpr TileKernel Kernel() {
    return {Run, kTall && kLanes > 1 ? kRows : 1, kTall ? 1 : kColumns};
  }

  // Goes along the target's rows: memory takes whole lines best one after another.
  static void Stream(const uint8_t* source, uint8_t* target, const Matrix& matrix,
                     ptrdiff_t ahead) {
    constexpr size_t kStacked = kCacheLine / V::kBytes;
    constexpr size_t kLineUnits = kCacheLine / kSlot;
    const TileTransposer transposer(matrix);
    const Matrix& m = transposer.m_;
    const ListedRows source_rows = {m.source_rows};
    for (size_t b = 0; b < m.batch.count; ++b) {
      ForEachWindow(m.columns, kSide, [&](size_t column) SPK_LAMBDA {
        const uint8_t* from = source + Signed(b) * m.batch.source + column * kSlot;
        uint8_t* to = target + Signed(b) * m.batch.target;
        for (size_t row = 0; row < m.rows; row += kLineUnits) {
          Vec tiles[kStacked][kSide];
          SPK_UNROLL
          for (size_t t = 0; t < kStacked; ++t) {
            transposer.LoadTile(source_rows.From(from, row + t * kRows), kRows, tiles[t]);
            ZipRounds<V, kSlot, Log2(kSide)>(tiles[t]);
          }
          // The columns that share a cache line each fetch their share of its rows.
          const ptrdiff_t* fetched = m.source_rows + row + column % kLineUnits / kSide * kSide;
          SPK_UNROLL
          for (size_t i = 0; i < kSide; ++i) {
            PrefetchToL2(reinterpret_cast<uintptr_t>(from) + ahead + fetched[i]);
            uint8_t* line = to + m.target_rows[column + i] + row * kSlot;
            SPK_UNROLL
            for (size_t t = 0; t < kStacked; ++t) V::Stream(line + t * V::kBytes, tiles[t][i]);
          }
        }
      });
    }
  }

 private:
  static void Run(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
    const TileTransposer transposer(matrix);
    if (!matrix.is_even) {
      return transposer.template Sweep<1>(source, target, ListedRows{matrix.source_rows},
                                          ListedRows{matrix.target_rows});
    }
    const auto source_rows = EvenRows::Of(matrix.source_rows);
    const auto target_rows = EvenRows::Of(matrix.target_rows);
    if constexpr (kStack > 1) {
      // Twice as many source rows must not evict one another from the cache.
      if (matrix.rows >= 4 * kStack * kRows && source_rows.stride % 2048 != 0) {
        return transposer.template Sweep<kStack>(source, target, source_rows, target_rows);
      }
    }
    transposer.template Sweep<1>(source, target, source_rows, target_rows);
  }

  SPK_INLINE explicit TileTransposer(const Matrix& matrix) : m_(matrix) {
    if constexpr (kWidened) {
      spread_ = RepeatLane<V>(Widening<kSlot>::For(m_.unit).spread.values);
      pack_ = RepeatLane<V>(Widening<kSlot>::For(m_.unit).pack.values);
    }
  }

  SPK_INLINE size_t unit() const { return kWidened ? m_.unit : kSlot; }

  // Goes along the source's rows, so that its cache lines are used up at once.
  template <size_t kTilesAtOnce, class Rows>
  SPK_INLINE void Sweep(const uint8_t* source, uint8_t* target, Rows source_rows,
                        Rows target_rows) const {
    const size_t rows = (kTall && kLanes > 1) || kTilesAtOnce > 1 ? kRows : Smaller(m_.rows, kRows);
    const size_t columns = kTall ? Smaller(m_.columns, kColumns) : kColumns;
    for (size_t b = 0; b < m_.batch.count; ++b) {
      const uint8_t* from = source + Signed(b) * m_.batch.source;
      uint8_t* to = target + Signed(b) * m_.batch.target;
      ForEachWindow(m_.rows, kTilesAtOnce * rows, [&](size_t row) SPK_LAMBDA {
        ForEachWindow(m_.columns, columns, [&](size_t column) SPK_LAMBDA {
          Vec tiles[kTilesAtOnce][kSide];
          auto next_source = source_rows.From(from + column * unit(), row);
          SPK_UNROLL
          for (auto& tile : tiles) {
            LoadTile(next_source, rows, tile);
            ZipRounds<V, kSlot, Log2(kSide)>(tile);
          }
          StoreTiles(target_rows.From(to + row * unit(), column), columns, tiles);
        });
      });
    }
  }

  // Row r of a tall tile goes to lane r / kSide of vector r % kSide.
  template <class NextRow>
  SPK_INLINE void LoadTile(NextRow&& next_row, size_t rows, Vec (&tile)[kSide]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kSide; ++i) {
      if (i >= 2 && i >= rows) {
        tile[i] = Vec{};
      } else {
        tile[i] = kTall ? V::InsertLane(Vec{}, next_row(), 0) : Load<Vec>(next_row());
      }
    }
    SPK_UNROLL
    for (size_t lane = 1; lane < (kTall ? kLanes : 1); ++lane) {
      SPK_UNROLL
      for (Vec& vector : tile) vector = V::InsertLane(vector, next_row(), lane);
    }
    if constexpr (kWidened) {
      SPK_UNROLL
      for (Vec& vector : tile) vector = V::Permute(vector, spread_);
    }
  }

  template <class NextRow, size_t kCount>
  SPK_INLINE void StoreTiles(NextRow next_row, size_t columns, Vec (&tiles)[kCount][kSide]) const {
    const auto& tile = tiles[0];
    SPK_UNROLL
    for (size_t i = 0; i < kColumns; ++i) {
      if (i >= 2 && i >= columns) return;
      uint8_t* row = next_row();
      if constexpr (!kTall) {
        V::StoreLane(row, tile[i % kSide], i / kSide);
      } else if constexpr (kWidened) {
        const Vec packed = V::Permute(tile[i], pack_);
        SPK_UNROLL
        for (size_t lane = 0; lane < kLanes; ++lane) {
          V::StoreLane(row + lane * kSide * unit(), packed, lane);
        }
      } else {
        SPK_UNROLL
        for (size_t t = 0; t < kCount; ++t) Store(row + t * V::kBytes, tiles[t][i]);
      }
    }
  }

  const Matrix m_;
  Vec spread_ = {};
  Vec pack_ = {};
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
