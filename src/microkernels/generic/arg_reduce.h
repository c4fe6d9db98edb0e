// The kernels of argmax and argmin.
#ifndef SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_
#define SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_

#include "src/microkernels/arg_reduce_kernels.h"
#include "src/microkernels/generic/base_vector.h"

namespace spk {
namespace {

using ArgReduceDraft = Draft<ArgReduceKernel>;

// Turns the bits of one value, or a vector of them, into keys of type T.
template <class T, bool kFloat = false>
class ArgKey {
 public:
  using Key = T;
  static constexpr bool kIsFloat = kFloat;

  SPK_INLINE explicit ArgKey(const ArgOrder& order)
      : flip_(static_cast<T>(order.flip)), limit_(static_cast<T>(order.limit)) {}

  template <size_t kBytes>
  SPK_INLINE Vector<T, kBytes> Read(const uint8_t* source) const {
    using Keys = Vector<T, kBytes>;
    const auto bits = Load<Keys>(source);
    if constexpr (kFloat) {
      const Keys magnitude = bits & kHighest<T>;
      const Keys key = (bits ^ flip_) < 0 ? -magnitude : magnitude;
      return magnitude > limit_ ? Keys{} + kHighest<T> : key;
    } else if constexpr (sizeof(T) == 1) {
      using Bytes = Vector<uint8_t, kBytes>;
      const Bytes limit = Bytes{} + static_cast<uint8_t>(limit_);
      return As<Keys>(As<Bytes>(bits) < limit ? As<Bytes>(bits) : limit) ^ flip_;
    } else {
      return bits ^ flip_;
    }
  }

 private:
  T flip_;
  T limit_;
};

template <class Keys>
SPK_INLINE Keys Higher(Keys a, Keys b) {
  return a > b ? a : b;
}

template <class T, size_t kBytes>
SPK_INLINE T HighestOf(Vector<T, kBytes> keys) {
  if constexpr (kBytes > kLaneBytes) {
    using Half = Vector<T, kBytes / 2>;
    const auto* halves = reinterpret_cast<const uint8_t*>(&keys);
    return HighestOf<T, kBytes / 2>(Higher(Load<Half>(halves), Load<Half>(halves + kBytes / 2)));
  } else {
    using Keys = Vector<T, kBytes>;
    const auto lane = As<Bits<kLaneBytes>>(keys);
    keys = Higher(keys, As<Keys>(OneLaneVector::ZipHigh<8>(lane, lane)));
    SPK_UNROLL
    for (size_t shift = 32; shift >= 8 * sizeof(T); shift /= 2) {
      keys = Higher(keys, As<Keys>(As<Vector<uint64_t, kBytes>>(keys) >> shift));
    }
    return keys[0];
  }
}

// Finds the block with the best key, and then looks for that key in it. Neither step has a branch
// that depends on the data.
template <class V, class Rule>
ArgBest ArgRow(const uint8_t* source, size_t columns, const ArgOrder& order) {
  using T = typename Rule::Key;
  using Keys = Vector<T, V::kBytes>;
  constexpr size_t kLanes = V::kBytes / sizeof(T);
  const Rule rule(order);
  const bool takes_last = order.takes_last;
  const auto read = [&](size_t column) SPK_LAMBDA {
    return rule.template Read<V::kBytes>(source + column * sizeof(T));
  };
  assert(columns >= kLanes);
  // The last block moves back, so a row of under two blocks is halved to repeat less.
  constexpr size_t kMostColumns = 16 * kLanes;
  const size_t block = columns <= kMostColumns ? columns : Smaller((columns + 1) / 2, kMostColumns);
  const size_t last = block - kLanes;

  T best = kLowest<T>;
  size_t best_start = 0;
  ForEachBlock(columns, block, [&](size_t start) SPK_LAMBDA {
    Keys even = read(start + last);
    Keys odd = even;
    size_t i = 0;
    for (; i + kLanes < last; i += 2 * kLanes) {
      even = Higher(even, read(start + i));
      odd = Higher(odd, read(start + i + kLanes));
    }
    const T key =
        HighestOf<T, V::kBytes>(Higher(Higher(even, odd), read(start + Smaller(i, last))));
    const size_t wins = (key > best) | (takes_last & (key == best));
    best_start += (start - best_start) & (0 - wins);
    best = Higher(best, key);
  });

  // Towards the end that should win.
  size_t found_at = 0;
  uint64_t found = 0;
  ForEachBlock(block, kLanes, [&](size_t i) SPK_LAMBDA {
    const size_t at = best_start + (takes_last ? i : last - i);
    const uint64_t bits = V::MaskBits(As<typename V::Vec>(read(at) == best));
    const uint64_t keeps = 0 - static_cast<uint64_t>(bits == 0);
    found_at = at + static_cast<size_t>((found_at - at) & keeps);
    found = bits | (found & keeps);
  });
  const size_t bit = takes_last ? 63 - __builtin_clzll(found) : __builtin_ctzll(found);
  return {best, found_at + bit / (sizeof(T) * V::kBitsPerByte)};
}

template <class Rule>
ArgBest ArgScan(const uint8_t* source, size_t columns, const ArgOrder& order) {
  using T = typename Rule::Key;
  const Rule rule(order);
  ArgBest best = {kLowest<T>, 0};
  for (size_t i = 0; i < columns; ++i) {
    const T key = rule.template Read<sizeof(T)>(source + i * sizeof(T))[0];
    if (key > best.key || (key == best.key && order.takes_last)) best = {key, i};
  }
  return best;
}

template <class V, class Rule>
void ArgDownColumns(const uint8_t* source, const ArgColumns& shared, const ArgOrder& order) {
  using T = typename Rule::Key;
  using Keys = Vector<T, V::kBytes>;
  using Positions = Vector<Bits<sizeof(T)>, V::kBytes>;
  const ArgColumns work = shared;
  const Rule rule(order);
  const auto first = As<Positions>(Splat<V>(static_cast<T>(work.first_position)));
  const auto step = As<Positions>(Splat<V>(static_cast<T>(work.position_step)));
  ForEachBlock(work.columns * sizeof(T), V::kBytes, [&](size_t at) SPK_LAMBDA {
    Keys best = work.is_fresh ? Keys{} + kLowest<T> : Load<Keys>(work.keys + at);
    Positions found = work.is_fresh ? first : Load<Positions>(work.positions + at);
    Positions position = first;
    Stepper rows(source + at, work.row_stride);
    for (size_t row = 0; row < work.rows; ++row, position += step) {
      const Keys keys = rule.template Read<V::kBytes>(rows());
      found = keys > best ? position : found;
      best = Higher(best, keys);
    }
    Store(work.keys + at, best);
    Store(work.positions + at, found);
  });
}

constexpr size_t kWrittenBlock = 16;

template <class Position, class Index>
void WritePositions(const uint8_t* __restrict positions, uint8_t* __restrict target,
                    size_t columns) {
  ForEachBlock(columns, kWrittenBlock, [&](size_t start) SPK_LAMBDA {
    Position narrow[kWrittenBlock];
    Index wide[kWrittenBlock];
    __builtin_memcpy(narrow, positions + start * sizeof(Position), sizeof(narrow));
    for (size_t i = 0; i < kWrittenBlock; ++i) wide[i] = static_cast<Index>(narrow[i]);
    __builtin_memcpy(target + start * sizeof(Index), wide, sizeof(wide));
  });
}

template <class Rule, class Function>
constexpr void AddArgKernel(ArgReduceDraft& draft, const char* name, ArgRole role, Function run,
                            size_t block) {
  ArgReduceKernel kernel = {};
  kernel.name = name;
  kernel.key = ArgReduceKey(role, sizeof(typename Rule::Key), Rule::kIsFloat);
  kernel.min_columns = kernel.block_columns = block;
  kernel.run = ArgReduceKernel::Function(run);
  draft.Add(kernel);
}

template <class V, class... Rules>
constexpr void AddArgRows(ArgReduceDraft& draft) {
  (AddArgKernel<Rules>(draft, "row", ArgRole::kRow, ArgRow<V, Rules>,
                       V::kBytes / sizeof(typename Rules::Key)),
   ...);
}

template <class V, class... Rules>
constexpr void AddArgReductions(ArgReduceDraft& draft) {
  AddArgRows<V, Rules...>(draft);
  (AddArgKernel<Rules>(draft, "columns", ArgRole::kColumns, ArgDownColumns<V, Rules>,
                       V::kBytes / sizeof(typename Rules::Key)),
   ...);
}

template <class... Keys>
constexpr void AddPositionWrites(ArgReduceDraft& draft) {
  (AddArgKernel<ArgKey<Keys>>(draft, "write", ArgRole::kWrite32,
                              WritePositions<Bits<sizeof(Keys)>, uint32_t>, kWrittenBlock),
   ...);
  (AddArgKernel<ArgKey<Keys>>(draft, "write", ArgRole::kWrite64,
                              WritePositions<Bits<sizeof(Keys)>, uint64_t>, kWrittenBlock),
   ...);
}

// The types that models compute in.
template <class V>
constexpr void AddCommonArgReductions(ArgReduceDraft& draft) {
  AddArgReductions<V, ArgKey<int8_t>, ArgKey<int16_t, true>, ArgKey<int32_t, true>>(draft);
  AddPositionWrites<int8_t, int16_t, int32_t>(draft);
}

template <class V>
constexpr void AddAllArgReductions(ArgReduceDraft& draft) {
  AddCommonArgReductions<V>(draft);
  AddArgReductions<V, ArgKey<int16_t>, ArgKey<int32_t>, ArgKey<int64_t>, ArgKey<int64_t, true>>(
      draft);
}

// For rows that are shorter than a vector.
template <class... Rules>
constexpr void AddScansOf(ArgReduceDraft& draft) {
  (AddArgKernel<Rules>(draft, "scan", ArgRole::kRow, ArgScan<Rules>, 1), ...);
}
constexpr void AddArgScans(ArgReduceDraft& draft) {
  AddScansOf<ArgKey<int8_t>, ArgKey<int16_t>, ArgKey<int32_t>, ArgKey<int64_t>,
             ArgKey<int16_t, true>, ArgKey<int32_t, true>, ArgKey<int64_t, true>>(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_
