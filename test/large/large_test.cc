// Every operator on tensors past 2^32 bytes and past 2^31 elements on one axis. Needs 9 GiB.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "test/support/calls.h"
#include "test/support/numbers.h"
#include "test/support/random_values.h"
#include "test/support/reference.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

static_assert(sizeof(size_t) == 8, "these tensors need 64-bit addresses");

constexpr size_t k2G = size_t{1} << 31;
constexpr size_t k4G = size_t{1} << 32;
constexpr size_t kRoom = k4G + (size_t{1} << 27);
// Past 2^32, and divisible by 2, 3 and 5.
constexpr size_t kLong = k4G + 30 * 1000 + 14;

// Both buffers are resident from the start, so any growth of the process is the library's.
struct Memory {
  static const Memory& Get() {
    static const Memory memory;
    return memory;
  }

  GuardedBuffer input{kRoom, Guard::kEnd};
  GuardedBuffer output{kRoom, Guard::kEnd};
};

size_t PeakResidentBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<size_t>(usage.ru_maxrss) * 1024;
}

// Lays tensors end to end against the guard page.
std::vector<uint8_t*> Place(const GuardedBuffer& buffer, const std::vector<size_t>& counts,
                            size_t size) {
  std::vector<uint8_t*> pointers(counts.size());
  size_t end = buffer.size();
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] * size > end) AbortIfFault("the case does not fit in the buffers");
    pointers[i] = buffer.data() + (end -= counts[i] * size);
  }
  return pointers;
}

struct Placed {
  // `others` are the last inputs, such as indices or scales. They stay where they are.
  explicit Placed(const Case& c, Tensors* others = nullptr)
      : outputs(Place(Memory::Get().output, reference::OutputCapacities(c),
                      reference::OutputElement(c).size)) {
    std::vector<size_t> counts = reference::InputCapacities(c);
    if (others != nullptr) counts.resize(counts.size() - others->size());
    inputs = Place(Memory::Get().input, counts, c.element_size);
    if (others == nullptr) return;
    for (Bytes& other : *others) inputs.push_back(other.empty() ? nullptr : other.data());
  }

  std::vector<uint8_t*> inputs;
  std::vector<uint8_t*> outputs;
};

void RunInBoundedMemory(const Case& c, const Placed& placed) {
  static const Launcher pool = OnPool(2);
  const GuardedBuffer& output = Memory::Get().output;
  std::fill(placed.outputs.back(), output.data() + output.size(), GuardedBuffer::kCanary);
  const size_t peak = PeakResidentBytes();
  const Operator op(c);
  ASSERT_EQ(CheckReshape(op.get(), c), "");
  ASSERT_EQ(SetUpAs(c.kind, op.get(), {placed.inputs.begin(), placed.inputs.end()},
                    {placed.outputs.begin(), placed.outputs.end()}),
            spk_status_success)
      << spk_get_error_message();
  ASSERT_EQ(pool(op.get()), spk_status_success);
  // Each piece has a record in the operator, and several in this test.
  EXPECT_LE(PeakResidentBytes() - peak, (size_t{8} << 20) + 512 * c.pieces);
}

int64_t Locate(const reference::Addressing& addressing, const Shape& shape, size_t ordinal) {
  int64_t position = addressing.base;
  for (size_t axis = shape.size(); axis-- > 0; ordinal /= shape[axis]) {
    position = reference::Advance(position, addressing.offset(axis, ordinal % shape[axis]));
  }
  return position;
}

// Visits every element near the ends and near each multiple of 2^28, where a narrow index would
// wrap at some element size, and one in about 2,000 of the rest.
void ForEachSample(size_t count, const std::function<void(size_t)>& visit) {
  constexpr size_t kNear = 64;
  constexpr size_t kBoundary = size_t{1} << 28;
  const auto visit_near = [&](size_t middle) {
    for (size_t i = middle - std::min(middle, kNear); i < std::min(count, middle + kNear); ++i)
      visit(i);
  };
  for (size_t i = 0; i < count; i += kBoundary) visit_near(i);
  visit_near(count);
  for (size_t i = 0; i < count; i += 2003) visit(i);
}

class LargeMoves : public testing::Test {
 protected:
  static void SetUpTestSuite() { Random(1).Fill(Memory::Get().input.data(), kRoom); }

  static void Expect(const Case& wide, size_t size = 1) {
    const Case c = wide.WithValue(Bytes(size, 7));
    SCOPED_TRACE(ToString(c));
    const Placed placed(c);
    ASSERT_NO_FATAL_FAILURE(RunInBoundedMemory(c, placed));
    size_t samples = 0;
    size_t wrong = 0;
    reference::ForEachTransfer(c, [&](const reference::Transfer& transfer) {
      ForEachSample(ElementCount(transfer.shape), [&](size_t ordinal) {
        const int64_t source = Locate(transfer.source, transfer.shape, ordinal);
        const int64_t target = Locate(transfer.target, transfer.shape, ordinal);
        const uint8_t* expected = source == reference::kPadding
                                      ? c.value.data()
                                      : placed.inputs[transfer.input] + source * size;
        wrong += std::memcmp(placed.outputs[transfer.output] + target * size, expected, size) != 0;
        ++samples;
      });
    });
    EXPECT_GT(samples, 0U);
    EXPECT_EQ(wrong, 0U) << "of " << samples << " samples";
  }

  // The samples, each with its own scales and zero points, make a small case for the reference.
  static void ExpectConverted(const Case& c) {
    SCOPED_TRACE(ToString(c));
    Random random(2);
    const std::vector<size_t> counts = reference::InputCapacities(c);
    Tensors factors = {RandomScales(counts[1], random), RandomZeroPoints(counts[2], random),
                       RandomScales(counts[3], random), RandomZeroPoints(counts[4], random)};
    const Placed placed(c, &factors);
    ASSERT_NO_FATAL_FAILURE(RunInBoundedMemory(c, placed));
    const auto sample = [&](const uint8_t* data, const spk_view& view, size_t size) {
      Bytes samples;
      if (data == nullptr) return samples;
      const reference::Addressing addressing = reference::AddressingOf(view);
      ForEachSample(ElementCount(c.shape), [&](size_t ordinal) {
        const uint8_t* element = data + Locate(addressing, c.shape, ordinal) * size;
        samples.insert(samples.end(), element, element + size);
      });
      return samples;
    };
    Tensors inputs = {sample(placed.inputs[0], reference::InputView(c), c.element_size)};
    for (size_t i = 1; i < counts.size(); ++i) {
      inputs.push_back(sample(placed.inputs[i],
                              reference::ScalingView(c, i < 3 ? c.input_scaling : c.output_scaling),
                              sizeof(float)));
    }
    Case small = Convert(c.datatype, c.output_type, {inputs[0].size() / c.element_size});
    if (c.input_scaling) small.input_scaling = Scaling{small.shape};
    if (c.output_scaling) small.output_scaling = Scaling{small.shape};
    EXPECT_EQ(
        CheckOutputs(small, inputs,
                     {sample(placed.outputs[0], reference::OutputView(c), SizeOf(c.output_type))}),
        "");
  }

  // Both ways, on bytes. The indices must name no element twice.
  static void ExpectIndexed(const Case& gather, const Ints& indices,
                            spk_datatype type = spk_datatype_i64) {
    for (const Kind kind : {Kind::kGather, Kind::kScatter}) {
      const Case c = gather.WithKind(kind).WithElementSize(1).WithIndexType(type);
      SCOPED_TRACE(ToString(c));
      Tensors encoded = {EncodeIntegers(type, indices)};
      const Placed placed(c, &encoded);
      ASSERT_NO_FATAL_FAILURE(RunInBoundedMemory(c, placed));
      const uint8_t* tensor = kind == Kind::kGather ? placed.inputs[0] : placed.outputs[0];
      const uint8_t* gathered = kind == Kind::kGather ? placed.outputs[0] : placed.inputs[0];
      const reference::Selection selection(c, encoded[0]);
      size_t wrong = 0;
      ForEachSample(selection.count(),
                    [&](size_t i) { wrong += gathered[i] != tensor[selection.Position(i)]; });
      EXPECT_EQ(wrong, 0U);
    }
  }
};

TEST_F(LargeMoves, Slice) {
  Expect(Slice({kLong}, {3}, {-1}));
  Expect(Slice({kLong / 30, 30}, {0, 1}, {-1, 28}));
  Expect(Slice({kLong}, {k4G + 1}, {-1}));
}

TEST_F(LargeMoves, StridedSlice) {
  Expect(StridedSlice({kLong}, {-1}, {INT64_MIN}, {-1}));
  Expect(StridedSlice({kLong}, {1}, {INT64_MAX}, {2}));
  Expect(StridedSlice({2, kLong / 2}, {1, -9000}, {INT64_MIN, INT64_MAX}, {-1, 1}));
}

TEST_F(LargeMoves, Pad) {
  Expect(Pad(spk_pad_constant, {kLong}, {5}, {5}));
  Expect(Pad(spk_pad_constant, {5}, {k2G + 1}, {k2G + 1}));
  Expect(Pad(spk_pad_reflect, {k2G + 9}, {0}, {k2G + 8}));
  Expect(Pad(spk_pad_symmetric, {65536, 16384}, {2, 2}, {2, 2}), 4);
  Expect(Pad(spk_pad_edge, {kLong / 30, 7}, {0, 1}, {0, 7}), 2);
  Expect(Pad(spk_pad_wrap, {3}, {k2G + 1}, {k2G + 1}));
}

TEST_F(LargeMoves, Split) {
  Expect(Split({kLong}, 0, {k2G + 5, -1}));
  Expect(EqualSplit({kLong / 2, 2}, 1, 2));
}

TEST_F(LargeMoves, Concat) {
  Expect(Concat({{k4G + 1}, {5000}}, 0));
  Expect(Concat({{k2G + 7, 1}, {k2G + 7, 1}}, 1));
}

TEST_F(LargeMoves, HundredThousandPieces) {
  Expect(EqualSplit({10, size_t{4300} * 100000}, 1, 100000));
  Expect(Concat(std::vector<Shape>(100000, {10, 4300}), 1));
}

TEST_F(LargeMoves, Transpose) {
  Expect(Transpose({kLong / 2, 2}));
  Expect(Transpose({2, kLong / 2}));
  Expect(Transpose({32771, 32803}), 4);
}

TEST_F(LargeMoves, DepthToSpaceAndBack) {
  Expect(DepthToSpace(spk_layout_nchw, spk_block_order_dcr, {1, 4, 1, k2G / 2 + 5}, 2));
  Expect(SpaceToDepth(spk_layout_nhwc, spk_block_order_crd, {1, 2, k2G + 6, 1}, 2));
}

TEST_F(LargeMoves, TileAndBroadcast) {
  Expect(Tile({k2G + 3}, {2}));
  Expect(Tile({2}, {k2G + 3}));
  Expect(Broadcast({k2G + 3, 1}, {2}));
  Expect(Broadcast({1}, {kLong}));
}

// No two of its 32 loops can merge.
TEST_F(LargeMoves, TileOnEveryAxisOfTheHighestRank) {
  Expect(Tile(Shape(SPK_MAX_RANK, 2), Ints(SPK_MAX_RANK, 2)));
}

TEST_F(LargeMoves, Copy) {
  const auto last = static_cast<int64_t>(kLong - 1);
  Expect(Copy(View({k2G + 3}, {-1}, last, kLong), View({k2G + 3}, {2}, 1, kLong)));
  Expect(
      Copy(View({2, 5000}, {k4G, 1}, 0, kLong), View({2, 5000}, {-int64_t{k4G}, 1}, k4G, kLong)));
}

TEST_F(LargeMoves, Convert) {
  const auto u8 = spk_datatype_u8;
  const auto f32 = spk_datatype_f32;
  ExpectConverted(Convert(u8, spk_datatype_i8, {kLong}).WithScaling(Scaling{{1}}, Scaling{{1}}));
  ExpectConverted(Convert(f32, spk_datatype_f16, {k4G / 4 + 5}));
  constexpr size_t kPixels = k4G / 12 + 5;
  ExpectConverted(Convert(u8, f32, View({3, kPixels}, {1, 3}, 0, 3 * kPixels), std::nullopt)
                      .WithScaling(Scaling{{3, 1}}, {}));
  ExpectConverted(Convert(u8, spk_datatype_i8, View({2, 5000}, {-int64_t{k4G}, 1}, k4G, kLong),
                          View({2, 5000}, {k4G, 1}, 0, kLong))
                      .WithScaling({}, Scaling{{2, 1}}));
}

TEST_F(LargeMoves, GatherAndScatter) {
  constexpr auto kPast = static_cast<int64_t>(k4G);
  const Ints far = {kPast + 1, 1, -2, kPast / 2, -kPast - 9, kPast - 1, kPast, 0, kPast + 77};
  ExpectIndexed(Gather({kLong}, {far.size()}, 0), far);
  ExpectIndexed(Gather({kLong}, {5}, 0), {INT32_MAX, INT32_MIN, -1, 0, -77}, spk_datatype_i32);
  ExpectIndexed(GatherElements({kLong / 3, 3}, {2, 2}, 0), {-1, 0, 5, -2}, spk_datatype_i32);
  ExpectIndexed(GatherNd({2, kLong / 2}, {3, 2}), {1, -1, 0, -1, -1, INT32_MAX}, spk_datatype_i32);
  ExpectIndexed(Gather({2, kLong / 2}, {2}, 0), {1, 0});
  ExpectIndexed(Gather({kLong / 15, 3, 5}, {3}, 1), {2, 0, 1});
}

// The input is all `fill`, but for a last element of `last`.
Bytes ReduceFilled(const Case& c, const Bytes& fill, const Bytes& last) {
  const Placed placed(c);
  const size_t bytes = ElementCount(c.shape) * c.element_size;
  const Bytes block = Repeat(fill, 1 << 16);
  for (size_t at = 0; at < bytes; at += block.size()) {
    std::memcpy(placed.inputs[0] + at, block.data(), std::min(block.size(), bytes - at));
  }
  std::copy(last.begin(), last.end(), placed.inputs[0] + bytes - last.size());
  RunInBoundedMemory(c, placed);
  // Every result but the last equals the first, which is enough to return.
  const uint8_t* results = placed.outputs[0];
  const size_t size = reference::OutputElement(c).size;
  const size_t before_last = (reference::OutputCapacities(c)[0] - 1) * size;
  if (before_last != 0) {
    EXPECT_EQ(std::memcmp(results, results + size, before_last - size), 0);
  }
  Bytes first_and_last(results, results + size);
  first_and_last.insert(first_and_last.end(), results + before_last, results + before_last + size);
  return first_and_last;
}

TEST(LargeReductions, EightBits) {
  const auto u8 = spk_datatype_u8;
  EXPECT_EQ(ReduceFilled(Reduce(spk_reduce_mean, u8, {kLong}, {0}), {255}, {255}),
            (Bytes{255, 255}));
  EXPECT_EQ(
      ReduceFilled(Reduce(spk_reduce_sum, u8, {kLong}, {0}).WithQuantization({200, 1}, {0, 1}),
                   {200}, {209}),
      (Bytes{9, 9}));
  EXPECT_EQ(ReduceFilled(Reduce(spk_reduce_max, u8, {kLong / 2, 2}, {0}), {3}, {9}), (Bytes{3, 9}));
  EXPECT_EQ(ReduceFilled(Reduce(spk_reduce_sum, u8, {kLong / 2, 2}, {1}), {3}, {9}),
            (Bytes{6, 12}));
  EXPECT_EQ(ReduceFilled(Reduce(spk_reduce_min, u8, {2, kLong / 2}, {0}), {9}, {3}), (Bytes{9, 3}));
}

TEST(LargeReductions, FloatsKeepTheErrorBound) {
  for (const Case& c : {Reduce(spk_reduce_mean, spk_datatype_f16, {kLong / 2}, {0}),
                        Reduce(spk_reduce_mean, spk_datatype_f32, {k4G / 4 + 5}, {0}),
                        Reduce(spk_reduce_mean, spk_datatype_f32, {k4G / 12 + 5, 3}, {0}),
                        Reduce(spk_reduce_mean, spk_datatype_f32, {(1 << 20) + 5, 1024}, {0})}) {
    const Bytes tenth = EncodeFloats(c.datatype, {0.1});
    const Bytes results = ReduceFilled(c, tenth, tenth);
    for (const size_t i : {0, 1}) {
      EXPECT_NEAR(LoadFloat(c.datatype, results.data(), i), RoundTo(c.datatype, 0.1), 1e-6)
          << ToString(c);
    }
  }
}

TEST(LargeReductions, ArgMaxFindsTheLastElement) {
  const auto expect = [](const Shape& shape, int64_t axis, spk_datatype index_type,
                         const Ints& first_and_last) {
    const Case c =
        ArgReduce(spk_reduce_max, spk_datatype_u8, shape, axis).WithIndexType(index_type);
    EXPECT_EQ(ReduceFilled(c, {3}, {9}), EncodeIntegers(index_type, first_and_last)) << ToString(c);
  };
  expect({kLong}, 0, spk_datatype_i64, {kLong - 1, kLong - 1});
  expect({2, k2G}, 1, spk_datatype_i32, {0, INT32_MAX});
  expect({kLong / 30, 30}, 1, spk_datatype_i32, {0, 29});
  expect({30, kLong / 30}, 0, spk_datatype_i64, {0, 29});
}

// A view can repeat an element more often than memory could hold it.
TEST(LargeReductions, IntegerMeansOfMoreThan32BitCounts) {
  for (const spk_datatype type : {spk_datatype_i32, spk_datatype_i64}) {
    const Case c = Reduce(spk_reduce_mean, type, {}, {0, 1})
                       .WithInputView(View({(1 << 20) + 1, 4096}, {0, 1}, 0, 4096));
    const Outcome outcome =
        Execute(Operator(c).get(), c, {EncodeIntegers(type, Ints(4096, Lowest(type)))}, OnPool(2));
    EXPECT_EQ(outcome.outputs, Tensors{EncodeIntegers(type, {Lowest(type)})}) << outcome.fault;
  }
}

}  // namespace
}  // namespace spk::test
