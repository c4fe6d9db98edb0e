// The shuffle family: runs a byte-shuffle program over several groups at a time, so that reading
// the program costs little beside the data.
#ifndef SRC_MICROKERNELS_GENERIC_SHUFFLE_H_
#define SRC_MICROKERNELS_GENERIC_SHUFFLE_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

constexpr size_t kGroupsAtOnce = 4;

// locate(window, group) gives the address of a window's bytes.
template <class V, size_t kGroups, class Locate>
SPK_INLINE void ShuffleGroups(const ShuffleProgram& program, Locate locate, uint8_t* target,
                              ptrdiff_t group_stride) {
  using Vec = typename V::Vec;
  constexpr size_t kWindows = V::kBytes / V::kWindowBytes;
  const uint8_t* next = program.begin;
  do {
    const auto store = Load<ShuffleStore>(next);
    Vec values[kGroups];
    SPK_UNROLL
    for (Vec& value : values) value = Load<Vec>(next + sizeof(ShuffleStore));
    next += sizeof(ShuffleStore) + V::kBytes;

    for (uint32_t term = store.terms; term != 0; --term) {
      ShuffleWindow windows[kWindows];
      SPK_UNROLL
      for (size_t i = 0; i < kWindows; ++i) {
        windows[i] = Load<ShuffleWindow>(next + i * sizeof(ShuffleWindow));
      }
      const auto indices = Load<Vec>(next + sizeof(windows));
      next += sizeof(windows) + V::kBytes;
      SPK_UNROLL
      for (size_t g = 0; g < kGroups; ++g) {
        const auto address = [&](size_t i) SPK_LAMBDA { return locate(windows[i], g); };
        if constexpr (kWindows == 1) {
          values[g] = V::LookupInWindow(values[g], Load<Vec>(address(0)), indices);
        } else {
          values[g] = V::LookupInWindow(values[g], V::LoadLanes(address), indices);
        }
      }
    }
    SPK_UNROLL
    for (size_t g = 0; g < kGroups; ++g) {
      Store(target + store.target + Signed(g) * group_stride, values[g]);
    }
  } while (next != program.end);
}

// locate_from(step) gives the `locate` for groups that start at that step of the inner loop.
template <class V, class LocateFrom>
SPK_INLINE void ShuffleRun(const ShuffleProgram& program, LocateFrom locate_from, uint8_t* target,
                           const Loop& inner) {
  const size_t batch_steps = kGroupsAtOnce * program.steps;
  const ptrdiff_t group_stride = Signed(program.steps) * inner.target;
  size_t done = 0;
  if (inner.count >= batch_steps) {
    // A batch that is moved back repeats work, but is quicker than two groups on their own.
    do {
      done = Smaller(done, inner.count - batch_steps);
      ShuffleGroups<V, kGroupsAtOnce>(program, locate_from(done),
                                      target + Signed(done) * inner.target, group_stride);
      done += batch_steps;
    } while (done + program.steps < inner.count);
  }
  for (; done < inner.count; done += program.steps) {
    done = Smaller(done, inner.count - program.steps);
    ShuffleGroups<V, 1>(program, locate_from(done), target + Signed(done) * inner.target, 0);
  }
}

template <class V>
void Shuffle(const ShuffleProgram& program_in, const uint8_t* source, uint8_t* target,
             const Loop& inner_in, const Loop& outer_in) {
  const ShuffleProgram program = program_in;
  const Loop inner = inner_in;
  const Loop outer = outer_in;
  const ptrdiff_t group_stride = Signed(program.steps) * inner.source;
  for (size_t o = 0; o < outer.count; ++o) {
    const auto locate_from = [&](size_t step) SPK_LAMBDA {
      const uint8_t* first = source + Signed(o) * outer.source + Signed(step) * inner.source;
      return [=](const ShuffleWindow& window, size_t group) SPK_LAMBDA {
        return first + static_cast<ptrdiff_t>(window.source) + Signed(group) * group_stride;
      };
    };
    ShuffleRun<V>(program, locate_from, target + Signed(o) * outer.target, inner);
  }
}

template <class V>
void Gather(const ShuffleProgram& program_in, size_t first, uint8_t* target, const Loop& inner_in) {
  const ShuffleProgram program = program_in;
  const Loop inner = inner_in;
  const auto locate_from = [&](size_t step) SPK_LAMBDA {
    return [=](const ShuffleWindow& window, size_t group) SPK_LAMBDA {
      const auto* base = reinterpret_cast<const uint8_t*>(static_cast<uintptr_t>(window.source));
      return base + (first + step) * window.stride + group * (program.steps * window.stride);
    };
  };
  ShuffleRun<V>(program, locate_from, target, inner);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_SHUFFLE_H_
