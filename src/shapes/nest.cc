#include "src/shapes/nest.h"

#include <utility>

#include "src/base/arithmetic.h"

namespace spk {

void Nest::Reverse(size_t index) {
  Loop& loop = loops[index];
  source_offset += Signed(loop.count - 1) * loop.source;
  target_offset += Signed(loop.count - 1) * loop.target;
  loop.source = -loop.source;
  loop.target = -loop.target;
}

void Nest::SortBy(ptrdiff_t Loop::*buffer) {
  for (size_t i = 1; i < depth; ++i) {
    for (size_t j = i; j != 0 && Magnitude(loops[j].*buffer) < Magnitude(loops[j - 1].*buffer);
         --j) {
      std::swap(loops[j], loops[j - 1]);
    }
  }
}

void Nest::Order(ptrdiff_t Loop::*buffer) {
  for (size_t i = 0; i < depth; ++i) {
    if (loops[i].*buffer < 0) Reverse(i);
  }
  SortBy(buffer);
  const size_t unfused = depth;
  depth = 0;
  for (size_t i = 0; i < unfused; ++i) Wrap(loops[i]);
}

void Nest::Describe(Text& text) const {
  text.Append("unit %zu", unit);
  for (size_t i = 0; i < depth; ++i) {
    text.Append(" x%zu(%td>%td)", loops[i].count, loops[i].source, loops[i].target);
  }
}

}  // namespace spk
