// The reference for the kernels that move data: a plain list of what should go where.
#ifndef STRIDEPACK_TEST_INTERNAL_MOVES_H_
#define STRIDEPACK_TEST_INTERNAL_MOVES_H_

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "test/internal/harness.h"

namespace spk::test {

// Instantiated in moves.cc.
using MoveKernelTest = ListTest<MoveKernels>;

// Offsets count from the pointers that the kernel is given.
class Moves {
 public:
  explicit Moves(size_t target_alignment = 1) : target_alignment_(target_alignment) {}

  void Copy(ptrdiff_t source, ptrdiff_t target, size_t bytes);
  void Set(ptrdiff_t target, uint8_t value);

  // What a contract allows beyond that.
  void MayRead(ptrdiff_t source, size_t bytes) { source_.Add(source, bytes); }
  void MayWrite(ptrdiff_t target, size_t bytes);

  // Runs a kernel on operands that end where the list does. Every other byte must stay as it was.
  // `arguments` go into the description of a fault.
  std::string Check(Random& random, const std::function<void(const uint8_t*, uint8_t*)>& kernel,
                    const std::function<std::string()>& arguments) const;

 private:
  struct Run {
    ptrdiff_t source;
    ptrdiff_t target;
    size_t bytes;
  };
  struct Constant {
    ptrdiff_t target;
    uint8_t value;
  };

  size_t target_alignment_;
  std::vector<Run> copies_;
  std::vector<Constant> constants_;
  std::vector<Run> spills_;
  Reach source_;
  Reach target_;
};

struct Loops {
  Loop inner;
  Loop outer;

  // Calls visit(source, target) with the offsets of each step.
  void ForEach(const std::function<void(ptrdiff_t, ptrdiff_t)>& visit) const;
  std::string ToString() const;
};

// Steps may share their sources, but not their targets.
Loops RandomLoops(Random& random, size_t source_bytes, size_t target_bytes);
// The same around a given inner loop.
Loop RandomOuterLoop(Random& random, size_t count, const Loop& inner, size_t source_bytes,
                     size_t target_bytes);

// Such as " unit=3 rows=8".
std::string Named(std::initializer_list<std::pair<const char*, int64_t>> values);

// One random case of a kernel of that role. Each returns the fault, or "".
std::string TryRows(Random& random, const MoveKernel& kernel);
std::string TryFill(Random& random, const MoveKernel& kernel);
std::string TryPad(Random& random, const MoveKernel& kernel);
std::string TryShuffle(Random& random, const MoveKernel& kernel);
std::string TryUnits(Random& random, const MoveKernel& kernel);
std::string TrySquares(Random& random, const MoveKernel& kernel);
std::string TryChannels(Random& random, const MoveKernel& kernel);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_INTERNAL_MOVES_H_
