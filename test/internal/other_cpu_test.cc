// Whole operators, planned as if for other CPUs. With a tiny last-level cache, small tensors take
// the streaming paths that otherwise need tens of megabytes.
#include "src/operators/operator.h"
#include "test/internal/moves.h"
#include "test/support/calls.h"
#include "test/support/random_cases.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

std::string CheckOnTinyCache(Random& random, const MoveKernels& table, const Case& c) {
  Cpu cpu = ThisCpu();
  cpu.move = &table;
  if (table.copy.rows != nullptr) cpu.copy = &table.copy;
  cpu.tile_bytes = random.Pick({kMinTileBytes, 2 * kMinTileBytes, kMaxTileBytes});
  cpu.uncached_bytes = 1024;
  const Operator op(c);
  op.get()->cpu = &cpu;
  return Check(op.get(), c, OnShuffledTasks(3), random);
}

// Streaming has kernels of its own for sides that are whole cache lines.
Case RandomTranspose(Random& random) {
  Shape shape = {16 * RandomCount(random, 1, 12), RandomCount(random, 2, 300)};
  if (random.OneIn(2)) shape = {random.Between(2, 40), random.Between(2, 40)};
  if (random.OneIn(2)) shape.push_back(random.Between(2, 6));
  random.Shuffle(shape);
  return Transpose(shape).WithElementSize(random.Between(1, kMaxTileUnit));
}

TEST_P(MoveKernelTest, OperatorsOnATinyCache) {
  Try("transposes", 400,
      [&](Random& random) { return CheckOnTinyCache(random, table(), RandomTranspose(random)); });
  Try("any move", 600, [&](Random& random) {
    const Kind kind = random.Pick({Kind::kSlice, Kind::kPad, Kind::kSplit, Kind::kConcat,
                                   Kind::kTranspose, Kind::kTile, Kind::kCopy});
    return CheckOnTinyCache(random, table(), RandomCase(random, kind, size_t{64} << 10));
  });
}

}  // namespace
}  // namespace spk::test
