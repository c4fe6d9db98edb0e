#include "src/operators/copy_operator.h"

#include "src/planners/copy/shift.h"

namespace spk {
namespace {

const CopyOperator& AsCopy(const spk_operator& op) { return static_cast<const CopyOperator&>(op); }

void Describe(const spk_operator& op, Text& text) { AsCopy(op).copy.Describe(text); }

// A contiguous copy may be in place, and two views with equal strides may interleave.
Overlap JudgeOverlap(const spk_operator& op, ptrdiff_t distance) {
  const Nest& nest = AsCopy(op).copy.nest();
  const auto shift =
      Signed(static_cast<size_t>(distance) + nest.target_offset - nest.source_offset);
  if (!nest.HasEqualStrides()) return Overlap::kRefused;
  if (shift == 0) return Overlap::kInPlace;
  if (!ViewsMeet(nest, Magnitude(shift))) return Overlap::kNone;
  return AsCopy(op).may_shift ? Overlap::kShift : Overlap::kRefused;
}

void RunCopy(const spk_operator& op, const Buffers& buffers, const Threads& threads) {
  const CopyPlan& copy = AsCopy(op).copy;
  if (buffers.overlap == Overlap::kNone) {
    copy.Run(buffers.input(), buffers.output(), threads);
  } else if (buffers.overlap == Overlap::kShift) {
    Shift(*op.cpu, copy.nest(), buffers.input(), buffers.output(), threads);
  }
}

void RunFill(const spk_operator& op, const Buffers& buffers, const Threads& threads) {
  AsCopy(op).copy.Run(AsCopy(op).value, buffers.output(), threads);
}

constexpr Engine kCopyEngine = {RunCopy, Describe, JudgeOverlap};
constexpr Engine kFillEngine = {RunFill, Describe};

}  // namespace

void CopyOperator::PlanCopy(const spk_view& view) {
  const size_t bytes = NestFromView(view, element_size, 0, &copy.nest());
  SetOutput(view.rank, view.shape, bytes);
  if (bytes != 0) PlanNest(bytes);
}

void CopyOperator::PlanNest(size_t bytes) {
  input_span = copy.nest().SourceSpan();
  if (!defers_plan) copy.Plan(*cpu, bytes, arena);
  engine = &kCopyEngine;
}

void CopyOperator::PlanFill(size_t bytes) {
  copy.nest().Reset(element_size);
  copy.nest().Wrap({bytes / element_size, 0, Signed(element_size)});
  copy.Plan(*cpu, bytes, arena);
  engine = &kFillEngine;
}

}  // namespace spk
