#include "src/planners/copy_plan.h"

#include <algorithm>

#include "src/arithmetic.h"

namespace spk {
namespace {

// Fewer units are copied in less time than a table takes to make.
constexpr size_t kMinUnitsForTables = 96;
// Larger units fill cache lines and vectors by themselves.
constexpr size_t kMaxTransposedUnit = 2 * kCacheLine - 1;
constexpr size_t kMaxShuffledUnit = 2 * kLaneBytes - 1;

}  // namespace

size_t CopyPlan::FindCrossingLoop(const Nest& nest) {
  size_t found = 0;
  for (size_t i = 1; i < nest.depth; ++i) {
    const size_t stride = Magnitude(nest.loops[i].source);
    if (stride != 0 && stride <= kMaxTransposedUnit && stride < Magnitude(nest.loops[found].source))
      found = i;
  }
  return found;
}

void CopyPlan::Plan(const Cpu& cpu, TableArena& arena) {
  nest_.FoldUnit();
  const size_t bytes = nest_.Bytes();
  touched_bytes_ = bytes;
  transposes_ = false;
  if (nest_.unit > kMaxTransposedUnit || bytes < kMinUnitsForTables * nest_.unit) {
    rows_.Plan(cpu, nest_, bytes);
  } else {
    PlanWithTables(cpu, bytes, arena);
  }
}

void CopyPlan::PlanWithTables(const Cpu& cpu, size_t bytes, TableArena& arena) {
  const size_t across = FindCrossingLoop(nest_);
  const size_t spacing =
      std::max(Magnitude(nest_.loops[across].source), Magnitude(nest_.loops[0].target));
  if (spacing > nest_.unit && nest_.unit < kCacheLine &&
      !CheckedMultiply(bytes / nest_.unit, std::min(spacing, kCacheLine), &touched_bytes_)) {
    touched_bytes_ = kMaxSize;
  }

  const bool may_shuffle = bytes >= kMinShuffledBytes && nest_.unit <= kMaxShuffledUnit;
  if (across == 0) {
    if (!may_shuffle || !rows_.PlanShuffle(cpu, nest_, bytes, 0, RowPlan::Cost(nest_), arena)) {
      rows_.Plan(cpu, nest_, bytes);
    }
    return;
  }
  // A shuffle needs the target in order, and a transpose the source.
  const bool backward = nest_.loops[across].source < 0;
  if (backward) nest_.Reverse(across);
  transpose_.Plan(cpu, nest_, bytes, across, arena);
  if (may_shuffle) {
    if (backward) nest_.Reverse(across);
    if (rows_.PlanShuffle(cpu, nest_, bytes, across, transpose_.Cost(), arena)) return;
    if (backward) nest_.Reverse(across);
  }
  transposes_ = true;
}

void CopyPlan::Describe(Text& text) const {
  if (transposes_) {
    transpose_.Describe(text);
  } else {
    rows_.Describe(text);
  }
  text.Append("; ");
  nest_.Describe(text);
}

}  // namespace spk
