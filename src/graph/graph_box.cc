#include "src/graph/graph_box.h"

#include <algorithm>
#include <utility>

namespace spk {
namespace {

bool HasStridesOf(const GraphBox::Loop& a, const GraphBox::Loop& b) {
  return std::equal(a.strides, a.strides + GraphBox::kColumns, b.strides);
}

// Removes the loop with the strides of `along`, and returns its count, which is 1 if there is none.
int64_t TakeLoop(GraphBox& box, const GraphBox::Loop& along) {
  for (size_t i = 0; i < box.depth; ++i) {
    if (!HasStridesOf(box.loops[i], along)) continue;
    const int64_t count = box.loops[i].count;
    box.Drop(i);
    return count;
  }
  return 1;
}

// Each target stride steps past all that the loops inside it reach, which composing relies on.
bool IsNested(const GraphBox& box) {
  int64_t reach = 0;
  for (size_t i = 0; i < box.depth; ++i) {
    if (box.loops[i].strides[GraphBox::kTarget] <= reach) return false;
    reach += (box.loops[i].count - 1) * box.loops[i].strides[GraphBox::kTarget];
  }
  return true;
}

}  // namespace

void GraphBox::Drop(size_t index) {
  for (--depth; index < depth; ++index) loops[index] = loops[index + 1];
}

bool GraphBox::Join(const GraphBox& next) {
  const int64_t distance = next.offsets[kTarget] - offsets[kTarget];
  if (distance <= 0 || next.source != source || next.value != value || next.converts != converts ||
      next.conversion.input != conversion.input || next.conversion.output != conversion.output) {
    return false;
  }
  for (size_t i = 0; i < depth + next.depth; ++i) {
    Loop along = i < depth ? loops[i] : next.loops[i - depth];
    const int64_t steps = i < depth ? along.count : 1;
    bool continues = true;
    for (size_t column = 0; column < kColumns && continues; ++column) {
      continues = next.offsets[column] - offsets[column] == steps * along.strides[column];
    }
    if (!continues) continue;
    GraphBox joined = *this;
    GraphBox rest = next;
    if (TakeLoop(joined, along) != steps) continue;
    along.count = steps + TakeLoop(rest, along);
    const auto is_equal = [](const Loop& a, const Loop& b) {
      return a.count == b.count && HasStridesOf(a, b);
    };
    if (!std::equal(joined.loops, joined.loops + joined.depth, rest.loops, rest.loops + rest.depth,
                    is_equal) ||
        !joined.Wrap(along))
      continue;
    joined.Order();
    if (!IsNested(joined)) continue;
    *this = joined;
    return true;
  }
  return false;
}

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
