#include "src/planners/segments/pad_plan.h"

namespace spk {

void PadPlan::Plan(const Cpu& cpu, CopyPlan& body, TableArena& arena) {
  cpu_ = &cpu;
  body_ = &body;
  const size_t body_bytes = segments_.DescribeBody(&body.nest());
  const bool is_small = segments_.bytes() < SegmentPlan::kMinBytesForTables;
  if (is_small && segments_.constant() != nullptr) {
    method_ = kFillThenBody;
    return body.Plan(cpu, body_bytes, arena);
  }
  if (is_small || Stage::FindCrossing(body.nest(), ShouldStream(cpu, body_bytes)) == 0) {
    method_ = kSegments;
    return segments_.PlanPad(cpu, arena);
  }
  // Short rows, as in planes to RGBA, get their borders as they are unpacked.
  method_ = kBodyThenBorders;
  ByteMap row_map;
  const size_t row_bytes = segments_.MapDenseRow(&row_map);
  const ptrdiff_t body_start = body.nest().target_offset;
  body.nest().target_offset -= Signed(segments_.row_start());
  const bool has_rows =
      row_bytes != 0 && body.PlanMappingRows(cpu, body_bytes, row_bytes, row_map, arena);
  if (!has_rows) {
    body.nest().target_offset = body_start;
    body.Plan(cpu, body_bytes, arena);
  }
  segments_.PlanBorders(cpu, has_rows, arena);
}

void PadPlan::PlanBordersOnly(const Cpu& cpu, TableArena& arena) {
  method_ = kSegments;
  segments_.PlanBorders(cpu, false, arena);
}

void PadPlan::Run(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  if (method_ == kFillThenBody) {
    const size_t unit = segments_.unit();
    cpu_->fill->run.rows(segments_.constant(), target, unit,
                         {segments_.bytes() / unit, 0, Signed(unit)}, kOnce);
  }
  if (method_ != kSegments) body_->Run(source, target, threads);
  const void* part = source;
  if (method_ != kFillThenBody) segments_.Run(&part, target, threads);
}

void PadPlan::Describe(Text& text) const {
  if (method_ == kFillThenBody) text.Append("%s/%s, then ", cpu_->fill->name, cpu_->fill->isa);
  if (method_ != kSegments) {
    text.Append("body by ");
    body_->Describe(text);
  }
  if (method_ == kBodyThenBorders) text.Append("; then ");
  if (method_ != kFillThenBody) segments_.Describe(text);
}

}  // namespace spk
