// spk_apply_operator, and the executor of a pool. threads/ applies one operator from many threads.
#include <pthreadpool.h>

#include "test/api/expectations.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"

namespace spk::test {
namespace {

using Apply = KindTest;

TEST_P(Apply, NeedsNoSetupAndLeavesAnEarlierOneAlone) {
  Random random(VariedSeed(static_cast<uint64_t>(GetParam())));
  for (size_t i = ScaledByEffort(40); i > 0 && !HasFailure(); --i) {
    const Case c = RandomCase(random, GetParam(), size_t{64} << random.Below(12));
    const Operator op(c);
    ASSERT_EQ(Reshape(op.get(), c), kSuccess);
    const Tensors inputs[] = {RandomInputs(c, i), RandomInputs(c, ~i)};
    const Buffers applied(c, inputs[0], RandomPlacement(random));
    const Buffers set_up(c, inputs[1], RandomPlacement(random));
    ASSERT_EQ(applied.Apply(op.get(), nullptr), kSuccess) << spk_get_error_message();
    EXPECT_EQ(spk_run_operator(op.get(), nullptr), kWrongState);
    ASSERT_EQ(set_up.SetUp(op.get()), kSuccess);
    ASSERT_EQ(applied.Apply(op.get(), nullptr), kSuccess);
    ASSERT_EQ(spk_run_operator(op.get(), nullptr), kSuccess);
    EXPECT_EQ(CheckOutputs(c, inputs[0], applied.Outputs()), "");
    EXPECT_EQ(CheckOutputs(c, inputs[1], set_up.Outputs()), "");
  }
}

TEST_P(Apply, MakesTheChecksOfSetupAndRun) {
  const Case c = SmallCase(GetParam());
  const Operator op(c);
  float data[300] = {};
  const void* inputs[] = {data, data, data, data, data};
  void* outputs[] = {data + 100, data + 200};
  const auto expect = [&](spk_status status, spk_status expected, Fragments fragments) {
    ExpectFailure(status, expected, "spk_apply_operator", fragments);
  };
  expect(spk_apply_operator(nullptr, inputs, outputs, nullptr), kInvalid, {"op", "NULL"});
  expect(spk_apply_operator(op.get(), inputs, outputs, nullptr), kWrongState, {"reshape"});
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  expect(spk_apply_operator(op.get(), nullptr, outputs, nullptr), kInvalid, {"inputs", "NULL"});
  expect(spk_apply_operator(op.get(), inputs, nullptr, nullptr), kInvalid, {"outputs", "NULL"});
  const spk_executor broken = {nullptr, nullptr, 2};
  expect(spk_apply_operator(op.get(), inputs, outputs, &broken), kInvalid, {"parallel_for"});
  outputs[0] = data + 1;
  expect(spk_apply_operator(op.get(), inputs, outputs, nullptr), kInvalid,
         {"overlap", "bytes [4, "});
  inputs[0] = nullptr;
  expect(spk_apply_operator(op.get(), inputs, outputs, nullptr), kInvalid,
         {c.kind == Kind::kScatter ? "updates" : "input", "NULL"});
}

INSTANTIATE_TEST_SUITE_P(Each, Apply, testing::ValuesIn(kAllKinds), KindName);

TEST(PoolExecutor, RunsWithOrWithoutAPool) {
  pthreadpool* pool = pthreadpool_create(2);
  for (pthreadpool* given : {pool, static_cast<pthreadpool*>(nullptr)}) {
    for (const bool yields : {false, true}) {
      const spk_executor executor = spk_pthreadpool_executor(given, yields);
      EXPECT_EQ(executor.num_threads, given != nullptr ? 2U : 1U);
      ExpectRight(Transpose({300, 300}),
                  [&](spk_operator_t op) { return spk_run_operator_on(op, &executor); });
    }
  }
  pthreadpool_destroy(pool);
}

}  // namespace
}  // namespace spk::test
