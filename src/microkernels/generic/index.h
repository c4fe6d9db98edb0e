// The kernels of gather and scatter.
#ifndef SRC_MICROKERNELS_GENERIC_INDEX_H_
#define SRC_MICROKERNELS_GENERIC_INDEX_H_

#include "src/microkernels/generic/convert_types.h"
#include "src/microkernels/generic/copy.h"
#include "src/microkernels/index_kernels.h"

namespace spk {
namespace {

using IndexDraft = Draft<IndexKernel>;

template <class Function>
constexpr void AddIndexKernel(IndexDraft& draft, const char* name, IndexRole role, Function run,
                              size_t block = 1) {
  IndexKernel kernel = {};
  kernel.name = name;
  kernel.key = static_cast<size_t>(role);
  kernel.min_columns = kernel.block_columns = block;
  kernel.run = IndexKernel::Function(run);
  draft.Add(kernel);
}

// As ForEachBlock, and also gives the place of each block's first index in its tuple.
template <size_t kBlock, class Body>
SPK_INLINE void ForEachIndexBlock(size_t count, size_t period, Body body) {
  assert(count >= kBlock);
  if (period == 1) return ForEachBlock(count, kBlock, [&](size_t i) SPK_LAMBDA { body(i, 0); });
  const size_t advance = kBlock % period;
  for (size_t start = 0, phase = 0; start + kBlock < count; start += kBlock) {
    body(start, phase);
    phase += advance - (phase + advance >= period ? period : 0);
  }
  body(count - kBlock, (count - kBlock) % period);
}

// An index is out of range exactly if index + extent or extent - 1 - index is negative.
template <class V, class Index>
bool CheckIndices(const uint8_t* indices, size_t count, const void* extents, size_t period) {
  using Values = Vector<Index, V::kBytes>;
  Values signs[2] = {};
  ForEachIndexBlock<2 * V::kBytes / sizeof(Index)>(
      count, period, [&](size_t start, size_t phase) SPK_LAMBDA {
        SPK_UNROLL
        for (size_t i = 0; i < 2 * V::kBytes; i += V::kBytes) {
          const auto index = Load<Values>(indices + start * sizeof(Index) + i);
          const auto extent =
              Load<Values>(static_cast<const uint8_t*>(extents) + phase * sizeof(Index) + i);
          signs[i / V::kBytes] |= (index + extent) | (~index + extent);
        }
      });
  const auto is_negative =
      As<Vector<std::make_signed_t<Index>, V::kBytes>>(signs[0] | signs[1]) < 0;
  return V::MaskBits(As<typename V::Vec>(is_negative)) == 0;
}

// About as far as the next strip, which arrives while this one's units move.
constexpr ptrdiff_t kIndexBytesAhead = 4096;

// The low 32 bits of a checked index are all of it.
template <class V, class IndexType>
void ResolveIndices(const uint8_t* indices, uint32_t* offsets, size_t count, const Resolving& how,
                    const uint32_t* bases) {
  using Words = typename V::Words;
  ForEachIndexBlock<V::kBytes / 4>(count, how.period, [&](size_t start, size_t phase) SPK_LAMBDA {
    typename V::Ints index[1];
    PrefetchLines<V::kBytes / 4 * sizeof(typename IndexType::Stored)>(
        indices + start * sizeof(typename IndexType::Stored), kIndexBytesAhead);
    IndexType::template Read<V>(indices + start * sizeof(typename IndexType::Stored), index);
    const Words wrap = As<Words>(index[0] >> 31) & Load<Words>(how.extents.values + phase);
    Words offset = (As<Words>(index[0]) + wrap) * Load<Words>(how.strides.values + phase);
    if (bases != nullptr) offset += Load<Words>(bases + start);
    Store(offsets + start, offset);
  });
}

template <class V>
size_t RunLength(const uint32_t* offsets, size_t count) {
  using Words = typename V::Words;
  constexpr size_t kLanes = V::kBytes / 4;
  assert(count > kLanes);
  for (size_t start = 0;; start = Smaller(start + kLanes, count - 1 - kLanes)) {
    const auto breaks = Load<Words>(offsets + start) + 1 != Load<Words>(offsets + start + 1);
    const uint64_t bits = V::MaskBits(As<typename V::Vec>(breaks));
    if (bits != 0) return start + 1 + __builtin_ctzll(bits) / (4 * V::kBitsPerByte);
    if (start + 1 + kLanes == count) return count;
  }
}

template <class V>
constexpr void AddIndexArithmetic(IndexDraft& draft) {
  constexpr size_t kLanes = V::kBytes / 4;
  AddIndexKernel(draft, "check", IndexRole::kCheck32, CheckIndices<V, uint32_t>, 2 * kLanes);
  AddIndexKernel(draft, "check", IndexRole::kCheck64, CheckIndices<V, uint64_t>, kLanes);
  AddIndexKernel(draft, "resolve", IndexRole::kResolve32, ResolveIndices<V, I32>, kLanes);
  AddIndexKernel(draft, "resolve", IndexRole::kResolve64, ResolveIndices<V, I64>, kLanes);
  AddIndexKernel(draft, "run length", IndexRole::kRunLength, RunLength<V>, kLanes + 1);
}

// Units of up to 8 bytes, moved as kBytes. Loads and stores limit this loop, so a gather's offsets
// come two to a load, and its units go two to a store where they fit.
template <bool kScatters, size_t kBytes>
SPK_INLINE void MoveTwo(size_t unit, const uint32_t* offsets, size_t i, const uint8_t* source,
                        uint8_t* target) {
  if constexpr (kScatters) {
    Move<kBytes>(source + i * unit, target + offsets[i] * unit);
    Move<kBytes>(source + (i + 1) * unit, target + offsets[i + 1] * unit);
  } else {
    const auto both = Load<uint64_t>(offsets + i);
    const auto first = Load<Bits<kBytes>>(source + static_cast<uint32_t>(both) * unit);
    const auto second = Load<Bits<kBytes>>(source + static_cast<size_t>(both >> 32) * unit);
    if (kBytes == 8 || unit != kBytes) {
      Store(target + i * unit, first);
      Store(target + (i + 1) * unit, second);
    } else if constexpr (kBytes < 8) {
      using Pair = Bits<2 * kBytes>;
      Store(target + i * unit, static_cast<Pair>(first | Pair{second} << 8 * kBytes));
    }
  }
}

// kUnit is 0 for the work's unit, which is then less than kBytes. Not inlined, or its loop would
// run out of registers.
template <bool kScatters, size_t kBytes, size_t kUnit = kBytes>
SPK_OUTLINE void MoveShortUnits(const uint8_t* source, uint8_t* target, const IndexedRows& work) {
  constexpr size_t kStretch = kOffsetsAhead;
  const size_t unit = kUnit != 0 ? kUnit : work.unit;
  const uint32_t* offsets = work.offsets;
  const size_t count = work.count;
  const size_t step = work.tensor_step;
  // Loads that miss the cache overlap by themselves, but stores wait for one another.
  const bool fetches_each = kScatters && work.is_far && step == 0;
  for (size_t row = 0; row < work.rows.count; ++row) {
    const uint8_t* from = source + Signed(row) * work.rows.source;
    uint8_t* to = target + Signed(row) * work.rows.target;
    const auto tensor = reinterpret_cast<uintptr_t>(kScatters ? to : from);
    uintptr_t next = tensor + work.ahead;
    size_t i = 0;
    const auto fetch = [&](uintptr_t end) SPK_LAMBDA {
      for (; Signed(end - next) > 0; next += kCacheLine) Prefetch(next);
    };
    uintptr_t due = next;
    for (; i + kStretch <= count; i += kStretch) {
      fetch(due += kStretch * step);
      if (fetches_each) {
        SPK_UNROLL
        for (size_t j = 0; j < kStretch; ++j)
          Prefetch(tensor + offsets[i + kOffsetsAhead + j] * unit);
      }
      SPK_UNROLL
      for (size_t j = 0; j < kStretch; j += 2)
        MoveTwo<kScatters, kBytes>(unit, offsets, i + j, from, to);
    }
    fetch(due + (count - i) * step);
    for (; i + 4 <= count; i += 4) {
      MoveTwo<kScatters, kBytes>(unit, offsets, i, from, to);
      MoveTwo<kScatters, kBytes>(unit, offsets, i + 2, from, to);
    }
    _Pragma("GCC unroll 1") for (; i < count; ++i) {
      Move<kBytes>(from + (kScatters ? i : offsets[i]) * unit,
                   to + (kScatters ? offsets[i] : i) * unit);
    }
  }
}

template <bool kScatters, class Mover>
SPK_INLINE void MoveIndexed(Mover move, const uint8_t* source, uint8_t* target,
                            const IndexedRows work) {
  constexpr size_t kMostFetchedBytes = 4 * kCacheLine;
  const size_t unit = move.unit;
  const size_t units_ahead = unit <= kMostFetchedBytes ? kOffsetsAhead : 2;
  const size_t fetched_end = Smaller(unit, kMostFetchedBytes) - 1;
  Stepper sources(source, work.rows.source);
  Stepper targets(target, work.rows.target);
  for (size_t row = 0; row < work.rows.count; ++row) {
    const uint8_t* from = sources();
    uint8_t* to = targets();
    _Pragma("GCC unroll 1") for (size_t i = 0; i < work.count; ++i) {
      if (work.is_far) {
        const uintptr_t ahead = reinterpret_cast<uintptr_t>(kScatters ? to : from) +
                                work.offsets[i + units_ahead] * unit;
        Prefetch(ahead + fetched_end);
        for (size_t line = 0; line < fetched_end; line += kCacheLine) Prefetch(ahead + line);
      }
      const size_t offset = work.offsets[i];
      move(from + (kScatters ? i : offset) * unit, to + (kScatters ? offset : i) * unit);
    }
  }
}

template <bool kScatters>
void MoveShortRows(const uint8_t* source, uint8_t* target, const IndexedRows& work) {
  assert(work.widened_unit <= 8 && (!kScatters || work.widened_unit == work.unit));
  if constexpr (!kScatters) {
    if (work.unit == 3 && work.widened_unit == 4)
      return MoveShortUnits<false, 4, 3>(source, target, work);
    if (work.unit != work.widened_unit) return MoveShortUnits<false, 8, 0>(source, target, work);
  }
  switch (work.unit) {
    case 1:
      return MoveShortUnits<kScatters, 1>(source, target, work);
    case 2:
      return MoveShortUnits<kScatters, 2>(source, target, work);
    case 4:
      return MoveShortUnits<kScatters, 4>(source, target, work);
    case 8:
      return MoveShortUnits<kScatters, 8>(source, target, work);
    default:
      return work.unit == 3
                 ? MoveIndexed<kScatters>(OverlappingMover<2, 1>{3}, source, target, work)
                 : MoveIndexed<kScatters>(OverlappingMover<4, 1>{work.unit}, source, target, work);
  }
}

template <class V, bool kScatters>
void MoveIndexedRows(const uint8_t* source, uint8_t* target, const IndexedRows& work) {
  const size_t unit = work.unit;
  assert(unit > 8);
  constexpr size_t kLibcBytes = 2048;
  if (unit >= kLibcBytes) return MoveIndexed<kScatters>(LibcMover<V>{unit}, source, target, work);
  if (unit <= 8) __builtin_unreachable();  // so no code is made for shorter movers
  WithMover<V>(unit,
               [&](auto move) SPK_LAMBDA { MoveIndexed<kScatters>(move, source, target, work); });
}

// These use no vectors, so one list has them for all.
constexpr void AddShortIndexedMoves(IndexDraft& draft) {
  AddIndexKernel(draft, "gather short", IndexRole::kGatherShort, MoveShortRows<false>);
  AddIndexKernel(draft, "scatter short", IndexRole::kScatterShort, MoveShortRows<true>);
}

template <class V>
constexpr void AddIndexedMoves(IndexDraft& draft) {
  AddIndexKernel(draft, "gather", IndexRole::kGather, MoveIndexedRows<V, false>);
  AddIndexKernel(draft, "scatter", IndexRole::kScatter, MoveIndexedRows<V, true>);
}

template <class V, size_t kUnit>
void LookUpOffsets(const uint8_t* source, uint8_t* target, const uint32_t* offsets, size_t count,
                   uint32_t base, ptrdiff_t ahead) {
  using Vec = typename V::Vec;
  Vec table[kLookUpUnits * kUnit / V::kBytes];
  SPK_UNROLL
  for (size_t i = 0; i < sizeof(table) / V::kBytes; ++i)
    table[i] = Load<Vec>(source + i * V::kBytes);
  PrefetchLines<sizeof(table)>(source, ahead);
  ForEachBlock(count, V::kBytes / kUnit, [&](size_t start) SPK_LAMBDA {
    typename V::Ints block[4 / kUnit];
    I32::Read<V>(reinterpret_cast<const uint8_t*>(offsets + start), block);
    SPK_UNROLL
    for (auto& places : block) places -= static_cast<int32_t>(base);
    if constexpr (kUnit == 1) {
      uint8_t bytes[V::kBytes];
      U8::WriteSaturated<V>(bytes, block);
      Store(target + start, V::LookUpBytes(table, Load<Vec>(bytes)));
    } else {
      Store(target + start * kUnit, V::LookUpWords(table, As<Vec>(block[0])));
    }
  });
}

template <class V, size_t kUnit>
constexpr void AddIndexLookUp(IndexDraft& draft) {
  AddIndexKernel(draft, "look up", kUnit == 1 ? IndexRole::kLookUp1 : IndexRole::kLookUp4,
                 LookUpOffsets<V, kUnit>, V::kBytes / kUnit);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_INDEX_H_
