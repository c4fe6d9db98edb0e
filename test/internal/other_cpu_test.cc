// Whole operators, planned as if for other CPUs. With a tiny last-level cache, small tensors take
// the streaming paths that otherwise need tens of megabytes.
#include "src/operators/operator.h"
#include "test/internal/moves.h"
#include "test/support/calls.h"
#include "test/support/random_cases.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

std::string CheckOn(Random& random, const MoveKernels& table, const Case& c,
                    size_t uncached_bytes = 1024) {
  Cpu cpu = ThisCpu();
  cpu.move = &table;
  if (table.copy.rows != nullptr) cpu.copy = &table.copy;
  cpu.tile_bytes = random.Pick({kMinTileBytes, 2 * kMinTileBytes, kMaxTileBytes});
  cpu.uncached_bytes = uncached_bytes;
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
  return Transpose(shape).WithElementSize(random.OneIn(6) ? random.Pick<size_t>({16, 64})
                                                          : random.Between(1, 8));
}

// Rows of either side, or of both, that lie whole pages apart or nearly so.
Case RandomConflictingTranspose(Random& random) {
  const auto element = random.Pick<size_t>({1, 1, 2, 2, 3, 4, 4, 6, 8, 16});
  const Shape shape = {RandomCount(random, 2, 300), random.Between(1, 3),
                       RandomCount(random, 2, 300)};
  const auto view = [&](size_t inner, size_t outer) {
    const size_t pitch = random.OneIn(4)
                             ? shape[inner]
                             : random.Pick<size_t>({512, 1024, element <= 2 ? size_t{4096} : 1024});
    Ints strides(3, 1);
    strides[outer] = Signed(pitch);
    strides[1] = Signed(pitch * shape[outer]);
    return View(shape, strides, 0, pitch * shape[outer] * shape[1]);
  };
  return Copy(view(0, 2), view(2, 0)).WithElementSize(element);
}

TEST_P(MoveKernelTest, TransposesWhoseRowsConflict) {
  Try("transposes", 150, [&](Random& random) {
    return CheckOn(random, table(), RandomConflictingTranspose(random), SIZE_MAX);
  });
}

TEST_P(MoveKernelTest, OperatorsOnATinyCache) {
  Try("transposes", 400,
      [&](Random& random) { return CheckOn(random, table(), RandomTranspose(random)); });
  Try("any move", 600, [&](Random& random) {
    const Kind kind = random.Pick({Kind::kSlice, Kind::kPad, Kind::kSplit, Kind::kConcat,
                                   Kind::kTranspose, Kind::kTile, Kind::kCopy});
    return CheckOn(random, table(), RandomCase(random, kind, size_t{64} << 10));
  });
}

}  // namespace
}  // namespace spk::test
