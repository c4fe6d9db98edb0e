#include <cstring>

#include "src/planners/convert/converter.h"
#include "src/planners/row_mover.h"

namespace spk {
namespace {

// What NULL scales and zero points stand for.
struct Defaults {
  constexpr Defaults() : values() {
    for (float& scale : values[0]) scale = 1;
  }
  float values[2][kWidestConvertBlock];
};
constexpr Defaults kDefaults;

}  // namespace

ScalingValues ValuesOf(const void* array, size_t member, ptrdiff_t offset) {
  if (array == nullptr) return {reinterpret_cast<const uint8_t*>(kDefaults.values[member]), 0};
  return {static_cast<const uint8_t*>(array) + offset, SIZE_MAX};
}

ConverterTask::ConverterTask(const Converter& plan, ScalingArrays scalings,
                             const ptrdiff_t (&table_offsets)[2], uint8_t* scratch,
                             bool is_in_place)
    : plan_(plan),
      scalings_(scalings),
      scratch_(scratch),
      // Of two steps, the first reads all of a strip before the second writes.
      stages_source_(plan.operands_[Converter::kSource].is_staged ||
                     (is_in_place && (plan.step_count_ == 1 || plan.look_up_ != nullptr))) {
  staged_[0].rows = staged_[1].rows = 0;
  if (plan.is_padded_) std::memset(scratch, 0, plan.scratch_bytes_);
  if (plan.look_up_ == nullptr) return;
  uint8_t* table = scratch + plan.table_area_;
  uint8_t* every_byte = table + Converter::kTableBytes;
  for (size_t i = 0; i < Converter::kTableBytes; ++i) every_byte[i] = static_cast<uint8_t>(i);
  RunSteps(every_byte, table, kOnce,
           {Converter::kTableBytes, 1, {table_offsets[0], table_offsets[1]}});
}

void ConverterTask::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end,
                        ptrdiff_t input_scaling, ptrdiff_t output_scaling) {
  source += plan_.starts_[Converter::kSource];
  target += plan_.starts_[Converter::kTarget];
  input_scaling += plan_.starts_[Converter::kInputScaling];
  output_scaling += plan_.starts_[Converter::kOutputScaling];
  TileCursor tile(plan_.strips_, begin);
  TileCursor twin(plan_.twin_strips_, begin);
  for (size_t left = end - begin; left != 0; --left, tile.Next(), twin.Next()) {
    const uint8_t* from = source + tile.source();
    uint8_t* to = target + tile.target();
    Strip strip = {tile.Steps(Converter::kColumns),
                   tile.Steps(Converter::kRows),
                   {input_scaling + twin.source(), output_scaling + twin.target()}};
    if (plan_.has_any_length_ && !stages_source_) {
      size_t twins_left = left;
      twin.JoinAlong(Converter::kColumns, twins_left);
      strip.columns = tile.JoinAlong(Converter::kColumns, left);
    }
    RunStrip(from, to, strip);
  }
}

void ConverterTask::RunStrip(const uint8_t* source, uint8_t* target, const Strip& strip) {
  const Converter::Operand& from = plan_.operands_[Converter::kSource];
  const Converter::Operand& to = plan_.operands_[Converter::kTarget];
  Loop rows = {strip.rows, from.row_stride, to.row_stride};
  if (stages_source_) {
    Copy(source, scratch_ + from.area, from, strip, true);
    source = scratch_ + from.area;
    rows.source = Signed(strip.columns * from.size);
  }
  uint8_t* results = to.is_staged ? scratch_ + to.area : target;
  if (to.is_staged) rows.target = Signed(strip.columns * to.size);

  if (plan_.look_up_ != nullptr) {
    const bool joins = plan_.steps_[0].joins_rows;
    plan_.look_up_->run(source, results,
                        {strip.columns * (joins ? strip.rows : 1),
                         joins ? kOnce : rows,
                         {},
                         {},
                         0,
                         SIZE_MAX,
                         scratch_ + plan_.table_area_});
  } else {
    RunSteps(source, results, rows, strip);
  }
  if (to.is_staged) Copy(results, target, to, strip, false);
}

void ConverterTask::RunSteps(const uint8_t* source, uint8_t* target, const Loop& rows,
                             const Strip& strip) {
  uint8_t* pivot = scratch_ + plan_.pivot_area_;
  const ptrdiff_t pivot_stride = Signed(strip.columns * ConvertRecipe::kPivotBytes);
  for (size_t i = 0; i < plan_.step_count_; ++i) {
    const Converter::Step& step = plan_.steps_[i];
    const bool is_last = i + 1 == plan_.step_count_;
    ConvertRows work;
    work.columns = strip.columns;
    work.rows = {rows.count, i == 0 ? rows.source : pivot_stride,
                 is_last ? rows.target : pivot_stride};
    work.scaling_stride = 0;
    work.period = plan_.period_;
    if (step.joins_rows) {
      work.columns = std::max(strip.columns * strip.rows, kNarrowestConvertBlock);
      work.rows.count = 1;
    }
    if (step.scaling != Converter::kOperands) {
      SetScaling(step.scaling - Converter::kInputScaling, strip, work);
    }
    step.kernel->run(i == 0 ? source : pivot, is_last ? target : pivot, work);
  }
}

void ConverterTask::SetScaling(size_t side, const Strip& strip, ConvertRows& work) {
  const Converter::Operand& operand = plan_.operands_[Converter::kInputScaling + side];
  Strip& staged = staged_[side];
  const bool is_periodic = plan_.is_periodic_[side];
  const bool is_stale =
      operand.is_staged &&
      (staged.rows == 0 || staged.scalings[side] != strip.scalings[side] ||
       (!is_periodic && (staged.rows < strip.rows || staged.columns != strip.columns)));
  if (is_stale) staged = strip;
  work.scaling_stride = operand.is_staged && !is_periodic ? Signed(strip.columns * sizeof(float))
                                                          : operand.row_stride;
  for (size_t i = 0; i < 2; ++i) {
    ScalingValues& values = i == 0 ? work.scales : work.zero_points;
    const void* array = scalings_[2 * side + i];
    values = ValuesOf(array, i, strip.scalings[side]);
    if (array == nullptr || !operand.is_staged) continue;
    uint8_t* area = scratch_ + operand.area + i * plan_.staged_values_ * sizeof(float);
    if (is_stale && is_periodic) StagePeriod(values.first, side, area);
    if (is_stale && !is_periodic) Copy(values.first, area, operand, strip, true);
    values.first = area;
  }
}

void ConverterTask::StagePeriod(const uint8_t* values, size_t side, uint8_t* period) const {
  Loop loops[Converter::kMostPatternLoops];
  ptrdiff_t dense = sizeof(float);
  for (size_t i = 0; i < Converter::kMostPatternLoops; dense *= Signed(loops[i++].count)) {
    const Loop& loop = i < plan_.pattern_depth_ ? plan_.pattern_loops_[i] : kOnce;
    loops[i] = {loop.count, side == 0 ? loop.source : loop.target, dense};
  }
  const RowsFn copy = plan_.cpu_->rows->run.rows;
  for (ptrdiff_t outer = 0; outer < Signed(loops[3].count); ++outer) {
    for (ptrdiff_t inner = 0; inner < Signed(loops[2].count); ++inner) {
      copy(values + outer * loops[3].source + inner * loops[2].source,
           period + outer * loops[3].target + inner * loops[2].target, sizeof(float), loops[0],
           loops[1]);
    }
  }
  const size_t bytes = (plan_.period_ + kWidestConvertBlock) * sizeof(float);
  for (size_t done = dense; done < bytes; done *= 2) {
    std::memcpy(period + done, period, std::min(done, bytes - done));
  }
}

// Between an operand and a dense strip in the scratch.
void ConverterTask::Copy(const uint8_t* source, uint8_t* target, const Converter::Operand& operand,
                         const Strip& strip, bool to_scratch) const {
  const auto loop = [&](size_t count, ptrdiff_t outside, size_t inside) {
    return to_scratch ? Loop{count, outside, Signed(inside)} : Loop{count, Signed(inside), outside};
  };
  const size_t row_bytes = strip.columns * operand.size;
  const Loop columns = loop(strip.columns, operand.column_stride, operand.size);
  const Loop rows = loop(strip.rows, operand.row_stride, row_bytes);
  const RowMover mover = {plan_.cpu_, false};
  if (operand.column_stride == Signed(operand.size)) {
    mover.Move(source, target, row_bytes, rows, kOnce);
  } else if (strip.columns < kNarrowestConvertBlock && strip.rows > strip.columns) {
    mover.Move(source, target, operand.size, rows, columns);
  } else {
    mover.Move(source, target, operand.size, columns, rows);
  }
}

}  // namespace spk
