// The shuffle family. It takes a program one store at a time over a strip of groups, so that the
// store's windows and indices stay in registers.
#ifndef SRC_MICROKERNELS_GENERIC_SHUFFLE_H_
#define SRC_MICROKERNELS_GENERIC_SHUFFLE_H_

#include <initializer_list>
#include <utility>

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"

namespace spk {
namespace {

// In a join, each window has its own buffer and stride, and sources count steps instead of bytes.
// With kPrefetches, a strip fetches the same place in the next row or strip.
template <class V, bool kJoins, bool kPrefetches = false>
class Shuffler {
  using Vec = typename V::Vec;
  using Loading = ShuffleStore::Loading;
  static constexpr size_t kWindows = V::kBytes / V::kWindowBytes;
  static constexpr size_t kTermBytes = kWindows * sizeof(ShuffleWindow) + V::kBytes;

  static constexpr size_t LoadsPerTerm(Loading loading) {
    return loading == ShuffleStore::kEachWindow ? kWindows : 1;
  }
  // As many as leave the windows' addresses in registers.
  static constexpr size_t MaxTerms(Loading loading) {
    if (kWindows == 1 || loading == ShuffleStore::kAdjacentWindows) return 4;
    return (kJoins ? 6 : 8) / LoadsPerTerm(loading);
  }

  static constexpr size_t kMinStrip = 8;

 public:
  template <class Function>
  static constexpr MoveKernel Describe(const char* name, MoveRole role, Function run) {
    MoveKernel kernel = MoveKernelOf(name, role, run);
    kernel.min_columns = kernel.block_columns = V::kBytes;
    kernel.block_cost = V::kBytes > kLaneBytes ? 2 : 1;
    kernel.shuffle = {V::kWindowBytes, kMinStrip, {}, {}};
    for (const Loading loading : {ShuffleStore::kEachWindow, ShuffleStore::kAdjacentWindows,
                                  ShuffleStore::kRepeatedWindow}) {
      // Each load comes with a lookup, and separate windows with the work of joining them.
      kernel.shuffle.term_costs[loading] =
          kWindows == 1 ? 3 * V::kLookupCost : 2 * LoadsPerTerm(loading) + 2;
      kernel.shuffle.terms_per_pass[loading] = MaxTerms(loading);
    }
    return kernel;
  }

  static SPK_INLINE void Run(const ShuffleProgram& program, const void* const* pieces,
                             uintptr_t source, uint8_t* target, Loop inner, Loop outer) {
    assert(inner.count >= program.steps && program.begin != program.end);
    const size_t steps = program.steps;
    const Loop groups = {steps == 1 ? inner.count : inner.count / steps,
                         Signed(steps) * inner.source, Signed(steps) * inner.target};
    // Where the inner loop has too few groups for a strip, the strips run along the outer loop.
    const bool is_short = groups.count < kMinStrip && groups.count < outer.count;
    Sweep(program, pieces, source, target, is_short ? outer : groups, is_short ? groups : outer);
    if (groups.count * steps != inner.count) {
      const ptrdiff_t last = Signed(inner.count - steps);
      Sweep(program, pieces, source + last * inner.source, target + last * inner.target, outer,
            kOnce);
    }
  }

 private:
  struct Strip {
    Loop groups;
    ptrdiff_t ahead;  // of each read, where to prefetch
    const void* const* pieces;
  };
  using PassFn = void (*)(const uint8_t* term, const uint8_t* constants, uintptr_t source,
                          uint8_t* target, const Strip& strip);

  SPK_OUTLINE static void Sweep(const ShuffleProgram& program, const void* const* pieces,
                                uintptr_t source, uint8_t* target, const Loop& along,
                                const Loop& across) {
    // Short strips keep the passes close enough together for the prefetcher to see one stream.
    // They are shorter still where groups lie so that they share few cache sets.
    constexpr size_t kLongStrip = 24;
    constexpr size_t kShortStrip = 16;
    const auto first = Load<ShuffleStore>(program.begin);
    const bool is_one_pass =
        first.terms <= MaxTerms(first.loading) && Skip(program.begin, first) == program.end;
    const size_t length = is_one_pass               ? along.count
                          : along.target % 256 != 0 ? kLongStrip
                                                    : kShortStrip;
    const bool has_next_row = across.count > 1 && Distance(across.source) > Distance(along.source);
    // A strip may be longer than the loop, so its stride is an unsigned product.
    Strip strip = {
        along, has_next_row ? across.source : Signed(Smaller(length, kLongStrip) * along.source),
        pieces};
    for (size_t i = 0; i < across.count; ++i) {
      uintptr_t from = source + Signed(i) * across.source;
      Stepper to(target + Signed(i) * across.target, Signed(length * along.target));
      for (size_t left = along.count; left != 0; left -= strip.groups.count) {
        strip.groups.count = left < length + length / 2 ? left : length;
        RunProgram(program, from, to(), strip);
        from += length * along.source;
      }
    }
  }

  static SPK_INLINE ptrdiff_t Distance(ptrdiff_t stride) { return stride < 0 ? -stride : stride; }

  static SPK_INLINE const uint8_t* Skip(const uint8_t* record, ShuffleStore store) {
    return record + sizeof(store) + V::kBytes + store.terms * kTermBytes;
  }

  static SPK_INLINE void RunProgram(ShuffleProgram program, uintptr_t source, uint8_t* target,
                                    const Strip& strip) {
    for (const uint8_t* record = program.begin; record != program.end;) {
      const auto store = Load<ShuffleStore>(record);
      if (kWindows == 1 || store.loading == ShuffleStore::kEachWindow) {
        RunStore<ShuffleStore::kEachWindow>(record, source, target, strip);
      } else if constexpr (kWindows > 1) {
        if (kJoins || store.loading == ShuffleStore::kRepeatedWindow) {
          RunStore<ShuffleStore::kRepeatedWindow>(record, source, target, strip);
        } else if constexpr (!kJoins) {
          RunStore<ShuffleStore::kAdjacentWindows>(record, source, target, strip);
        }
      }
      record = Skip(record, store);
    }
  }

  template <Loading kLoading>
  static SPK_INLINE void RunStore(const uint8_t* record, uintptr_t source, uint8_t* target,
                                  const Strip& strip) {
    constexpr size_t kMaxTerms = MaxTerms(kLoading);
    const auto store = Load<ShuffleStore>(record);
    const uint8_t* constants = record + sizeof(store);
    const uint8_t* term = constants + V::kBytes;
    const size_t terms = store.terms <= kMaxTerms ? store.terms : (store.terms - 1) % kMaxTerms + 1;
    FirstPass<kLoading>(terms, std::make_index_sequence<kMaxTerms + 1>{})(
        term, constants, source, target + store.target, strip);
    for (term += terms * kTermBytes; term != Skip(record, store); term += kMaxTerms * kTermBytes) {
      Pass<kLoading, kMaxTerms, true>(term, constants, source, target + store.target, strip);
    }
  }

  template <Loading kLoading, size_t... kTerms>
  static SPK_INLINE PassFn FirstPass(size_t terms, std::index_sequence<kTerms...> /*all*/) {
    static constexpr PassFn kByTerms[] = {Pass<kLoading, kTerms, false>...};
    return kByTerms[terms];
  }

  // A later pass adds its terms to what the passes before it have stored. Each is a function of its
  // own, because it needs all the registers.
  template <Loading kLoading, size_t kTerms, bool kIsLater>
  SPK_OUTLINE static void Pass(const uint8_t* term, const uint8_t* constant_bytes, uintptr_t source,
                               uint8_t* target, const Strip& strip_in) {
    constexpr size_t kPerTerm = LoadsPerTerm(kLoading);
    constexpr size_t kLoads = kTerms * kPerTerm;
    const Strip strip = strip_in;
    const auto constants = Load<Vec>(constant_bytes);
    Vec indices[kTerms + 1];
    uintptr_t offsets[kLoads + 1] = {};
    [[maybe_unused]] uintptr_t strides[kLoads + 1];
    SPK_UNROLL
    for (size_t i = 0; i != kLoads; ++i) {
      const uint8_t* own = term + i / kPerTerm * kTermBytes;
      const auto window = Load<ShuffleWindow>(own + i % kPerTerm * sizeof(ShuffleWindow));
      indices[i / kPerTerm] = Load<Vec>(own + kTermBytes - V::kBytes);
      offsets[i] = static_cast<uintptr_t>(ptrdiff_t{window.source});
      if constexpr (kJoins) {
        offsets[i] +=
            reinterpret_cast<uintptr_t>(strip.pieces[window.piece]) + source * window.stride;
        strides[i] = strip.groups.source * window.stride;
      }
    }
    if constexpr (kJoins) source = 0;
    Stepper targets(target, strip.groups.target);
    // A group of one lane is so short that several share a branch and a prefetch.
    constexpr bool kIsLane = V::kBytes == kLaneBytes && kLoads == 1;
    constexpr size_t kUnroll = kIsLane ? 4 : !kPrefetches && kLoads <= 2 ? 2 : 1;
    Repeat<kUnroll>(strip.groups.count, [&](size_t group) SPK_LAMBDA {
      uint8_t* to = targets();
      Vec value = kIsLater ? Load<Vec>(to) : constants;
      SPK_UNROLL
      for (size_t t = 0; t != kTerms; ++t) {
        value = V::LookupInWindow(value, LoadWindows<kLoading>(source, offsets + t * kPerTerm),
                                  indices[t]);
      }
      Store(to, value);
      if constexpr (kJoins) {
        SPK_UNROLL
        for (size_t i = 0; i != kLoads; ++i) offsets[i] += strides[i];
      } else {
        if (kPrefetches && group % kUnroll == 0) Prefetch(source + offsets[0] + strip.ahead);
        source += strip.groups.source;
      }
    });
  }

  template <Loading kLoading>
  static SPK_INLINE Vec LoadWindows(uintptr_t source, const uintptr_t* offsets) {
    const auto address_of = [&](size_t window) SPK_LAMBDA {
      return reinterpret_cast<const uint8_t*>(source + offsets[window]);
    };
    if constexpr (kWindows == 1 || kLoading == ShuffleStore::kAdjacentWindows) {
      return Load<Vec>(address_of(0));
    } else if constexpr (kLoading == ShuffleStore::kRepeatedWindow) {
      return V::LoadRepeatedLane(address_of(0));
    } else {
      return LoadLanes<V>(address_of);
    }
  }
};

template <class V>
void Shuffle(const ShuffleProgram& program, const uint8_t* source, uint8_t* target,
             const Loop& inner, const Loop& outer) {
  // Hardware prefetchers start over at each gap between long rows, and at each turn of a flip.
  constexpr size_t kLongRow = 8 * kCacheLine;
  const ptrdiff_t row = Signed(inner.count - 1) * inner.source;
  const auto address = reinterpret_cast<uintptr_t>(source);
  const bool is_broken_up =
      row < -Signed(kLongRow) ||
      (row > Signed(kLongRow) && (outer.source < 0 || outer.source - inner.source > row));
  if (program.prefetches || (outer.count > 1 && is_broken_up)) {
    Shuffler<V, false, true>::Run(program, nullptr, address, target, inner, outer);
  } else {
    Shuffler<V, false>::Run(program, nullptr, address, target, inner, outer);
  }
}

template <class V>
void Join(const ShuffleProgram& program, const void* const* pieces, size_t first, uint8_t* target,
          const Loop& inner) {
  Shuffler<V, true>::Run(program, pieces, first, target, {inner.count, 1, inner.target}, kOnce);
}

template <class V>
constexpr void AddShuffles(MoveDraft& draft) {
  draft.Add(Shuffler<V, false>::Describe("shuffle", MoveRole::kShuffle, Shuffle<V>));
  draft.Add(Shuffler<V, true>::Describe("joining shuffle", MoveRole::kJoin, Join<V>));
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_SHUFFLE_H_
