#include "src/graph/graph_box.h"

#include <utility>

namespace spk {

bool GraphBox::Wrap(const Loop& loop) {
  if (loop.count == 1) return true;
  bool continues = depth != 0;
  for (size_t column = 0; column < kColumns && continues; ++column) {
    continues = loop.strides[column] == loops[depth - 1].count * loops[depth - 1].strides[column];
  }
  if (continues) {
    loops[depth - 1].count *= loop.count;
  } else if (depth == kMostLoops) {
    return false;
  } else {
    loops[depth++] = loop;
  }
  return true;
}

void GraphBox::Order() {
  for (size_t i = 1; i < depth; ++i) {
    for (size_t j = i; j != 0 && loops[j].strides[kTarget] < loops[j - 1].strides[kTarget]; --j) {
      std::swap(loops[j], loops[j - 1]);
    }
  }
  const size_t unfused = std::exchange(depth, 0);
  for (size_t i = 0; i < unfused; ++i) Wrap(Loop(loops[i]));
}

int64_t GraphBox::elements() const {
  int64_t product = 1;
  for (size_t i = 0; i < depth; ++i) product *= loops[i].count;
  return product;
}

int64_t GraphBox::RunIn(Column column) const {
  int64_t run = 1;
  for (size_t i = 0; i < depth;) {
    const bool continues = loops[i].strides[column] == run || loops[i].strides[column] == -run;
    if (continues) run *= loops[i].count;
    i = continues ? 0 : i + 1;
  }
  return run;
}

}  // namespace spk
