// The order of create, reshape, setup and run, for every operator.
#include <array>

#include "test/api/expectations.h"
#include "test/support/random_inputs.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

class LifeCycle : public KindTest {
 protected:
  spk_operator_t op() const { return op_.get(); }
  size_t outputs() const { return untouched_.size(); }

  void Prepare() const {
    ASSERT_EQ(Reshape(op(), case_), kSuccess);
    ASSERT_EQ(buffers_.SetUp(op()), kSuccess);
  }

  void ExpectRuns(const Buffers& buffers) const {
    buffers.FillOutputs(GuardedBuffer::kCanary);
    ASSERT_EQ(spk_run_operator(op(), nullptr), kSuccess) << spk_get_error_message();
    EXPECT_EQ(CheckOutputs(case_, buffers.Inputs(), buffers.Outputs()), "");
  }

  void ExpectCannotRun() const {
    ExpectFailure(spk_run_operator(op(), nullptr), kWrongState, "spk_run_operator");
    ExpectFailure(spk_run_operator_on(op(), nullptr), kWrongState, "spk_run_operator_on");
    EXPECT_EQ(buffers_.Outputs(), untouched_);
  }

  void ExpectHasNoPlan() const {
    std::array<size_t, SPK_MAX_RANK> shape{};
    size_t rank = 99;
    char text = 'x';
    ExpectFailure(spk_get_output_shape(op(), 0, &rank, shape.data()), kWrongState,
                  "spk_get_output_shape");
    ExpectFailure(spk_describe_operator(op(), &text, 1), kWrongState, "spk_describe_operator");
    EXPECT_TRUE(rank == 99 && shape[0] == 0 && text == 'x');
    ExpectFailure(buffers_.SetUp(op()), kWrongState, SetupName(GetParam()));
    ExpectCannotRun();
  }

  const Case case_ = SmallCase(GetParam());
  const Operator op_{case_};
  const Buffers buffers_{case_, RandomInputs(case_, 1)};
  const Tensors untouched_ = buffers_.Outputs();
};

TEST_P(LifeCycle, OnlyReshapeFollowsCreate) { ExpectHasNoPlan(); }

TEST_P(LifeCycle, RunNeedsSetup) {
  ASSERT_EQ(Reshape(op(), case_), kSuccess);
  ExpectCannotRun();
}

TEST_P(LifeCycle, RunRepeatsAndReadsTheInputAnew) {
  const Tensors other_inputs = RandomInputs(case_, 2);
  Prepare();
  ExpectRuns(buffers_);
  buffers_.WriteInputs(other_inputs);
  ExpectRuns(buffers_);
}

TEST_P(LifeCycle, SetupRepeatsWithoutReshape) {
  Prepare();
  const Buffers others(case_, RandomInputs(case_, 2));
  ASSERT_EQ(others.SetUp(op()), kSuccess);
  ExpectRuns(others);
  EXPECT_EQ(buffers_.Outputs(), untouched_);
}

TEST_P(LifeCycle, ReshapeDropsThePointers) {
  Prepare();
  ASSERT_EQ(Reshape(op(), case_), kSuccess);
  ExpectCannotRun();
}

TEST_P(LifeCycle, FailedReshapeDropsThePlan) {
  Prepare();
  Case wrong = case_;
  wrong.shape[0] = SIZE_MAX;
  for (Shape& shape : wrong.shapes) shape[0] = SIZE_MAX;
  if (wrong.input_view) wrong.input_view->shape[0] = SIZE_MAX;
  ExpectFailure(Reshape(op(), wrong), kInvalid, "spk_reshape_" + Name(GetParam()), {"[0]"});
  ExpectHasNoPlan();
  Prepare();
  ExpectRuns(buffers_);
}

TEST_P(LifeCycle, FailedSetupDropsOnlyThePointers) {
  Prepare();
  const std::vector<const void*> no_inputs(case_.pieces);
  const std::vector<void*> no_outputs(case_.pieces);
  ExpectFailure(SetUpAs(GetParam(), op(), no_inputs, no_outputs), kInvalid, SetupName(GetParam()),
                {"NULL"});
  ExpectCannotRun();
  ASSERT_EQ(buffers_.SetUp(op()), kSuccess);
  ExpectRuns(buffers_);
}

TEST_P(LifeCycle, CallsForOtherKindsChangeNothing) {
  Prepare();
  for (const Kind kind : kAllKinds) {
    if (kind == GetParam()) continue;
    const Case other = SmallCase(kind);
    const std::string reshape = "spk_reshape_" + Name(kind);
    ExpectFailure(Reshape(op(), other), kInvalid, reshape, {"op"});
    if (kind == Kind::kPad || kind == Kind::kReduce) {
      ExpectFailure(Reshape(op(), other.WithInputView(reference::InputView(other))), kInvalid,
                    reshape + "_view");
    }
    if (kind == Kind::kPad)
      ExpectFailure(Reshape(op(), other.WithAxes({1, 0})), kInvalid, reshape + "_axes");
    if (SetupName(kind) != SetupName(GetParam())) {
      ExpectFailure(Buffers(other, {}).SetUp(op()), kInvalid, SetupName(kind), {"op"});
    }
  }
  ExpectRuns(buffers_);
}

TEST_P(LifeCycle, NullOperatorIsRefused) {
  ExpectFailure(Create(case_, nullptr), kInvalid, "spk_create_" + Name(GetParam()),
                {"out", "NULL"});
  ExpectFailure(Reshape(nullptr, case_), kInvalid, "spk_reshape_" + Name(GetParam()),
                {"op", "NULL"});
  ExpectFailure(buffers_.SetUp(nullptr), kInvalid, SetupName(GetParam()), {"op", "NULL"});
}

TEST_P(LifeCycle, OutputShapeChecksItsArguments) {
  Prepare();
  const Shape expected = reference::OutputShapes(case_)->back();
  const GuardedBuffer room(expected.size() * sizeof(size_t), Guard::kEnd);
  auto* shape = room.as<size_t>();
  size_t rank = 99;
  const char* function = "spk_get_output_shape";
  ExpectFailure(spk_get_output_shape(op(), outputs(), &rank, shape), kInvalid, function, {"index"});
  ExpectFailure(spk_get_output_shape(op(), SIZE_MAX, &rank, shape), kInvalid, function, {"index"});
  ExpectFailure(spk_get_output_shape(op(), 0, nullptr, shape), kInvalid, function,
                {"rank", "NULL"});
  ExpectFailure(spk_get_output_shape(op(), 0, &rank, nullptr), kInvalid, function,
                {"shape", "NULL"});
  EXPECT_EQ(rank, 99U);
  ASSERT_EQ(spk_get_output_shape(op(), outputs() - 1, &rank, shape), kSuccess);
  EXPECT_EQ(Shape(shape, shape + rank), expected);
  ExpectRuns(buffers_);
}

TEST_P(LifeCycle, DescriptionIsCutToFit) {
  Prepare();
  const std::string whole = Describe(op());
  ASSERT_NE(whole, "");

  for (size_t capacity = 1; capacity <= whole.size() + 2; ++capacity) {
    const GuardedBuffer text(capacity, Guard::kEnd);
    ASSERT_EQ(spk_describe_operator(op(), text.as<char>(), capacity), kSuccess);
    ASSERT_EQ(text.as<char>(), whole.substr(0, capacity - 1));
  }
  const GuardedBuffer no_room(0, Guard::kEnd);
  ExpectFailure(spk_describe_operator(op(), no_room.as<char>(), 0), kInvalid,
                "spk_describe_operator", {"capacity", "0"});
  EXPECT_TRUE(no_room.CanariesIntact());
  ExpectFailure(spk_describe_operator(op(), nullptr, 8), kInvalid, "spk_describe_operator",
                {"text", "NULL"});
  ExpectRuns(buffers_);
}

INSTANTIATE_TEST_SUITE_P(Each, LifeCycle, testing::ValuesIn(kAllKinds), KindName);

TEST(NullOperator, IsRefusedByAllButDelete) {
  size_t number = 0;
  char text = 0;
  const Fragments names_it = {"op", "NULL"};
  ExpectFailure(spk_run_operator(nullptr, nullptr), kInvalid, "spk_run_operator", names_it);
  ExpectFailure(spk_run_operator_on(nullptr, nullptr), kInvalid, "spk_run_operator_on", names_it);
  ExpectFailure(spk_get_output_shape(nullptr, 0, &number, &number), kInvalid,
                "spk_get_output_shape", names_it);
  ExpectFailure(spk_describe_operator(nullptr, &text, 1), kInvalid, "spk_describe_operator",
                names_it);
  EXPECT_EQ(spk_delete_operator(nullptr), kSuccess);
}

TEST(OutputShape, OfRankZeroNeedsNoArray) {
  const Case c = Transpose({});
  const Operator op(c);
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  size_t rank = 99;
  EXPECT_EQ(spk_get_output_shape(op.get(), 0, &rank, nullptr), kSuccess);
  EXPECT_EQ(rank, 0U);
}

TEST(ErrorMessage, IsTheThreadsLastFailure) {
  spk_run_operator(nullptr, nullptr);
  const std::string message = spk_get_error_message();
  OnThreads(1, [](size_t) {
    EXPECT_STREQ(spk_get_error_message(), "");
    ExpectFailure(spk_create_slice(4, 0, nullptr), kInvalid, "spk_create_slice");
  });
  const Case c = SmallCase(Kind::kSlice);
  EXPECT_EQ(Reshape(Operator(c).get(), c), kSuccess);
  EXPECT_EQ(spk_get_error_message(), message);
}

}  // namespace
}  // namespace spk::test
