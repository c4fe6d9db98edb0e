// Random cases of gather, scatter and arg reduce.
#include "bench/sweep/random_cases.h"

namespace spk::bench {
namespace {

constexpr std::array kIndexTypes = {"i32", "i64"};
constexpr size_t kMinShortRow = 4, kMaxShortRow = 64, kMaxLongRow = 16384;

// How many parts of `elements` each make a tensor of a random size.
size_t DrawCount(Dice& dice, const Case& spec, size_t elements) {
  return std::max<size_t>(dice.DrawElementCount(spec) / elements, 1);
}

// Half of the extents are powers of two.
size_t DrawExtent(Dice& dice, size_t low, size_t high) {
  const size_t extent = dice.LogUniform(low, high);
  size_t power = 1;
  while (power < extent) power *= 2;
  return power <= high && dice.OneIn(2) ? power : extent;
}

// In elements.
size_t DrawRow(Dice& dice, const Case& spec, size_t min_bytes, size_t max_bytes) {
  const size_t size = ElementSize(spec);
  return DrawExtent(dice, (min_bytes + size - 1) / size, max_bytes / size);
}

// How many indices to take on an axis: from an eighth of its extent to all of it.
size_t DrawShare(Dice& dice, size_t extent) { return dice.LogUniform((extent + 7) / 8, extent); }

size_t DrawOuter(Dice& dice) { return dice.OneIn(3) ? dice.LogUniform(2, 16) : 1; }

void Set(Case& spec, const char* indexing, const Shape& shape, const Shape& indices_shape,
         size_t axis) {
  spec["indexing"] = indexing;
  spec["shape"] = shape;
  spec["indices_shape"] = indices_shape;
  spec["axis"] = axis;
}

void SometimesSort(Dice& dice, Case& spec) {
  if (dice.OneIn(4)) spec["pattern"] = "sorted";
}

void AddRows(Dice& dice, Case& spec, size_t row) {
  const size_t outer = DrawOuter(dice), extent = DrawCount(dice, spec, outer * row);
  const size_t count = DrawShare(dice, extent);
  if (dice.OneIn(4)) {
    Set(spec, "nd", {outer, extent, row}, {outer * count, 2}, 0);
  } else if (dice.OneIn(4)) {
    Set(spec, "axis", {outer, extent, row}, {outer, count}, 1);
    spec["batch_dims"] = 1;
  } else {
    Set(spec, "axis", {outer, extent, row}, {count}, 1);
  }
  SometimesSort(dice, spec);
}

void AddLongRows(Dice& dice, Case& spec) {
  AddRows(dice, spec, DrawRow(dice, spec, kMaxShortRow + 1, kMaxLongRow));
}

void AddShortRows(Dice& dice, Case& spec) {
  AddRows(dice, spec, DrawRow(dice, spec, kMinShortRow, kMaxShortRow));
}

void AddElements(Dice& dice, Case& spec) {
  if (dice.OneIn(2)) return AddRows(dice, spec, 1);
  const Shape shape = dice.DrawShape(spec, dice.Uniform(2, 3));
  const size_t axis = dice.SomeAxes(shape.size()).back();
  Shape indices_shape = shape;
  indices_shape[axis] = DrawShare(dice, shape[axis]);
  Set(spec, "elements", shape, indices_shape, axis);
  SometimesSort(dice, spec);
}

// One short list for many rows.
void AddShuffle(Dice& dice, Case& spec) {
  const size_t extent = DrawExtent(dice, 2, 1024), inner = dice.OneIn(4) ? dice.Uniform(2, 4) : 1;
  const size_t count = dice.OneIn(3) ? extent : DrawShare(dice, extent);
  Set(spec, "axis", {DrawCount(dice, spec, extent * inner), extent, inner}, {count}, 1);
  SometimesSort(dice, spec);
}

void AddSmallTable(Dice& dice, Case& spec) {
  const size_t extent = DrawExtent(dice, 2, 1024),
               inner = dice.OneIn(3) ? dice.LogUniform(2, 16) : 1;
  Set(spec, "axis", {extent, inner}, {DrawCount(dice, spec, inner)}, 0);
}

// An index for each element of a row, all equal.
void AddRepeating(Dice& dice, Case& spec) {
  const size_t outer = DrawOuter(dice), row = DrawExtent(dice, 4, 2048);
  const size_t extent = DrawCount(dice, spec, outer * row);
  Set(spec, "elements", {outer, extent, row}, {outer, DrawShare(dice, extent), row}, 1);
  spec["pattern"] = "repeating";
}

// Runs of neighbours, in each of the three ways to write them.
void AddCounting(Dice& dice, Case& spec) {
  const size_t run = DrawExtent(dice, 4, 1024), runs = dice.LogUniform(1, 8),
               style = dice.Uniform(0, 2);
  const size_t inner = style == 0 ? DrawExtent(dice, 1, 128) : 1;
  const size_t outer = DrawCount(dice, spec, runs * run * inner);
  if (style == 0) {
    Set(spec, "axis", {outer, runs * run, inner}, {run}, 1);
  } else if (style == 1) {
    Set(spec, "elements", {outer, runs * run}, {outer, run}, 1);
  } else {
    Set(spec, "nd", {outer, runs, run}, {outer, run, 3}, 0);
  }
  spec["pattern"] = "counting";
}

constexpr std::array<Kind, 7> kIndexedKinds = {{{"long rows", AddLongRows},
                                                {"short rows", AddShortRows},
                                                {"elements", AddElements},
                                                {"shuffle", AddShuffle},
                                                {"small table", AddSmallTable},
                                                {"repeating", AddRepeating},
                                                {"counting", AddCounting}}};

void AddReducedAxis(Dice& dice, Case& spec, size_t extent, size_t inner) {
  spec["shape"] = {DrawCount(dice, spec, extent * inner), extent, inner};
  spec["axis"] = 1;
}

void AddLongAxis(Dice& dice, Case& spec) {
  AddReducedAxis(dice, spec, DrawExtent(dice, 33, 262144), 1);
}

void AddChannelsLast(Dice& dice, Case& spec) {
  AddReducedAxis(dice, spec, dice.LogUniform(2, 32), 1);
}

void AddOuterAxis(Dice& dice, Case& spec) {
  const size_t extent = dice.LogUniform(2, 1024);
  AddReducedAxis(dice, spec, extent, DrawExtent(dice, 2, DrawCount(dice, spec, extent) + 1));
}

constexpr std::array<Kind, 3> kReducedKinds = {
    {{"long rows", AddLongAxis}, {"channels last", AddChannelsLast}, {"outer axis", AddOuterAxis}}};

}  // namespace

void DrawGatherOrScatter(Dice& dice, Case& spec) {
  spec["dtype"] = dice.OneIn(3) ? "f32" : dice.Pick(kMovedTypes);
  spec["index_type"] = dice.Pick(kIndexTypes);
  dice.Pick(kIndexedKinds).AddTo(dice, spec);
}

void DrawArgReduce(Dice& dice, Case& spec) {
  spec["dtype"] = dice.OneIn(8) ? dice.Pick(kDatatypes) : dice.Pick(kReducedTypes);
  spec["index_type"] = dice.Pick(kIndexTypes);
  spec["fn"] = dice.OneIn(4) ? "min" : "max";
  dice.Pick(kReducedKinds).AddTo(dice, spec);
}

}  // namespace spk::bench
