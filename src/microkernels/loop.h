#ifndef SRC_MICROKERNELS_LOOP_H_
#define SRC_MICROKERNELS_LOOP_H_

#include <cstddef>
#include <cstdint>

namespace spk {

// `count` steps, each of which advances the source and the target by a number of bytes.
struct Loop {
  size_t count;
  ptrdiff_t source;
  ptrdiff_t target;
};

constexpr Loop kOnce = {1, 0, 0};

constexpr size_t kCacheLine = 64;

// Static, because a copy built for one instruction set must not be linked into another's code.
static constexpr ptrdiff_t Signed(size_t value) { return static_cast<ptrdiff_t>(value); }

// Any address will do: a prefetch is a hint, and neither faults nor reads. Always inlined, since
// compilers drop a call that only prefetches.
__attribute__((always_inline)) static inline void Prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}
__attribute__((always_inline)) static inline void PrefetchToL2(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

}  // namespace spk

#endif  // SRC_MICROKERNELS_LOOP_H_
