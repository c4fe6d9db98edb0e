// Convert on the layouts that models and cameras have, and in place.
#include <algorithm>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"
#include "test/support/random_shapes.h"

namespace spk::test {
namespace {

// An image of shape [H, W, C]: pixels or planes, with a pitch, and mirrored or turned.
spk_view RandomImage(Random& random, const Shape& shape, bool planar) {
  const size_t across = random.OneIn(4) ? 0 : 1;
  const int64_t pixel = planar ? 1 : random.Pick<int64_t>({static_cast<int64_t>(shape[2]), 4});
  Ints strides(3);
  strides[across] = pixel;
  strides[1 - across] = pixel * static_cast<int64_t>(shape[across]) + random.Pick({0, 0, 4, 13});
  strides[2] = planar ? strides[1 - across] * static_cast<int64_t>(shape[1 - across]) : 1;
  for (int64_t& stride : strides) stride *= random.OneIn(5) ? -1 : 1;
  return Trimmed(View(shape, strides, 0, 0));
}

void CheckImages(size_t count, size_t least_side, size_t most_side) {
  Random random(VariedSeed(most_side));
  for (size_t i = ScaledByEffort(count); i > 0; --i) {
    const Shape shape = {random.Between(least_side, most_side),
                         random.Between(least_side, most_side),
                         random.Pick<size_t>({1, 2, 3, 3, 3, 4})};
    const spk_view pixels = RandomImage(random, shape, false);
    const spk_view tensor = RandomImage(random, shape, random.OneIn(2));
    const spk_datatype type =
        random.Pick({spk_datatype_f32, spk_datatype_f32, spk_datatype_i8, spk_datatype_f16});
    const Scaling colours{{1, 1, random.OneIn(4) ? 1 : shape[2]}};
    std::optional<Scaling> quantized;
    if (type == spk_datatype_i8) quantized = Scaling{{1, 1, 1}};
    const Case c =
        random.OneIn(3)
            ? Convert(type, spk_datatype_u8, tensor, pixels).WithScaling(quantized, colours)
            : Convert(spk_datatype_u8, type, pixels, tensor).WithScaling(colours, quantized);
    ASSERT_EQ(Check(c, OnShuffledTasks(random.Between(1, 3)), random), "");
  }
}

TEST(ConvertLayouts, Images) { CheckImages(250, 1, 90); }

TEST(ConvertLayouts, BigImages) { CheckImages(8, 200, 500); }

TEST(ConvertLayouts, BlocksOfWeights) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(60); i > 0; --i) {
    const Shape shape = {random.Between(1, 30), random.Between(1, 12),
                         random.Pick<size_t>({2, 8, 16, 32, 32, 33, 128})};
    // Blocks lie along the last axis, or across it.
    const Scaling blocks{
        random.OneIn(4) ? Shape{shape[0], 1, shape[2]} : Shape{shape[0], shape[1], 1}, true,
        random.OneIn(2)};
    const spk_datatype real = random.Pick({spk_datatype_f32, spk_datatype_f16, spk_datatype_bf16});
    const spk_datatype quantized = random.Pick(kQuantizedTypes);
    ASSERT_EQ(Check(Convert(real, quantized, shape).WithScaling({}, blocks), OnPool(0), random),
              "");
    ASSERT_EQ(Check(Convert(quantized, real, shape).WithScaling(blocks, {}), OnPool(0), random),
              "");
  }
}

// On both sides of the size where a table of all 256 results pays.
TEST(ConvertLayouts, BytesAreRequantizedIntoAConcat) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(60); i > 0; --i) {
    const Shape shape = RandomShape(random, 3, size_t{128} << random.Below(12));
    spk_view window = reference::DenseView({shape[0], shape[1], shape[2] + random.Below(20)});
    window.shape[2] = shape[2];
    const auto bytes = [&] { return random.Pick({spk_datatype_i8, spk_datatype_u8}); };
    const spk_datatype from = bytes();
    Case c = Convert(from, bytes(), std::nullopt, Trimmed(window))
                 .WithScaling(Scaling{{1, 1, 1}}, Scaling{{1, 1, 1}});
    if (random.OneIn(3)) c = WithRandomScaling(random, c);
    ASSERT_EQ(Check(c, OnShuffledTasks(random.Between(1, 3)), random), "");
  }
}

// A kernel whose last vector overlaps the one before it would convert some elements twice.
TEST(ConvertLayouts, InPlace) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(500); i > 0; --i) {
    const spk_datatype from = random.Pick(kAllTypes);
    spk_datatype to = random.Pick(kAllTypes);
    while (SizeOf(to) != SizeOf(from)) to = random.Pick(kAllTypes);
    const size_t rank = RandomRank(random);
    const Shape shape =
        RandomShape(random, rank, random.Between(1, random.OneIn(40) ? 300000 : 2000));
    const spk_view view =
        random.OneIn(3) ? reference::DenseView(shape) : RandomOutputView(random, shape);
    Case c = Convert(from, to, view, view);
    if (!random.OneIn(4)) c = WithRandomScaling(random, c);
    SCOPED_TRACE(ToString(c));
    Tensors inputs = RandomInputs(c, i);
    // This leaves canaries between the elements.
    inputs[0] = reference::Move(Copy(view, view).WithElementSize(c.element_size), inputs,
                                GuardedBuffer::kCanary)[0];
    const GuardedBuffer data(inputs[0].size(), random.Pick({Guard::kStart, Guard::kEnd}));
    std::copy(inputs[0].begin(), inputs[0].end(), data.data());
    std::vector<const void*> sources;
    for (const Bytes& input : inputs) sources.push_back(input.empty() ? nullptr : input.data());
    sources[0] = data.data();
    const Operator op(c);
    ASSERT_EQ(CheckReshape(op.get(), c), "");
    ASSERT_EQ(SetUpAs(c.kind, op.get(), sources, {data.data()}), kSuccess)
        << spk_get_error_message();
    ASSERT_EQ(OnShuffledTasks(3)(op.get()), kSuccess);
    ASSERT_TRUE(data.CanariesIntact());
    ASSERT_EQ(CheckOutputs(c, inputs, {Bytes(data.data(), data.data() + data.size())}), "")
        << Describe(op.get());
  }
}

}  // namespace
}  // namespace spk::test
