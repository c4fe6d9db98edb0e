#include "bench/sweep/random_cases.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "bench/support/memory.h"

namespace spk::bench {
namespace {

constexpr size_t kMaxInnerExtent = 130, kMaxTinyExtent = 8, kMaxStep = 8, kMaxPad = 16;
constexpr size_t kMaxRepeats = 16, kFewPieces = 16, kMaxPieces = 1000;
constexpr std::array kMovedTypes = {"u8", "f16", "u24", "f32", "f64", "c128"};
constexpr std::array kReducedTypes = {"f32", "f32", "f32", "f16", "f16", "bf16", "f64",
                                      "i8",  "i8",  "u8",  "i16", "i32", "i64"};
// Every type takes the first four of kReductions.
constexpr size_t kCommonReductions = 4;

size_t FloorPowerOfTwo(size_t n) { return size_t{1} << std::ilogb(static_cast<double>(n)); }

// Sets one extent, and shrinks the longest others so that the size stays about the same.
void Lengthen(Shape& shape, size_t axis, size_t extent) {
  const size_t others = std::max<size_t>(ElementCount(shape) / extent, 1);
  shape[axis] = 1;
  while (ElementCount(shape) > others) {
    size_t& longest = *std::max_element(shape.begin(), shape.end());
    longest = (longest + 1) / 2;
  }
  shape[axis] = extent;
}

}  // namespace

size_t RandomCases::Uniform(size_t low, size_t high) {
  return low + static_cast<size_t>(engine_() % (high - low + 1));
}

size_t RandomCases::LogUniform(size_t low, size_t high) {
  const double fraction = std::ldexp(static_cast<double>(engine_() >> 11), -53);
  const double ratio = static_cast<double>(high + 1) / static_cast<double>(low);
  return std::min(high, static_cast<size_t>(static_cast<double>(low) * std::pow(ratio, fraction)));
}

Int64s RandomCases::Permutation(size_t rank) {
  Int64s perm(rank);
  std::iota(perm.begin(), perm.end(), 0);
  for (size_t i = 1; i < rank; ++i) std::swap(perm[i], perm[Uniform(0, i)]);
  return perm;
}

Int64s RandomCases::Transposition(size_t rank) {
  Int64s perm;
  while (std::is_sorted(perm.begin(), perm.end())) perm = Permutation(rank);
  return perm;
}

std::vector<size_t> RandomCases::SomeAxes(size_t rank) {
  std::vector<size_t> axes;
  while (axes.empty()) {
    for (size_t axis = 0; axis < rank; ++axis) {
      if (OneIn(axis + 2 >= rank ? 2 : 4)) axes.push_back(axis);
    }
  }
  return axes;
}

size_t RandomCases::DrawElementCount(const Case& spec) {
  return LogUniform(min_bytes_, max_bytes_) / ElementSize(spec);
}

Shape RandomCases::DrawShape(const Case& spec, size_t rank) {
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

Shape RandomCases::DrawTinyAxes(const Case& spec) {
  Shape shape(Uniform(2, 3));
  for (size_t& extent : shape) extent = LogUniform(2, kMaxTinyExtent);
  const size_t long_extent = std::max<size_t>(DrawElementCount(spec) / ElementCount(shape), 1);
  shape.insert(shape.begin() + (OneIn(2) ? 0 : 1), long_extent);
  return shape;
}

int64_t RandomCases::Step() {
  const auto step = static_cast<int64_t>(LogUniform(1, kMaxStep));
  return OneIn(2) ? step : -step;
}

Int64s RandomCases::ViewStrides(const Shape& shape) {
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

Int64s RandomCases::TransposedStrides(const Shape& shape) {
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

void RandomCases::AddIndex(Case& spec, const Shape& shape) {
  std::vector<std::string> entries(shape.size(), ":");
  const bool stepped = spec["op"] == "strided_slice";
  for (const size_t axis : SomeAxes(shape.size())) {
    const size_t extent = shape[axis];
    const size_t size = stepped && OneIn(2) ? extent : Uniform(1, std::max<size_t>(extent - 1, 1));
    const size_t low = Uniform(0, extent - size);
    const int64_t step = stepped ? Step() : 1;
    std::string& entry = entries[axis];
    entry = step > 0 ? std::to_string(low) + ":" + std::to_string(low + size)
                     : std::to_string(low + size - 1) + ":" + (low ? std::to_string(low - 1) : "");
    if (step != 1) entry += ":" + std::to_string(step);
  }
  std::string index = entries[0];
  for (size_t axis = 1; axis < shape.size(); ++axis) index += ", " + entries[axis];
  spec["index"] = index;
}

void RandomCases::AddPads(Case& spec, const Shape& shape) {
  Shape before(shape.size()), after(shape.size());
  for (const size_t axis : SomeAxes(shape.size())) {
    const size_t limit = std::clamp<size_t>(shape[axis] - 1, 1, kMaxPad);
    after[axis] = LogUniform(1, limit);
    before[axis] = OneIn(2) ? after[axis] : LogUniform(1, limit + 1) - 1;
    if (OneIn(2)) std::swap(before[axis], after[axis]);
  }
  spec["mode"] = Pick(kPadModes);
  spec["before"] = before;
  spec["after"] = after;
  if (spec["mode"] == "constant") spec["value"] = OneIn(2) ? 0 : 7;
}

void RandomCases::AddPieces(Case& spec, const Shape& shape) {
  Shape whole = shape;
  const size_t axis = SomeAxes(shape.size()).back();
  const size_t count =
      OneIn(3) ? LogUniform(kFewPieces + 1, kMaxPieces) : LogUniform(2, kFewPieces);
  if (whole[axis] < count) Lengthen(whole, axis, count * LogUniform(1, kMaxTinyExtent));
  const size_t extent = whole[axis];
  Shape sizes(count, extent / count);
  if (OneIn(2)) {
    Shape cuts(count, extent - count);
    for (size_t i = 0; i + 1 < count; ++i) cuts[i] = Uniform(0, extent - count);
    std::sort(cuts.begin(), cuts.end());
    std::adjacent_difference(cuts.begin(), cuts.end(), sizes.begin());
    for (size_t& size : sizes) ++size;
  }
  whole[axis] = std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  spec["shape"] = whole;
  spec["axis"] = axis;
  spec["sizes"] = sizes;
}

void RandomCases::AddPermutation(Case& spec, const Shape& shape) {
  spec["perm"] = Transposition(shape.size());
}

void RandomCases::AddReduction(Case& spec, const Shape& shape) {
  const std::string dtype = spec["dtype"];
  const bool is_float = dtype.find('f') != std::string::npos;
  const size_t fn = Uniform(0, (is_float && OneIn(2) ? kReductions.size() : kCommonReductions) - 1);
  spec["fn"] = kReductions.at(fn);
  spec["axes"] = SomeAxes(shape.size());
  if (!is_float && ElementSize(spec) <= 2 && (spec["fn"] == "sum" || spec["fn"] == "mean")) {
    spec["quantization"] = {{3, 0.05}, {1, 0.04}};
  }
}

void RandomCases::AddViews(Case& spec, const Shape& shape) {
  Int64s input_strides = ViewStrides(shape);
  if (OneIn(6)) input_strides[Uniform(0, shape.size() - 1)] = 0;
  spec["input_strides"] = input_strides;
  if (OneIn(2)) spec["output_strides"] = ViewStrides(shape);
}

void RandomCases::AddBlocks(Case& spec, const Shape& /*shape*/) {
  Shape shape = DrawShape(spec, 3);
  shape.insert(shape.begin(), 1);
  const size_t block = Uniform(2, 4);
  const bool nhwc = OneIn(2);
  for (size_t axis = 1; axis < 4; ++axis) {
    const bool is_channel = axis == (nhwc ? 3 : 1);
    const size_t multiple = spec["op"] == "depth_to_space" ? (is_channel ? block * block : 1)
                                                           : (is_channel ? 1 : block);
    shape[axis] = std::max(multiple, shape[axis] / multiple * multiple);
  }
  spec["shape"] = shape;
  spec["layout"] = kLayouts[nhwc ? 0 : 1];
  spec["order"] = Pick(kBlockOrders);
  spec["block"] = block;
}

void RandomCases::AddRepeats(Case& spec, const Shape& shape) {
  Shape input = shape, repeats(shape.size(), 1);
  for (const size_t axis : SomeAxes(shape.size())) {
    repeats[axis] = LogUniform(2, std::clamp<size_t>(shape[axis], 2, kMaxRepeats));
    input[axis] = std::max<size_t>(shape[axis] / repeats[axis], 1);
  }
  spec["shape"] = input;
  spec["repeats"] = repeats;
}

void RandomCases::AddTarget(Case& spec, const Shape& shape) {
  for (const size_t axis : SomeAxes(shape.size())) spec["shape"][axis] = 1;
  spec["target"] = shape;
}

void RandomCases::AddPlacement(Case& spec) {
  if (OneIn(2)) {
    const size_t unit = spec["op"] == "reduce" ? ElementSize(spec) : 1;
    for (int side = 0; side < 2; ++side) {
      spec["misalign"].push_back(unit * Uniform(1, kCacheLine / unit - 1));
    }
  }
  if (OneIn(6)) {
    const size_t sides = Uniform(1, 3);
    spec["page_end"] = {(sides & 1) != 0, (sides & 2) != 0};
  }
}

Case RandomCases::Draw(const std::string& op) {
  const std::map<std::string, void (RandomCases::*)(Case&, const Shape&)> adders = {
      {"slice", &RandomCases::AddIndex},
      {"strided_slice", &RandomCases::AddIndex},
      {"pad", &RandomCases::AddPads},
      {"split", &RandomCases::AddPieces},
      {"concat", &RandomCases::AddPieces},
      {"transpose", &RandomCases::AddPermutation},
      {"reduce", &RandomCases::AddReduction},
      {"copy", &RandomCases::AddViews},
      {"depth_to_space", &RandomCases::AddBlocks},
      {"space_to_depth", &RandomCases::AddBlocks},
      {"tile", &RandomCases::AddRepeats},
      {"broadcast", &RandomCases::AddTarget}};
  if (adders.count(op) == 0) throw std::runtime_error("unknown operator '" + op + "'");

  Case spec;
  spec["op"] = op;
  spec["dtype"] = op == "reduce" ? Pick(kReducedTypes) : Pick(kMovedTypes);
  const bool tiny_axes = (op == "transpose" || op == "tile" || op == "broadcast") && OneIn(3);
  const Shape shape = tiny_axes ? DrawTinyAxes(spec) : DrawShape(spec, Uniform(2, 5));
  spec["shape"] = shape;
  (this->*adders.at(op))(spec, shape);
  if ((op == "pad" || op == "reduce") && OneIn(3)) {
    spec["input_strides"] = OneIn(3) ? ViewStrides(shape) : TransposedStrides(shape);
  }
  AddPlacement(spec);
  return spec;
}

}  // namespace spk::bench
