#include "src/planners/convert/converter.h"

#include <cassert>
#include <utility>

#include "src/planners/row_mover.h"

namespace spk {

void Converter::Plan(const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest,
                     size_t scratch_bytes, bool may_look_up, bool may_be_in_place) {
  cpu_ = &cpu;
  if (nest.depth() == 0) {
    nest.data.loops[nest.data.depth++] = {1, Signed(recipe.source_size),
                                          Signed(recipe.target_size)};
    nest.twin.loops[nest.twin.depth++] = kOnce;
  }
  JoinShortLoops(nest, recipe, scratch_bytes);
  const size_t skipped = ChooseRows(nest);
  const Loop columns = nest.data.loops[0];
  const Loop rows = nest.data.loops[1];
  const Loop* twins = nest.twin.loops;
  operands_[kSource] = {columns.source, rows.source, recipe.source_size, false, 0};
  operands_[kTarget] = {columns.target, rows.target, recipe.target_size, false, 0};
  operands_[kInputScaling] = {twins[0].source, twins[1].source, sizeof(float), false, 0};
  operands_[kOutputScaling] = {twins[0].target, twins[1].target, sizeof(float), false, 0};
  starts_[kSource] = nest.data.source_offset;
  starts_[kTarget] = nest.data.target_offset;
  starts_[kInputScaling] = nest.twin.source_offset;
  starts_[kOutputScaling] = nest.twin.target_offset;
  step_count_ = recipe.step_count;
  const bool is_flat = ChooseOperands(columns, rows);

  look_up_ = nullptr;
  if (may_look_up) {
    look_up_ =
        Select(recipe.kernels, ConvertKey(ConvertRole::kLookUp, spk_datatype_u8, spk_datatype_u8),
               {SIZE_MAX, is_flat ? columns.count * rows.count : columns.count});
  }
  const size_t whole_rows = CutStrips(nest, skipped, scratch_bytes, may_be_in_place);

  for (size_t i = 0; i < step_count_; ++i) {
    ConvertRecipe::Step wanted = recipe.steps[i];
    Step& step = steps_[i];
    step.scaling = wanted.role == ConvertRole::kDequantizeRows ? kInputScaling
                   : wanted.role == ConvertRole::kQuantizeRows ? kOutputScaling
                                                               : kOperands;
    const auto is_dense = [&](OperandName name) {
      return operands_[name].is_staged || operands_[name].IsDense(columns.count, rows.count);
    };
    step.joins_rows =
        is_flat || (look_up_ == nullptr && (i != 0 || is_dense(kSource)) &&
                    (i + 1 != step_count_ || is_dense(kTarget)) &&
                    (step.scaling == kOperands ||
                     (operands_[step.scaling].IsConstant() && !operands_[step.scaling].is_staged)));
    if (step.scaling != kOperands &&
        (operands_[step.scaling].is_staged || operands_[step.scaling].column_stride != 0)) {
      wanted.role = step.scaling == kInputScaling ? ConvertRole::kDequantizeColumns
                                                  : ConvertRole::kQuantizeColumns;
    }
    const size_t least = columns.count * (step.joins_rows ? whole_rows : 1);
    step.kernel = Select(recipe.kernels, ConvertKey(wanted.role, wanted.from, wanted.to),
                         {SIZE_MAX, std::max(least, kNarrowestConvertBlock)});
  }
}

void Converter::JoinShortLoops(TwinNest& nest, const ConvertRecipe& recipe, size_t scratch_bytes) {
  period_ = SIZE_MAX;
  is_periodic_[0] = is_periodic_[1] = false;
  const Loop* loops = nest.data.loops;
  const Loop* twins = nest.twin.loops;
  if (nest.depth() < 2 || loops[0].count >= 2 * kWidestConvertBlock ||
      loops[0].source != Signed(recipe.source_size) ||
      loops[0].target != Signed(recipe.target_size)) {
    return;
  }
  // Each scaling may have a quarter of the scratch.
  const size_t longest = scratch_bytes / 4 / (2 * sizeof(float)) - kWidestConvertBlock;
  size_t joined = 0;
  size_t columns = 1;
  size_t depth = 0;
  size_t length = 1;
  for (; joined < nest.depth() && (joined == 0 || Continues(loops[joined - 1], loops[joined]));
       ++joined) {
    if (twins[joined].source != 0 || twins[joined].target != 0) {
      if (columns * loops[joined].count > longest || joined >= kMostPatternLoops) break;
      depth = joined + 1;
      length = columns * loops[joined].count;
    }
    columns *= loops[joined].count;
  }
  // The pattern must be used often before another is staged.
  size_t reuses = columns / length;
  for (size_t i = joined; i < nest.depth() && twins[i].source == 0 && twins[i].target == 0; ++i) {
    reuses *= loops[i].count;
  }
  if (joined < 2 || columns < kNarrowestConvertBlock || reuses < 8) return;

  pattern_depth_ = depth;
  for (size_t i = 0; i < depth; ++i) {
    pattern_loops_[i] = twins[i];
    is_periodic_[0] |= twins[i].source != 0;
    is_periodic_[1] |= twins[i].target != 0;
  }
  // Whole vectors, if there is the room, so that their loads stay aligned.
  period_ = length * (kNarrowestConvertBlock >> __builtin_ctzl(length | kNarrowestConvertBlock));
  if (period_ > longest) period_ = length;
  period_ *= DivideRoundingUp(kWidestConvertBlock, period_);
  nest.data.loops[0].count = columns;
  nest.twin.loops[0] = {columns, 0, 0};
  for (Nest* half : {&nest.data, &nest.twin}) {
    half->depth =
        std::copy(half->loops + joined, half->loops + half->depth, half->loops + 1) - half->loops;
  }
}

// Makes loop 1 that of the rows, which may be a loop of 1. A strip of a few elements would not
// outweigh its calls, so a longer loop may take that place. Returns the loops that it has passed.
size_t Converter::ChooseRows(TwinNest& nest) const {
  constexpr size_t kEnoughElements = 512;
  constexpr size_t kMostSkippedSteps = 32;
  const Loop* loops = nest.data.loops;
  const Loop* twins = nest.twin.loops;
  size_t chosen = nest.depth();
  size_t rows = 1;
  for (size_t i = 1, steps = 1; i < nest.depth() && steps <= kMostSkippedSteps;
       steps *= loops[i++].count) {
    const bool keeps_pattern =
        (!is_periodic_[0] || twins[i].source == 0) && (!is_periodic_[1] || twins[i].target == 0);
    if (!keeps_pattern) break;
    if (loops[i].count >= 2 * rows) {
      chosen = i;
      rows = loops[i].count;
    }
    if (loops[0].count * rows >= kEnoughElements) break;
  }
  const bool has_rows = chosen != nest.depth();
  if (!has_rows) nest.data.loops[nest.data.depth++] = nest.twin.loops[nest.twin.depth++] = kOnce;
  for (size_t i = chosen; i > 1; --i) nest.Swap(i, i - 1);
  return has_rows ? chosen - 1 : 0;
}

// Returns whether a strip is flat: one row to the kernels, since its own rows are too short.
bool Converter::ChooseOperands(const Loop& columns, const Loop& rows) {
  const bool is_flat = columns.count < kNarrowestConvertBlock;
  is_padded_ = columns.count * rows.count < kNarrowestConvertBlock;
  for (size_t name = 0; name < kOperands; ++name) {
    Operand& operand = operands_[name];
    const bool is_scaling = name >= kInputScaling;
    if (is_scaling && (is_flat ? operand.IsConstant() : operand.column_stride == 0)) {
      operand.is_staged = is_periodic_[name - kInputScaling];
    } else {
      operand.is_staged = is_padded_ || !operand.IsDense(columns.count, is_flat ? rows.count : 1);
    }
  }
  return is_flat;
}

// Returns a number of rows that every strip has, or that holds the widest block.
size_t Converter::CutStrips(const TwinNest& nest, size_t skipped, size_t scratch_bytes,
                            bool may_be_in_place) {
  scratch_bytes_ = 0;
  const auto take = [&](size_t bytes) { return (scratch_bytes_ += bytes) - bytes; };
  // First what does not grow with a strip. A table is made from every byte, through a pivot.
  size_t sizes[kOperands] = {};  // that each element of a strip takes
  size_t pivot_size = step_count_ > 1 ? ConvertRecipe::kPivotBytes : 0;
  if (look_up_ != nullptr) {
    table_area_ = take(2 * kTableBytes);
    pivot_area_ = take(kTableBytes * std::exchange(pivot_size, 0));
  }
  size_t element_bytes = pivot_size;
  for (size_t name = 0; name < kOperands; ++name) {
    Operand& operand = operands_[name];
    if (!operand.is_staged) continue;
    if (name >= kInputScaling && period_ != SIZE_MAX) {
      staged_values_ = RoundUp(period_ + kWidestConvertBlock, kNarrowestConvertBlock);
      operand.area = take(2 * sizeof(float) * staged_values_);
    } else {
      element_bytes += sizes[name] = name >= kInputScaling ? 2 * operand.size : operand.size;
    }
  }
  has_any_length_ = element_bytes == 0;
  // What is staged in every run should stay in the L1 cache.
  constexpr size_t kMostStaged = 2048;
  size_t capacity = element_bytes != 0
                        ? kMostStaged
                        : kOnePassTileBytes / 2 >> __builtin_ctzl(operands_[kSource].size);
  if (may_be_in_place && sizes[kSource] == 0)
    element_bytes += sizes[kSource] = operands_[kSource].size;

  const Loop& columns = nest.data.loops[0];
  const Loop& rows = nest.data.loops[1];
  size_t least_rows = rows.count;
  if (columns.count * rows.count > kWidestConvertBlock) {
    // The last strip may be longer by the widest block.
    const size_t room = (scratch_bytes - scratch_bytes_) / std::max<size_t>(element_bytes, 1);
    if (element_bytes != 0)
      capacity = std::min(capacity, (room / kWidestConvertBlock - 1) * kWidestConvertBlock);
    if (period_ != SIZE_MAX) capacity -= capacity % period_;
    least_rows = DivideRoundingUp(kWidestConvertBlock, columns.count);
  }
  const auto cut = [&](Tiling& tiling, const Nest& loops) {
    tiling.Reset();
    tiling.Cut(kColumns, loops.loops[0], capacity, kWidestConvertBlock);
    for (size_t i = 0; i < skipped; ++i) tiling.Walk(loops.loops[2 + i]);
    tiling.Cut(kRows, loops.loops[1], StepsWithin(capacity, columns.count, rows.count), least_rows);
    tiling.WalkFrom(loops, 2 + skipped);
  };
  cut(strips_, nest.data);
  cut(twin_strips_, nest.twin);

  const size_t elements =
      RoundUp(strips_.MostSteps(kColumns) * strips_.MostSteps(kRows), kWidestConvertBlock);
  if (period_ == SIZE_MAX) staged_values_ = elements;
  for (size_t name = 0; name < kOperands; ++name) {
    if (sizes[name] != 0) operands_[name].area = take(sizes[name] * elements);
  }
  if (look_up_ == nullptr) pivot_area_ = take(pivot_size * elements);
  assert(scratch_bytes_ <= scratch_bytes);
  return std::min(least_rows, rows.count);
}

void DescribeKernel(const ConvertKernel& kernel, Text& text) {
  text.Append("%s/%s %s to %s", kernel.name, kernel.isa,
              NameOf(static_cast<spk_datatype>(kernel.from)),
              NameOf(static_cast<spk_datatype>(kernel.to)));
}

void Converter::Describe(Text& text) const {
  if (operands_[kSource].is_staged) text.Append("%s/%s, then ", cpu_->rows->name, cpu_->rows->isa);
  for (size_t i = 0; i < (look_up_ != nullptr ? 1 : step_count_); ++i) {
    if (i != 0) text.Append(", then ");
    DescribeKernel(*(look_up_ != nullptr ? look_up_ : steps_[i].kernel), text);
  }
  text.Append(" on %zux%zu", strips_.MostSteps(kRows), strips_.MostSteps(kColumns));
  if (operands_[kTarget].is_staged) text.Append(", then %s/%s", cpu_->rows->name, cpu_->rows->isa);
}

}  // namespace spk
