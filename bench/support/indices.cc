#include "bench/support/indices.h"

#include <numeric>
#include <random>
#include <utility>

#include "bench/support/memory.h"

namespace spk::bench {
namespace {

// Draws lists of numbers below a limit.
class Urn {
 public:
  // Distinct numbers repeat in a list only once all are used up.
  Urn(size_t limit, bool distinct) : limit_(limit), pool_(distinct ? limit : 0) {
    std::iota(pool_.begin(), pool_.end(), 0);
  }

  void Draw(std::vector<uint32_t>& list) {
    for (size_t i = 0; i < list.size(); ++i) {
      if (pool_.empty()) {
        list[i] = Below(limit_);
      } else {
        const size_t used = i % limit_;
        std::swap(pool_[used], pool_[used + Below(limit_ - used)]);
        list[i] = pool_[used];
      }
    }
  }

 private:
  uint32_t Below(size_t limit) { return static_cast<uint32_t>(uint64_t{engine_()} * limit >> 32); }

  size_t limit_;
  std::vector<uint32_t> pool_;
  std::mt19937 engine_;
};

class LineSet {
 public:
  explicit LineSet(size_t bytes) : lines_(bytes / kCacheLine + 1) {}

  void Add(size_t start, size_t bytes) {
    for (size_t line = start / kCacheLine; line * kCacheLine < start + bytes; ++line)
      lines_[line] = 1;
  }
  size_t Bytes() const { return kCacheLine * std::count(lines_.begin(), lines_.end(), 1); }

 private:
  std::vector<uint8_t> lines_;
};

}  // namespace

size_t AxisOf(const Case& spec) {
  const int64_t axis = spec.value("axis", 0), rank = static_cast<int64_t>(spec.at("shape").size());
  if (axis < -rank || axis >= rank) throw std::runtime_error("the axis is out of range");
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

Indices::Indices(const Case& spec)
    : indexing(Named<spk_indexing>(spec, "indexing", kIndexings)),
      shape(spec.at("shape").get<Shape>()),
      indices_shape(spec.at("indices_shape").get<Shape>()),
      axis(AxisOf(spec)),
      batch_dims(spec.value("batch_dims", size_t{0})),
      pattern_(spec.contains("pattern") ? Named<Pattern>(spec, "pattern", kPatterns)
                                        : Pattern::kRandom),
      distinct_(spec.at("op") == "scatter") {}

Shape Indices::Grid() const {
  return {indices_shape.begin(), indices_shape.end() - (indexing == spk_indexing_nd ? 1 : 0)};
}

size_t Indices::MovedCount() const {
  if (indexing == spk_indexing_elements) return ElementCount(indices_shape);
  return ElementCount(Grid()) * ElementCount(shape, batch_dims, FirstAxis()) *
         ElementCount(shape, EndAxis());
}

std::vector<uint32_t> Indices::Positions() const {
  Shape grid = Grid();
  std::vector<uint32_t> positions(ElementCount(grid));
  if (positions.empty()) return positions;
  const size_t limit = ElementCount(shape, FirstAxis(), EndAxis());
  if (limit == 0 || limit > INT32_MAX)
    throw std::runtime_error("indices need 1 to 2^31 - 1 positions");

  // One draw serves a whole run along the grid's last axis.
  const bool counting = pattern_ == Pattern::kCounting;
  const bool has_runs = (counting || pattern_ == Pattern::kRepeating) && grid.size() > batch_dims;
  const size_t run = has_runs ? std::exchange(grid.back(), 1) : 1;
  Urn urn(counting ? std::max<size_t>(limit / run, 1) : limit, distinct_);

  // A list is the indices that choose among the same elements.
  const bool along_axis = indexing == spk_indexing_elements;
  const size_t outer = ElementCount(grid, 0, along_axis ? axis : batch_dims);
  const size_t inner = along_axis ? ElementCount(grid, axis + 1) : 1;
  std::vector<uint32_t> list(ElementCount(grid) / outer / inner);
  for (size_t number = 0; number < outer * inner; ++number) {
    urn.Draw(list);
    if (pattern_ == Pattern::kSorted) std::sort(list.begin(), list.end());
    size_t at = (number / inner * list.size() * inner + number % inner) * run;
    for (const uint32_t drawn : list) {
      for (size_t i = 0; i < run; ++i) {
        positions[at + i] = counting ? static_cast<uint32_t>((drawn * run + i) % limit) : drawn;
      }
      at += inner * run;
    }
  }
  return positions;
}

void Indices::Write(void* buffer, size_t index_size) const {
  const size_t first = FirstAxis(), depth = EndAxis() - first;
  size_t at = 0;
  for (size_t position : Positions()) {
    for (size_t i = depth; i-- > 0; position /= shape[first + i]) {
      const size_t index = position % shape[first + i];
      if (index_size == sizeof(int32_t)) {
        static_cast<int32_t*>(buffer)[at + i] = static_cast<int32_t>(index);
      } else {
        static_cast<int64_t*>(buffer)[at + i] = static_cast<int64_t>(index);
      }
    }
    at += depth;
  }
}

size_t Indices::BytesTouched(size_t element_size) const {
  if (MovedCount() == 0) return 0;
  const std::vector<uint32_t> positions = Positions();
  const size_t row = ElementCount(shape, EndAxis()) * element_size;
  LineSet lines(ElementCount(shape) * element_size);
  if (indexing == spk_indexing_elements) {
    Shape at(shape.size());
    for (const uint32_t position : positions) {
      size_t offset = 0;
      for (size_t i = 0; i < at.size(); ++i)
        offset = offset * shape[i] + (i == axis ? position : at[i]);
      lines.Add(offset * element_size, element_size);
      for (size_t i = at.size(); i-- > 0 && ++at[i] == indices_shape[i];) at[i] = 0;
    }
    return lines.Bytes();
  }
  const size_t limit = ElementCount(shape, FirstAxis(), EndAxis());
  const size_t tables = ElementCount(shape, 0, FirstAxis());
  const size_t batches = ElementCount(shape, 0, batch_dims), length = positions.size() / batches;
  for (size_t table = 0; table < tables; ++table) {
    const uint32_t* list = &positions[table / (tables / batches) * length];
    for (size_t i = 0; i < length; ++i) lines.Add((table * limit + list[i]) * row, row);
  }
  return lines.Bytes();
}

}  // namespace spk::bench
