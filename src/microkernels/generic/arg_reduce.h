// The kernels of argmax and argmin.
#ifndef SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_
#define SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_

#include "src/microkernels/arg_reduce_kernels.h"
#include "src/microkernels/generic/base_vector.h"
#include "src/microkernels/generic/convert_types.h"

namespace spk {
namespace {

using ArgReduceDraft = Draft<ArgReduceKernel>;

template <class Keys>
SPK_INLINE Keys Higher(Keys a, Keys b) {
  return a > b ? a : b;
}

template <class Keys>
SPK_INLINE Keys Lower(Keys a, Keys b) {
  return a < b ? a : b;
}

// Turns the bits of one value, or a vector of them, into keys of type T.
template <class T, bool kFloat = false>
class ArgKey {
 public:
  using Key = T;
  static constexpr bool kIsFloat = kFloat;

  SPK_INLINE explicit ArgKey(const ArgOrder& order)
      : flip_(static_cast<T>(order.flip)), limit_(static_cast<T>(order.limit)) {}

  template <size_t kBytes>
  SPK_INLINE Vector<T, kBytes> Of(Vector<T, kBytes> bits) const {
    using Keys = Vector<T, kBytes>;
    if constexpr (kFloat) {
      const Keys magnitude = bits & kHighest<T>;
      const Keys key = (bits ^ flip_) < 0 ? -magnitude : magnitude;
      return magnitude > limit_ ? Keys{} + kHighest<T> : key;
    } else if constexpr (sizeof(T) == 1) {
      using Bytes = Vector<uint8_t, kBytes>;
      const Bytes limit = Bytes{} + static_cast<uint8_t>(limit_);
      return As<Keys>(Lower(As<Bytes>(bits), limit)) ^ flip_;
    } else {
      return bits ^ flip_;
    }
  }

  template <size_t kBytes>
  SPK_INLINE Vector<T, kBytes> Read(const uint8_t* source) const {
    return Of<kBytes>(Load<Vector<T, kBytes>>(source));
  }

  // Gives a function that picks one of two vectors, by whether bits have a key that is not NaN's.
  template <size_t kBytes>
  SPK_INLINE auto MatcherOf(T key) const {
    using Keys = Vector<T, kBytes>;
    const T mask = key == 0 ? kHighest<T> : -1;
    const auto value = static_cast<T>(key < 0 ? kLowest<T> - key : key);  // sign and magnitude
    const Keys wanted = Keys{} + static_cast<T>(kFloat ? (value ^ flip_) & mask : key);
    return [=](Keys bits, Keys if_so, Keys if_not) SPK_LAMBDA {
      return (kFloat ? bits & mask : Of<kBytes>(bits)) == wanted ? if_so : if_not;
    };
  }

 private:
  T flip_;
  T limit_;
};

template <class T, size_t kBytes>
SPK_INLINE T HighestOf(Vector<T, kBytes> keys) {
  if constexpr (kBytes > kLaneBytes) {
    using Part = Vector<T, kBytes / 2>;
    const auto* halves = reinterpret_cast<const uint8_t*>(&keys);
    return HighestOf<T, kBytes / 2>(Higher(Load<Part>(halves), Load<Part>(halves + kBytes / 2)));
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

// The highest key in each lane of several vectors. A float's key takes six instructions, so only
// three candidates get one: the bits that are highest as signed, and highest and lowest as
// unsigned.
template <class V, class Rule>
class HighestKeys {
  using T = typename Rule::Key;
  using Keys = Vector<T, V::kBytes>;
  using Unsigned = Vector<Bits<sizeof(T)>, V::kBytes>;

 public:
  SPK_INLINE HighestKeys(const Rule& rule, Keys bits)
      : rule_(rule),
        signed_(Rule::kIsFloat ? bits : KeyOf(bits)),
        highest_(As<Unsigned>(bits)),
        lowest_(highest_) {}

  SPK_INLINE void Add(Keys a, Keys b) {
    if constexpr (Rule::kIsFloat) {
      signed_ = Higher(signed_, Higher(a, b));
      highest_ = Higher(highest_, Higher(As<Unsigned>(a), As<Unsigned>(b)));
      lowest_ = Lower(lowest_, Lower(As<Unsigned>(a), As<Unsigned>(b)));
    } else {
      signed_ = Higher(signed_, Higher(KeyOf(a), KeyOf(b)));
    }
  }

  SPK_INLINE Keys keys() const {
    if constexpr (!Rule::kIsFloat) return signed_;
    return Higher(KeyOf(signed_), Higher(KeyOf(As<Keys>(highest_)), KeyOf(As<Keys>(lowest_))));
  }

 private:
  SPK_INLINE Keys KeyOf(Keys bits) const { return rule_.template Of<V::kBytes>(bits); }

  const Rule& rule_;
  Keys signed_;
  Unsigned highest_;
  Unsigned lowest_;
};

template <class Rule>
SPK_OUTLINE void ArgScan(const uint8_t* source, size_t rows, size_t columns, const ArgOrder& order,
                         ArgBest* results) {
  using T = typename Rule::Key;
  const Rule rule(order);
  for (size_t row = 0; row < rows; ++row) {
    ArgBest best = {kLowest<T>, 0};
    for (size_t i = 0; i < columns; ++i, source += sizeof(T)) {
      const T key = rule.template Read<sizeof(T)>(source)[0];
      if (key > best.key || (key == best.key && order.takes_last)) best = {key, i};
    }
    results[row] = best;
  }
}

// Finds the block of each row that has its best key, and then looks for that key in it. Only a NaN
// takes a branch that depends on the data, so the CPU works on several rows at once.
template <class V, class Rule>
class ArgRows {
  using T = typename Rule::Key;
  using Keys = Vector<T, V::kBytes>;
  static constexpr size_t kLanes = V::kBytes / sizeof(T);
  static constexpr size_t kLongestBlock = 32 * kLanes;
  static constexpr ptrdiff_t kAhead = 4096;

 public:
  static void Run(const uint8_t* source, size_t rows, size_t columns, const ArgOrder& order,
                  ArgBest* results) {
    assert(columns >= kLanes);
    const ArgRows finder(columns, order);
    for (size_t row = 0; row < rows; ++row) {
      results[row] = finder.FindBlock(source + row * columns * sizeof(T));
    }
    for (size_t row = 0; row < rows; ++row) {
      ArgBest& best = results[row];
      const uint8_t* block = source + (row * columns + best.position) * sizeof(T);
      if (Rule::kIsFloat && best.key == kHighest<T>) {
        ArgBest nan;
        ArgScan<Rule>(block, 1, finder.block_, order, &nan);
        best.position += nan.position;
      } else {
        best.position += finder.FindKey(block, static_cast<T>(best.key));
      }
    }
  }

 private:
  // The last block of a row moves back, so a row of under two blocks is halved to repeat less.
  SPK_INLINE ArgRows(size_t columns, const ArgOrder& order)
      : rule_(order),
        takes_last_(order.takes_last),
        columns_(columns),
        block_(columns <= kLongestBlock ? columns : Smaller((columns + 1) / 2, kLongestBlock)),
        last_(block_ - kLanes) {}

  SPK_INLINE ArgBest FindBlock(const uint8_t* row) const {
    T best = kLowest<T>;
    size_t best_start = 0;
    ForEachBlock(columns_, block_, [&](size_t start) SPK_LAMBDA {
      const uint8_t* values = row + start * sizeof(T);
      const uint8_t* last = values + last_ * sizeof(T);
      HighestKeys<V, Rule> highest(rule_, Load<Keys>(last));
      for (; values + V::kBytes < last; values += 2 * V::kBytes) {
        PrefetchLines<2 * V::kBytes>(values, kAhead);
        highest.Add(Load<Keys>(values), Load<Keys>(values + V::kBytes));
      }
      PrefetchLines<2 * V::kBytes>(values, kAhead);
      highest.Add(Load<Keys>(values < last ? values : last), Load<Keys>(last));
      const T key = HighestOf<T, V::kBytes>(highest.keys());
      const size_t wins = (key > best) | (takes_last_ & (key == best));
      best_start += (start - best_start) & (0 - wins);
      best = Higher(best, key);
    });
    return {best, best_start};
  }

  // Each lane keeps the turn of its last match. The turns go towards the end that should win.
  SPK_INLINE size_t FindKey(const uint8_t* block, T key) const {
    const auto matches = rule_.template MatcherOf<V::kBytes>(key);
    const size_t turns = (block_ + kLanes - 1) / kLanes;
    const auto column_of = [&](size_t turn) SPK_LAMBDA {
      const size_t column = Smaller(turn * kLanes, last_);
      return takes_last_ ? column : last_ - column;
    };
    Keys turn = {};
    Keys found = Keys{} - 1;
    Stepper vectors(block + column_of(0) * sizeof(T),
                    takes_last_ ? Signed(V::kBytes) : -Signed(V::kBytes));
    Repeat<V::kIsCompact ? 1 : 2>(turns - 1, [&](size_t) SPK_LAMBDA {
      found = matches(Load<Keys>(vectors()), turn, found);
      turn += 1;
    });
    found = matches(Load<Keys>(block + column_of(turns) * sizeof(T)), turn, found);
    const T last_turn = HighestOf<T, V::kBytes>(found);
    const uint64_t bits = GreaterBits<V, T>(found + 1, Keys{} + last_turn);
    const size_t bit = takes_last_ ? 63 - __builtin_clzll(bits) : __builtin_ctzll(bits);
    return column_of(static_cast<size_t>(last_turn)) + bit / kGreaterBits<V, T>;
  }

  Rule rule_;
  bool takes_last_;
  size_t columns_;
  size_t block_;
  size_t last_;  // where a block's last vector starts
};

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
      const uint8_t* values = rows();
      Prefetch(reinterpret_cast<uintptr_t>(values) + work.ahead);
      const Keys keys = rule.template Read<V::kBytes>(values);
      found = keys > best ? position : found;
      best = Higher(best, keys);
    }
    Store(work.keys + at, best);
    Store(work.positions + at, found);
  });
}

// Rows of 2 to 4 values have nearly as many bytes of output as of input, so this writes indices at
// once.
template <class V, size_t kChannels>
void ArgPixels(const uint8_t* source, uint8_t* target, size_t pixels, size_t index_size,
               const ArgOrder& order) {
  using Ints = typename V::Ints;
  const ArgKey<int32_t, true> rule(order);
  const int32_t handicap = order.takes_last ? 1 : 0;
  ForEachBlock(pixels, V::kBytes / 4, [&](size_t start) SPK_LAMBDA {
    typename V::Vec channels[kChannels];
    V::template LoadChannels<4>(source + start * kChannels * 4, channels);
    Ints best = rule.Of<V::kBytes>(As<Ints>(channels[0]));
    Ints found[1] = {};
    SPK_UNROLL
    for (size_t c = 1; c < kChannels; ++c) {
      const Ints keys = rule.Of<V::kBytes>(As<Ints>(channels[c]));
      found[0] = keys > best - handicap ? Ints{} + static_cast<int32_t>(c) : found[0];
      best = Higher(best, keys);
    }
    uint8_t* to = target + start * index_size;
    index_size == 4 ? I32::WriteSaturated<V>(to, found) : I64::WriteSaturated<V>(to, found);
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
  (AddArgKernel<Rules>(draft, "rows", ArgRole::kRows, ArgRows<V, Rules>::Run,
                       V::kBytes / sizeof(typename Rules::Key)),
   ...);
}

template <class V, class... Rules>
constexpr void AddArgColumns(ArgReduceDraft& draft) {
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

template <class V>
constexpr void AddArgPixels(ArgReduceDraft& draft) {
  using Rule = ArgKey<int32_t, true>;
  AddArgKernel<Rule>(draft, "pixels", ArgRole::kPixels2, ArgPixels<V, 2>, V::kBytes / 4);
  AddArgKernel<Rule>(draft, "pixels", ArgRole::kPixels3, ArgPixels<V, 3>, V::kBytes / 4);
  AddArgKernel<Rule>(draft, "pixels", ArgRole::kPixels4, ArgPixels<V, 4>, V::kBytes / 4);
}

// The types that models compute in.
template <class V>
constexpr void AddCommonArgRows(ArgReduceDraft& draft) {
  AddArgRows<V, ArgKey<int8_t>, ArgKey<int16_t, true>, ArgKey<int32_t, true>>(draft);
  if constexpr (V::kPermutes) AddArgPixels<V>(draft);
}
template <class V>
constexpr void AddCommonArgColumns(ArgReduceDraft& draft) {
  AddArgColumns<V, ArgKey<int8_t>, ArgKey<int16_t, true>, ArgKey<int32_t, true>>(draft);
  AddPositionWrites<int8_t, int16_t, int32_t>(draft);
}

template <class V>
constexpr void AddOtherArgReductions(ArgReduceDraft& draft) {
  AddArgRows<V, ArgKey<int16_t>, ArgKey<int32_t>, ArgKey<int64_t>, ArgKey<int64_t, true>>(draft);
  AddArgColumns<V, ArgKey<int16_t>, ArgKey<int32_t>, ArgKey<int64_t>, ArgKey<int64_t, true>>(draft);
}

// For rows that are shorter than a vector.
template <class... Rules>
constexpr void AddScansOf(ArgReduceDraft& draft) {
  (AddArgKernel<Rules>(draft, "scan", ArgRole::kRows, ArgScan<Rules>, 1), ...);
}
constexpr void AddArgScans(ArgReduceDraft& draft) {
  AddScansOf<ArgKey<int8_t>, ArgKey<int16_t>, ArgKey<int32_t>, ArgKey<int64_t>,
             ArgKey<int16_t, true>, ArgKey<int32_t, true>, ArgKey<int64_t, true>>(draft);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_ARG_REDUCE_H_
