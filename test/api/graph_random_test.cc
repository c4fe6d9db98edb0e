// Seeded random graphs against the reference, at sizes that fuse and sizes that do not.
#include <set>

#include "test/api/expectations.h"
#include "test/support/graph_runner.h"
#include "test/support/random_graphs.h"
#include "test/support/wild_cases.h"

namespace spk::test {
namespace {

constexpr size_t kKiB = 1024;

struct Tally {
  size_t graphs = 0;
  size_t with_workspace = 0;
  std::set<spk_node_type> types;
};

Tally CheckRandomGraphs(size_t count, size_t least_bytes, size_t most_bytes, size_t most_nodes,
                        const Launcher& launch) {
  Random random(VariedSeed(most_bytes + most_nodes));
  Tally tally;
  for (; tally.graphs < count && !testing::Test::HasFailure(); ++tally.graphs) {
    const Graph graph = RandomGraph(random, random.Between(least_bytes, most_bytes), most_nodes);
    const Operator op(graph);
    EXPECT_EQ(Check(op.get(), graph, launch, random), "");
    tally.with_workspace += WorkspaceSize(op.get()) != 0;
    for (const Node& node : graph.nodes) tally.types.insert(node.type);
  }
  return tally;
}

TEST(RandomGraphs, Tiny) {
  const Tally tally = CheckRandomGraphs(50 + ScaledByEffort(2000), 1, 256, 12, OnPool(0));
  EXPECT_EQ(tally.types.size(), spk_node_convert + 1U);
}

TEST(RandomGraphs, Small) {
  const Tally tally = CheckRandomGraphs(30 + ScaledByEffort(1000), 256, 8 * kKiB, 12, OnPool(0));
  EXPECT_GT(tally.with_workspace, 0U);
  EXPECT_LT(tally.with_workspace, tally.graphs);
}

TEST(RandomGraphs, Long) { CheckRandomGraphs(ScaledByEffort(15), 64, kKiB, 60, OnPool(0)); }

TEST(RandomGraphs, DividedIntoTasks) {
  CheckRandomGraphs(ScaledByEffort(80), 16 * kKiB, 160 * kKiB, 8, OnShuffledTasks(3));
}

TEST(BigRandomGraphs, OnPools) {
  CheckRandomGraphs(ScaledByEffort(6), 256 * kKiB, 1024 * kKiB, 8, OnPool(2));
}

// Nothing of one plan, or of a refused reshape, may leak into the next.
TEST(RandomGraphs, OneOperatorReshapedAgainAndAgain) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(300); i > 0; --i) {
    const Graph graph = RandomGraph(random, size_t{16} << random.Below(10), 8);
    const Operator op(graph);
    for (size_t reshapes = 0; reshapes < 5; ++reshapes) {
      ASSERT_EQ(CheckAny(op.get(), WithOtherShapes(random, graph), 256 * kKiB, random), "");
    }
    ASSERT_EQ(Check(op.get(), graph, OnPool(0), random), "");
  }
}

TEST(RandomGraphs, WithWildNumbers) {
  Random random(VariedSeed(2));
  for (size_t i = ScaledByEffort(4000); i > 0; --i) {
    Graph graph = RandomGraph(random, size_t{16} << random.Below(5), 5);
    DistortGraph(random, graph);
    ASSERT_EQ(CheckAny(Operator(graph).get(), graph, 64 * kKiB, random), "");
  }
}

}  // namespace
}  // namespace spk::test
