#include "test/api/expectations.h"

#include <cstdlib>

#include "test/support/graph_runner.h"

namespace spk::test {

void ExpectFailure(spk_status status, spk_status expected, const std::string& function,
                   Fragments fragments) {
  const std::string message = spk_get_error_message();
  ASSERT_EQ(status, expected) << function << "; the last message is \"" << message << '"';
  EXPECT_EQ(message.substr(0, function.size() + 2), function + ": ") << message;
  EXPECT_GT(message.size(), function.size() + 2);
  for (const char* fragment : fragments) {
    EXPECT_NE(message.find(fragment, function.size()), std::string::npos)
        << '"' << message << "\" lacks \"" << fragment << '"';
  }
}

void ExpectRight(const Case& c, const Launcher& launch) { EXPECT_EQ(Check(c, launch), ""); }

void ExpectRight(const Graph& graph, const Launcher& launch) {
  Random random(VariedSeed(graph.tensors()));
  EXPECT_EQ(Check(Operator(graph).get(), graph, launch, random), "");
}

void ExpectRightFor(const Case& c, const Tensors& inputs, const Launcher& launch) {
  Random random(ElementCount(c.shape));
  EXPECT_EQ(CheckInputs(Operator(c).get(), c, inputs, launch, random), "");
}

Tensors OutputsFor(const Case& c, const Tensors& inputs, const Launcher& launch) {
  const Outcome outcome = Execute(Operator(c).get(), c, inputs, launch);
  EXPECT_EQ(outcome.fault, "");
  return outcome.fault.empty() ? outcome.outputs : Tensors(1);
}

Case SmallCase(Kind kind) {
  switch (kind) {
    case Kind::kSlice:
      return Slice({4, 5}, {1, 1}, {2, 3});
    case Kind::kStridedSlice:
      return StridedSlice({4, 5}, {0, 4}, {4, 0}, {2, -1});
    case Kind::kPad:
      return Pad(spk_pad_reflect, {3, 4}, {1, 2}, {0, 1});
    case Kind::kSplit:
      return Split({3, 5}, 1, {2, 3});
    case Kind::kConcat:
      return Concat({{3, 2}, {3, 3}}, 1);
    case Kind::kTranspose:
      return Transpose({3, 5}, {1, 0});
    case Kind::kDepthToSpace:
      return DepthToSpace(spk_layout_nchw, spk_block_order_dcr, {1, 4, 2, 2}, 2);
    case Kind::kSpaceToDepth:
      return SpaceToDepth(spk_layout_nhwc, spk_block_order_crd, {1, 2, 4, 2}, 2);
    case Kind::kTile:
      return Tile({2, 3}, {2, 2});
    case Kind::kBroadcast:
      return Broadcast({3, 1}, {2, 3, 4});
    case Kind::kCopy:
      return Copy(View({3, 4}, {1, 3}, 0, 12), View({3, 4}, {5, 1}, 0, 14));
    case Kind::kReduce:
      return Reduce(spk_reduce_sum, spk_datatype_f32, {3, 5}, {1});
    case Kind::kConvert:
      return Convert(spk_datatype_f32, spk_datatype_i32, View({3, 4}, {1, 3}, 0, 12),
                     View({3, 4}, {5, 1}, 0, 14))
          .WithScaling(Scaling{{3, 1}}, Scaling{{1, 4}});
    case Kind::kGather:
    case Kind::kScatter:
      return Gather({3, 5}, {4}, 1).WithKind(kind);
    case Kind::kArgReduce:
      return ArgReduce(spk_reduce_max, spk_datatype_f32, {3, 5}, 1);
  }
  std::abort();
}

std::string SetupName(Kind kind) {
  return "spk_setup_" + (HasOwnSetup(kind) ? Name(kind) : "operator");
}

std::string KindName(const testing::TestParamInfo<Kind>& info) { return Name(info.param); }

}  // namespace spk::test
