#include "bench/sweep/dice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spk::bench {
namespace {

constexpr size_t kMaxInnerExtent = 130, kMaxStep = 8;

size_t FloorPowerOfTwo(size_t n) { return size_t{1} << std::ilogb(static_cast<double>(n)); }

}  // namespace

size_t Dice::Uniform(size_t low, size_t high) {
  return low + static_cast<size_t>(engine_() % (high - low + 1));
}

size_t Dice::LogUniform(size_t low, size_t high) {
  const double fraction = std::ldexp(static_cast<double>(engine_() >> 11), -53);
  const double ratio = static_cast<double>(high + 1) / static_cast<double>(low);
  return std::min(high, static_cast<size_t>(static_cast<double>(low) * std::pow(ratio, fraction)));
}

Int64s Dice::Permutation(size_t rank) {
  Int64s perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  for (size_t i = 1; i < rank; ++i) std::swap(perm[i], perm[Uniform(0, i)]);
  return perm;
}

Int64s Dice::Transposition(size_t rank) {
  Int64s perm;
  while (std::is_sorted(perm.begin(), perm.end())) perm = Permutation(rank);
  return perm;
}

std::vector<size_t> Dice::SomeAxes(size_t rank) {
  std::vector<size_t> axes;
  while (axes.empty()) {
    for (size_t axis = 0; axis < rank; ++axis) {
      if (OneIn(axis + 2 >= rank ? 2 : 4)) axes.push_back(axis);
    }
  }
  return axes;
}

size_t Dice::DrawElementCount(const Case& spec) {
  return LogUniform(min_bytes_, max_bytes_) / ElementSize(spec);
}

Shape Dice::DrawShape(const Case& spec, size_t rank) {
  const size_t style = Uniform(0, 2);
  const auto styled = [style](size_t n) {
    return style == 0 ? n : style == 1 ? (n - 1) | 1 : FloorPowerOfTwo(n);
  };
  size_t left = DrawElementCount(spec);
  Shape shape(rank);
  // Short rows are where libraries fall off cliffs, so they get more than their share.
  shape.back() = styled(OneIn(2) ? LogUniform(1, kMaxInnerExtent) : Uniform(1, kMaxInnerExtent));
  for (size_t axis = rank - 1; axis-- > 0;) {
    left = std::max<size_t>(left / shape[axis + 1], 1);
    // Up to the square of an even share of what is left.
    const double limit = std::pow(left, 2.0 / static_cast<double>(axis + 1));
    shape[axis] = styled(axis == 0 ? left : LogUniform(1, static_cast<size_t>(limit)));
  }
  return shape;
}

Shape Dice::DrawTinyAxes(const Case& spec) {
  Shape shape(Uniform(2, 3));
  for (size_t& extent : shape) extent = LogUniform(2, kMaxTinyExtent);
  const size_t long_extent = std::max<size_t>(DrawElementCount(spec) / ElementCount(shape), 1);
  shape.insert(shape.begin() + (OneIn(2) ? 0 : 1), long_extent);
  return shape;
}

int64_t Dice::Step() {
  const auto step = static_cast<int64_t>(LogUniform(1, kMaxStep));
  return OneIn(2) ? step : -step;
}

Int64s Dice::ViewStrides(const Shape& shape) {
  Int64s order(shape.size()), strides(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (OneIn(3)) order = Permutation(shape.size());
  int64_t reach = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const auto at = static_cast<size_t>(*axis);
    strides[at] = reach * (OneIn(5) ? Step() : 1);
    const size_t margin = OneIn(3) ? LogUniform(1, shape[at]) : 0;
    reach = std::abs(strides[at]) * static_cast<int64_t>(shape[at] + margin);
  }
  return strides;
}

Int64s Dice::TransposedStrides(const Shape& shape) {
  Int64s strides(shape.size());
  const Int64s order = Transposition(shape.size());
  int64_t reach = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const auto at = static_cast<size_t>(*axis);
    strides[at] = reach;
    reach *= static_cast<int64_t>(shape[at]);
  }
  return strides;
}

}  // namespace spk::bench
