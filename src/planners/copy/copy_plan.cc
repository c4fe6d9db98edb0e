#include "src/planners/copy/copy_plan.h"

namespace spk {
namespace {

Box BoxFor(const Nest& nest, Route route) {
  return {nest, route, Scratch::kBytes / (route.packs && route.unpacks ? 2 : 1)};
}

// The job of one stage of a pipeline.
Job JobOfStage(const Job& job, const Box& box, size_t stage, bool is_last) {
  const size_t bytes = is_last ? job.bytes : job.bytes / box.bytes() * box.distinct_bytes();
  return {job.cpu,    job.arena,
          bytes,      is_last && job.streams,
          stage != 0, is_last ? job.unit_map : nullptr};
}

}  // namespace

void CopyPlan::PlanStages(const Job& job) {
  stage_count_ = 1;
  source_end_ = nest_.SourceSpan().end;
  streams_ = job.streams;
  touched_bytes_ = job.bytes;
  if (job.bytes < 2 * kMinShuffledBytes && stages_[0].PlanOneMatrix(job.cpu, nest_)) return;
  const StageQuote direct = Stage::Quote(job, nest_);
  CountTouchedBytes(job.bytes, direct.crossing);
  const Route route = ChooseRoute(job, direct);
  if (route.stages() == 1) {
    stages_[0].Plan(job, nest_, direct);
    return;
  }
  // A long crossing loop is read forward, so that a pack of it is a plain copy.
  const Loop& crossing = nest_.loops[direct.crossing];
  if (direct.crossing != 0 && crossing.source < 0 && crossing.count * nest_.unit >= kCacheLine) {
    nest_.Reverse(direct.crossing);
  }
  PlanPipeline(job, route);
}

bool CopyPlan::PlanMappingRows(const Cpu& cpu, size_t bytes, size_t row_bytes,
                               const ByteMap& row_map, TableArena& arena) {
  cpu_ = &cpu;
  source_end_ = nest_.SourceSpan().end;
  touched_bytes_ = bytes;
  streams_ = false;
  const Job job = {cpu, arena, bytes, false, false, &row_map};
  const bool packs = RouteCost(job, {true, true}) < RouteCost(job, {false, true});
  const uint8_t* tables = arena.top();
  if (PlanPipeline(job, {packs, true}, row_bytes)) return true;
  arena.ReleaseFrom(tables);
  return false;
}

void CopyPlan::CountTouchedBytes(size_t bytes, size_t crossing) {
  if (nest_.depth == 0 || nest_.unit >= kCacheLine) return;
  const size_t spacing =
      std::max(Magnitude(nest_.loops[crossing].source), Magnitude(nest_.loops[0].target));
  if (spacing > nest_.unit &&
      !CheckedMultiply(bytes / nest_.unit, std::min(spacing, kCacheLine), &touched_bytes_)) {
    touched_bytes_ = kMaxSize;
  }
}

Route CopyPlan::ChooseRoute(const Job& job, const StageQuote& direct) const {
  Route best = {false, false};
  if (direct.is_matrix() && direct.wants_pack) {
    // Zipping makes units of 8 bytes, or 4, whose kernel keeps few target rows in use.
    const size_t unit = nest_.unit;
    return {true, false, unit <= 2 ? size_t{4} : unit == 4 ? size_t{2} : size_t{1}};
  }
  if (direct.is_matrix() && direct.wants_unpack) best.unpacks = true;

  // Rearranging helps only a transpose whose kernel is held back, or repeats of small units. It
  // must be worth the microsecond that the quotes take.
  constexpr size_t kMinTotalCost = 16000;
  const bool repeats = std::any_of(nest_.loops, nest_.loops + nest_.depth,
                                   [](const Loop& loop) { return loop.source == 0; });
  if (direct.line_cost <= kEasyCost || (direct.crossing == 0 && !repeats) ||
      nest_.unit > kLaneBytes || job.bytes / kCacheLine < kMinTotalCost / direct.line_cost) {
    return best;
  }
  size_t least = best.unpacks ? SIZE_MAX : direct.line_cost;
  for (const Route route : {Route{false, true}, Route{true, best.unpacks}, Route{true, true}}) {
    const size_t cost = RouteCost(job, route);
    if (cost >= least) continue;
    least = cost;
    best = route;
  }
  return best;
}

size_t CopyPlan::RouteCost(const Job& job, Route route) const {
  const Box box = BoxFor(nest_, route);
  size_t cost = 0;
  for (size_t i = 0; i < route.stages(); ++i) {
    const bool is_last = i + 1 == route.stages();
    Nest nest;
    box.MakeStageNest(i, &nest);
    const size_t line_cost = Stage::Quote(JobOfStage(job, box, i, is_last), nest).line_cost;
    cost += is_last ? line_cost : (line_cost + kStageCost) * box.distinct_bytes() / box.bytes();
  }
  return cost;
}

bool CopyPlan::PlanPipeline(const Job& job, Route route, size_t mapped_row_bytes) {
  const Box box = BoxFor(nest_, route);
  stage_count_ = route.stages();
  scratch_bytes_ = box.distinct_bytes();
  fetches_ = job.bytes >= job.cpu.tuning.far_bytes;
  for (size_t i = 0; i < stage_count_; ++i) {
    const Job of_stage = JobOfStage(job, box, i, i + 1 == stage_count_);
    Nest nest;
    box.MakeStageNest(i, &nest);
    if (of_stage.unit_map != nullptr && nest.unit != mapped_row_bytes) return false;
    if (!stages_[i].Plan(of_stage, nest, Stage::Quote(of_stage, nest))) return false;
  }
  boxes_.Plan(nest_, box, job.streams);
  return true;
}

void CopyPlan::RunStages(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  threads.Share(tiles(), touched_bytes_, [&](size_t begin, size_t end) {
    if (stage_count_ == 1) {
      stages_[0].Run(source, target, begin, end, AddressOf(source) + source_end_);
    } else {
      RunBoxes(source, target, begin, end);
    }
    if (streams_) FinishStreaming();
  });
}

// Not inlined, so that only a pipeline has the scratch on its stack.
__attribute__((noinline)) void CopyPlan::RunBoxes(const uint8_t* source, uint8_t* target,
                                                  size_t begin, size_t end) const {
  Scratch scratch;
  uint8_t* areas[2] = {};
  for (size_t i = 0; i + 1 < stage_count_; ++i) areas[i] = scratch.Take(scratch_bytes_);
  boxes_.ForEach(begin, end, [&](ptrdiff_t from, ptrdiff_t to, ptrdiff_t next) {
    const uint8_t* input = source + nest_.source_offset + from;
    uintptr_t input_end = AddressOf(source) + source_end_;
    for (size_t i = 0; i < stage_count_; ++i) {
      uint8_t* output = i + 1 < stage_count_ ? areas[i] : target + nest_.target_offset + to;
      stages_[i].Run(input, output, 0, stages_[i].tiles(), input_end,
                     i == 0 && fetches_ ? next - from : 0);
      input = output;
      input_end = AddressOf(output) + scratch_bytes_ + Scratch::kSlack;
    }
  });
}

void CopyPlan::Describe(Text& text) const {
  if (stage_count_ == 0) text.Append("%s/%s", cpu_->rows->name, cpu_->rows->isa);
  for (size_t i = 0; i < stage_count_; ++i) {
    if (i != 0) text.Append(", then ");
    stages_[i].Describe(text);
  }
  text.Append("; ");
  nest_.Describe(text);
  text.Append("; %zu tiles", stage_count_ == 0 ? 1 : tiles());
}

}  // namespace spk
