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
  Values signs = {};
  ForEachIndexBlock<2 * V::kBytes / sizeof(Index)>(
      count, period, [&](size_t start, size_t phase) SPK_LAMBDA {
        SPK_UNROLL
        for (size_t i = 0; i < 2 * V::kBytes; i += V::kBytes) {
          const auto index = Load<Values>(indices + start * sizeof(Index) + i);
          const auto extent =
              Load<Values>(static_cast<const uint8_t*>(extents) + phase * sizeof(Index) + i);
          signs |= (index + extent) | (~index + extent);
        }
      });
  const auto is_negative = As<Vector<std::make_signed_t<Index>, V::kBytes>>(signs) < 0;
  return V::MaskBits(As<typename V::Vec>(is_negative)) == 0;
}

// The low 32 bits of a checked index are all of it.
template <class V, class IndexType>
void ResolveIndices(const uint8_t* indices, uint32_t* offsets, size_t count, const Resolving& how,
                    const uint32_t* bases) {
  using Words = typename V::Words;
  ForEachIndexBlock<V::kBytes / 4>(count, how.period, [&](size_t start, size_t phase) SPK_LAMBDA {
    typename V::Ints index[1];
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

template <bool kScatters, class Mover>
SPK_INLINE void MoveIndexed(Mover move, size_t unit, const uint8_t* source, uint8_t* target,
                            const IndexedRows work) {
  constexpr size_t kMostFetchedBytes = 4 * kCacheLine;
  Stepper sources(source, work.rows.source);
  Stepper targets(target, work.rows.target);
  const size_t fetched_end = Smaller(unit, kMostFetchedBytes) - 1;
  for (size_t row = 0; row < work.rows.count; ++row) {
    const uint8_t* from = sources();
    uint8_t* to = targets();
    const auto tensor = reinterpret_cast<uintptr_t>(kScatters ? to : from);
    const auto move_one = [&](size_t i) SPK_LAMBDA {
      const size_t offset = work.offsets[i];
      move(from + (kScatters ? i : offset) * unit, to + (kScatters ? offset : i) * unit);
    };
    const auto unit_ahead = [&](size_t i) SPK_LAMBDA {
      return tensor + work.offsets[i + kOffsetsAhead] * unit;
    };
    size_t i = 0;
    if constexpr (Mover::kUnroll == 4) {
      uintptr_t next_indices = work.next_indices;
      uintptr_t next_tensor = tensor + work.tensor_ahead;
      for (; i + 4 <= work.count; i += 4) {
        Prefetch(next_indices += work.index_step);
        Prefetch(next_tensor += work.tensor_step);
        // Loads that miss the cache overlap by themselves, but stores wait for one another.
        if (kScatters && work.tensor_step == 0) {
          SPK_UNROLL
          for (size_t j = 0; j < 4; ++j) Prefetch(unit_ahead(i + j));
        }
        SPK_UNROLL
        for (size_t j = 0; j < 4; ++j) move_one(i + j);
      }
    }
    _Pragma("GCC unroll 1") for (; i < work.count; ++i) {
      if constexpr (Mover::kUnroll != 4) Prefetch(unit_ahead(i) + fetched_end);
      for (size_t line = 0; Mover::kUnroll == 1 && line < fetched_end; line += kCacheLine) {
        Prefetch(unit_ahead(i) + line);
      }
      move_one(i);
    }
  }
}

template <class V, bool kScatters>
void MoveIndexedRows(const uint8_t* source, uint8_t* target, const IndexedRows& work) {
  const size_t unit = work.unit;
  if (!kScatters && work.widened_unit != unit) {
    return work.widened_unit == 4 ? MoveIndexed<false>(ExactMover<4>{}, 3, source, target, work)
                                  : MoveIndexed<false>(ExactMover<8>{}, unit, source, target, work);
  }
  WithMover<V>(unit, [&](auto move) SPK_LAMBDA {
    MoveIndexed<kScatters>(move, move.unit, source, target, work);
  });
}

template <class V>
constexpr void AddIndexedMoves(IndexDraft& draft) {
  AddIndexKernel(draft, "gather", IndexRole::kGather, MoveIndexedRows<V, false>);
  AddIndexKernel(draft, "scatter", IndexRole::kScatter, MoveIndexedRows<V, true>);
}

template <class V>
void LookUpOffsets(const uint8_t* source, uint8_t* target, const IndexedRows& work) {
  typename V::Vec table[kLookUpBytes / V::kBytes];
  __builtin_memcpy(table, source, sizeof(table));
  const auto* offsets = reinterpret_cast<const uint8_t*>(work.offsets);
  ForEachBlock(work.count, V::kBytes, [&](size_t start) SPK_LAMBDA {
    typename V::Ints block[4];
    I32::Read<V>(offsets + start * sizeof(uint32_t), block);
    uint8_t bytes[V::kBytes];
    U8::WriteSaturated<V>(bytes, block);
    Store(target + start, V::LookUpBytes(table, Load<typename V::Vec>(bytes)));
  });
}

template <class V>
constexpr void AddIndexLookUp(IndexDraft& draft) {
  AddIndexKernel(draft, "look up", IndexRole::kLookUp, LookUpOffsets<V>, V::kBytes);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_INDEX_H_
