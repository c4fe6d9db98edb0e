// The transpose family. Each lane of a vector holds a row of its own square tile, so that only
// zips within lanes are needed.
#ifndef SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
#define SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

// Where the tiles of one vector lie: below one another, or side by side.
enum class Tiles { kTall, kWide };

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

 public:
  // With one lane both kinds are the same kernel, and take any shape.
  static constexpr TileKernel Kernel() {
    return {Run, kTall && kLanes > 1 ? kRows : 1, kTall ? 1 : kColumns};
  }

 private:
  static void Run(const uint8_t* source, uint8_t* target, const Matrix& matrix) {
    const TileTransposer transposer(matrix);
    if (matrix.rows >= kRows && matrix.columns >= kColumns) {
      transposer.template Sweep<false>(source, target);
    } else {
      transposer.template Sweep<true>(source, target);
    }
  }

  SPK_INLINE explicit TileTransposer(const Matrix& matrix) : m_(matrix) {
    if constexpr (kWidened) {
      spread_ = RepeatLane<V>(Widening<kSlot>::For(m_.unit).spread.values);
      pack_ = RepeatLane<V>(Widening<kSlot>::For(m_.unit).pack.values);
    }
  }

  SPK_INLINE size_t unit() const { return kWidened ? m_.unit : kSlot; }

  // Goes along the source's rows, so that its cache lines are used up at once.
  template <bool kNarrow>
  SPK_INLINE void Sweep(const uint8_t* source, uint8_t* target) const {
    const size_t rows = kNarrow && !(kTall && kLanes > 1) ? Smaller(m_.rows, kRows) : kRows;
    const size_t columns = kNarrow && kTall ? Smaller(m_.columns, kColumns) : kColumns;
    for (size_t b = 0; b < m_.batch.count; ++b) {
      const uint8_t* from = source + Signed(b) * m_.batch.source;
      uint8_t* to = target + Signed(b) * m_.batch.target;
      ForEachWindow(m_.rows, rows, [&](size_t row) SPK_LAMBDA {
        ForEachWindow(m_.columns, columns, [&](size_t column) SPK_LAMBDA {
          Vec tile[kSide];
          LoadTile(from + column * unit(), m_.source_rows + row, rows, tile);
          ZipRounds<V, kSlot, Log2(kSide)>(tile);
          StoreTile(to + row * unit(), m_.target_rows + column, columns, tile);
        });
      });
    }
  }

  SPK_INLINE void LoadTile(const uint8_t* source, const ptrdiff_t* offsets, size_t rows,
                           Vec (&tile)[kSide]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kSide; ++i) {
      if (i >= rows) {
        tile[i] = Vec{};
      } else if constexpr (kTall) {
        tile[i] = V::LoadLanes([&](size_t lane)
                                   SPK_LAMBDA { return source + offsets[lane * kSide + i]; });
        if constexpr (kWidened) tile[i] = V::Permute(tile[i], spread_);
      } else {
        tile[i] = Load<Vec>(source + offsets[i]);
      }
    }
  }

  SPK_INLINE void StoreTile(uint8_t* target, const ptrdiff_t* offsets, size_t columns,
                            Vec (&tile)[kSide]) const {
    if constexpr (kTall && !kWidened) {
      SPK_UNROLL
      for (size_t i = 0; i < kSide; ++i) {
        if (i < columns) Store(target + offsets[i], tile[i]);
      }
    } else {
      if constexpr (kWidened) {
        SPK_UNROLL
        for (Vec& vector : tile) vector = V::Permute(vector, pack_);
      }
      SPK_UNROLL
      for (size_t lane = 0; lane < kLanes; ++lane) {
        SPK_UNROLL
        for (size_t i = 0; i < kSide; ++i) {
          if (i >= columns) continue;
          V::StoreLane(kTall ? target + offsets[i] + lane * kSide * unit()
                             : target + offsets[lane * kSide + i],
                       tile[i], lane);
        }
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
