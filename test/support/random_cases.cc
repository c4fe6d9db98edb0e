#include "test/support/random_cases.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "test/support/numbers.h"
#include "test/support/random_indices.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

size_t RandomElementSize(Random& random) {
  if (random.OneIn(8)) return random.Between(1, SPK_MAX_ELEMENT_SIZE);
  return random.Pick<size_t>({1, 1, 1, 1, 2, 2, 2, 4, 4, 4, 4, 8, 8, 16, 3, 3, 5, 6, 7, 12});
}

spk_quantization RandomQuantization(Random& random, spk_datatype type) {
  const int64_t middle = (Lowest(type) + Highest(type) + 1) / 2;
  const int64_t zero_point = random.Pick({middle, random.Signed(Lowest(type), Highest(type))});
  // Powers of two make ties, where the rounding shows.
  const float significand = random.OneIn(3) ? 1 : 1 + static_cast<float>(random.Below(9973)) / 9973;
  return {static_cast<int32_t>(zero_point),
          std::ldexp(significand, static_cast<int>(random.Signed(-6, 2)))};
}

void ChooseReduction(Random& random, Case& c) {
  c.datatype = random.OneIn(4) ? spk_datatype_f32
                               : static_cast<spk_datatype>(random.Below(spk_datatype_bool + 1));
  c.element_size = SizeOf(c.datatype);
  // No second draw: a fuzzer's script that has run out would give the same one for ever.
  c.reduction = static_cast<spk_reduction>(random.Between(0, spk_reduce_l2));
  if (!reference::CanCreate(c)) c.reduction = random.Pick({spk_reduce_max, spk_reduce_min});
  if (random.OneIn(2)) c.flags = SPK_FLAG_KEEP_DIMS;
  if (random.OneIn(4)) c.flags |= SPK_FLAG_NO_AXES_MEANS_ALL;
  if (!IsQuantized(c.datatype)) return;
  if (!random.OneIn(6)) c.input_quantization = RandomQuantization(random, c.datatype);
  if (!random.OneIn(6)) c.output_quantization = RandomQuantization(random, c.datatype);
  if (c.reduction == spk_reduce_max || c.reduction == spk_reduce_min || random.OneIn(6)) {
    c.output_quantization = c.input_quantization;
  }
}

void ChooseConversion(Random& random, Case& c) {
  const auto any_type = [&] {
    return random.OneIn(2) ? random.Pick(kAllTypes)
                           : random.Pick({spk_datatype_f32, spk_datatype_f32, spk_datatype_u8,
                                          spk_datatype_i8});
  };
  c.datatype = any_type();
  c.output_type = any_type();
  c.element_size = SizeOf(c.datatype);
}

void ChooseArgReduction(Random& random, Case& c) {
  c.datatype = random.OneIn(4) ? spk_datatype_f32 : random.Pick(kAllTypes);
  c.element_size = SizeOf(c.datatype);
  c.reduction = random.Pick({spk_reduce_max, spk_reduce_min});
  c.index_type = random.Pick(kIndexTypes);
  if (random.OneIn(2)) c.flags = SPK_FLAG_KEEP_DIMS;
  if (random.OneIn(2)) c.flags |= SPK_FLAG_LAST_INDEX;
}

Shape AnyShape(Random& random, size_t elements, size_t least_rank = 0) {
  return RandomShape(random, std::max(RandomRank(random), least_rank), elements);
}

Case SplitArguments(Random& random, const Case& created, size_t elements) {
  const size_t rank = std::max<size_t>(RandomRank(random), 1);
  const size_t axis = random.OneIn(2) ? random.Below(rank) : rank - 1;
  // Pieces are cut from one width, or are each a few elements wide like channels.
  const bool narrow = random.OneIn(3);
  const bool equal = random.OneIn(2);
  const size_t width = random.Between(1, 4);
  Shape shape = RandomShape(random, narrow ? rank - 1 : rank,
                            elements / created.pieces / (narrow ? width : 1));
  if (narrow) shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), width);
  Ints sizes;
  size_t total = 0;
  while (sizes.size() < created.pieces) {
    const size_t size =
        equal ? shape[axis] : random.Between(random.OneIn(4) ? 0 : 1, shape[axis] + 1);
    sizes.push_back(static_cast<int64_t>(size));
    total += size;
  }
  shape[axis] = total;
  return Split(shape, RandomAxisName(random, axis, rank), sizes);
}

Case VarySplit(Random& random, Case c, uint32_t flags) {
  Ints& sizes = *c.sizes;
  if (random.OneIn(3)) sizes[random.Below(c.pieces)] = -1;
  const bool equal = sizes == Ints(c.pieces, sizes[0]);
  if ((equal || flags != 0) && random.OneIn(2)) c.sizes.reset();
  if (random.OneIn(5)) {
    for (size_t i = 0; i < c.pieces; ++i) {
      if (random.OneIn(3)) c.unwanted.push_back(i);
    }
  }
  return c;
}

Case BlockArguments(Random& random, const Case& created, size_t elements) {
  const size_t block = random.Pick<size_t>({2, 2, 2, 3, 4, 1, 5, 8});
  Shape shape = RandomShape(random, 4, elements / (block * block));
  const size_t channel_axis = created.layout == spk_layout_nchw ? 1 : 3;
  for (size_t axis = 1; axis < 4; ++axis) {
    if (created.kind == Kind::kDepthToSpace && axis == channel_axis) shape[axis] *= block * block;
    if (created.kind == Kind::kSpaceToDepth && axis != channel_axis) shape[axis] *= block;
  }
  return DepthToSpace(created.layout, created.order, shape, block);
}

Case TileArguments(Random& random, size_t elements) {
  const size_t rank = RandomRank(random);
  const Shape repeats =
      RandomShape(random, rank, random.Between(1, random.Pick<size_t>({4, 16, elements})));
  const size_t copies = std::max<size_t>(ElementCount(repeats), 1);
  return Tile(RandomShape(random, rank, elements / copies), Ints(repeats.begin(), repeats.end()));
}

Case BroadcastArguments(Random& random, size_t elements) {
  const Shape output = AnyShape(random, elements);
  Case c = Broadcast(output, output);
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if (!random.OneIn(3)) (random.OneIn(4) ? c.target_shape : c.shape)[axis] = 1;
  }
  Shape& shorter = random.OneIn(4) ? c.target_shape : c.shape;
  while (!shorter.empty() && shorter[0] == 1 && random.OneIn(2)) shorter.erase(shorter.begin());
  return c;
}

Case CopyArguments(Random& random, size_t elements) {
  const Shape shape = AnyShape(random, elements);
  const spk_view input = RandomInputView(random, shape);
  if (random.OneIn(3)) return Copy(input, std::nullopt);
  const spk_view output = RandomOutputView(random, shape);
  return random.OneIn(2) ? Copy(input, output) : Copy(std::nullopt, output);
}

Case ReduceArguments(Random& random, const Case& created, size_t elements) {
  const Shape shape = AnyShape(random, elements);
  Ints axes;
  for (const size_t axis : RandomPermutation(random, shape.size())) {
    if (axes.empty() ? random.OneIn(8) : random.OneIn(2)) continue;
    axes.push_back(RandomAxisName(random, axis, shape.size()));
    if (random.OneIn(16)) axes.push_back(RandomAxisName(random, axis, shape.size()));
  }
  return Reduce(created.reduction, created.datatype, shape, axes);
}

Case ConvertArguments(Random& random, const Case& created, size_t elements) {
  const Case views = random.OneIn(5)
                         ? Copy(reference::DenseView(AnyShape(random, elements)), std::nullopt)
                         : CopyArguments(random, elements);
  const Case c =
      Convert(created.datatype, created.output_type, views.input_view, views.output_view);
  return random.OneIn(4) ? c : WithRandomScaling(random, c);
}

Case ArgReduceArguments(Random& random, const Case& created, size_t elements) {
  Shape shape = AnyShape(random, elements, 1);
  const size_t axis = random.OneIn(3) ? shape.size() - 1 : random.Below(shape.size());
  shape[axis] = std::max<size_t>(shape[axis], 1);
  return ArgReduce(created.reduction, created.datatype, shape,
                   RandomAxisName(random, axis, shape.size()));
}

Case Arguments(Random& random, const Case& created, size_t elements) {
  switch (created.kind) {
    case Kind::kSlice:
      return RandomSlice(random, AnyShape(random, elements));
    case Kind::kStridedSlice:
      return RandomStridedSlice(random, AnyShape(random, elements));
    case Kind::kPad:
      return RandomPad(random, created, AnyShape(random, elements, created.flags == 0 ? 1 : 0),
                       elements);
    case Kind::kSplit:
      return VarySplit(random, SplitArguments(random, created, elements), created.flags);
    case Kind::kConcat: {
      const Case split = SplitArguments(random, created, elements);
      return Concat(reference::OutputShapes(split).value(), split.axis);
    }
    case Kind::kTranspose:
      return RandomTranspose(random, AnyShape(random, elements));
    case Kind::kDepthToSpace:
    case Kind::kSpaceToDepth:
      return BlockArguments(random, created, elements);
    case Kind::kTile:
      return TileArguments(random, elements);
    case Kind::kBroadcast:
      return BroadcastArguments(random, elements);
    case Kind::kCopy:
      return CopyArguments(random, elements);
    case Kind::kReduce:
      return ReduceArguments(random, created, elements);
    case Kind::kConvert:
      return ConvertArguments(random, created, elements);
    case Kind::kGather:
    case Kind::kScatter:
      return RandomGather(random, created, elements);
    case Kind::kArgReduce:
      return ArgReduceArguments(random, created, elements);
  }
  std::abort();
}

}  // namespace

Case RandomPad(Random& random, const Case& created, const Shape& shape, size_t elements) {
  const Ints none(shape.size());
  Case c = Pad(created.mode, shape, none, none).WithFlags(created.flags);
  for (const size_t axis : RandomPermutation(random, shape.size())) {
    if (random.OneIn(3)) continue;
    const auto d = static_cast<int64_t>(shape[axis]);
    const auto any_pad = [&] {
      return random.Pick<int64_t>(
          {0, 1, 1, 2, 3, random.Signed(0, 40), random.Signed(-d, d), random.Signed(-2, 3 * d)});
    };
    c.before[axis] = any_pad();
    c.after[axis] = random.OneIn(2) ? c.before[axis] : any_pad();
    const auto outputs = reference::OutputShapes(c);
    if (!outputs || ElementCount(outputs->front()) > 4 * elements + 64) {
      c.before[axis] = c.after[axis] = 0;
    }
  }
  if (!random.OneIn(4)) {
    c.value.resize(created.element_size, 0x7F);
    if (!random.OneIn(4)) Random(random.Below(256)).Fill(c.value.data(), c.value.size());
  }
  return c;
}

void NamePaddedAxes(Random& random, Case& c) {
  const Ints before = std::exchange(c.before, {});
  const Ints after = std::exchange(c.after, {});
  c.axes.emplace();
  for (const size_t axis : RandomPermutation(random, c.shape.size())) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    c.axes->push_back(RandomAxisName(random, axis, c.shape.size()));
    c.before.push_back(before[axis]);
    c.after.push_back(after[axis]);
  }
}

Scaling RandomScaling(Random& random, const Shape& shape) {
  Scaling scaling{Shape(shape.size(), 1), !random.OneIn(8), !random.OneIn(4)};
  const size_t style = random.Below(4);
  const size_t chosen = random.Below(std::max<size_t>(shape.size(), 1));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if ((style == 1 && axis == chosen) || (style == 2 && axis + 1 < shape.size()) ||
        (style == 3 && random.OneIn(2))) {
      scaling.shape[axis] = shape[axis];
    }
  }
  return scaling;
}

Case RandomOperator(Random& random, Kind kind) {
  Case c;
  c.kind = kind;
  c.element_size = RandomElementSize(random);
  if (kind == Kind::kPad) {
    c.mode = random.Pick({spk_pad_constant, spk_pad_constant, spk_pad_reflect, spk_pad_symmetric,
                          spk_pad_edge, spk_pad_wrap});
    if (random.OneIn(2)) c.flags = SPK_FLAG_UNBOUNDED_MIRROR;
  } else if (kind == Kind::kSplit || kind == Kind::kConcat) {
    c.pieces =
        random.OneIn(3) ? random.Between(1, random.OneIn(8) ? 200 : 17) : random.Between(2, 4);
    if (kind == Kind::kSplit && random.OneIn(4)) c.flags = SPK_FLAG_UNEVEN_SPLIT;
  } else if (kind == Kind::kDepthToSpace || kind == Kind::kSpaceToDepth) {
    c.layout = random.Pick({spk_layout_nhwc, spk_layout_nchw});
    c.order = random.Pick({spk_block_order_dcr, spk_block_order_crd});
  } else if (kind == Kind::kStridedSlice) {
    if (random.OneIn(3)) c.flags = SPK_FLAG_CLAMP_BACKWARD_BEGIN;
  } else if (kind == Kind::kReduce) {
    ChooseReduction(random, c);
  } else if (kind == Kind::kConvert) {
    ChooseConversion(random, c);
  } else if (TakesIndices(kind)) {
    c.indexing =
        random.Pick({spk_indexing_axis, spk_indexing_axis, spk_indexing_elements, spk_indexing_nd});
    c.index_type = random.Pick(kIndexTypes);
  } else if (kind == Kind::kArgReduce) {
    ChooseArgReduction(random, c);
  }
  return c;
}

Case RandomReshape(Random& random, const Case& created, size_t bytes) {
  const size_t size = std::max(created.element_size,
                               created.kind == Kind::kConvert ? SizeOf(created.output_type) : 1);
  Case c = Arguments(random, created, std::max<size_t>(bytes / size, 1));
  c.kind = created.kind;
  c.element_size = created.element_size;
  c.flags = created.flags;
  c.index_type = created.index_type;
  c.input_quantization = created.input_quantization;
  c.output_quantization = created.output_quantization;
  if ((c.kind == Kind::kPad || c.kind == Kind::kReduce) && random.OneIn(3)) {
    c.input_view = RandomInputView(random, c.shape);
  } else if (c.kind == Kind::kPad && random.OneIn(4)) {
    NamePaddedAxes(random, c);
  }
  return c;
}

Case WithRandomScaling(Random& random, const Case& convert) {
  Case c = convert;
  if (!IsScalable(c.datatype) || !IsScalable(c.output_type)) return c;
  const size_t sides = random.Between(1, 3);
  if ((sides & 1) != 0) c.input_scaling = RandomScaling(random, c.shape);
  if ((sides & 2) != 0) c.output_scaling = RandomScaling(random, c.shape);
  return c;
}

Case RandomCase(Random& random, Kind kind, size_t bytes) {
  return RandomReshape(random, RandomOperator(random, kind), bytes);
}

}  // namespace spk::test
