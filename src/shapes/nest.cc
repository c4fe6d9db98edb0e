#include "src/shapes/nest.h"

#include <utility>

#include "src/base/arithmetic.h"

namespace spk {
namespace {

Span SpanOf(const Nest& nest, ptrdiff_t offset, ptrdiff_t Loop::*side) {
  Span span = {offset, offset + Signed(nest.unit)};
  for (size_t i = 0; i < nest.depth; ++i) span.Repeat(nest.loops[i].count, nest.loops[i].*side);
  return span;
}

}  // namespace

void Nest::Reverse(size_t index) {
  Loop& loop = loops[index];
  source_offset += Signed(loop.count - 1) * loop.source;
  target_offset += Signed(loop.count - 1) * loop.target;
  loop.source = -loop.source;
  loop.target = -loop.target;
}

void Nest::SortBy(ptrdiff_t Loop::*side) {
  for (size_t i = 1; i < depth; ++i) {
    for (size_t j = i; j != 0 && Magnitude(loops[j].*side) < Magnitude(loops[j - 1].*side); --j) {
      std::swap(loops[j], loops[j - 1]);
    }
  }
}

void Nest::Order(ptrdiff_t Loop::*side) {
  for (size_t i = 0; i < depth; ++i) {
    if (loops[i].*side < 0) Reverse(i);
  }
  SortBy(side);
  const size_t unfused = depth;
  depth = 0;
  for (size_t i = 0; i < unfused; ++i) Wrap(loops[i]);
}

Span Nest::SourceSpan() const { return SpanOf(*this, source_offset, &Loop::source); }
Span Nest::TargetSpan() const { return SpanOf(*this, target_offset, &Loop::target); }

void Nest::Describe(Text& text) const {
  text.Append("unit %zu", unit);
  for (size_t i = 0; i < depth; ++i) {
    text.Append(" x%zu(%td>%td)", loops[i].count, loops[i].source, loops[i].target);
  }
}

}  // namespace spk
