#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/support/numbers.h"
#include "test/support/reference.h"

namespace spk::test::reference {
namespace {

// shape[first:end]
Shape Part(const Shape& shape, size_t first, size_t end = SIZE_MAX) {
  return {shape.data() + first, shape.data() + std::min(end, shape.size())};
}

Shape Joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// The first axis that an index selects from.
size_t IndexedAxis(const Case& c) {
  return c.indexing == spk_indexing_nd ? c.batch_dims : ResolveAxis(c.axis, c.shape.size()).value();
}

template <typename Load>
Ints FindExtremesOf(const Case& c, const Load& load) {
  const size_t axis = ResolveAxis(c.axis, c.shape.size()).value();
  const size_t inner = ElementCount(Part(c.shape, axis + 1));
  const bool last_wins = (c.flags & SPK_FLAG_LAST_INDEX) != 0;
  const auto beats = [&](auto a, auto b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
    return c.reduction == spk_reduce_max ? a > b : a < b;
  };
  Ints winners(OutputCapacities(c)[0]);
  for (size_t i = 0; i < winners.size(); ++i) {
    const size_t first = i / inner * inner * c.shape[axis] + i % inner;
    auto best = load(first);
    for (size_t j = 1; j < c.shape[axis]; ++j) {
      const auto value = load(first + j * inner);
      if (last_wins ? beats(best, value) : !beats(value, best)) continue;
      best = value;
      winners[i] = static_cast<int64_t>(j);
    }
  }
  return winners;
}

}  // namespace

std::optional<Shape> GatheredShape(const Case& c) {
  const Shape& indices = c.indices_shape;
  const size_t rank = c.shape.size();
  const size_t batch = c.batch_dims;
  const std::optional<size_t> axis = ResolveAxis(c.axis, rank);
  if (!axis || batch > std::min(rank, indices.size()) ||
      Part(c.shape, 0, batch) != Part(indices, 0, batch)) {
    return std::nullopt;
  }
  if (c.indexing == spk_indexing_axis) {
    if (batch > *axis) return std::nullopt;
    return Joined(Joined(Part(c.shape, 0, *axis), Part(indices, batch)), Part(c.shape, *axis + 1));
  }
  if (c.indexing == spk_indexing_elements) {
    if (batch != 0 || indices.size() != rank) return std::nullopt;
    for (size_t i = 0; i < rank; ++i) {
      if (i != *axis && indices[i] > c.shape[i]) return std::nullopt;
    }
    return indices;
  }
  if (c.axis != 0 || batch == indices.size() || indices.back() < 1 ||
      indices.back() > rank - batch) {
    return std::nullopt;
  }
  return Joined(Part(indices, 0, indices.size() - 1), Part(c.shape, batch + indices.back()));
}

Shape IndexedExtents(const Case& c) {
  const size_t axis = IndexedAxis(c);
  return Part(c.shape, axis, axis + (c.indexing == spk_indexing_nd ? c.indices_shape.back() : 1));
}

std::optional<BadIndex> FindBadIndex(const Case& c, const Bytes& indices) {
  const Shape extents = IndexedExtents(c);
  const size_t count = ElementCount(c.indices_shape);
  for (size_t i = 0; i < count;) {
    for (const size_t extent : extents) {
      const int64_t value = LoadInteger(c.index_type, indices.data(), i);
      const auto d = static_cast<int64_t>(extent);
      if (value < -d || value >= d) return BadIndex{i, value, extent};
      ++i;
    }
  }
  return std::nullopt;
}

Selection::Selection(const Case& c, const Bytes& indices)
    : case_(c),
      indices_(indices),
      extents_(IndexedExtents(c)),
      axis_(IndexedAxis(c)),
      count_(ElementCount(GatheredShape(c).value())) {
  if (c.indexing == spk_indexing_elements) return;
  row_ = ElementCount(Part(c.shape, axis_ + extents_.size()));
  lists_per_batch_ = ElementCount(Part(c.shape, c.batch_dims, axis_));
  list_length_ = ElementCount(Part(c.indices_shape, c.batch_dims)) / extents_.size();
}

size_t Selection::Index(size_t position, size_t extent) const {
  const int64_t value = LoadInteger(case_.index_type, indices_.data(), position);
  return static_cast<size_t>(value) + (value < 0 ? extent : 0);
}

size_t Selection::Position(size_t ordinal) const {
  if (case_.indexing == spk_indexing_elements) {
    size_t position = 0;
    size_t stride = 1;
    for (size_t axis = case_.shape.size(), rest = ordinal; axis-- > 0;) {
      const size_t coordinate = rest % case_.indices_shape[axis];
      rest /= case_.indices_shape[axis];
      position += stride * (axis == axis_ ? Index(ordinal, extents_[0]) : coordinate);
      stride *= case_.shape[axis];
    }
    return position;
  }
  // What is gathered is [batch][list][entry][row], and the tensor [batch][list][extents...][row].
  const size_t entry = ordinal / row_ % list_length_;
  size_t position = ordinal / row_ / list_length_;
  size_t next = (position / lists_per_batch_ * list_length_ + entry) * extents_.size();
  for (const size_t extent : extents_) position = position * extent + Index(next++, extent);
  return position * row_ + ordinal % row_;
}

Bytes MoveByIndex(const Case& c, const Tensors& inputs, uint8_t background) {
  const size_t size = c.element_size;
  Bytes output(OutputCapacities(c)[0] * size, background);
  if (FindBadIndex(c, inputs[1])) return output;
  const Selection selection(c, inputs[1]);
  const bool gathers = c.kind == Kind::kGather;
  for (size_t i = 0; i < selection.count(); i += selection.row()) {
    const size_t position = selection.Position(i);
    std::memcpy(&output[(gathers ? i : position) * size],
                &inputs[0][(gathers ? position : i) * size], selection.row() * size);
  }
  return output;
}

Bytes FindExtremes(const Case& c, const Bytes& input) {
  const auto real = [&](size_t i) { return LoadFloat(c.datatype, input.data(), i); };
  const auto integer = [&](size_t i) -> int64_t {
    return c.datatype == spk_datatype_bool ? input[i] != 0
                                           : LoadInteger(c.datatype, input.data(), i);
  };
  return EncodeIntegers(c.index_type,
                        IsFloat(c.datatype) ? FindExtremesOf(c, real) : FindExtremesOf(c, integer));
}

}  // namespace spk::test::reference
