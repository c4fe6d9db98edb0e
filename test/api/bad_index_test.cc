// An index out of range fails the run, is named in the message, and leaves the output untouched.
// CheckRunStatus and the reference expect all that of any such input.
#include <algorithm>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"

namespace spk::test {
namespace {

void Put(const Case& c, size_t position, int64_t value, Tensors& inputs) {
  const Bytes index = EncodeIntegers(c.index_type, {value});
  std::copy(index.begin(), index.end(), &inputs[1][position * index.size()]);
}

Ints BadValues(const Case& c, size_t position) {
  const Shape extents = reference::IndexedExtents(c);
  const auto d = static_cast<int64_t>(extents[position % extents.size()]);
  Ints values = {d, -d - 1, INT32_MAX, INT32_MIN};
  if (c.index_type == spk_datatype_i32) return values;
  // Their low halves are in range.
  constexpr int64_t k4G = int64_t{1} << 32;
  values.insert(values.end(), {INT64_MIN, INT64_MAX, k4G, k4G + 1, k4G - 1, -k4G, -k4G - 1});
  return values;
}

void ExpectRefused(spk_operator_t op, const Case& c, const Tensors& inputs, Random& random) {
  ASSERT_TRUE(reference::FindBadIndex(c, inputs[1]).has_value());
  EXPECT_EQ(CheckInputs(op, c, inputs, OnShuffledTasks(random.Between(1, 4)), random), "");
}

using BadIndices = KindTest;

TEST_P(BadIndices, OfEachValueAtEachPosition) {
  Random random(VariedSeed(1));
  for (const Case& gather : {Gather({2, 101}, {37}, 1), GatherElements({3, 101}, {2, 9}, 1),
                             GatherNd({101, 57, 2}, {9, 2}), Gather({101}, {}, 0)}) {
    for (const spk_datatype type : kIndexTypes) {
      const Case c = gather.WithKind(GetParam()).WithIndexType(type).WithElementSize(1);
      const Operator op(c);
      const Tensors good = RandomInputs(c, 1);
      for (size_t position = 0; position < ElementCount(c.indices_shape) && !HasFailure();
           ++position) {
        for (const int64_t value : BadValues(c, position)) {
          Tensors inputs = good;
          Put(c, position, value, inputs);
          ExpectRefused(op.get(), c, inputs, random);
        }
      }
    }
  }
}

// With several bad ones, whichever task meets one first.
TEST_P(BadIndices, InRandomCasesTheFirstIsNamed) {
  Random random(VariedSeed(2));
  for (size_t i = ScaledByEffort(300); i > 0 && !HasFailure(); --i) {
    Case c = RandomCase(random, GetParam(), size_t{64} << random.Below(12));
    if (i % 30 == 0) c = Gather({1000}, {200003}, 0).WithKind(c.kind).WithIndexType(c.index_type);
    const size_t count = ElementCount(c.indices_shape);
    if (count == 0) continue;
    Tensors inputs = RandomInputs(c, i);
    for (size_t bad = random.Pick<size_t>({1, 1, 2, 9}); bad > 0; --bad) {
      const size_t position =
          random.OneIn(3) ? random.Pick<size_t>({0, count - 1, count - 1}) : random.Below(count);
      const Ints values = BadValues(c, position);
      Put(c, position, values[random.Below(values.size())], inputs);
    }
    ExpectRefused(Operator(c).get(), c, inputs, random);
  }
}

TEST_P(BadIndices, AreFoundWithNothingToMove) {
  Random random(VariedSeed(3));
  for (const Case& gather :
       {Gather({5, 0}, {3}, 0), Gather({0, 5}, {3}, 1), GatherNd({5, 0}, {3, 1})}) {
    const Case c = gather.WithKind(GetParam());
    ExpectRefused(Operator(c).get(), c, {{}, EncodeIntegers(c.index_type, {4, -5, 77})}, random);
  }
}

TEST_P(BadIndices, AreAllThatAnEmptyAxisHas) {
  Random random(VariedSeed(4));
  for (const Case& gather : {Gather({0, 3}, {2}, 0), Gather({3, 0}, {40}, 1),
                             GatherElements({2, 0}, {2, 20}, 1), GatherNd({4, 0, 3}, {2, 2})}) {
    for (const spk_datatype type : kIndexTypes) {
      for (const int64_t value : {0, -1}) {
        const Case c = gather.WithKind(GetParam()).WithIndexType(type);
        Tensors inputs = RandomInputs(c, 1);
        inputs[1] = EncodeIntegers(type, Ints(ElementCount(c.indices_shape), value));
        ExpectRefused(Operator(c).get(), c, inputs, random);
      }
    }
  }
}

TEST_P(BadIndices, FailEachWayToRunButNotTheNextRun) {
  const Case c = Gather({13, 2}, {2, 5}, 0).WithKind(GetParam());
  const Tensors good = RandomInputs(c, 1);
  Tensors bad = good;
  Put(c, 8, -14, bad);
  const Operator op(c);
  const Buffers buffers(c, bad);
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  ASSERT_EQ(buffers.SetUp(op.get()), kSuccess);
  const Fragments names_it = {"indices[1, 3]", "-14", "13"};
  ExpectFailure(spk_run_operator(op.get(), nullptr), kInvalid, "spk_run_operator", names_it);
  ExpectFailure(spk_run_operator_on(op.get(), nullptr), kInvalid, "spk_run_operator_on", names_it);
  ExpectFailure(buffers.Apply(op.get(), nullptr), kInvalid, "spk_apply_operator", names_it);
  EXPECT_EQ(CheckOutputs(c, bad, buffers.Outputs()), "");
  buffers.WriteInputs(good);
  ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
  EXPECT_EQ(CheckOutputs(c, good, buffers.Outputs()), "");
  buffers.WriteInputs(bad);
  EXPECT_EQ(spk_run_operator(op.get(), nullptr), kInvalid);
}

INSTANTIATE_TEST_SUITE_P(Each, BadIndices, testing::Values(Kind::kGather, Kind::kScatter),
                         KindName);

}  // namespace
}  // namespace spk::test
