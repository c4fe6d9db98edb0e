#include "src/planners/copy_plan.h"

#include <algorithm>

#include "src/base/arithmetic.h"

namespace spk {
namespace {

// Larger units fill cache lines and vectors by themselves.
constexpr size_t kMaxTransposedUnit = 2 * kCacheLine - 1;
// From memory, even these are too short to be read one here and one there.
constexpr size_t kMaxUncachedUnit = 16 * kCacheLine;
constexpr size_t kMaxShuffledUnit = kLaneBytes;

size_t LargestTransposedUnit(const Cpu& cpu, size_t bytes) {
  return bytes >= cpu.uncached_bytes ? kMaxUncachedUnit : kMaxTransposedUnit;
}

}  // namespace

size_t CopyPlan::FindCrossingLoop(const Cpu& cpu, const Nest& nest, size_t bytes) {
  const size_t limit = LargestTransposedUnit(cpu, bytes);
  size_t found = 0;
  for (size_t i = 1; i < nest.depth; ++i) {
    const size_t stride = Magnitude(nest.loops[i].source);
    if (stride != 0 && stride <= limit && stride < Magnitude(nest.loops[found].source)) found = i;
  }
  return found;
}

void CopyPlan::PlanTiles(const Cpu& cpu, size_t bytes, TableArena& arena) {
  if (nest_.unit > LargestTransposedUnit(cpu, bytes) || bytes < kMinUnitsForTables * nest_.unit) {
    rows_.Plan(cpu, nest_, bytes);
    method_ = kRows;
  } else {
    method_ = PlanWithTables(cpu, bytes, arena);
  }
  tiles_ = method_ == kRows ? rows_.tiles() : transpose_.tiles();
}

CopyPlan::Method CopyPlan::PlanWithTables(const Cpu& cpu, size_t bytes, TableArena& arena) {
  const size_t across = FindCrossingLoop(cpu, nest_, bytes);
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
    return kRows;
  }
  // A shuffle needs the target in order, and a transpose the source.
  const bool backward = nest_.loops[across].source < 0;
  if (backward) nest_.Reverse(across);
  transpose_.Plan(cpu, nest_, bytes, across, TransposePlan::kOneBuffer, arena);
  if (may_shuffle) {
    if (backward) nest_.Reverse(across);
    if (rows_.PlanShuffle(cpu, nest_, bytes, across, transpose_.Cost(), arena)) return kRows;
    if (backward) nest_.Reverse(across);
  }
  return kTranspose;
}

void CopyPlan::Describe(Text& text) const {
  if (method_ == kOneCall) {
    text.Append("rows");
  } else if (method_ == kTranspose) {
    transpose_.Describe(text);
  } else {
    rows_.Describe(text);
  }
  text.Append("; ");
  nest_.Describe(text);
}

}  // namespace spk
