#include "src/shapes/twin_nest.h"

#include <utility>

namespace spk {

void TwinNest::Swap(size_t a, size_t b) {
  std::swap(data.loops[a], data.loops[b]);
  std::swap(twin.loops[a], twin.loops[b]);
}

void TwinNest::Order(ptrdiff_t Loop::*buffer) {
  const size_t unfused = depth();
  for (size_t i = 0; i < unfused; ++i) {
    if (data.loops[i].*buffer < 0) Reverse(i);
    for (size_t j = i; j != 0 && data.loops[j].*buffer < data.loops[j - 1].*buffer; --j) {
      Swap(j, j - 1);
    }
  }
  data.depth = twin.depth = 0;
  for (size_t i = 0; i < unfused; ++i) {
    Wrap(data.loops[i], twin.loops[i].source, twin.loops[i].target);
  }
}

}  // namespace spk
