// The copy family. A mover copies one unit of a size class; the kernels put loops around it.
#ifndef SRC_MICROKERNELS_GENERIC_COPY_H_
#define SRC_MICROKERNELS_GENERIC_COPY_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/matrix_rows.h"

namespace spk {
namespace {

template <size_t kBytes, size_t kCount = 1>
SPK_INLINE void Move(const uint8_t* source, uint8_t* target) {
  Bits<kBytes> values[kCount];
  SPK_UNROLL
  for (size_t i = 0; i < kCount; ++i) values[i] = Load<Bits<kBytes>>(source + i * kBytes);
  SPK_UNROLL
  for (size_t i = 0; i < kCount; ++i) Store(target + i * kBytes, values[i]);
}

template <size_t kBytes>
struct ExactMover {
  static constexpr size_t kUnroll = 4;
  static constexpr size_t unit = kBytes;  // NOLINT(readability-identifier-naming): as in the others
  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    Move<kBytes>(source, target);
  }
};

// kCount moves, and one more that overlaps them to end with the unit.
template <size_t kBytes, size_t kCount>
struct OverlappingMover {
  static constexpr size_t kUnroll = kCount == 1 ? 2 : 1;
  size_t unit;
  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    Move<kBytes, kCount>(source, target);
    Move<kBytes>(source + unit - kBytes, target + unit - kBytes);
  }
};

// Aligns the stores between the first and the last: one that straddles two lines costs two.
template <class V>
struct LongMover {
  static constexpr size_t kUnroll = 1;
  size_t unit;
  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    constexpr size_t kBytes = V::kBytes;
    Move<kBytes>(source, target);
    size_t done = kBytes - reinterpret_cast<uintptr_t>(target) % kBytes;
    for (; done + 4 * kBytes < unit; done += 4 * kBytes) {
      Move<kBytes, 4>(source + done, target + done);
    }
    if (done + 2 * kBytes < unit) {
      Move<kBytes, 2>(source + done, target + done);
      done += 2 * kBytes;
    }
    if (done + kBytes < unit) Move<kBytes>(source + done, target + done);
    Move<kBytes>(source + unit - kBytes, target + unit - kBytes);
  }
};

// Streams whole cache lines. A part of a line is stored as usual, since streaming it costs more.
template <class V>
struct StreamingMover {
  static constexpr size_t kUnroll = 1;
  size_t unit;
  ptrdiff_t ahead;  // of each read, where to prefetch

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    assert(unit >= kCacheLine);
    size_t done = (0 - reinterpret_cast<uintptr_t>(target)) % kCacheLine;
    if (done != 0) MovePart(source, target, done);
    for (; done + kCacheLine <= unit; done += kCacheLine) {
      PrefetchToL2(reinterpret_cast<uintptr_t>(source) + done + ahead);
      SPK_UNROLL
      for (size_t i = 0; i < kCacheLine; i += V::kBytes) {
        V::Stream(target + done + i, Load<typename V::Vec>(source + done + i));
      }
    }
    if (done != unit) MovePart(source + done, target + done, unit - done);
  }

  static void MovePart(const uint8_t* source, uint8_t* target, size_t bytes);
};

// Calls body(mover) with the mover for a unit of less than 2 * kBytes.
template <size_t kBytes, class Body>
SPK_INLINE void WithShortMover(size_t unit, Body body) {
  if constexpr (kBytes == 1) {
    body(ExactMover<1>{});
  } else if (unit < kBytes) {
    WithShortMover<kBytes / 2>(unit, body);
  } else if (unit == kBytes) {
    body(ExactMover<kBytes>{});
  } else {
    body(OverlappingMover<kBytes, 1>{unit});
  }
}

template <class V, class Body>
SPK_INLINE void WithMover(size_t unit, Body body) {
  constexpr size_t kBytes = V::kBytes;
  if (unit <= 2 * kBytes) {
    WithShortMover<kBytes>(unit, body);
  } else if (unit <= 3 * kBytes) {
    body(OverlappingMover<kBytes, 2>{unit});
  } else if (unit <= 4 * kBytes) {
    body(OverlappingMover<kBytes, 3>{unit});
  } else {
    body(LongMover<V>{unit});
  }
}

// Copies from 1 byte to less than a cache line.
template <class V>
SPK_INLINE void MoveShort(const uint8_t* source, uint8_t* target, size_t bytes) {
  if (bytes >= kCacheLine) __builtin_unreachable();  // so no code is made for longer movers
  WithMover<V>(bytes, [&](auto move) SPK_LAMBDA { move(source, target); });
}

template <class V>
SPK_OUTLINE void StreamingMover<V>::MovePart(const uint8_t* source, uint8_t* target, size_t bytes) {
  MoveShort<V>(source, target, bytes);
}

// Loops come by value, here and in every kernel: a store of bytes could change them in memory.
template <class Mover>
SPK_INLINE void MoveRows(Mover move, const uint8_t* source, uint8_t* target, Loop inner,
                         Loop outer) {
  Stepper sources(source, outer.source);
  Stepper targets(target, outer.target);
  for (size_t o = 0; o < outer.count; ++o) {
    Stepper from(sources(), inner.source);
    Stepper to(targets(), inner.target);
    Repeat<Mover::kUnroll>(inner.count, [&](size_t) SPK_LAMBDA { move(from(), to()); });
  }
}

template <class Mover>
SPK_INLINE void MoveUnits(Mover move, uintptr_t source, uintptr_t target, const Matrix m) {
  constexpr size_t kUnroll = Mover::kUnroll > 2 ? 2 : 1;
  for (size_t b = 0; b < m.batch.count; ++b, source += m.batch.source, target += m.batch.target) {
    for (size_t column = 0; column < m.columns; ++column) {
      const uintptr_t from = source + column * m.source_step;
      Stepper to(At(target + StartOf(m.target_rows, column)), m.target_step);
      if (m.source_rows.table != nullptr) {
        Repeat<kUnroll>(m.rows, [&](size_t row) SPK_LAMBDA {
          move(At(from + Entry(m.source_rows.table, row)), to());
        });
      } else {
        Stepper rows(At(from), m.source_rows.stride);
        Repeat<kUnroll>(m.rows, [&](size_t) SPK_LAMBDA { move(rows(), to()); });
      }
    }
  }
}

template <class V>
SPK_OUTLINE void CopyExactRows(const uint8_t* source, uint8_t* target, size_t unit,
                               const Loop& inner, const Loop& outer) {
  WithMover<V>(unit, [&](auto move) SPK_LAMBDA { MoveRows(move, source, target, inner, outer); });
}

// Where odd units lie end to end in the target, one wider move does for two: a unit of 12 bytes is
// moved as 16, and the next unit replaces the 4 that were too many. Only the last must be exact.
template <class V>
SPK_INLINE size_t WidenedUnit(size_t unit, const Loop& inner) {
  constexpr size_t kMinUnits = 8;
  const bool widens = unit < V::kBytes && (unit & (unit - 1)) != 0 && inner.count >= kMinUnits &&
                      inner.target == Signed(unit) && inner.source >= Signed(unit);
  return widens ? size_t{1} << (32 - __builtin_clz(static_cast<uint32_t>(unit))) : unit;
}

template <class V>
void CopyRows(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
              const Loop& outer) {
  assert(unit != 0 && inner.count != 0 && outer.count != 0);
  const size_t wider = WidenedUnit<V>(unit, inner);
  if (wider == unit) return CopyExactRows<V>(source, target, unit, inner, outer);
  const size_t last = inner.count - 1;
  CopyExactRows<V>(source, target, wider, {last, inner.source, inner.target}, outer);
  CopyExactRows<V>(source + last * inner.source, target + last * unit, unit, outer, kOnce);
}

template <class V>
Stores StoresOfRows(size_t unit, const Loop& inner) {
  unit = WidenedUnit<V>(unit, inner);
  const size_t shift = 31 - __builtin_clz(static_cast<uint32_t>(Smaller(unit, V::kBytes)));
  return {((unit - 1) >> shift) + 1, size_t{1} << shift};
}

template <class V>
void CopyUnits(uintptr_t source, uintptr_t target, const Matrix& matrix) {
  WithMover<V>(matrix.unit, [&](auto move) SPK_LAMBDA { MoveUnits(move, source, target, matrix); });
}

template <class V>
constexpr void AddCopies(MoveDraft& draft) {
  MoveKernel rows = MoveKernelOf("rows", MoveRole::kRows, CopyRows<V>);
  rows.stores = StoresOfRows<V>;
  draft.Add(rows);
  draft.Add(MoveKernelOf("units", MoveRole::kUnits, CopyUnits<V>));
}

// libc can write a line without reading it first, which no vector store can.
template <class V>
struct LibcMover {
  static constexpr size_t kUnroll = 1;
  size_t unit;
  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    // glibc's `rep movsb` is 20 times slower on Zen 3 if the target lies just after the source
    // within their pages.
    const uintptr_t distance =
        reinterpret_cast<uintptr_t>(target) - reinterpret_cast<uintptr_t>(source);
    if ((distance - 1) % 4096 < kCacheLine - 1) return LongMover<V>{unit}(source, target);
    __builtin_memcpy(target, source, unit);
  }
};

template <class V>
void CopyLongRows(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
                  const Loop& outer) {
  MoveRows(LibcMover<V>{unit}, source, target, inner, outer);
}

template <class V>
constexpr void AddLongRows(MoveDraft& draft, uint16_t least_bytes = 8 << 10) {
  MoveKernel kernel = MoveKernelOf("memcpy", MoveRole::kLongRows, CopyLongRows<V>);
  kernel.min_columns = least_bytes;
  draft.Add(kernel);
}

template <class V>
void StreamRows(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
                const Loop& outer) {
  // Hardware prefetchers start over at each gap between rows. What follows a single row may not be
  // wanted for a long time.
  constexpr size_t kFetchedBytes = 3072;
  const ptrdiff_t ahead = inner.count == 1 ? 0 : Signed((kFetchedBytes / unit + 1) * inner.source);
  MoveRows(StreamingMover<V>{unit, ahead}, source, target, inner, outer);
}

// Lane by lane, so that malloc's alignment is enough: the CPU collects lanes into whole lines, also
// across units.
template <class V>
struct LaneStreamingMover {
  static constexpr size_t kUnroll = 1;
  size_t unit;
  ptrdiff_t ahead;

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    assert((unit | reinterpret_cast<uintptr_t>(target)) % kLaneBytes == 0);
    for (size_t line = 0; line < unit; line += kCacheLine) {
      PrefetchToL2(reinterpret_cast<uintptr_t>(source) + line + ahead);
      SPK_UNROLL
      for (size_t done = line; done < line + kCacheLine; done += kLaneBytes) {
        if (done < unit)
          V::StreamLane(target + done, V::InsertLane(typename V::Vec{}, source + done, 0), 0);
      }
    }
  }
};

template <class V>
void StreamUnits(uintptr_t source, uintptr_t target, const Matrix& matrix) {
  MoveUnits(LaneStreamingMover<V>{matrix.unit, matrix.ahead}, source, target, matrix);
}

template <class V>
constexpr void AddStreamedCopies(MoveDraft& draft) {
  MoveKernel rows = MoveKernelOf("streamed rows", MoveRole::kStreamedRows, StreamRows<V>);
  rows.min_columns = 4 * kCacheLine;  // shorter rows are too many partial lines to gain
  draft.Add(rows);
  draft.Add(MoveKernelOf("streamed units", MoveRole::kStreamedUnits, StreamUnits<V>));
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_COPY_H_
