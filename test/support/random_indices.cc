#include "test/support/random_indices.h"

#include <algorithm>

#include "test/support/numbers.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

// How many entries an indexed axis can have, if the tensor is to stay near `elements`.
size_t RoomBeside(const Shape& others, size_t elements) {
  for (const size_t extent : others) elements /= std::max<size_t>(extent, 1);
  return std::max<size_t>(elements, 1);
}

size_t RandomTableLength(Random& random, size_t room) {
  const auto most = random.Pick<size_t>({4, 16, 64, 256, 2 * room, 2 * room});
  return std::min(random.OneIn(4) ? most : random.Between(1, most), 2 * room);
}

Case ElementsArguments(Random& random, size_t elements) {
  const Shape indices = RandomShape(random, std::max<size_t>(RandomRank(random), 1), elements);
  const size_t axis = random.Below(indices.size());
  Shape shape = indices;
  for (size_t grown = random.Below(3); grown > 0; --grown) {
    size_t& extent = shape[random.Below(shape.size())];
    extent += random.Between(1, extent / 4 + 1);
  }
  shape[axis] = 1;
  shape[axis] = RandomTableLength(random, RoomBeside(shape, elements));
  return GatherElements(shape, indices, RandomAxisName(random, axis, shape.size()));
}

// Cuts a gathered shape into batch axes, outer axes, the indices' own axes, and the row.
Case RowArguments(Random& random, bool nd, size_t elements) {
  const Shape gathered =
      RandomShape(random, std::min<size_t>(RandomRank(random), SPK_MAX_RANK - 1), elements);
  const size_t rank = gathered.size();
  const size_t own = std::min(rank, random.Pick<size_t>({1, 1, 1, 1, 2, 2, 0, rank}));
  const size_t axis = nd && random.OneIn(2) ? 0 : random.Between(0, rank - own);
  const size_t batch = nd ? axis : (random.OneIn(3) ? random.Between(0, axis) : 0);
  Shape shape;
  Shape indices;
  for (size_t i = 0; i < rank; ++i) {
    const bool is_own = i >= axis && i < axis + own;
    if (!is_own) shape.push_back(gathered[i]);
    if (is_own || i < batch) indices.push_back(gathered[i]);
  }
  const size_t length = RandomTableLength(random, RoomBeside(shape, elements));
  const size_t depth =
      nd ? std::min(SPK_MAX_RANK - shape.size(), random.Pick<size_t>({1, 2, 2, 3, 4, 9})) : 1;
  Shape extents = nd ? RandomShape(random, depth, length) : Shape{length};
  if (!IsEmpty(indices)) std::replace(extents.begin(), extents.end(), 0, 1);
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), extents.begin(), extents.end());
  if (!nd) return Gather(shape, indices, RandomAxisName(random, axis, shape.size()), batch);
  indices.push_back(depth);
  return GatherNd(shape, indices, batch);
}

// Entry `j` of a run of `length` indices into `d` entries. `seed` is the same throughout the run.
int64_t PatternAt(Pattern pattern, uint64_t j, uint64_t length, uint64_t d, uint64_t seed,
                  Random& random) {
  const auto rising = [&] { return (j * d + random.Bits() % d) / length; };
  switch (pattern) {
    case Pattern::kAny:
      return static_cast<int64_t>(random.Bits() % d);
    case Pattern::kFew:
      return static_cast<int64_t>(random.Below(3) * (d - 1) / 2);
    case Pattern::kRising:
      return static_cast<int64_t>(rising());
    case Pattern::kFalling:
      return static_cast<int64_t>(d - 1 - rising());
    case Pattern::kRepeating:
      return static_cast<int64_t>(seed % d);
    case Pattern::kCounting:
      return static_cast<int64_t>(length <= d ? seed % (d - length + 1) + j : j % d);
    default:
      return static_cast<int64_t>(j % d) - static_cast<int64_t>(seed % std::min(d, length));
  }
}

}  // namespace

Case RandomGather(Random& random, const Case& created, size_t elements) {
  // Indices can take many times the bytes that they move.
  const size_t most_indices = 2 * elements * created.element_size / SizeOf(created.index_type) + 16;
  for (;; elements /= 2) {
    Case c = created.indexing == spk_indexing_elements
                 ? ElementsArguments(random, elements)
                 : RowArguments(random, created.indexing == spk_indexing_nd, elements);
    if (ElementCount(c.indices_shape) <= most_indices) return c;
  }
}

Ints IndicesWith(Pattern pattern, bool flawed, const Case& c, Random& random) {
  const Shape extents = reference::IndexedExtents(c);
  Ints indices(ElementCount(c.indices_shape));
  if (indices.empty() || IsEmpty(extents)) return indices;
  // A run takes the innermost axis, and at times those around it.
  size_t length = 1;
  for (size_t axis = c.indices_shape.size() - (c.indexing == spk_indexing_nd ? 1 : 0);
       axis-- > 0;) {
    length *= c.indices_shape[axis];
    if (!random.OneIn(4)) break;
  }
  const auto from_back = random.Pick<size_t>({0, 0, 0, 1, 2});
  const bool signs_vary_in_a_run = random.OneIn(3);
  for (size_t i = 0; i < indices.size();) {
    const uint64_t seed = random.Bits();
    bool negative = false;
    for (size_t j = 0; j < length; ++j) {
      if (from_back != 0 && (j == 0 || signs_vary_in_a_run)) negative = random.OneIn(from_back);
      for (const size_t d : extents) {
        const int64_t index = PatternAt(pattern, j, length, d, seed, random);
        const bool may_flip = pattern != Pattern::kCountingThroughZero;
        indices[i++] = negative && may_flip ? index - static_cast<int64_t>(d) : index;
      }
    }
  }
  if (flawed) {
    const size_t i = random.Pick<size_t>(
        {0, indices.size() - 1, random.Below(indices.size()), random.Below(indices.size())});
    const auto d = static_cast<int64_t>(extents[i % extents.size()]);
    indices[i] = (indices[i] + d + random.Pick<int64_t>({1, d - 1, d / 2})) % d;
  }
  return indices;
}

Bytes RandomIndices(const Case& c, Random& random) {
  const Pattern pattern = random.OneIn(3) ? Pattern::kAny : random.Pick(kAllPatterns);
  const bool flawed = random.OneIn(3);
  return EncodeIntegers(c.index_type, IndicesWith(pattern, flawed, c, random));
}

}  // namespace spk::test
