#include "test/support/random_shapes.h"

#include <algorithm>
#include <numeric>

#include "test/support/reference.h"

namespace spk::test {
namespace {

size_t RandomExtent(Random& random) {
  switch (random.Below(8)) {
    case 0:
      return 1;
    case 1:
    case 2:
      return random.Between(2, 4);
    case 3:
      return random.Between(1, 9);
    case 4:
      return random.Between(5, 34);
    case 5:
      return random.Between(1, 130);
    case 6:
      return random.Between(1, 700);
    default:
      const size_t power = size_t{8} << random.Below(8);
      return random.Pick({power, power, power, power - 1, power + 1});
  }
}

// A part of an axis that is usually most of it.
size_t RandomMargin(Random& random, size_t extent) {
  const size_t most = extent == 0 ? 0 : extent - 1;
  return random.Between(0, random.OneIn(4) ? most : std::min<size_t>(most, 2));
}

void AddEntry(Case& c, int64_t begin, int64_t end, int64_t stride) {
  c.begin.push_back(begin);
  c.end.push_back(end);
  c.strides->push_back(stride);
}

uint32_t NextBit(const Case& c) { return uint32_t{1} << c.begin.size(); }

// An ellipsis or a new axis, whose numbers and weaker mask bits must be ignored.
void AddMarker(Random& random, Case& c, uint32_t Masks::*mask) {
  c.masks.*mask |= NextBit(c);
  if (random.OneIn(4)) c.masks.new_axis |= NextBit(c);
  if (random.OneIn(4)) c.masks.shrink |= NextBit(c);
  const int64_t junk = random.Signed(-2, 2);
  AddEntry(c, junk, -junk, junk);
}

void AddShrinkOrRange(Random& random, Case& c, size_t extent) {
  const auto d = static_cast<int64_t>(extent);
  if (random.OneIn(4)) c.masks.begin |= NextBit(c);
  if (random.OneIn(4)) c.masks.end |= NextBit(c);
  if (d != 0 && random.OneIn(d <= 4 ? 6 : 24)) {
    c.masks.shrink |= NextBit(c);
    const int64_t index = random.Signed(-d, d - 1);
    return AddEntry(c, index, 0, random.Signed(1, 2));
  }
  if (random.OneIn(24)) {
    const auto wild = [&] {
      return random.Pick<int64_t>({random.Signed(-d - 2, d + 2), INT64_MIN, INT64_MAX});
    };
    const Ints entry = {wild(), wild(), wild()};
    return AddEntry(c, entry[0], entry[1], entry[2] == 0 ? 1 : entry[2]);
  }
  const int64_t step =
      random.Pick<int64_t>({1, 1, 1, 1, -1, -1, 2, 2, -2, 3, random.Signed(-8, 8)});
  const size_t skipped = random.OneIn(2) ? RandomMargin(random, extent) : 0;
  const auto low = static_cast<int64_t>(skipped);
  const int64_t high = d - static_cast<int64_t>(RandomMargin(random, extent - skipped));
  const auto name = [&](int64_t index) {
    return index < 0 || (index < d && random.OneIn(3)) ? index - d : index;
  };
  const Ints bounds = {name(step < 0 ? high - 1 : low), name(step < 0 ? low - 1 : high)};
  AddEntry(c, bounds[0], bounds[1], step == 0 ? 1 : step);
}

void AddNamedEntries(Random& random, Case& c) {
  c.axes.emplace();
  for (const size_t axis : RandomPermutation(random, c.shape.size())) {
    if (random.OneIn(3)) continue;
    c.axes->push_back(RandomAxisName(random, axis, c.shape.size()));
    AddShrinkOrRange(random, c, c.shape[axis]);
  }
}

void AddOrderedEntries(Random& random, Case& c) {
  const size_t rank = c.shape.size();
  size_t room = SPK_MAX_RANK - rank;
  const auto add_axes = [&](size_t first, size_t end) {
    for (size_t axis = first; axis < end; ++axis) {
      if (room != 0 && random.OneIn(10)) {
        --room;
        AddMarker(random, c, &Masks::new_axis);
      }
      AddShrinkOrRange(random, c, c.shape[axis]);
    }
  };
  const size_t leading = random.OneIn(2) ? random.Between(0, rank) : rank;
  add_axes(0, leading);
  if (random.OneIn(4)) return;
  AddMarker(random, c, &Masks::ellipsis);
  add_axes(random.Between(leading, rank), rank);
}

}  // namespace

Shape RandomRegrouping(Random& random, const Shape& shape) {
  Shape result;
  for (size_t extent : shape) {
    if (!result.empty() && random.OneIn(3)) {
      extent *= result.back();
      result.pop_back();
    }
    const size_t factor = std::gcd(extent, random.Between(1, 12));
    if (result.size() + shape.size() < SPK_MAX_RANK && random.OneIn(2)) {
      result.push_back(random.Pick({factor, extent / factor + (extent == 0 ? 1 : 0)}));
      extent /= result.back();
    }
    result.push_back(extent);
  }
  return result;
}

Shape RandomBroadcastTarget(Random& random, Shape shape) {
  if (shape.size() < SPK_MAX_RANK && random.OneIn(2)) shape.insert(shape.begin(), 1);
  size_t growth = 1;
  for (size_t& extent : shape) {
    if (extent == 1 && growth < 4) growth *= extent = random.Between(1, 4);
  }
  return shape;
}

size_t RandomRank(Random& random) {
  if (random.OneIn(16)) return random.Between(0, SPK_MAX_RANK);
  return random.Pick<size_t>({1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6});
}

Shape RandomShape(Random& random, size_t rank, size_t elements) {
  Shape shape;
  size_t room = std::max<size_t>(elements, 1);
  while (shape.size() < rank) {
    size_t extent = rank > 6 ? random.Between(1, 3) : RandomExtent(random);
    // Equal extents catch a planner that takes one loop for another.
    if (!shape.empty() && random.OneIn(6)) extent = shape.back();
    shape.push_back(std::min(extent, room));
    room /= shape.back();
  }
  if (rank == 0) return shape;
  random.Shuffle(shape);
  // What is left goes to one axis, or is shared by two.
  if (random.OneIn(3)) {
    size_t root = 1;
    while (4 * root * root <= room) root *= 2;
    shape[random.Below(rank)] *= root;
    room /= root;
  }
  const size_t grown = random.OneIn(2) ? random.Below(rank) : 0;
  shape[grown] *= room;
  if (room > 1 && random.OneIn(2)) shape[grown] -= random.Below(shape[grown] / room);
  if (random.OneIn(50)) shape[random.Below(rank)] = 0;
  return shape;
}

int64_t RandomAxisName(Random& random, size_t axis, size_t rank) {
  return static_cast<int64_t>(axis) - (random.OneIn(4) ? static_cast<int64_t>(rank) : 0);
}

Shape RandomPermutation(Random& random, size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  random.Shuffle(axes);
  return axes;
}

Case RandomSlice(Random& random, const Shape& shape) {
  Case c = Slice(shape, {}, {});
  for (const size_t extent : shape) {
    const bool whole = random.OneIn(2);
    const size_t offset = whole ? 0 : RandomMargin(random, extent);
    const size_t left_out = whole ? 0 : RandomMargin(random, extent - offset);
    const auto size = static_cast<int64_t>(random.OneIn(100) ? 0 : extent - offset - left_out);
    c.offsets.push_back(static_cast<int64_t>(offset));
    c.sizes->push_back(left_out == 0 && random.OneIn(2) ? -1 : size);
  }
  return c;
}

Case RandomStridedSlice(Random& random, const Shape& shape) {
  Case c = StridedSlice(shape, {}, {}, {});
  if (random.OneIn(4)) {
    AddNamedEntries(random, c);
  } else {
    AddOrderedEntries(random, c);
  }
  if (*c.strides == Ints(c.begin.size(), 1)) c.strides.reset();
  if (random.OneIn(8)) {
    const uint32_t past_count = ~(NextBit(c) - 1);
    c.masks.*random.Pick({&Masks::ellipsis, &Masks::new_axis, &Masks::shrink}) |= past_count;
  }
  return c;
}

Case RandomTranspose(Random& random, const Shape& shape) {
  if (random.OneIn(5)) return Transpose(shape);
  Ints perm;
  for (const size_t axis : RandomPermutation(random, shape.size())) {
    perm.push_back(RandomAxisName(random, axis, shape.size()));
  }
  return Transpose(shape, perm);
}

ViewStep RandomViewStep(Random& random, const spk_view& view) {
  const Shape shape = ShapeOf(view);
  switch (random.Below(6)) {
    case 0:
      return {ViewStep::kSlice, RandomSlice(random, shape)};
    case 1:
      return {ViewStep::kStridedSlice, RandomStridedSlice(random, shape)};
    case 2:
      return {ViewStep::kTranspose, RandomTranspose(random, shape)};
    case 3:
      return {ViewStep::kBroadcast, Broadcast(shape, RandomBroadcastTarget(random, shape))};
    default:
      return {ViewStep::kReshape, Broadcast(shape, RandomRegrouping(random, shape))};
  }
}

spk_view RandomOutputView(Random& random, const Shape& shape) {
  Shape inner_first(shape.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (random.OneIn(3)) random.Shuffle(inner_first);
  const size_t most_room = 4 * ElementCount(shape);
  Ints strides(shape.size());
  size_t stride = 1;
  size_t room = ElementCount(shape);
  for (const size_t axis : inner_first) {
    // A step multiplies the stride, and a window adds to it.
    const size_t wider = random.Pick(
        {stride, stride, stride, stride * random.Between(2, 4), stride + random.Between(1, 5)});
    if (room / stride * wider <= most_room) {
      room = room / stride * wider;
      stride = wider;
    }
    strides[axis] = static_cast<int64_t>(stride) * (random.OneIn(5) ? -1 : 1);
    if (shape[axis] == 1 && random.OneIn(4))
      strides[axis] = random.Pick<int64_t>({0, INT64_MIN, INT64_MAX});
    stride *= std::max<size_t>(shape[axis], 1);
  }
  spk_view view = Trimmed(View(shape, strides, 0, 0));
  if (random.OneIn(5)) {
    view.offset += random.Signed(0, 9);
    view.capacity += 9;
  }
  return view;
}

spk_view RandomInputView(Random& random, const Shape& shape) {
  spk_view view = RandomOutputView(random, shape);
  if (shape.empty() || !random.OneIn(3)) return view;
  // A broadcast axis, or a sliding window.
  const int64_t stride = random.Pick<int64_t>({0, 0, 0, 1, -1, 2});
  view.strides[random.Below(shape.size())] = stride;
  return Trimmed(view);
}

spk_view Trimmed(spk_view view) {
  const reference::Span span =
      IsEmpty(ShapeOf(view)) ? reference::Span{0, -1} : reference::SpanOf(view).value();
  view.offset -= span.first;
  view.capacity = static_cast<size_t>(span.last - span.first + 1);
  return view;
}

}  // namespace spk::test
