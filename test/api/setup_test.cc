// The pointers that setup accepts: NULL, alignment, overlap, and copies that are already in place.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "stridepack/convert.h"
#include "test/api/expectations.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

// A case whose tensors share one buffer, as under an arena planner. Places count elements.
class Arena {
 public:
  Arena(const Case& c, size_t elements)
      : case_(c), op_(c), memory_(elements * c.element_size, Guard::kEnd) {
    Random(elements).Fill(memory_.data(), memory_.size());
    EXPECT_EQ(CheckReshape(op_.get(), c), "");
  }

  spk_status SetUp(const Shape& inputs, const Shape& outputs) const {
    std::vector<const void*> sources;
    std::vector<void*> targets;
    for (const size_t place : inputs) sources.push_back(At(place));
    for (const size_t place : outputs) targets.push_back(At(place));
    return SetUpAs(case_.kind, op_.get(), sources, targets);
  }

  void ExpectOverlap(const Shape& inputs, const Shape& outputs) const {
    SCOPED_TRACE(Where(inputs, outputs));
    ExpectFailure(SetUp(inputs, outputs), kInvalid, SetupName(case_.kind), {"overlap"});
  }

  // For data movement: the outputs get their elements, and no other byte changes.
  void ExpectWorks(const Shape& inputs, const Shape& outputs) const {
    SCOPED_TRACE(Where(inputs, outputs));
    const size_t size = case_.element_size;
    Bytes expected(At(0), At(0) + memory_.size());
    reference::ForEachTransfer(case_, [&](const reference::Transfer& transfer) {
      reference::ForEachElement(transfer, [&](int64_t source, size_t target) {
        std::copy_n(At(inputs[transfer.input] + static_cast<size_t>(source)), size,
                    &expected[(outputs[transfer.output] + target) * size]);
      });
    });
    ASSERT_EQ(SetUp(inputs, outputs), kSuccess) << spk_get_error_message();
    ASSERT_EQ(OnShuffledTasks(3)(op_.get()), kSuccess);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), At(0)));
  }

 private:
  uint8_t* At(size_t place) const { return memory_.data() + place * case_.element_size; }
  std::string Where(const Shape& inputs, const Shape& outputs) const {
    return ToString(case_) + " from " + ToString(inputs) + " to " + ToString(outputs);
  }

  Case case_;
  Operator op_;
  GuardedBuffer memory_;
};

using Pointers = KindTest;

TEST_P(Pointers, MayTouchButNotOverlap) {
  const Case c = SmallCase(GetParam());
  const size_t last_input = reference::InputCapacities(c).size() - 1;
  // Of the last input.
  size_t first_read = 0;
  size_t end_read = reference::InputCapacities(c).back();
  if (!IsTyped(c.kind) && !TakesIndices(c.kind)) {
    std::swap(first_read, end_read);
    reference::ForEachTransfer(c, [&](const reference::Transfer& transfer) {
      reference::ForEachElement(transfer, [&](int64_t source, size_t) {
        if (transfer.input != last_input || source < 0) return;
        first_read = std::min<size_t>(first_read, source);
        end_read = std::max<size_t>(end_read, source + 1);
      });
    });
  }
  const std::vector<size_t> output_sizes = reference::OutputCapacities(c);
  const Arena arena(c, 500);
  // The last input is at 200, and the last output moves past it.
  Shape inputs(last_input + 1, 0);
  Shape outputs(output_sizes.size(), 400);
  inputs.back() = 200;
  const size_t just_before = 200 + first_read - output_sizes.back();
  const size_t just_after = 200 + end_read;
  for (size_t place = just_before; place <= just_after; ++place) {
    outputs.back() = place;
    if (place == just_before || place == just_after) {
      EXPECT_EQ(arena.SetUp(inputs, outputs), kSuccess) << spk_get_error_message();
    } else if (c.kind != Kind::kCopy) {  // which may shift, and has tests of its own
      arena.ExpectOverlap(inputs, outputs);
    }
  }
}

TEST_P(Pointers, MustNotBeNullWhereThereIsData) {
  const Case c = SmallCase(GetParam());
  const Operator op(c);
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  std::vector<float> input(100);
  std::vector<float> output(100);
  const std::string function = SetupName(c.kind);
  std::vector<const void*> inputs(reference::InputCapacities(c).size(), input.data());
  const size_t missing = c.kind == Kind::kConcat ? 1 : 0;
  const char* name = c.kind == Kind::kScatter ? "updates" : "input";
  inputs[missing] = nullptr;
  ExpectFailure(SetUpAs(c.kind, op.get(), inputs, {output.data(), nullptr}), kInvalid, function,
                {c.kind == Kind::kConcat ? "inputs[1]" : name, "NULL"});
  inputs[missing] = input.data();
  if (c.kind == Kind::kSplit) {
    ExpectFailure(spk_setup_split(op.get(), input.data(), nullptr), kInvalid, function,
                  {"outputs", "NULL"});
  } else {
    ExpectFailure(SetUpAs(c.kind, op.get(), inputs, {nullptr}), kInvalid, function,
                  {"output", "NULL"});
  }
  if (c.kind == Kind::kConcat) {
    ExpectFailure(spk_setup_concat(op.get(), nullptr, output.data()), kInvalid, function,
                  {"inputs", "NULL"});
  }
  if (TakesIndices(c.kind)) {
    ExpectFailure(SetUpAs(c.kind, op.get(), {input.data(), nullptr}, {output.data()}), kInvalid,
                  function, {"indices", "NULL"});
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Pointers, testing::ValuesIn(kAllKinds), KindName);

TEST(Alignment, ReductionsNeedThatOfTheirType) {
  for (const spk_datatype type : {spk_datatype_f16, spk_datatype_f32, spk_datatype_i64}) {
    const Case c = Reduce(spk_reduce_sum, type, {4}, {0});
    const Operator op(c);
    ASSERT_EQ(Reshape(op.get(), c), kSuccess);
    const GuardedBuffer memory(128, Guard::kStart);
    uint8_t* input = memory.data();
    uint8_t* output = input + 64;
    ExpectFailure(spk_setup_operator(op.get(), input + 1, output), kInvalid, "spk_setup_operator",
                  {"input", "align"});
    ExpectFailure(spk_setup_operator(op.get(), input, output + 1), kInvalid, "spk_setup_operator",
                  {"output", "align"});
  }
}

TEST(Alignment, TypedBuffersNeedThatOfTheirOwnType) {
  const Case wide = Convert(spk_datatype_f64, spk_datatype_i64, {3});
  for (const Case& c :
       {SmallCase(Kind::kConvert), wide, Convert(spk_datatype_u8, spk_datatype_f16, {3}),
        SmallCase(Kind::kGather), SmallCase(Kind::kScatter).WithIndexType(spk_datatype_i64),
        SmallCase(Kind::kArgReduce),
        ArgReduce(spk_reduce_min, spk_datatype_i8, {2, 3}, 0).WithIndexType(spk_datatype_i64)}) {
    const Operator op(c);
    ASSERT_EQ(Reshape(op.get(), c), kSuccess);
    const GuardedBuffer memory(1024, Guard::kStart);
    const std::vector<size_t> capacities = reference::InputCapacities(c);
    // The last is the output.
    for (size_t moved = 0; moved <= capacities.size(); ++moved) {
      SCOPED_TRACE(ToString(c) + ", buffer " + std::to_string(moved));
      const bool is_output = moved == capacities.size();
      if (!is_output && capacities[moved] == 0) continue;
      std::vector<const void*> inputs(capacities.size());
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (capacities[i] != 0) inputs[i] = memory.data() + (i == moved ? 1 : 0);
      }
      const spk_status status =
          SetUpAs(c.kind, op.get(), inputs, {memory.data() + (is_output ? 513 : 512)});
      if ((is_output ? reference::OutputElement(c) : reference::InputElement(c, moved)).alignment ==
          1) {
        EXPECT_EQ(status, kSuccess);
      } else {
        ExpectFailure(status, kInvalid, SetupName(c.kind), {"align"});
      }
    }
  }
}

TEST(Scalings, NeedAShapeUnlessTheyAreEmpty) {
  const Case c = Convert(spk_datatype_f32, spk_datatype_f32, {1});
  const Operator op(c);
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  const float input = 3;
  float output = 0;
  for (const spk_scaling& scaling : {spk_scaling{&input, nullptr}, spk_scaling{nullptr, &input}}) {
    ExpectFailure(spk_setup_convert(op.get(), &input, &output, &scaling, nullptr), kInvalid,
                  "spk_setup_convert", {"input_scaling"});
    ExpectFailure(spk_setup_convert(op.get(), &input, &output, nullptr, &scaling), kInvalid,
                  "spk_setup_convert", {"output_scaling"});
  }
  const spk_scaling empty{};
  ASSERT_EQ(spk_setup_convert(op.get(), &input, &output, &empty, &empty), kSuccess);
  ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
  EXPECT_EQ(output, 3);
}

TEST(Overlap, WithAnyInputOfAConvertGatherOrScatter) {
  for (const Kind kind : {Kind::kConvert, Kind::kGather, Kind::kScatter}) {
    const Case c = SmallCase(kind);
    const std::vector<size_t> sizes = reference::InputCapacities(c);
    const size_t output_size = reference::OutputCapacities(c)[0];
    const Arena arena(c, 200);
    for (size_t i = 0; i < sizes.size(); ++i) {
      Shape inputs(sizes.size(), 0);
      inputs[i] = 100;
      EXPECT_EQ(arena.SetUp(inputs, {100 - output_size}), kSuccess);
      arena.ExpectOverlap(inputs, {101 - output_size});
      arena.ExpectOverlap(inputs, {100});
      arena.ExpectOverlap(inputs, {99 + sizes[i]});
      EXPECT_EQ(arena.SetUp(inputs, {100 + sizes[i]}), kSuccess);
    }
  }
}

TEST(Overlap, IsJudgedAgainstThePartOfADenseInputThatIsRead) {
  const Arena slice(Slice({10, 4}, {5, 1}, {5, 2}), 40);
  slice.ExpectWorks({0}, {11});
  slice.ExpectOverlap({0}, {12});
  const Arena crop(Pad(spk_pad_wrap, {10}, {1}, {-8}).WithFlags(SPK_FLAG_UNBOUNDED_MIRROR), 20);
  crop.ExpectWorks({0}, {2});
  crop.ExpectOverlap({0}, {1});

  const Case halves = EqualSplit({8}, 0, 2);
  const Operator op(halves);
  ASSERT_EQ(Reshape(op.get(), halves), kSuccess);
  std::vector<float> data = {0, 1, 2, 3, 4, 5, 6, 7};
  void* outputs[] = {nullptr, &data[1]};
  EXPECT_EQ(spk_setup_split(op.get(), data.data(), outputs), kInvalid);
  outputs[1] = data.data();
  ASSERT_EQ(spk_setup_split(op.get(), data.data(), outputs), kSuccess);
  ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
  EXPECT_EQ(data, (std::vector<float>{4, 5, 6, 7, 4, 5, 6, 7}));
}

TEST(Overlap, IsReportedAsTheBytesThatCollide) {
  const Arena arena(Slice({10, 4}, {5, 1}, {5, 2}), 40);
  ExpectFailure(arena.SetUp({0}, {12}), kInvalid, "spk_setup_operator",
                {"output takes bytes [48, 88)", "bytes [84, 156) of input"});
}

TEST(Overlap, IsJudgedAgainstTheSpanOfAView) {
  const spk_view view = View({3}, {-2}, 14, 30);
  for (const Case& c :
       {Copy(view, std::nullopt), Pad(spk_pad_wrap, {}, {0}, {0}).WithInputView(view),
        Reduce(spk_reduce_l1, spk_datatype_f32, {}, {}).WithInputView(view)}) {
    const Arena arena(c, 30);
    EXPECT_EQ(arena.SetUp({0}, {7}), kSuccess);
    arena.ExpectOverlap({0}, {8});
    arena.ExpectOverlap({0}, {14});
    EXPECT_EQ(arena.SetUp({0}, {15}), kSuccess);
  }
}

TEST(Overlap, OfAPadIsJudgedAfterItsCrop) {
  const Arena arena(Pad(spk_pad_edge, {}, {1}, {-1}).WithInputView(View({3}, {-2}, 14, 30)), 30);
  arena.ExpectWorks({0}, {9});
  arena.ExpectOverlap({0}, {10});
}

TEST(Overlap, NeedsBytesOnBothSides) {
  Arena(Slice({10}, {3}, {0}), 10).ExpectWorks({0}, {5});
  Arena(Split({10}, 0, {10, 0}), 20).ExpectWorks({0}, {10, 5});
  Arena(Concat({{10}, {0}}, 0), 20).ExpectWorks({0, 15}, {10});
}

TEST(Overlap, OfSplitsOutputsIsRefused) {
  const Arena arena(Split({3, 6}, 1, {2, 0, 1, 3}), 100);
  arena.ExpectWorks({0}, {20, 21, 35, 26});
  arena.ExpectOverlap({0}, {20, 50, 25, 40});
  arena.ExpectOverlap({0}, {20, 50, 40, 25});
  arena.ExpectOverlap({0}, {20, 50, 20, 20});
  Arena(EqualSplit({4}, 0, 2), 4).ExpectOverlap({0}, {0, 0});
}

TEST(Overlap, OfAnyTwoOf256OutputsOrOfNeighboursAmongMore) {
  Random random(VariedSeed(1));
  for (const size_t pieces : {5, 256, 257}) {
    const Arena arena(EqualSplit({2, pieces}, 1, pieces), 4 * pieces);
    Shape places(pieces);
    for (size_t i = 0; i < pieces; ++i) places[i] = 2 * (pieces + i);
    for (size_t round = 0; round < 20; ++round, random.Shuffle(places)) {
      arena.ExpectWorks({0}, places);
      Shape colliding = places;
      const size_t second = random.Between(1, pieces - 1);
      colliding[second] = places[pieces <= 256 ? random.Below(second) : second - 1] + 1;
      arena.ExpectOverlap({0}, colliding);
    }
  }
}

TEST(Overlap, OfConcatsInputsIsAllowed) {
  Arena(Concat({{300, 2}, {300, 2}, {300, 1}}, 1), 2100).ExpectWorks({0, 0, 7}, {600});
}

TEST(InPlace, AContiguousCopyAtItsDestinationIsAccepted) {
  const auto expect = [](const Case& c, size_t output) {
    const Arena arena(c, 100);
    arena.ExpectWorks({0}, {output});
    arena.ExpectOverlap({0}, {output + 1});
  };
  expect(Slice({4, 5}, {1, 0}, {2, 5}), 5);
  expect(Slice({4, 5}, {2, 1}, {1, 3}), 11);
  expect(StridedSlice({4, 5}, {2}, {3}, {7}), 10);
  expect(Transpose({4, 1, 5}, {1, 0, 2}), 0);
  expect(Pad(spk_pad_reflect, {4, 5}, {0, 0}, {0, 0}), 0);
  expect(Pad(spk_pad_constant, {4, 5}, {-1, 0}, {-1, 0}), 5);
  expect(DepthToSpace(spk_layout_nchw, spk_block_order_dcr, {1, 2, 3, 4}, 1), 0);
  expect(SpaceToDepth(spk_layout_nhwc, spk_block_order_dcr, {1, 2, 2, 4}, 2), 0);
  expect(Tile({4, 5}, {1, 1}), 0);
  expect(Broadcast({4, 5}, {1, 1, 5}), 0);
  Arena(Copy(View({4, 5}, {5, 1}, 3, 50), std::nullopt), 50).ExpectWorks({0}, {3});
  expect(EqualSplit({4, 5}, 1, 1), 0);
  expect(Concat({{4, 5}}, 1), 0);
}

TEST(InPlace, OtherWorkAtTheSameAddressIsRefused) {
  Arena(Slice({4, 5}, {0, 0}, {2, 3}), 20).ExpectOverlap({0}, {0});
  Arena(StridedSlice({4}, {3}, {0}, {-1}), 20).ExpectOverlap({0}, {3});
  Arena(Pad(spk_pad_constant, {4}, {0}, {1}), 20).ExpectOverlap({0}, {0});
  Arena(Split({4, 5}, 1, {2, 3}), 50).ExpectOverlap({0}, {0, 30});
  Arena(Concat({{4, 2}, {4, 3}}, 1), 50).ExpectOverlap({30, 2}, {0});
  Arena(Reduce(spk_reduce_sum_squares, spk_datatype_f32, {4}, {}), 20).ExpectOverlap({0}, {0});
}

TEST(InPlace, AConvertNeedsTheSameElementsAndOneSize) {
  const auto set_up = [](spk_datatype to, const spk_view& input, const spk_view& output,
                         size_t place) {
    return Arena(Convert(spk_datatype_f32, to, input, output), 100).SetUp({0}, {place});
  };
  const spk_view view = View({3, 1, 3}, {4, 0, 1}, 5, 30);
  const auto i32 = spk_datatype_i32;
  EXPECT_EQ(set_up(i32, view, view, 0), kSuccess);
  EXPECT_EQ(set_up(i32, view, View({3, 1, 3}, {4, 77, 1}, 0, 20), 5), kSuccess);
  for (const spk_status status :
       {set_up(i32, view, view, 1), set_up(i32, view, View({3, 1, 3}, {1, 0, 4}, 5, 30), 0)}) {
    ExpectFailure(status, kInvalid, "spk_setup_convert", {"overlap"});
  }
  const spk_view dense = reference::DenseView({8});
  for (const spk_datatype to : {spk_datatype_f16, spk_datatype_f64}) {
    ExpectFailure(set_up(to, dense, dense, 0), kInvalid, "spk_setup_convert", {"overlap"});
  }
}

TEST(InPlace, SomePiecesAreSkippedAndTheOthersCopied) {
  for (const size_t n : {2, 30000}) {
    const Arena split(EqualSplit({1, 3, n}, 1, 3), 6 * n);
    split.ExpectWorks({0}, {0, n, 2 * n});
    split.ExpectWorks({0}, {4 * n, n, 3 * n});
    split.ExpectOverlap({0}, {n, 0, 2 * n});
    const Arena concat(Concat({{1, n}, {1, n}, {1, n}}, 1), 6 * n);
    concat.ExpectWorks({0, n, 2 * n}, {0});
    concat.ExpectWorks({0, 5 * n, 2 * n}, {0});
    concat.ExpectOverlap({n, 0, 2 * n}, {0});
  }
}

TEST(InPlace, IsNotWrittenAtAll) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* read_only = mmap(nullptr, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(read_only, MAP_FAILED);
  for (const Case& c : {Slice({500}, {0}, {300}), Pad(spk_pad_edge, {500}, {0}, {0}),
                        EqualSplit({500}, 0, 1), Concat({{500}}, 0)}) {
    const Operator op(c);
    EXPECT_EQ(Reshape(op.get(), c), kSuccess);
    EXPECT_EQ(SetUpAs(c.kind, op.get(), {read_only}, {read_only}), kSuccess);
    EXPECT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
  }
  munmap(read_only, page);
}

TEST(SharedBuffer, CompactsACache) {
  const auto tokens = [](int64_t first) {
    return View({8, 40, 64}, {6400, 64, 1}, first * 64, 51200);
  };
  Arena(Copy(tokens(60), tokens(0)), 51200).ExpectWorks({0}, {0});
  Arena(Copy(tokens(0), tokens(40)), 51200).ExpectWorks({0}, {0});
  Arena(Copy(tokens(0), tokens(0)), 60000).ExpectWorks({0}, {2560});
  for (const int64_t shift : {1, 39}) {
    Arena(Copy(tokens(shift), tokens(0)), 51200).ExpectWorks({0}, {0});
    Arena(Copy(tokens(0), tokens(shift)), 51200).ExpectWorks({0}, {0});
  }
}

TEST(SharedBuffer, NeedsEqualStridesWhereSpansMeet) {
  Arena(Copy(View({4}, {2}, 0, 20), View({4}, {4}, 1, 20)), 20).ExpectOverlap({0}, {0});
  Arena(Copy(View({4}, {2}, 0, 20), View({4}, {4}, 7, 20)), 20).ExpectWorks({0}, {0});
}

// Two windows of one tensor act as if all were read first, whether or not they share elements.
TEST(SharedBuffer, RandomWindows) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(1500); i > 0 && !HasFailure(); --i) {
    const Shape shape = RandomShape(random, random.Between(1, 4),
                                    random.Between(2, random.OneIn(20) ? 400000 : 4000));
    if (IsEmpty(shape)) continue;
    spk_view input = reference::DenseView(shape);
    spk_view output = input;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const size_t size = random.Between(1, random.OneIn(2) ? shape[axis] : (shape[axis] + 1) / 2);
      const size_t from = random.Between(0, shape[axis] - size);
      const size_t to = random.Between(0, shape[axis] - size);
      const bool reversed = random.OneIn(6);
      for (const auto& [view, first] : {std::pair{&input, from}, std::pair{&output, to}}) {
        view->shape[axis] = size;
        view->offset +=
            static_cast<int64_t>(reversed ? first + size - 1 : first) * view->strides[axis];
        if (reversed) view->strides[axis] *= -1;
      }
    }
    const Arena arena(Copy(input, output).WithElementSize(random.Pick<size_t>({1, 2, 3, 4})),
                      input.capacity);
    arena.ExpectWorks({0}, {0});
  }
}

}  // namespace
}  // namespace spk::test
