// The transpose family. Each lane of a vector holds a row of its own square, so that only zips
// within lanes are needed. A block is the squares that the kernel holds in registers at once.
#ifndef SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
#define SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/matrix_rows.h"

namespace spk {
namespace {

// Where the squares of one vector lie: below one another, or side by side.
enum class Squares { kTall, kWide };

// A unit of 3, 5, 6 or 7 bytes is widened to a slot of 4 or 8 inside its square.
constexpr size_t SlotOf(size_t unit) { return size_t{1} << Log2(2 * unit - 1); }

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

template <class V, size_t kSlot, bool kWidened, Squares kSquares>
class Transposer {
  using Vec = typename V::Vec;
  static constexpr size_t kLanes = V::kBytes / kLaneBytes;
  static constexpr size_t kSide = kLaneBytes / kSlot;
  static constexpr bool kTall = kSquares == Squares::kTall;
  static constexpr size_t kRows = kTall ? kLanes * kSide : kSide;
  static constexpr size_t kColumns = kTall ? kSide : kLanes * kSide;

  // Small squares are stacked, one below the other, to fill more of each target cache line.
  static constexpr bool kIsSmall = kSide <= 4;
  static constexpr size_t kLineStack = kCacheLine / V::kBytes;
  static constexpr size_t kStack =
      kTall && kIsSmall && !kWidened ? Smaller(kLineStack, 8 / kSide) : 1;

  // kWhole has the rows and columns for whole blocks. kHalf has at most half a block's columns,
  // which takes half the zips.
  enum Fit { kWhole, kAny, kHalf };

 public:
  static constexpr void Add(MoveDraft& draft, size_t unit) {
    if constexpr (kStack > 1) {
      MoveKernel stacked = Describe("stacked squares", MoveRole::kTranspose, unit, Run<kStack>);
      stacked.min_rows = 4 * kStack * kRows;
      stacked.needs_spread_rows = stacked.fills_lines = true;
      draft.Add(stacked);
    }
    const char* name = kTall ? "tall squares" : "wide squares";
    draft.Add(Describe(name, MoveRole::kTranspose, unit, Run<1>));

    // With one lane the squares are both tall and wide, so either side may be short.
    constexpr bool kMayBeNarrow = kTall && kSide > 2;
    constexpr bool kMayBeShort = (!kTall || kLanes == 1) && kSide > 2;
    const MoveKernel partial = Describe("", MoveRole::kTranspose, unit, RunPartial<kAny>);
    if constexpr (kTall && !kIsSmall && kLanes <= 2) {
      MoveKernel half = Narrowed(partial, "half squares");
      half.run = MoveKernel::Function(RunPartial<kHalf>);
      half.max_columns = kSide / 2;
      half.block_cost -= half.block_cost / 4;
      draft.Add(half);
    }
    if (kMayBeNarrow) draft.Add(Narrowed(partial, "narrow squares"));
    if (kMayBeShort) draft.Add(Shortened(partial, "short squares"));
    if (kMayBeNarrow && kMayBeShort) draft.Add(Shortened(Narrowed(partial, ""), "small squares"));
  }

  template <bool kStreams>
  static constexpr void AddAlongTarget(MoveDraft& draft) {
    MoveKernel kernel = kStreams
                            ? Describe("streamed squares", MoveRole::kStreamedTranspose, kSlot,
                                       RunAlongTarget<kStreams>)
                            : Describe("squares along the target", MoveRole::kTransposeAlongTarget,
                                       kSlot, RunAlongTarget<kStreams>);
    kernel.min_rows = kCacheLine / kSlot;
    kernel.fills_lines = true;
    draft.Add(kernel);
  }

 private:
  // About three loads a lane. Storing lane by lane costs more, and so do the shuffles of odd units
  // and a fourth round of zips.
  static constexpr MoveKernel Describe(const char* name, MoveRole role, size_t unit,
                                       TransposeFn run) {
    constexpr bool kStoresLanes = !kTall || kLanes == 1;
    constexpr size_t kLaneCost = 3 + (kStoresLanes ? (kSlot == 1 ? 2 : 1) : 0) + (kWidened ? 1 : 0);
    MoveKernel kernel = MoveKernelOf(name, role, run, unit);
    kernel.min_rows = kernel.block_rows = kRows;
    kernel.min_columns = kernel.block_columns = kColumns;
    kernel.block_cost = kLanes * kSide * kLaneCost;
    kernel.overread = kWidened ? kLaneBytes : 0;
    kernel.fills_lines = kTall && !kIsSmall;
    return kernel;
  }
  static constexpr MoveKernel Narrowed(MoveKernel kernel, const char* name) {
    kernel.name = name;
    kernel.min_columns = 2;
    kernel.overread = kLaneBytes;
    return kernel;
  }
  static constexpr MoveKernel Shortened(MoveKernel kernel, const char* name) {
    kernel.name = name;
    kernel.min_rows = 2;
    kernel.overwrite = kLaneBytes;
    return kernel;
  }

  template <size_t kCount>
  static void Run(uintptr_t source, uintptr_t target, const Matrix& matrix) {
    if (matrix.source_rows.table != nullptr || matrix.target_rows.table != nullptr) {
      if constexpr (kCount == 1) return RunPartial<kAny>(source, target, matrix);
      return WithListedRows<kCount>(matrix, [&](auto sources, auto targets) SPK_LAMBDA {
        Transposer(matrix).template Sweep<kWhole, kCount>(source, target, sources, targets);
      });
    }
    Transposer(matrix).template Sweep<kWhole, kCount>(source, target, EvenOf(matrix.source_rows),
                                                      EvenOf(matrix.target_rows));
  }

  template <Fit kFit>
  SPK_OUTLINE static void RunPartial(uintptr_t source, uintptr_t target, const Matrix& matrix) {
    WithListedRows<1>(matrix, [&](auto sources, auto targets) SPK_LAMBDA {
      Transposer(matrix).template Sweep<kFit, 1>(source, target, sources, targets);
    });
  }

  // Memory takes whole lines best one after another.
  template <bool kStreams>
  static void RunAlongTarget(uintptr_t source, uintptr_t target, const Matrix& matrix) {
    constexpr size_t kCount = kStreams ? Smaller(kLineStack, 8 / kSide) : kStack;
    const auto sweep = [&](auto sources, auto targets) SPK_LAMBDA {
      Transposer(matrix).template SweepBands<kWhole, kCount, kStreams>(source, target, sources,
                                                                       targets, matrix.rows);
    };
    // Streaming waits for memory, and has time to read tables.
    if (!kStreams && matrix.source_rows.table == nullptr && matrix.target_rows.table == nullptr) {
      sweep(EvenOf(matrix.source_rows), EvenOf(matrix.target_rows));
    } else {
      WithListedRows<kCount>(matrix, sweep);
    }
  }

  static SPK_INLINE EvenRows EvenOf(const Rows& rows) {
    return {static_cast<uintptr_t>(rows.stride)};
  }

  template <size_t kCount, class Body>
  static SPK_INLINE void WithListedRows(const Matrix& matrix, Body body) {
    uintptr_t source_room[kCount * kRows];
    uintptr_t target_room[kColumns];
    body(ListedRows(matrix.source_rows, source_room), ListedRows(matrix.target_rows, target_room));
  }

  // Field by field: a vector load of what the caller has just written would wait for every store.
  SPK_INLINE explicit Transposer(const Matrix& matrix)
      : source_rows_(matrix.source_rows),
        rows_(matrix.rows),
        columns_(matrix.columns),
        unit_(matrix.unit),
        batch_{matrix.batch.count, matrix.batch.source, matrix.batch.target},
        ahead_(matrix.ahead) {
    assert(SlotOf(unit_) == kSlot && rows_ >= Smaller(2, kRows) &&
           columns_ >= Smaller(2, kColumns));
    assert(matrix.source_step == Signed(unit_) && matrix.target_step == Signed(unit_));
    if constexpr (kWidened) {
      const auto& widening = Widening<kSlot>::For(unit());
      spread_ = RepeatLane<V>(widening.spread.values);
      pack_ = RepeatLane<V>(widening.pack.values);
      pack_ends_ = RepeatLane<V>(widening.pack_ends.values);
    }
  }

  SPK_INLINE size_t unit() const { return !kWidened ? kSlot : kSlot == 4 ? kSlot - 1 : unit_; }

  template <Fit kFit>
  SPK_INLINE size_t BlockRows() const {
    return kFit == kWhole || (kTall && kLanes > 1) ? kRows : Smaller(rows_, kRows);
  }
  template <Fit kFit>
  SPK_INLINE size_t BlockColumns() const {
    return kFit == kWhole || !kTall ? kColumns
                                    : Smaller(columns_, kFit == kHalf ? kColumns / 2 : kColumns);
  }

  // Goes along the source's rows, so that its cache lines are used up at once. Large squares are
  // too many rows to stack in registers, and fill a target line with a loop.
  template <Fit kFit, size_t kCount, class Sides>
  SPK_INLINE void Sweep(uintptr_t source, uintptr_t target, Sides sources, Sides targets) const {
    if constexpr (kTall && !kIsSmall) {
      SweepBands<kFit, 1, false>(source, target, sources, targets, kCacheLine / kSlot);
    } else {
      const size_t rows = kCount * BlockRows<kFit>();
      for (size_t b = 0; b < batch_.count; ++b) {
        const uintptr_t from = source + b * batch_.source;
        const uintptr_t to = target + b * batch_.target;
        ForEachBlock(rows_, rows, [&](size_t row) SPK_LAMBDA {
          // Twice the code, and no test for each block.
          const auto sweep_row = [&](bool ends_rows) SPK_LAMBDA {
            ForEachBlock(columns_, BlockColumns<kFit>(), [&](size_t column) SPK_LAMBDA {
              Vec block[kCount][kSide];
              LoadBlock<kFit>(sources.From(from + column * unit(), row), block);
              StoreBlock<kFit>(targets.From(to + row * unit(), column), ends_rows, block);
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
  template <Fit kFit, size_t kCount, bool kStreams, class Sides>
  SPK_INLINE void SweepBands(uintptr_t source, uintptr_t target, Sides sources, Sides targets,
                             size_t band) const {
    assert(rows_ >= kCount * BlockRows<kFit>());
    const size_t last_row = rows_ - kCount * BlockRows<kFit>();
    const bool fetches = kFit != kHalf && ahead_ != 0 && BlockRows<kFit>() == kRows;
    for (size_t b = 0; b < batch_.count; ++b) {
      const uintptr_t from = source + b * batch_.source;
      const uintptr_t to = target + b * batch_.target;
      RowFetcher fetcher(from + ahead_, source_rows_, rows_, columns_ * kSlot);
      for (size_t top = 0; top < rows_; top += band) {
        const size_t bottom = Smaller(top + band, rows_);
        ForEachBlock(columns_, BlockColumns<kFit>(), [&](size_t column) SPK_LAMBDA {
          for (size_t next = top; next < bottom; next += kCount * kRows) {
            const size_t row = Smaller(next, last_row);
            Vec block[kCount][kSide];
            LoadBlock<kFit>(sources.From(from + column * kSlot, row), block);
            if constexpr (kStreams) {
              StreamBlock(targets.From(to + row * kSlot, column), (next - row) / kSide, block);
            } else {
              StoreBlock<kFit>(targets.From(to + row * kSlot, column), false, block);
            }
            if (fetches) fetcher.template Fetch<(kCount * kRows + 3) / 4>();
          }
        });
      }
    }
  }

  template <Fit kFit, class Cursor, size_t kCount>
  SPK_INLINE void LoadBlock(Cursor next_row, Vec (&block)[kCount][kSide]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      if (i != 0) next_row.Skip(kRows);
      LoadTransposed(next_row, BlockRows<kFit>(), block[i]);
    }
  }

  // Sixteen vectors would not leave a register to zip them with, so they go in two halves.
  template <class Cursor>
  SPK_INLINE void LoadTransposed(Cursor next_row, size_t rows, Vec (&square)[kSide]) const {
    if constexpr (kSide == 16) {
      Vec halves[2][kSide / 2];
      LoadAndZip(next_row, 0, rows, halves[0]);
      LoadAndZip(next_row, kSide / 2, rows, halves[1]);
      SPK_UNROLL
      for (size_t i = 0; i < kSide / 2; ++i) {
        square[2 * i] = V::template ZipLow<kSide / 2>(halves[0][i], halves[1][i]);
        square[2 * i + 1] = V::template ZipHigh<kSide / 2>(halves[0][i], halves[1][i]);
      }
    } else {
      LoadAndZip(next_row, 0, rows, square);
    }
  }

  // Of tall squares, row r goes to lane r / kSide of vector r % kSide. Rows from `rows` on are 0.
  template <class Cursor, size_t kCount>
  SPK_INLINE void LoadAndZip(Cursor& next_row, size_t first, size_t rows,
                             Vec (&vectors)[kCount]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) {
      if (first + i >= 2 && first + i >= rows) {
        vectors[i] = Vec{};
        continue;
      }
      if constexpr (kTall) {
        vectors[i] =
            LoadLanes<V>([&](size_t lane) SPK_LAMBDA { return next_row.Below(lane * kSide); });
      } else {
        vectors[i] = Load<Vec>(next_row.Below(0));
      }
      if constexpr (kWidened) vectors[i] = V::Permute(vectors[i], spread_);
      next_row.Skip(1);
    }
    ZipRounds<V, kSlot, Log2(kCount)>(vectors);
  }

  template <Fit kFit, class Cursor, size_t kCount>
  SPK_INLINE void StoreBlock(Cursor next_row, bool ends_rows, Vec (&block)[kCount][kSide]) const {
    const size_t columns = BlockColumns<kFit>();
    SPK_UNROLL
    for (size_t i = 0; i < kColumns; ++i, next_row.Skip(1)) {
      if (i >= 2 && i >= columns) return;
      uint8_t* row = next_row.Below(0);
      if constexpr (!kTall) {
        V::StoreLane(row, block[0][i % kSide], i / kSide);
      } else if constexpr (kWidened) {
        StorePacked(row, block[0][i], ends_rows);
      } else {
        SPK_UNROLL
        for (size_t t = 0; t < kCount; ++t) Store(row + t * V::kBytes, block[t][i]);
      }
    }
  }

  // Lane by lane, so that malloc's alignment is enough: the CPU collects lanes into whole lines. A
  // block that was moved back leaves out the lanes that are done, whose line may have left already.
  template <class Cursor, size_t kCount>
  SPK_INLINE void StreamBlock(Cursor next_row, size_t done_lanes,
                              Vec (&block)[kCount][kSide]) const {
    SPK_UNROLL
    for (size_t i = 0; i < kColumns; ++i, next_row.Skip(1)) {
      uint8_t* row = next_row.Below(0);
      assert(reinterpret_cast<uintptr_t>(row) % kLaneBytes == 0 && rows_ % kSide == 0);
      SPK_UNROLL
      for (size_t lane = 0; lane < kCount * kLanes; ++lane) {
        if (lane < done_lanes) continue;
        V::StreamLane(row + lane * kLaneBytes, block[lane / kLanes][i], lane % kLanes);
      }
    }
  }

  // Each store writes a whole lane, and the next one replaces the bytes that were too many. Near a
  // row's end no store follows, so there two half lanes overlap instead.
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

  const Rows& source_rows_;
  const size_t rows_;
  const size_t columns_;
  const size_t unit_;
  const Loop batch_;
  const ptrdiff_t ahead_;

  Vec spread_ = {};
  Vec pack_ = {};
  Vec pack_ends_ = {};
};

template <class V, size_t kUnit>
using TallTransposer = Transposer<V, SlotOf(kUnit), SlotOf(kUnit) != kUnit, Squares::kTall>;

template <class V, size_t... kUnits>
constexpr void AddTallTransposes(MoveDraft& draft) {
  (TallTransposer<V, kUnits>::Add(draft, kUnits), ...);
}

template <class V, size_t... kUnits>
constexpr void AddWideTransposes(MoveDraft& draft) {
  (Transposer<V, kUnits, false, Squares::kWide>::Add(draft, kUnits), ...);
}

template <class V, size_t... kUnits>
constexpr void AddTransposesAlongTarget(MoveDraft& draft) {
  (TallTransposer<V, kUnits>::template AddAlongTarget<false>(draft), ...);
}

// For units of 4 bytes or more. Smaller ones would leave more lines open than a CPU can collect.
template <class V, size_t... kUnits>
constexpr void AddStreamedTransposes(MoveDraft& draft) {
  (TallTransposer<V, kUnits>::template AddAlongTarget<true>(draft), ...);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_TRANSPOSE_H_
