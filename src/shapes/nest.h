// The one description of work, and its simplifier.
#ifndef SRC_SHAPES_NEST_H_
#define SRC_SHAPES_NEST_H_

#include <cstddef>

#include "src/base/text.h"
#include "src/microkernels/loop.h"
#include "stridepack.h"

namespace spk {

// The tile operator needs two loops for each axis.
constexpr size_t kMaxLoops = size_t{2} * SPK_MAX_RANK;

// Whether `outer` takes up where `inner` ends in both buffers, so that the two are one loop.
inline bool Continues(const Loop& inner, const Loop& outer) {
  // Unsigned, because one step past a loop's end need not fit ptrdiff_t.
  return static_cast<size_t>(outer.source) == inner.count * static_cast<size_t>(inner.source) &&
         static_cast<size_t>(outer.target) == inner.count * static_cast<size_t>(inner.target);
}

// The simplifier's one step. Adds a loop outside `depth` others, and returns the new depth: a loop
// of 1 is dropped, and one that continues the last fuses with it.
inline size_t WrapLoops(Loop* loops, size_t depth, Loop loop) {
  if (loop.count == 1) return depth;
  if (depth != 0 && Continues(loops[depth - 1], loop)) {
    loops[depth - 1].count *= loop.count;
    return depth;
  }
  loops[depth] = loop;
  return depth + 1;
}

// Bytes [begin, end), counted from a base pointer.
struct Span {
  ptrdiff_t begin;
  ptrdiff_t end;

  bool empty() const { return begin == end; }
  size_t size() const { return end - begin; }
  // Grows to hold `count` copies of itself that lie `stride` apart.
  void Repeat(size_t count, ptrdiff_t stride) {
    const ptrdiff_t reach = Signed(count - 1) * stride;
    begin += reach < 0 ? reach : 0;
    end += reach < 0 ? 0 : reach;
  }
};

// Loops, innermost first, around a unit of contiguous bytes. No count is 0. In a reduction, the
// reduced loops are those with a target stride of 0.
struct Nest {
  size_t unit;
  ptrdiff_t source_offset;
  ptrdiff_t target_offset;
  size_t depth;
  Loop loops[kMaxLoops];

  void Reset(size_t unit_bytes, ptrdiff_t source_start = 0, ptrdiff_t target_start = 0) {
    unit = unit_bytes;
    source_offset = source_start;
    target_offset = target_start;
    depth = 0;
  }

  void Wrap(Loop loop) { depth = WrapLoops(loops, depth, loop); }

  // Folds an innermost loop that is contiguous in both buffers into the unit.
  void MergeUnit() {
    if (depth == 0 || loops[0].source != Signed(unit) || loops[0].target != Signed(unit)) return;
    unit *= loops[0].count;
    const size_t left = --depth;
    // Field by field, or the compiler makes this a call of memmove.
    for (size_t i = 0; i < left; ++i) {
      loops[i] = {loops[i + 1].count, loops[i + 1].source, loops[i + 1].target};
    }
  }

  // Runs a loop from its other end.
  void Reverse(size_t index);

  // Puts the loops in the order of one buffer's strides, whatever their signs.
  void SortBy(ptrdiff_t Loop::*buffer);

  // Makes every stride of one buffer ascend from 0, and fuses what then can be.
  void Order(ptrdiff_t Loop::*buffer);

  bool HasEqualStrides() const {
    for (size_t i = 0; i < depth; ++i) {
      if (loops[i].source != loops[i].target) return false;
    }
    return true;
  }

  Loop LoopOrOnce(size_t index) const { return index < depth ? loops[index] : kOnce; }

  Span SourceSpan() const { return SpanOf(source_offset, &Loop::source); }
  Span TargetSpan() const { return SpanOf(target_offset, &Loop::target); }
  Span SpanOf(ptrdiff_t offset, ptrdiff_t Loop::*buffer) const {
    Span span = {offset, offset + Signed(unit)};
    for (size_t i = 0; i < depth; ++i) span.Repeat(loops[i].count, loops[i].*buffer);
    return span;
  }

  __attribute__((cold)) void Describe(Text& text) const;
};

}  // namespace spk

#endif  // SRC_SHAPES_NEST_H_
