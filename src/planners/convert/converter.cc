#include "src/planners/convert/converter.h"

#include <cassert>

#include "src/planners/row_mover.h"

namespace spk {
namespace {

// Makes one row of the channels and pixels of a crop, whose scalings differ only by channel.
// Returns the channels, or 0 if the nest is not like that.
size_t JoinPixels(TwinNest& nest, const ConvertRecipe& recipe) {
  if (nest.depth() < 3) return 0;
  const Loop* loops = nest.data.loops;
  const Loop* twins = nest.twin.loops;
  const size_t channels = loops[0].count;
  const size_t columns = channels * loops[1].count;
  if (channels >= kNarrowestConvertBlock || columns < kNarrowestConvertBlock ||
      columns >= Converter::kLeastCapacity + kWidestConvertBlock ||
      loops[0].source != Signed(recipe.source_size) ||
      loops[0].target != Signed(recipe.target_size) || !Continues(loops[0], loops[1]) ||
      (twins[1].source | twins[1].target | twins[2].source | twins[2].target) != 0) {
    return 0;
  }
  for (Nest* half : {&nest.data, &nest.twin}) {
    half->loops[0].count = columns;
    std::copy(half->loops + 2, half->loops + half->depth, half->loops + 1);
    --half->depth;
  }
  return channels;
}

// A strip of a few elements would not outweigh its calls, so its rows become the longest loop.
void ChooseRows(TwinNest& nest) {
  const Loop* loops = nest.data.loops;
  if (nest.depth() < 3 || loops[0].count * loops[1].count >= kWidestConvertBlock) return;
  size_t longest = 1;
  for (size_t i = 2; i < nest.depth(); ++i) {
    if (loops[i].count > loops[longest].count) longest = i;
  }
  nest.Swap(1, longest);
}

}  // namespace

void Converter::Plan(const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest,
                     size_t scratch_bytes, bool may_look_up, bool may_be_in_place) {
  cpu_ = &cpu;
  const size_t period = JoinPixels(nest, recipe);
  if (period == 0) ChooseRows(nest);
  const Loop columns = nest.depth() != 0
                           ? nest.data.loops[0]
                           : Loop{1, Signed(recipe.source_size), Signed(recipe.target_size)};
  const Loop rows = nest.data.LoopOrOnce(1);
  const Loop twin_columns = nest.twin.LoopOrOnce(0);
  const Loop twin_rows = nest.twin.LoopOrOnce(1);
  operands_[kSource] = {columns.source, rows.source, recipe.source_size, false, 0, 0};
  operands_[kTarget] = {columns.target, rows.target, recipe.target_size, false, 0, 0};
  operands_[kInputScaling] = {
      twin_columns.source, twin_rows.source, sizeof(float), false, 0, period};
  operands_[kOutputScaling] = {
      twin_columns.target, twin_rows.target, sizeof(float), false, 0, period};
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
  const size_t whole_rows = CutStrips(nest, scratch_bytes, may_be_in_place);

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
                    (step.scaling == kOperands || operands_[step.scaling].IsConstant()));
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

// Returns whether a strip is flat: one row to the kernels, since its own rows are too short.
bool Converter::ChooseOperands(const Loop& columns, const Loop& rows) {
  const auto is_dense = [&](size_t name) {
    return operands_[name].IsDense(columns.count, rows.count);
  };
  // A scaling that is the same for all rows is staged only once.
  const bool is_flat =
      columns.count < kNarrowestConvertBlock ||
      (columns.count < 2 * kWidestConvertBlock && operands_[kInputScaling].period == 0 &&
       is_dense(kSource) && is_dense(kTarget) && operands_[kInputScaling].row_stride == 0 &&
       operands_[kOutputScaling].row_stride == 0);
  is_padded_ = columns.count * rows.count < kNarrowestConvertBlock;
  for (size_t name = 0; name < kOperands; ++name) {
    Operand& operand = operands_[name];
    const bool is_per_row =
        name >= kInputScaling && (is_flat ? operand.IsConstant() : operand.column_stride == 0);
    operand.is_staged = !is_per_row && (is_padded_ || operand.period != 0 ||
                                        !operand.IsDense(columns.count, is_flat ? rows.count : 1));
  }
  return is_flat;
}

// Returns a number of rows that every strip has, or that holds the widest block.
size_t Converter::CutStrips(const TwinNest& nest, size_t scratch_bytes, bool may_be_in_place) {
  const auto staged_size = [&](size_t name) {
    const Operand& operand = operands_[name];
    if (!operand.is_staged && (name != kSource || !may_be_in_place)) return size_t{0};
    return name >= kInputScaling ? 2 * operand.size : operand.size;
  };
  const size_t pivot_size = step_count_ > 1 && look_up_ == nullptr ? ConvertRecipe::kPivotBytes : 0;
  size_t element_bytes = pivot_size;
  for (size_t name = 0; name < kOperands; ++name) element_bytes += staged_size(name);
  // The table's bytes, every byte to make them from, and the pivot for those.
  const size_t table_bytes =
      look_up_ != nullptr ? kTableBytes * (2 + ConvertRecipe::kPivotBytes) : 0;

  // The last strip may be longer by the widest block, and an area is rounded up to as many.
  constexpr size_t kMostStaged = 2048;
  const Loop columns = nest.data.LoopOrOnce(0);
  const Loop rows = nest.data.LoopOrOnce(1);
  size_t capacity = kOnePassTileBytes >> __builtin_ctzl(operands_[kSource].size) >> 1;
  if (element_bytes != 0 && columns.count * rows.count > kWidestConvertBlock) {
    const size_t room = (scratch_bytes - table_bytes) / element_bytes / kWidestConvertBlock - 1;
    // Only the place that a run may need for itself does not have to fit the L1 cache well.
    const bool stages_always =
        element_bytes != staged_size(kSource) || operands_[kSource].is_staged;
    capacity = std::min(room * kWidestConvertBlock, stages_always ? kMostStaged : capacity);
  }
  const size_t least_rows = rows.count == 1 || columns.count >= kWidestConvertBlock
                                ? 1
                                : DivideRoundingUp(kWidestConvertBlock, columns.count);
  const auto cut = [&](Tiling& tiling, const Nest& loops) {
    tiling.Reset();
    tiling.Cut(kColumns, loops.LoopOrOnce(0), capacity, kWidestConvertBlock);
    tiling.Cut(kRows, loops.LoopOrOnce(1), StepsWithin(capacity, columns.count, rows.count),
               least_rows);
    tiling.WalkFrom(loops, 2);
  };
  cut(strips_, nest.data);
  cut(twin_strips_, nest.twin);

  strip_elements_ =
      RoundUp(strips_.MostSteps(kColumns) * strips_.MostSteps(kRows), kWidestConvertBlock);
  scratch_bytes_ = 0;
  const auto take = [&](size_t bytes) { return (scratch_bytes_ += bytes) - bytes; };
  for (size_t name = 0; name < kOperands; ++name) {
    operands_[name].area = take(staged_size(name) * strip_elements_);
  }
  table_area_ = take(look_up_ != nullptr ? 2 * kTableBytes : 0);
  pivot_area_ = take(look_up_ != nullptr ? kTableBytes * ConvertRecipe::kPivotBytes
                                         : pivot_size * strip_elements_);
  assert(scratch_bytes_ <= scratch_bytes);
  return std::min(least_rows, rows.count);
}

void Converter::Describe(Text& text) const {
  if (operands_[kSource].is_staged) text.Append("%s/%s, then ", cpu_->rows->name, cpu_->rows->isa);
  for (size_t i = 0; i < (look_up_ != nullptr ? 1 : step_count_); ++i) {
    const ConvertKernel& kernel = *(look_up_ != nullptr ? look_up_ : steps_[i].kernel);
    text.Append("%s%s/%s %s to %s", i != 0 ? ", then " : "", kernel.name, kernel.isa,
                NameOf(static_cast<spk_datatype>(kernel.from)),
                NameOf(static_cast<spk_datatype>(kernel.to)));
  }
  text.Append(" on %zux%zu", strips_.MostSteps(kRows), strips_.MostSteps(kColumns));
  if (operands_[kTarget].is_staged) text.Append(", then %s/%s", cpu_->rows->name, cpu_->rows->isa);
}

}  // namespace spk
