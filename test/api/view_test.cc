// The view functions, and chains of them that end in a copy, a pad or a reduction.
#include <sys/mman.h>
#include <unistd.h>

#include "test/api/expectations.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

ViewStep ReshapeTo(const Shape& shape) { return {ViewStep::kReshape, Broadcast({}, shape)}; }
ViewStep BroadcastTo(const Shape& shape) { return {ViewStep::kBroadcast, Broadcast({}, shape)}; }

void ExpectView(spk_view view, const ViewStep& step, const spk_view& expected) {
  EXPECT_EQ(CheckViewStep(view, step), "");
  EXPECT_TRUE(reference::AreEquivalent(view, expected)) << ToString(view);
}

void ExpectStepFails(spk_view view, const ViewStep& step, spk_status status, const char* function,
                     Fragments fragments) {
  EXPECT_EQ(CheckViewStep(view, step), "");
  ExpectFailure(CallViewFunction(&view, step), status, function, fragments);
}

TEST(View, InitIsDense) {
  const Shape shape = {2, 3, 4};
  spk_view view;
  ASSERT_EQ(spk_view_init(&view, 3, shape.data()), kSuccess);
  EXPECT_EQ(ToString(view), ToString(View(shape, {12, 4, 1}, 0, 24)));
  ASSERT_EQ(spk_view_init(&view, 0, nullptr), kSuccess);
  EXPECT_EQ(ToString(view), ToString(View({}, {}, 0, 1)));
}

TEST(View, InitRefusesBadShapes) {
  const spk_view before = View({2}, {3}, 4, 9);
  spk_view view = before;
  const Shape huge(17, kMaxSize / 2);
  const char* function = "spk_view_init";
  ExpectFailure(spk_view_init(nullptr, 0, nullptr), kInvalid, function, {"view", "NULL"});
  ExpectFailure(spk_view_init(&view, 1, nullptr), kInvalid, function, {"shape", "NULL"});
  ExpectFailure(spk_view_init(&view, 17, huge.data()), kUnsupported, function, {"rank", "17"});
  ExpectFailure(spk_view_init(&view, 2, huge.data()), kInvalid, function, {"PTRDIFF_MAX"});
  EXPECT_EQ(ToString(view), ToString(before));
}

TEST(View, FunctionsChangeOnlyTheDescription) {
  const spk_view dense = reference::DenseView({4, 6});
  ExpectView(dense, {ViewStep::kSlice, Slice({}, {1, 2}, {2, -1})}, View({2, 4}, {6, 1}, 8, 24));
  ExpectView(dense, {ViewStep::kStridedSlice, StridedSlice({}, {3, 0}, {0, 6}, {-1, 2})},
             View({3, 3}, {-6, 2}, 18, 24));
  ExpectView(dense, {ViewStep::kTranspose, Transpose({})}, View({6, 4}, {1, 6}, 0, 24));
  ExpectView(View({3, 1}, {2, 9}, 1, 6), BroadcastTo({2, 3, 4}), View({2, 3, 4}, {0, 2, 0}, 1, 6));
}

TEST(View, ReshapeSucceedsWheneverStridesCanSayIt) {
  const spk_view window = View({4, 6}, {10, 1}, 2, 40);
  ExpectView(window, ReshapeTo({2, 2, 1, 3, 2}), View({2, 2, 1, 3, 2}, {20, 10, 0, 2, 1}, 2, 40));
  ExpectView(View({2, 1, 3}, {-6, 77, -2}, 10, 11), ReshapeTo({3, 2}),
             View({3, 2}, {-4, -2}, 10, 11));
  ExpectView(View({2, 3}, {0, 0}, 0, 1), ReshapeTo({6}), View({6}, {0}, 0, 1));
  ExpectView(View({1, 1}, {5, 7}, 3, 4), ReshapeTo({}), View({}, {}, 3, 4));
  ExpectView(View({0, 3}, {1, 7}, 0, 0), ReshapeTo({5, 0}), View({5, 0}, {0, 0}, 0, 0));
  for (const Shape& shape : {Shape{24}, Shape{6, 4}, Shape{2, 12}, Shape{8, 3}}) {
    ExpectStepFails(window, ReshapeTo(shape), kUnsupported, "spk_view_reshape", {"copy"});
  }
}

TEST(View, BadArgumentsLeaveItUnchanged) {
  const spk_view view = reference::DenseView({4, 6});
  ExpectStepFails(view, {ViewStep::kSlice, Slice({}, {1, 7}, {1, 1})}, kInvalid, "spk_view_slice",
                  {"offsets[1]", "7"});
  ExpectStepFails(view, {ViewStep::kStridedSlice, StridedSlice({}, {1, 1}, {2, 2}, {1, 0})},
                  kInvalid, "spk_view_strided_slice", {"strides[1]"});
  ExpectStepFails(view, {ViewStep::kTranspose, Transpose({}, {1, 1})}, kInvalid,
                  "spk_view_transpose", {"perm[1]"});
  ExpectStepFails(view, ReshapeTo({5, 5}), kInvalid, "spk_view_reshape", {"25", "24"});
  ExpectStepFails(view, ReshapeTo({kMaxSize / 2 + 7, 4}), kInvalid, "spk_view_reshape", {"shape"});
  ExpectStepFails(view, ReshapeTo(Shape(17, 1)), kUnsupported, "spk_view_reshape", {"rank", "17"});
  ExpectStepFails(view, BroadcastTo({6}), kInvalid, "spk_view_broadcast", {"rank", "1"});
  ExpectStepFails(view, BroadcastTo({1, 6}), kInvalid, "spk_view_broadcast", {"shape[0]", "1"});
  ExpectStepFails(view, BroadcastTo({kMaxSize, 4, 6}), kInvalid, "spk_view_broadcast",
                  {"PTRDIFF_MAX"});
}

TEST(View, EveryFunctionRefusesABadView) {
  const std::vector<std::pair<const char*, ViewStep>> steps = {
      {"spk_view_slice", {ViewStep::kSlice, Slice({}, {0}, {1})}},
      {"spk_view_strided_slice", {ViewStep::kStridedSlice, StridedSlice({}, {0}, {1})}},
      {"spk_view_transpose", {ViewStep::kTranspose, Transpose({})}},
      {"spk_view_reshape", ReshapeTo({4})},
      {"spk_view_broadcast", BroadcastTo({4})}};
  spk_view too_deep = reference::DenseView(Shape(SPK_MAX_RANK, 1));
  too_deep.rank = 17;
  for (const auto& [function, step] : steps) {
    ExpectFailure(CallViewFunction(nullptr, step), kInvalid, function, {"view", "NULL"});
    ExpectStepFails(View({4}, {1}, 1, 4), step, kInvalid, function, {"view", "capacity"});
    ExpectStepFails(too_deep, step, kUnsupported, function, {"rank", "17"});
  }
}

TEST(View, Contiguity) {
  const auto contiguous = [](const spk_view& view) { return spk_view_is_contiguous(&view); };
  EXPECT_TRUE(contiguous(View({2, 3}, {3, 1}, 5, 11)));
  EXPECT_TRUE(contiguous(View({1, 3, 1}, {-9, 1, 0}, 0, 3)));
  EXPECT_TRUE(contiguous(View({}, {}, 2, 3)));
  EXPECT_TRUE(contiguous(View({0, 3}, {7, 7}, 0, 0)));
  EXPECT_FALSE(contiguous(View({2, 3}, {4, 1}, 0, 8)));
  EXPECT_FALSE(contiguous(View({2, 3}, {1, 2}, 0, 6)));
  EXPECT_FALSE(contiguous(View({3}, {-1}, 2, 3)));
  EXPECT_FALSE(contiguous(View({3}, {0}, 0, 3)));
  EXPECT_FALSE(contiguous(View({3}, {1}, 1, 3)));
  EXPECT_FALSE(spk_view_is_contiguous(nullptr));
}

Case RandomConsumer(Random& random, const spk_view& view) {
  const Shape shape = ShapeOf(view);
  const size_t size = random.Pick<size_t>({1, 2, 3, 4, 8});
  if (shape.empty() || IsEmpty(shape) || random.OneIn(3))
    return Copy(view, std::nullopt).WithElementSize(size);
  if (random.OneIn(2)) return Copy(view, RandomOutputView(random, shape)).WithElementSize(size);
  const size_t axis = random.Below(shape.size());
  if (random.OneIn(2)) {
    return Reduce(spk_reduce_mean, spk_datatype_f32, {}, {static_cast<int64_t>(axis)})
        .WithInputView(view);
  }
  Ints pads(shape.size());
  pads[axis] = 1;
  return Pad(spk_pad_symmetric, {}, pads, pads).WithInputView(view).WithElementSize(size);
}

TEST(View, RandomChains) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(3000); i > 0; --i) {
    const size_t rank = RandomRank(random);
    const Shape shape = RandomShape(random, rank, size_t{8} << random.Below(12));
    spk_view view;
    ASSERT_EQ(spk_view_init(&view, rank, shape.data()), kSuccess);
    if (random.OneIn(4)) view = RandomInputView(random, shape);
    for (size_t steps = random.Between(1, 5); steps > 0; --steps) {
      ASSERT_EQ(CheckViewStep(view, RandomViewStep(random, view)), "");
    }
    const Case c = RandomConsumer(random, random.OneIn(2) ? Trimmed(view) : view);
    ASSERT_EQ(Check(c, OnShuffledTasks(2), random), "");
  }
}

// Each row of the target touches a read-only page, so even writing back a gap's old value faults.
TEST(CopyTarget, GapsAreNeverWritten) {
  constexpr size_t kRows = 40;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t size = (2 * kRows + 1) * page;
  auto* memory =
      static_cast<uint8_t*>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(memory, MAP_FAILED);
  for (size_t row = 0; row < kRows; ++row) {
    ASSERT_EQ(mprotect(memory + (2 * row + 1) * page, page, PROT_READ | PROT_WRITE), 0);
  }
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(1000); i > 0; --i) {
    const size_t element = size_t{1} << random.Below(4);
    const Shape shape = {kRows, random.Between(1, 100)};
    const size_t first = random.OneIn(2) ? page / element : 2 * page / element - shape[1];
    const spk_view rows = View(shape, {static_cast<int64_t>(2 * page / element), 1},
                               static_cast<int64_t>(first), size / element);
    const Case c = Copy(RandomInputView(random, shape), rows).WithElementSize(element);
    const Operator op(c);
    const Bytes input(c.input_view->capacity * element, static_cast<uint8_t>(i));
    ASSERT_EQ(Reshape(op.get(), c), kSuccess);
    ASSERT_EQ(spk_setup_operator(op.get(), input.data(), memory), kSuccess);
    ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
    ASSERT_EQ(memory[first * element], input[0]);
  }
  munmap(memory, size);
}

}  // namespace
}  // namespace spk::test
