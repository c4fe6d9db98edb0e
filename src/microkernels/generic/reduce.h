// The loops that all reductions share, over a Policy P.
#ifndef SRC_MICROKERNELS_GENERIC_REDUCE_H_
#define SRC_MICROKERNELS_GENERIC_REDUCE_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/finish.h"
#include "src/microkernels/generic/reduce_policies.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {
namespace {

// Independent chains of operations, enough to hide the latency of one.
constexpr size_t kChains = 4;

template <class P>
class RowReducer {
  using V = typename P::V;
  using Vec = typename P::Vec;
  using Accumulator = typename P::Accumulator;
  static constexpr size_t kStride = P::kStep * P::kElement;
  // The results of so many rows fit one lane.
  static constexpr size_t kRowsPerLane = Smaller(kChains, kLaneBytes / sizeof(Accumulator));
  // Vectors that are added up apart from the rest of their row, which keeps rounding errors small.
  static constexpr size_t kPartVectors = 64;
  static constexpr size_t kMediumRowVectors = 16;
  static constexpr size_t kLongRowVectors = kChains * kPartVectors;
  // Reading several streams takes a third of a kernel's code, so only what models use has that.
  static constexpr bool kHasStreams = (kIsFloat<Accumulator> || P::kElement == 1) &&
                                      sizeof(Accumulator) <= 4 &&
                                      !std::is_same_v<typename P::Operation, Product> &&
                                      !std::is_same_v<typename P::Operation, SumMagnitudes>;

 public:
  static constexpr ReduceKernel Describe(Storage storage, Formula formula, FinishFn finish) {
    return AccumulatingKernel("rows", ReduceKey(storage, formula, ReduceRole::kRows), Run, finish,
                              P::kStep, kChains);
  }

 private:
  static void Run(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    assert(block.width >= P::kStep && block.batches == 1);
    const RowReducer reducer(block);
    const size_t vectors = block.width / P::kStep;
    if (vectors < kMediumRowVectors) return reducer.ShortRows(source, accumulators, block.rows);
    // Caches serve rows best in order. Memory serves several long streams much faster than one:
    // four rows, or the four quarters of one.
    const bool is_long = kHasStreams && vectors >= kLongRowVectors && block.ahead == 0;
    size_t r = 0;
    for (; is_long && r + kChains <= block.rows; r += kChains) {
      reducer.LongRows(source + Signed(r) * block.row_stride,
                       accumulators + r * sizeof(Accumulator));
    }
    for (; r < block.rows; ++r) {
      reducer.OneRow(source + Signed(r) * block.row_stride, accumulators + r * sizeof(Accumulator),
                     is_long);
    }
  }

  SPK_INLINE explicit RowReducer(const ReduceBlock& block)
      : block_(block),
        policy_(block.modifier, block.width % P::kStep),
        whole_bytes_(block.width / P::kStep * kStride),
        tail_offset_(block.width * P::kElement - kStride),
        has_tail_(block.width % P::kStep != 0) {}

  // A chain for each of several rows, which then share the work of adding up their lanes.
  SPK_INLINE void ShortRows(const uint8_t* source, uint8_t* accumulators, size_t count) const {
    Stepper next_row(source, block_.row_stride);
    for (size_t r = 0; r < count; r += kChains) {
      const uint8_t* rows[kChains];
      SPK_UNROLL
      for (const uint8_t*& row : rows) row = next_row();
      if (__builtin_expect(r + kChains > count, false)) {
        SPK_UNROLL
        for (size_t i = 1; i < kChains; ++i) rows[i] = r + i < count ? rows[i] : rows[0];
      }
      Vec chains[kChains];
      SPK_UNROLL
      for (size_t i = 0; i < kChains; ++i) {
        chains[i] = Read(rows[i]);
        PrefetchLines<1>(rows[i], block_.ahead);
      }
      for (size_t done = kStride; done < whole_bytes_; done += kStride) {
        SPK_UNROLL
        for (size_t i = 0; i < kChains; ++i) chains[i] = Combine(chains[i], Read(rows[i] + done));
      }
      if (has_tail_) {
        SPK_UNROLL
        for (size_t i = 0; i < kChains; ++i) chains[i] = Combine(chains[i], ReadTail(rows[i]));
      }
      uint8_t* target = accumulators + r * sizeof(Accumulator);
      const Vec first = Merge<sizeof(Accumulator)>(chains[0], chains[1]);
      const Vec second = Merge<sizeof(Accumulator)>(chains[2], chains[3]);
      if constexpr (kRowsPerLane == kChains) {
        Deliver<kChains>(Merge<2 * sizeof(Accumulator)>(first, second), target);
      } else {
        Deliver<kRowsPerLane>(first, target);
        Deliver<kRowsPerLane>(second, target + kLaneBytes);
      }
    }
  }

  SPK_INLINE void LongRows(const uint8_t* row, uint8_t* accumulators) const {
    Vec chains[kChains];
    AddStreams(block_.modifier, row, block_.row_stride, whole_bytes_, chains);
    _Pragma("GCC unroll 1") for (size_t i = 0; i < kChains; ++i) {
      if (has_tail_) chains[i] = Combine(chains[i], ReadTail(row + Signed(i) * block_.row_stride));
      Deliver<1>(chains[i], accumulators + i * sizeof(Accumulator));
    }
  }

  SPK_INLINE void OneRow(const uint8_t* row, uint8_t* accumulator, bool by_quarters) const {
    constexpr size_t kBlock = kChains * kStride;
    const size_t blocks_bytes = whole_bytes_ - whole_bytes_ % kBlock;
    Vec chains[kChains] = {};
    if (by_quarters) {
      Vec quarters[kChains];
      AddStreams(block_.modifier, row, Signed(blocks_bytes / kChains), blocks_bytes / kChains,
                 quarters);
      SPK_UNROLL
      for (size_t i = 0; i < kChains; ++i) chains[i] = quarters[i];
    } else {
      AddParts<kPartVectors * kBlock>(
          blocks_bytes, chains, [&](size_t begin, size_t end, auto& parts) SPK_LAMBDA {
            SPK_UNROLL
            for (size_t i = 0; i < kChains; ++i) parts[i] = Read(row + begin + i * kStride);
            PrefetchLines<kBlock>(row + begin, block_.ahead);
            for (size_t done = begin + kBlock; done < end; done += kBlock) {
              PrefetchLines<kBlock>(row + done, block_.ahead);
              AddBlock(row + done, parts);
            }
          });
    }
    if (has_tail_) chains[kChains - 1] = Combine(chains[kChains - 1], ReadTail(row));
    SPK_UNROLL
    for (size_t i = 0; i < kChains - 1; ++i) {
      const size_t done = blocks_bytes + i * kStride;
      if (done < whole_bytes_) chains[i] = Combine(chains[i], Read(row + done));
    }
    Deliver<1>(Combine(Combine(chains[0], chains[1]), Combine(chains[2], chains[3])), accumulator);
  }

  SPK_INLINE void AddBlock(const uint8_t* block, Vec (&chains)[kChains]) const {
    if constexpr (V::kHasMaxOfThree && std::is_same_v<Accumulator, float> &&
                  std::is_base_of_v<Max, typename P::Operation>) {
      using Floats = typename V::Floats;
      SPK_UNROLL
      for (size_t i = 0; i < kChains; i += 2) {
        chains[i] =
            As<Vec>(V::MaxOfThree(As<Floats>(chains[i]), As<Floats>(Read(block + i * kStride)),
                                  As<Floats>(Read(block + (i + 1) * kStride))));
      }
    } else {
      SPK_UNROLL
      for (size_t i = 0; i < kChains; ++i)
        chains[i] = Combine(chains[i], Read(block + i * kStride));
    }
  }

  // add(begin, end, parts) adds up one part of each chain.
  template <size_t kPartBytes, class Add>
  static SPK_INLINE void AddParts(size_t bytes, Vec (&chains)[kChains], Add add) {
    for (size_t begin = 0; begin < bytes; begin += kPartBytes) {
      Vec parts[kChains];
      add(begin, Smaller(begin + kPartBytes, bytes), parts);
      SPK_UNROLL
      for (size_t i = 0; i < kChains; ++i)
        chains[i] = begin == 0 ? parts[i] : Combine(chains[i], parts[i]);
    }
  }

  // A chain for each of several long streams that lie `stride` apart.
  SPK_OUTLINE static void AddStreams(uint64_t modifier, const uint8_t* first, ptrdiff_t stride,
                                     size_t bytes, Vec (&sums)[kChains]) {
    const P policy(modifier, 0);
    const auto read = [&](size_t stream, size_t at) SPK_LAMBDA {
      return Widen(policy.Read(first + Signed(stream) * stride + at));
    };
    Vec chains[kChains] = {};
    AddParts<kPartVectors * kStride>(
        bytes, chains, [&](size_t begin, size_t end, auto& parts) SPK_LAMBDA {
          SPK_UNROLL
          for (size_t i = 0; i < kChains; ++i) parts[i] = read(i, begin);
          for (size_t done = begin + kStride; done < end; done += kStride) {
            SPK_UNROLL
            for (size_t i = 0; i < kChains; ++i) parts[i] = Combine(parts[i], read(i, done));
          }
        });
    SPK_UNROLL
    for (size_t i = 0; i < kChains; ++i) sums[i] = chains[i];
  }

  // Halves the values of a and of b, and interleaves what is left.
  template <size_t kUnit>
  static SPK_INLINE Vec Merge(Vec a, Vec b) {
    return Combine(V::template ZipLow<kUnit>(a, b), V::template ZipHigh<kUnit>(a, b));
  }

  // Folds a vector in halves until kCount values are left, and adds those to their accumulators.
  template <size_t kCount, size_t kHalf = V::kBytes / 2>
  SPK_INLINE void Deliver(Vec values, uint8_t* target) const {
    constexpr size_t kWanted = kCount * sizeof(Accumulator);
    if constexpr (kHalf < kWanted) {
      if (!block_.fresh) values = Combine(Load<Vec>(target), values);
      Store(target, Load<Bits<kWanted>>(&values));
    } else {
      Vec upper;
      if constexpr (kHalf >= kLaneBytes) {
        upper = V::template ShiftLanesDown<kHalf>(values);
      } else if constexpr (kHalf == 8) {
        upper = V::template ZipHigh<8>(values, values);
      } else {
        upper = As<Vec>(As<Vector<uint64_t, V::kBytes>>(values) >> (8 * kHalf));
      }
      Deliver<kCount, kHalf / 2>(Combine(values, upper), target);
    }
  }

  static SPK_INLINE Vec Combine(Vec a, Vec b) { return P::template Combine<Accumulator>(a, b); }

  static SPK_INLINE Vec Widen(Vec values) {
    return sizeof(typename P::Value) < sizeof(Accumulator) ? V::SumBytes(values) : values;
  }
  SPK_INLINE Vec Read(const uint8_t* source) const { return Widen(policy_.Read(source)); }
  SPK_INLINE Vec ReadTail(const uint8_t* row) const {
    return Widen(policy_.KeepTail(policy_.Read(row + tail_offset_)));
  }

  const ReduceBlock block_;
  const P policy_;
  const size_t whole_bytes_;
  const size_t tail_offset_;
  const bool has_tail_;
};

template <class P>
class ColumnReducer {
  using V = typename P::V;
  using Vec = typename P::Vec;
  using Value = typename P::Value;
  using Accumulator = typename P::Accumulator;

 public:
  static constexpr ReduceKernel Describe(Storage storage, Formula formula, FinishFn finish) {
    return AccumulatingKernel("columns", ReduceKey(storage, formula, ReduceRole::kColumns), Run,
                              finish, P::kStep, kChains);
  }

  static void Run(const uint8_t* source, uint8_t* accumulators, const ReduceBlock& block) {
    assert(block.rows <= kMaxColumnRows && (block.width >= P::kStep || !block.fresh));
    const ColumnReducer reducer(block);
    for (size_t b = 0; b < reducer.block_.batches; ++b) {
      reducer.Batch(source + Signed(b) * reducer.block_.batch_stride,
                    accumulators + b * reducer.block_.width * sizeof(Accumulator));
    }
  }

 private:
  // Field by field: a vector load of what the caller has just written would have to wait.
  SPK_INLINE explicit ColumnReducer(const ReduceBlock& block)
      : block_{block.width,        block.rows,  block.row_stride, block.batches,
               block.batch_stride, block.ahead, block.modifier,   block.fresh},
        policy_(block.modifier, block.width % P::kStep) {}

  SPK_INLINE void Batch(const uint8_t* source, uint8_t* accumulators) const {
    const ptrdiff_t width = Signed(block_.width);
    constexpr ptrdiff_t kStep = P::kStep;
    ptrdiff_t done = 0;
    for (; done + Signed(kChains) * kStep <= width; done += kChains * kStep) {
      if constexpr (sizeof(Value) < sizeof(Accumulator) && V::kPermutes) {
        ByteColumns(source + done, accumulators + done * sizeof(Accumulator));
      } else {
        Columns<kChains>(source, accumulators, done, false);
      }
    }
    for (; done < width; done += kStep) {
      const bool is_tail = done + kStep > width;
      Columns<1>(source, accumulators, is_tail ? width - kStep : done, is_tail);
    }
  }

  template <size_t kVectors>
  SPK_INLINE void Columns(const uint8_t* source, uint8_t* accumulators, ptrdiff_t column,
                          bool is_tail) const {
    constexpr size_t kStride = P::kStep * P::kElement;
    const uint8_t* row = source + column * Signed(P::kElement);
    Vec chains[kVectors];
    SPK_UNROLL
    for (size_t i = 0; i < kVectors; ++i) chains[i] = policy_.Read(row + i * kStride);
    if constexpr (kVectors > 1) PrefetchLines<kVectors * kStride>(row, block_.ahead);
    for (size_t r = 1; r < block_.rows; ++r) {
      row += block_.row_stride;
      if constexpr (kVectors > 1) PrefetchLines<kVectors * kStride>(row, block_.ahead);
      SPK_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        chains[i] = P::template Combine<Value>(chains[i], policy_.Read(row + i * kStride));
      }
    }
    // Fresh accumulators that a tail overlaps just get the same value again.
    if (is_tail && !block_.fresh) chains[0] = policy_.KeepTail(chains[0]);
    uint8_t* target = accumulators + column * Signed(sizeof(Accumulator));
    SPK_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      if constexpr (sizeof(Value) == sizeof(Accumulator)) {
        Deliver(chains[i], target + i * V::kBytes);
      } else {
        DeliverWidened<1>(reinterpret_cast<const uint8_t*>(&chains[i]), target + 2 * i * V::kBytes);
      }
    }
  }

  // A block of bytes, summed as pairs without widening them. The sum of the odd bytes says what
  // they have added to the pairs' sum, and what is left of that is the even bytes'.
  SPK_INLINE void ByteColumns(const uint8_t* row, uint8_t* target) const {
    using Pairs = Vector<uint16_t, V::kBytes>;
    constexpr size_t kVectors = kChains / 2;
    const Vec modifier = Splat<V>(static_cast<uint8_t>(block_.modifier));
    Pairs pairs[kVectors] = {};
    Pairs odd[kVectors] = {};
    Stepper rows(row, block_.row_stride);
    Repeat<2>(block_.rows, [&](size_t) SPK_LAMBDA {
      const uint8_t* from = rows();
      PrefetchLines<kVectors * V::kBytes>(from, block_.ahead);
      SPK_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        const auto bytes = As<Pairs>(Load<Vec>(from + i * V::kBytes) ^ modifier);
        pairs[i] += bytes;
        odd[i] += bytes >> 8;
      }
    });
    SPK_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      Vec sums[] = {As<Vec>(pairs[i] - (odd[i] << 8)), As<Vec>(odd[i])};
      alignas(V::kBytes) uint8_t in_order[2 * V::kBytes];
      V::template StoreChannels<sizeof(Value)>(in_order, sums);
      DeliverWidened<2>(in_order, target + 4 * i * V::kBytes);
    }
  }

  template <size_t kVectors>
  SPK_INLINE void DeliverWidened(const uint8_t* values, uint8_t* target) const {
    SPK_UNROLL
    for (size_t i = 0; i < 2 * kVectors; ++i) {
      Deliver(V::template LoadWidened<Value>(values + i * V::kBytes / 2), target + i * V::kBytes);
    }
  }

  SPK_INLINE void Deliver(Vec values, uint8_t* target) const {
    Store(target,
          block_.fresh ? values : P::template Combine<Accumulator>(Load<Vec>(target), values));
  }

  const ReduceBlock block_;
  const P policy_;
};

// Rows of 2 to 4 values have nearly as many outputs as inputs, so this does all three phases at
// once.
template <class P, size_t kChannels>
void ReducePixels(const uint8_t* source, uint8_t* target, size_t count, uint64_t modifier,
                  const Finishing& how) {
  using V = typename P::V;
  using Value = typename P::Value;
  const P policy(modifier, 0);
  const ValueFinisher<V, Value> finish(how);
  ForEachBlock(count * sizeof(Value), V::kBytes, [&](size_t offset) SPK_LAMBDA {
    typename V::Vec channels[kChannels];
    V::template LoadChannels<sizeof(Value)>(source + offset * kChannels, channels);
    auto result = policy.Map(channels[0]);
    SPK_UNROLL
    for (size_t c = 1; c < kChannels; ++c) {
      result = P::template Combine<Value>(result, policy.Map(channels[c]));
    }
    Store(target + offset, finish(result));
  });
}

template <class P, size_t kChannels>
constexpr ReduceKernel DescribePixels(Storage storage, Formula formula) {
  ReduceKernel kernel = {};
  kernel.name = "pixels";
  kernel.key = ReduceKey(storage, formula, PixelsOf(kChannels));
  kernel.min_columns = kernel.block_columns = P::kStep;
  kernel.pixels = ReducePixels<P, kChannels>;
  return kernel;
}

constexpr size_t kFewRowsVectors = 2;

// A few rows of bytes also have nearly as many outputs as inputs. The even bytes and the odd ones
// are summed and finished apart, so that none has to move within its vector.
template <class V>
void SumFewByteRows(const uint8_t* source, uint8_t* target, const ReduceBlock& block_in,
                    const Finishing& how) {
  using Shorts = typename V::Shorts;
  constexpr size_t kVectors = kFewRowsVectors;
  const ReduceBlock block = block_in;
  const auto modifier = As<Shorts>(Splat<V>(static_cast<uint8_t>(block.modifier)));
  WithShortFinish<V>(how, [&](auto finish) SPK_LAMBDA {
    const auto sum = [&](const uint8_t* row, uint8_t* to) SPK_LAMBDA {
      Shorts pairs[kVectors];
      Shorts odd[kVectors];
      SPK_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        pairs[i] = Load<Shorts>(row + i * V::kBytes) ^ modifier;
        odd[i] = pairs[i] >> 8;
      }
      for (size_t r = 1; r < block.rows; ++r) {
        row += block.row_stride;
        SPK_UNROLL
        for (size_t i = 0; i < kVectors; ++i) {
          const Shorts bytes = Load<Shorts>(row + i * V::kBytes) ^ modifier;
          pairs[i] += bytes;
          odd[i] += bytes >> 8;
        }
      }
      SPK_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        Store(to + i * V::kBytes, (finish(pairs[i] - (odd[i] << 8)) & 0xFF) | finish(odd[i]) << 8);
      }
    };
    for (size_t b = 0; b < block.batches; ++b) {
      const uint8_t* batch = source + Signed(b) * block.batch_stride;
      ForEachBlock(block.width, kVectors * V::kBytes, [&](size_t column) SPK_LAMBDA {
        sum(batch + column, target + b * block.width + column);
      });
    }
  });
}

template <class V>
constexpr ReduceKernel DescribeFewByteRows() {
  ReduceKernel kernel = {};
  kernel.name = "few rows";
  kernel.key = ReduceKey(kInt8, kShortSum, ReduceRole::kFewRows);
  kernel.min_columns = kernel.block_columns = kFewRowsVectors * V::kBytes;
  kernel.few_rows = SumFewByteRows<V>;
  return kernel;
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_REDUCE_H_
