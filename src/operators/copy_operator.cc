#include "src/operators/copy_operator.h"

#include <algorithm>

namespace spk {
namespace {

const CopyOperator& AsCopy(const spk_operator& op) { return static_cast<const CopyOperator&>(op); }

void Describe(const spk_operator& op, Text& text) { AsCopy(op).copy.Describe(text); }

// Whether the innermost `depth` loops of a target reach a byte of themselves moved by `distance`.
// Each stride steps past the loops inside it, so only two of its multiples can come near.
// NOLINTNEXTLINE(misc-no-recursion): once for each loop
bool MeetsItself(const Nest& nest, size_t depth, size_t distance) {
  size_t reach = nest.unit;
  for (size_t i = 0; i < depth; ++i) reach += (nest.loops[i].count - 1) * nest.loops[i].target;
  if (distance >= reach) return false;
  if (depth == 0) return true;
  const Loop& loop = nest.loops[depth - 1];
  const size_t stride = loop.target;
  const size_t steps = distance / stride;
  return MeetsItself(nest, depth - 1, distance % stride) ||
         (steps + 1 < loop.count && MeetsItself(nest, depth - 1, stride - distance % stride));
}

// A contiguous copy may be in place. Two windows of one buffer may interleave, if their strides are
// equal.
Overlap JudgeOverlap(const spk_operator& op, ptrdiff_t distance) {
  const Nest& nest = AsCopy(op).copy.nest();
  const auto shift =
      Signed(static_cast<size_t>(distance) + nest.target_offset - nest.source_offset);
  if (nest.depth == 0) return shift == 0 ? Overlap::kAlreadyInPlace : Overlap::kRefused;
  const bool are_windows = std::all_of(nest.loops, nest.loops + nest.depth,
                                       [](const Loop& loop) { return loop.source == loop.target; });
  return are_windows && !MeetsItself(nest, nest.depth, Magnitude(shift)) ? Overlap::kHarmless
                                                                         : Overlap::kRefused;
}

constexpr Engine kCopyEngine = {[](spk_operator& op, size_t begin, size_t end) {
                                  AsCopy(op).copy.Run(op.input, op.output, begin, end);
                                },
                                Describe, nullptr, JudgeOverlap};

constexpr Engine kFillEngine = {[](spk_operator& op, size_t begin, size_t end) {
                                  AsCopy(op).copy.Run(AsCopy(op).value, op.output, begin, end);
                                },
                                Describe};

}  // namespace

void CopyOperator::PlanCopy(const spk_view& view) {
  const size_t bytes = NestFromView(view, element_size, 0, &copy.nest());
  SetOutput(view.rank, view.shape, bytes);
  if (bytes != 0) PlanNest(bytes);
}

void CopyOperator::PlanNest(size_t bytes) {
  copy.Plan(*cpu, bytes, arena);
  SetWork(kCopyEngine, copy.tiles(), copy.touched_bytes());
}

void CopyOperator::PlanFill(size_t bytes) {
  copy.nest().Reset(element_size);
  copy.nest().Wrap({bytes / element_size, 0, Signed(element_size)});
  copy.Plan(*cpu, bytes, arena);
  SetWork(kFillEngine, copy.tiles(), bytes);
}

}  // namespace spk
