// Random cases of convert.
#include "bench/support/conversion.h"
#include "bench/support/views.h"
#include "bench/sweep/random_cases.h"

namespace spk::bench {
namespace {

struct Types {
  const char* from;
  const char* to;
  bool input_scaled, output_scaled;
};

constexpr std::array<Types, 16> kCommonTypes = {{{"u8", "f32", true, false},
                                                 {"u8", "f32", true, false},
                                                 {"i8", "f32", true, false},
                                                 {"u8", "f16", true, false},
                                                 {"i8", "f16", true, false},
                                                 {"i16", "f32", true, false},
                                                 {"f32", "i8", false, true},
                                                 {"f32", "u8", false, true},
                                                 {"f16", "i8", false, true},
                                                 {"i8", "i8", true, true},
                                                 {"u8", "i8", true, true},
                                                 {"f32", "f16", false, false},
                                                 {"f16", "f32", false, false},
                                                 {"f32", "bf16", false, false},
                                                 {"bf16", "f32", false, false},
                                                 {"i64", "i32", false, false}}};
constexpr std::array kScaledTypes = {"f32", "f16", "bf16", "i8", "u8", "i16", "u16", "i32"};

Types DrawTypes(Dice& dice) {
  if (!dice.OneIn(3)) return dice.Pick(kCommonTypes);
  if (dice.OneIn(2)) return {dice.Pick(kDatatypes), dice.Pick(kDatatypes), false, false};
  const size_t sides = dice.Uniform(1, 3);
  return {dice.Pick(kScaledTypes), dice.Pick(kScaledTypes), (sides & 1) != 0, (sides & 2) != 0};
}

void AddDense(Dice& dice, Case& spec) { spec["shape"] = dice.DrawShape(spec, dice.Uniform(2, 4)); }

void AddBlocks(Dice& dice, Case& spec) {
  const size_t block = size_t{16} << dice.Uniform(0, 3), blocks = dice.LogUniform(2, 128);
  spec["shape"] = {dice.DrawElementCount(spec) / block / blocks + 1, blocks, block};
}

void AddTransposed(Dice& dice, Case& spec) {
  spec["shape"] =
      dice.OneIn(4) ? dice.DrawTinyAxes(spec) : dice.DrawShape(spec, dice.Uniform(2, 4));
  spec["perm"] = dice.Transposition(spec["shape"].size());
}

// Pixels that are cropped, mirrored, turned or made planes, or else planes that are made pixels.
void AddImage(Dice& dice, Case& spec) {
  const size_t channels = dice.Uniform(3, 4), width = dice.LogUniform(32, 2048);
  const size_t height = dice.DrawElementCount(spec) / channels / width + 1;
  if (dice.OneIn(4)) {
    spec["shape"] = {channels, height, width};
    spec["perm"] = {1, 2, 0};
    return;
  }
  std::string index = dice.Pick(std::array{":, ", ":, ", "::-1, "});
  index += dice.Pick(std::array{":, ", "5:-8, ", "::-1, "});
  index += dice.Pick(std::array{":", ":3", "2::-1"});
  spec["shape"] = {height, width, channels};
  spec["index"] = index;
  spec["perm"] =
      dice.Pick(std::vector<Shape>{{0, 1, 2}, {2, 0, 1}, {2, 0, 1}, {1, 0, 2}, {2, 1, 0}});
}

void AddStrided(Dice& dice, Case& spec) {
  AddDense(dice, spec);
  const size_t sides = dice.Uniform(1, 3);
  if ((sides & 1) != 0) spec["input_strides"] = dice.ViewStrides(spec["shape"]);
  if ((sides & 2) != 0) spec["output_strides"] = dice.ViewStrides(spec["shape"]);
}

// Per tensor, along one axis, per row, or along several axes.
Shape DrawScaling(Dice& dice, const Shape& shape, const std::string& kind) {
  Shape scaling(shape.size(), 1);
  const size_t style = dice.Uniform(0, 7);
  if (kind == "blocks" || (kind != "image" && style == 6)) {
    std::copy(shape.begin(), shape.end() - 1, scaling.begin());
  } else if (style < 3) {
    return scaling;
  } else if (kind == "image") {
    const size_t channel = shape[0] <= 4 && shape[2] > 4 ? 0 : 2;
    scaling[channel] = shape[channel];
  } else {
    std::vector<size_t> axes = dice.SomeAxes(shape.size());
    if (style < 6) axes.assign(1, dice.Pick(axes));
    for (const size_t axis : axes) scaling[axis] = shape[axis];
  }
  return scaling;
}

constexpr std::array<Kind, 8> kKinds = {{{"dense", AddDense},
                                         {"dense", AddDense},
                                         {"blocks", AddBlocks},
                                         {"transposed", AddTransposed},
                                         {"transposed", AddTransposed},
                                         {"image", AddImage},
                                         {"image", AddImage},
                                         {"strided", AddStrided}}};

}  // namespace

void DrawConvert(Dice& dice, Case& spec) {
  const Types types = DrawTypes(dice);
  spec["dtype"] = types.from;
  spec["to"] = types.to;
  dice.Pick(kKinds).AddTo(dice, spec);
  const Shape shape = ShapeOf(Conversion(spec).input);
  if (types.input_scaled) spec["input_scaling"] = DrawScaling(dice, shape, spec["kind"]);
  if (types.output_scaled) spec["output_scaling"] = DrawScaling(dice, shape, spec["kind"]);
}

}  // namespace spk::bench
