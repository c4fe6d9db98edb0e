// Random cases of the operators from slice to broadcast.
#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include "bench/sweep/random_cases.h"

namespace spk::bench {
namespace {

constexpr size_t kMaxPad = 16, kMaxRepeats = 16, kFewPieces = 16, kMaxPieces = 1000;
// Every type takes the first four of kReductions.
constexpr size_t kCommonReductions = 4;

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

void AddIndex(Dice& dice, Case& spec, const Shape& shape) {
  std::vector<std::string> entries(shape.size(), ":");
  const bool stepped = spec["op"] == "strided_slice";
  for (const size_t axis : dice.SomeAxes(shape.size())) {
    const size_t extent = shape[axis];
    const size_t size =
        stepped && dice.OneIn(2) ? extent : dice.Uniform(1, std::max<size_t>(extent - 1, 1));
    const size_t low = dice.Uniform(0, extent - size);
    const int64_t step = stepped ? dice.Step() : 1;
    std::string& entry = entries[axis];
    entry = step > 0 ? std::to_string(low) + ":" + std::to_string(low + size)
                     : std::to_string(low + size - 1) + ":" + (low ? std::to_string(low - 1) : "");
    if (step != 1) entry += ":" + std::to_string(step);
  }
  std::string index = entries[0];
  for (size_t axis = 1; axis < shape.size(); ++axis) index += ", " + entries[axis];
  spec["index"] = index;
}

void AddPads(Dice& dice, Case& spec, const Shape& shape) {
  Shape before(shape.size()), after(shape.size());
  for (const size_t axis : dice.SomeAxes(shape.size())) {
    const size_t limit = std::clamp<size_t>(shape[axis] - 1, 1, kMaxPad);
    after[axis] = dice.LogUniform(1, limit);
    before[axis] = dice.OneIn(2) ? after[axis] : dice.LogUniform(1, limit + 1) - 1;
    if (dice.OneIn(2)) std::swap(before[axis], after[axis]);
  }
  spec["mode"] = dice.Pick(kPadModes);
  spec["before"] = before;
  spec["after"] = after;
  if (spec["mode"] == "constant") spec["value"] = dice.OneIn(2) ? 0 : 7;
}

void AddPieces(Dice& dice, Case& spec, const Shape& shape) {
  Shape whole = shape;
  const size_t axis = dice.SomeAxes(shape.size()).back();
  const size_t count =
      dice.OneIn(3) ? dice.LogUniform(kFewPieces + 1, kMaxPieces) : dice.LogUniform(2, kFewPieces);
  if (whole[axis] < count) Lengthen(whole, axis, count * dice.LogUniform(1, kMaxTinyExtent));
  const size_t extent = whole[axis];
  Shape sizes(count, extent / count);
  if (dice.OneIn(2)) {
    Shape cuts(count, extent - count);
    for (size_t i = 0; i + 1 < count; ++i) cuts[i] = dice.Uniform(0, extent - count);
    std::sort(cuts.begin(), cuts.end());
    std::adjacent_difference(cuts.begin(), cuts.end(), sizes.begin());
    for (size_t& size : sizes) ++size;
  }
  whole[axis] = std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  spec["shape"] = whole;
  spec["axis"] = axis;
  spec["sizes"] = sizes;
}

void AddPermutation(Dice& dice, Case& spec, const Shape& shape) {
  spec["perm"] = dice.Transposition(shape.size());
}

void AddReduction(Dice& dice, Case& spec, const Shape& shape) {
  const std::string dtype = spec["dtype"];
  const bool is_float = dtype.find('f') != std::string::npos;
  const size_t fn =
      dice.Uniform(0, (is_float && dice.OneIn(2) ? kReductions.size() : kCommonReductions) - 1);
  spec["fn"] = kReductions.at(fn);
  spec["axes"] = dice.SomeAxes(shape.size());
  if (!is_float && ElementSize(spec) <= 2 && (spec["fn"] == "sum" || spec["fn"] == "mean")) {
    spec["quantization"] = {{3, 0.05}, {1, 0.04}};
  }
}

void AddViews(Dice& dice, Case& spec, const Shape& shape) {
  Int64s input_strides = dice.ViewStrides(shape);
  if (dice.OneIn(6)) input_strides[dice.Uniform(0, shape.size() - 1)] = 0;
  spec["input_strides"] = input_strides;
  if (dice.OneIn(2)) spec["output_strides"] = dice.ViewStrides(shape);
}

void AddBlocks(Dice& dice, Case& spec, const Shape& /*shape*/) {
  Shape shape = dice.DrawShape(spec, 3);
  shape.insert(shape.begin(), 1);
  const size_t block = dice.Uniform(2, 4);
  const bool nhwc = dice.OneIn(2);
  for (size_t axis = 1; axis < 4; ++axis) {
    const bool is_channel = axis == (nhwc ? 3 : 1);
    const size_t multiple = spec["op"] == "depth_to_space" ? (is_channel ? block * block : 1)
                                                           : (is_channel ? 1 : block);
    shape[axis] = std::max(multiple, shape[axis] / multiple * multiple);
  }
  spec["shape"] = shape;
  spec["layout"] = kLayouts[nhwc ? 0 : 1];
  spec["order"] = dice.Pick(kBlockOrders);
  spec["block"] = block;
}

void AddRepeats(Dice& dice, Case& spec, const Shape& shape) {
  Shape input = shape, repeats(shape.size(), 1);
  for (const size_t axis : dice.SomeAxes(shape.size())) {
    repeats[axis] = dice.LogUniform(2, std::clamp<size_t>(shape[axis], 2, kMaxRepeats));
    input[axis] = std::max<size_t>(shape[axis] / repeats[axis], 1);
  }
  spec["shape"] = input;
  spec["repeats"] = repeats;
}

void AddTarget(Dice& dice, Case& spec, const Shape& shape) {
  for (const size_t axis : dice.SomeAxes(shape.size())) spec["shape"][axis] = 1;
  spec["target"] = shape;
}

}  // namespace

void DrawMovement(Dice& dice, Case& spec) {
  const std::string op = spec.at("op");
  const std::map<std::string, void (*)(Dice&, Case&, const Shape&)> adders = {
      {"slice", AddIndex},           {"strided_slice", AddIndex}, {"pad", AddPads},
      {"split", AddPieces},          {"concat", AddPieces},       {"transpose", AddPermutation},
      {"reduce", AddReduction},      {"copy", AddViews},          {"depth_to_space", AddBlocks},
      {"space_to_depth", AddBlocks}, {"tile", AddRepeats},        {"broadcast", AddTarget}};
  if (adders.count(op) == 0) throw std::runtime_error("unknown operator '" + op + "'");

  spec["dtype"] = op == "reduce" ? dice.Pick(kReducedTypes) : dice.Pick(kMovedTypes);
  const bool tiny_axes = (op == "transpose" || op == "tile" || op == "broadcast") && dice.OneIn(3);
  const Shape shape =
      tiny_axes ? dice.DrawTinyAxes(spec) : dice.DrawShape(spec, dice.Uniform(2, 5));
  spec["shape"] = shape;
  adders.at(op)(dice, spec, shape);
  if ((op == "pad" || op == "reduce") && dice.OneIn(3)) {
    spec["input_strides"] = dice.OneIn(3) ? dice.ViewStrides(shape) : dice.TransposedStrides(shape);
  }
}

}  // namespace spk::bench
