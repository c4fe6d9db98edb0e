// Tries every kernel of every list that this CPU can run, within what its descriptor allows.
#include "test/internal/moves.h"

namespace spk::test {
namespace {

// Without a default, so that a new role does not compile until it has a trial.
std::string TryKernel(Random& random, const MoveKernel& kernel) {
  switch (RoleOf(kernel)) {
    case MoveRole::kRows:
    case MoveRole::kLongRows:
    case MoveRole::kStreamedRows:
      return TryRows(random, kernel);
    case MoveRole::kFill:
      return TryFill(random, kernel);
    case MoveRole::kPad:
      return TryPad(random, kernel);
    case MoveRole::kShuffle:
    case MoveRole::kJoin:
      return TryShuffle(random, kernel);
    case MoveRole::kUnits:
    case MoveRole::kStreamedUnits:
      return TryUnits(random, kernel);
    case MoveRole::kTranspose:
    case MoveRole::kTransposeAlongTarget:
    case MoveRole::kStreamedTranspose:
      return TrySquares(random, kernel);
    case MoveRole::kZip2:
    case MoveRole::kZip3:
    case MoveRole::kZip4:
    case MoveRole::kUnzip2:
    case MoveRole::kUnzip3:
    case MoveRole::kUnzip4:
      return TryChannels(random, kernel);
    case MoveRole::kCount:
      break;
  }
  return "it has no role";
}

TEST_P(MoveKernelTest, EachKernelKeepsItsContract) {
  ASSERT_NE(list().begin, list().end);
  for (const MoveKernel* kernel = list().begin; kernel != list().end; ++kernel) {
    // A kernel for any unit has the most branches.
    const size_t trials = RoleOf(*kernel) == MoveRole::kLongRows ? 50
                          : UnitOf(*kernel) == 0                 ? 3000
                                                                 : 300;
    Try(kernel->name + Named({{"unit", UnitOf(*kernel)}}), trials,
        [&](Random& random) { return TryKernel(random, *kernel); });
  }
}

}  // namespace
}  // namespace spk::test
