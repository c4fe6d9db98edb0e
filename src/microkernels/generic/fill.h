// The fill family: constant borders, repeated edges and broadcasts.
#ifndef SRC_MICROKERNELS_GENERIC_FILL_H_
#define SRC_MICROKERNELS_GENERIC_FILL_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"

namespace spk {
namespace {

// Covers at least kBytes with `body` every `step` bytes, and ends with `tail`.
template <size_t kBytes>
SPK_INLINE void StoreRun(uint8_t* target, size_t bytes, size_t step, Bits<kBytes> body,
                         Bits<kBytes> tail) {
  size_t done = 0;
  for (; done + step + kBytes < bytes; done += 2 * step) {
    Store(target + done, body);
    Store(target + done + step, body);
  }
  if (done + kBytes < bytes) Store(target + done, body);
  Store(target + bytes - kBytes, tail);
}

// A unit that divides 8 bytes, with the widest stores that fit the run.
template <size_t kBytes>
SPK_INLINE void FillWords(const uint8_t* source, uint8_t* target, size_t unit, size_t bytes,
                          Loop outer) {
  if constexpr (kBytes > 2) {
    if (bytes < kBytes) return FillWords<kBytes / 2>(source, target, unit, bytes, outer);
  }
  for (size_t o = 0; o < outer.count; ++o) {
    const uint8_t* from = source + Signed(o) * outer.source;
    const uint64_t word = unit == 4   ? Load<uint32_t>(from) * uint64_t{0x0000000100000001}
                          : unit == 1 ? *from * uint64_t{0x0101010101010101}
                          : unit == 2 ? Load<uint16_t>(from) * uint64_t{0x0001000100010001}
                                      : Load<uint64_t>(from);
    Bits<kBytes> value;
    if constexpr (kBytes <= sizeof(word)) {
      value = static_cast<Bits<kBytes>>(word);
    } else {
      value = As<Bits<kBytes>>(Vector<uint64_t, kBytes>{} + word);
    }
    StoreRun<kBytes>(target + Signed(o) * outer.target, bytes, kBytes, value, value);
  }
}

// Any other unit of at most half a vector. Each store advances by whole units.
template <size_t kBytes>
SPK_INLINE void FillPattern(const uint8_t* source, uint8_t* target, size_t unit, size_t bytes,
                            Loop outer) {
  const size_t step = kBytes - kBytes % unit;
  const size_t tail_phase = (bytes - kBytes) % unit;
  Bits<kBytes> body = {};
  Bits<kBytes> tail = {};
  for (size_t o = 0; o < outer.count; ++o) {
    if (o == 0 || outer.source != 0) {
      uint8_t pattern[2 * kBytes];
      for (size_t i = 0; i < unit; ++i) {
        const uint8_t byte = source[Signed(o) * outer.source + Signed(i)];
        for (size_t j = i; j < kBytes + unit; j += unit) pattern[j] = byte;
      }
      body = Load<Bits<kBytes>>(pattern);
      tail = Load<Bits<kBytes>>(pattern + tail_phase);
    }
    StoreRun<kBytes>(target + Signed(o) * outer.target, bytes, step, body, tail);
  }
}

template <class V>
void Fill(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
          const Loop& outer) {
  assert(inner.source == 0 && inner.target == Signed(unit));
  // Building a pattern takes about as long as copying this many units one by one.
  constexpr size_t kUnitsPerPattern = 32;
  const size_t count = inner.count;
  const size_t bytes = unit * count;
  if (count == 1) {
    CopyExactRows<V>(source, target, unit, outer, kOnce);
  } else if (unit <= sizeof(uint64_t) && (unit & (unit - 1)) == 0) {
    FillWords<V::kBytes>(source, target, unit, bytes, outer);
  } else if (2 * unit <= V::kBytes && bytes >= V::kBytes &&
             count * (outer.source == 0 ? outer.count : 1) >= kUnitsPerPattern) {
    FillPattern<V::kBytes>(source, target, unit, bytes, outer);
  } else {
    CopyExactRows<V>(source, target, unit, inner, outer);
  }
}

template <class V>
constexpr void AddFill(MoveDraft& draft) {
  MoveKernel kernel = MoveKernelOf("fill", MoveRole::kFill, Fill<V>);
  kernel.max_columns = 4 * kCacheLine - 1;
  kernel.block_cost = 10;  // of each repeated unit's start
  draft.Add(kernel);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_FILL_H_
