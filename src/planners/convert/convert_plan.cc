#include "src/planners/convert/convert_plan.h"

#include "src/cpu/float_mode.h"

namespace spk {
namespace {

// Whether one buffer has contiguous rows that a kernel takes, if the loops are in its order.
bool HasRows(const Nest& nest, ptrdiff_t Loop::*buffer, size_t element_size) {
  size_t run = 1;
  while (run < kNarrowestConvertBlock) {
    const Loop* next = std::find_if(nest.loops, nest.loops + nest.depth, [&](const Loop& loop) {
      return Magnitude(loop.*buffer) == run * element_size;
    });
    if (next == nest.loops + nest.depth) return false;
    run *= next->count;
  }
  return true;
}

// Whether both have, in the order that the loops are in.
bool HasCommonRows(const Nest& nest, const ConvertRecipe& recipe) {
  size_t run = 1;
  for (size_t i = 0; i < nest.depth && run < kNarrowestConvertBlock; run *= nest.loops[i++].count) {
    const Loop& loop = nest.loops[i];
    if (loop.source != Signed(run * recipe.source_size) ||
        loop.target != Signed(run * recipe.target_size)) {
      break;
    }
  }
  return run >= kNarrowestConvertBlock;
}

bool Varies(const Nest& scalings) {
  return std::any_of(scalings.loops, scalings.loops + scalings.depth,
                     [](const Loop& loop) { return loop.source != 0 || loop.target != 0; });
}

bool MayLookUp(const ConvertRecipe& recipe, const Nest& scalings, size_t elements) {
  return recipe.source_size == 1 && recipe.target_size == 1 &&
         elements >= 4 * Converter::kTableBytes && !Varies(scalings);
}

// What the scalings add to converting in one buffer's order: nothing if rows have one each, a
// little for one per column, and more if they differ among many short rows.
size_t ScalingCost(const TwinNest& nest, ptrdiff_t Loop::*buffer) {
  const Loop* loops = nest.data.loops;
  size_t cost = 0;
  for (size_t i = 0; i < nest.depth(); ++i) {
    if (nest.twin.loops[i].source == 0 && nest.twin.loops[i].target == 0) continue;
    size_t inner = 1;
    for (size_t j = 0; j < nest.depth(); ++j) {
      if (Magnitude(loops[j].*buffer) < Magnitude(loops[i].*buffer)) inner *= loops[j].count;
    }
    const bool is_easy = inner == 1 || inner * loops[i].count <= 2 * kWidestConvertBlock;
    if (inner < kNarrowestConvertBlock) cost = std::max<size_t>(cost, is_easy ? 1 : 4);
  }
  return cost;
}

}  // namespace

// Plans the stages around the Converter. The near buffer is the one that the layout's kernel works
// for, in that buffer's type, and the far one is on the Converter's other side.
class ConvertPlan::Pipeline {
 public:
  Pipeline(ConvertPlan& plan, const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest,
           size_t elements, TableArena& arena)
      : plan_(plan), cpu_(cpu), recipe_(recipe), nest_(nest), elements_(elements), arena_(arena) {
    Nest& data = nest.data;
    const bool has_source_rows = HasRows(data, &Loop::source, recipe.source_size);
    const bool has_target_rows = HasRows(data, &Loop::target, recipe.target_size) && !plan.streams_;
    // The repeats of an element may differ in their scaling.
    const bool repeats = std::any_of(data.loops, data.loops + data.depth,
                                     [](const Loop& loop) { return loop.source == 0; });
    // Moving the wider type costs more than a scaling for each column does.
    const bool is_quicker_first =
        ScalingCost(nest, &Loop::source) + (recipe.target_size > recipe.source_size ? 2 : 0) <
        ScalingCost(nest, &Loop::target) + (recipe.target_size < recipe.source_size ? 2 : 0);
    const bool has_one_easy_end =
        has_source_rows != has_target_rows && (!plan.streams_ || HasCommonRows(data, recipe));
    converts_first_ = !repeats && (has_one_easy_end ? has_source_rows : is_quicker_first);
    converter_bytes_ = Converter::LeastScratchBytes(recipe, Varies(nest.twin));
    stages_far_ = !(converts_first_ ? has_source_rows : has_target_rows);
    far_size_ = converts_first_ ? recipe.source_size : recipe.target_size;
    data.unit = converts_first_ ? recipe.target_size : recipe.source_size;
    for (size_t i = 0; i < data.depth && converts_first_; ++i) {
      if (data.loops[i].source < 0) nest.Reverse(i);
    }
  }

  void Plan() {
    const size_t cost = CostOf(1);
    const size_t moves = cost > kEasyCost && CostOf(2) < cost ? 2 : 1;
    const Box box = BoxFor(moves);
    plan_.stage_count_ = 0;
    TwinNest conversion;
    Nest far;
    MakeFarNests(box, moves, conversion, far);
    if (converts_first_ && stages_far_) AddStage(JobFor(far_size_, true, false), far);
    plan_.stages_before_ = converts_first_ ? plan_.stage_count_ : moves;
    for (size_t move = 0; move < moves; ++move) {
      Nest nest;
      AddStage(MakeMove(box, moves, move, nest), nest);
    }
    if (!converts_first_ && stages_far_) AddStage(JobFor(far_size_, false, true), far);
    plan_.converter_.Plan(cpu_, recipe_, conversion, converter_bytes_,
                          MayLookUp(recipe_, nest_.twin, elements_), false);
    plan_.boxes_.Plan(nest_.data, box, plan_.streams_);
    for (size_t i = 0; i < 2; ++i) {
      plan_.area_bytes_[i] = box.bytes() / nest_.data.unit * AreaSize(moves, i);
    }
  }

 private:
  // The bytes for each element in one of the two areas.
  size_t AreaSize(size_t moves, size_t area) const {
    const size_t layouts = moves + (stages_far_ ? 1 : 0);
    size_t size = 0;
    for (size_t i = area; i < layouts; i += 2) {
      const bool is_far = stages_far_ && i == (converts_first_ ? 0 : moves);
      size = std::max(size, is_far ? far_size_ : nest_.data.unit);
    }
    return size;
  }

  Box BoxFor(size_t moves) const {
    const size_t elements =
        (Scratch::kBytes - converter_bytes_) / (AreaSize(moves, 0) + AreaSize(moves, 1));
    const Route route = {converts_first_ || moves == 2, !converts_first_ || moves == 2};
    return {nest_.data, route, elements * nest_.data.unit};
  }

  Job JobFor(size_t element_size, bool is_first, bool is_last) const {
    return {cpu_, arena_, elements_ * element_size, is_last && plan_.streams_, !is_first};
  }

  Job MakeMove(const Box& box, size_t moves, size_t move, Nest& nest) const {
    box.MakeStageNest(converts_first_ ? move + 1 : move, &nest);
    return JobFor(nest_.data.unit, !converts_first_ && move == 0,
                  converts_first_ && move + 1 == moves);
  }

  // Of changing the layout in one move or two.
  size_t CostOf(size_t moves) const {
    constexpr size_t kEvictionCost = 200;
    const Box box = BoxFor(moves);
    size_t cost = 0;
    for (size_t move = 0; move < moves; ++move) {
      Nest nest;
      const Job job = MakeMove(box, moves, move, nest);
      const StageQuote quote = Stage::Quote(job, nest);
      const bool evicts = converts_first_ ? quote.wants_unpack : quote.wants_pack;
      cost += quote.line_cost + kStageCost +
              (moves == 1 && quote.is_matrix() && evicts ? kEvictionCost : 0);
    }
    return cost;
  }

  // The Converter's loops over a box, and those of the stage between it and the far buffer.
  void MakeFarNests(const Box& box, size_t moves, TwinNest& conversion, Nest& far) const {
    const auto from_far = [&](size_t count, ptrdiff_t far_stride, ptrdiff_t near_stride) {
      return converts_first_ ? Loop{count, far_stride, near_stride}
                             : Loop{count, near_stride, far_stride};
    };
    ptrdiff_t Loop::*const far_buffer = converts_first_ ? &Loop::source : &Loop::target;
    conversion.Reset(recipe_.source_size);
    for (size_t i = 0; i < nest_.depth(); ++i) {
      const Loop& twin = nest_.twin.loops[i];
      conversion.Wrap(from_far(box.extent(i), nest_.data.loops[i].*far_buffer,
                               box.stride(converts_first_ ? 1 : moves, i)),
                      twin.source, twin.target);
    }
    conversion.Order(far_buffer);
    if (!stages_far_) return;
    far.Reset(far_size_);
    ptrdiff_t dense = Signed(far_size_);
    for (size_t i = 0; i < conversion.depth(); ++i) {
      Loop& loop = conversion.data.loops[i];
      far.Wrap(from_far(loop.count, loop.*far_buffer, dense));
      loop.*far_buffer = dense;
      dense *= Signed(loop.count);
    }
    far.MergeUnit();
    conversion.Order(far_buffer);
  }

  void AddStage(const Job& job, Nest& nest) {
    plan_.stages_[plan_.stage_count_++].Plan(job, nest, Stage::Quote(job, nest));
  }

  ConvertPlan& plan_;
  const Cpu& cpu_;
  const ConvertRecipe& recipe_;
  TwinNest& nest_;
  size_t elements_;
  TableArena& arena_;
  bool converts_first_;
  bool stages_far_;
  size_t far_size_;
  size_t converter_bytes_;
};

void ConvertPlan::Plan(const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest, size_t elements,
                       bool may_be_in_place, TableArena& arena) {
  touched_bytes_ = elements * std::max(recipe.source_size, recipe.target_size);
  only_kernel_ = nullptr;
  lowest_scalings_[0] = nest.twin.source_offset;
  lowest_scalings_[1] = nest.twin.target_offset;
  if (!may_be_in_place && PlanOneCall(recipe, nest, elements)) return;
  streams_ = !may_be_in_place && ShouldStream(cpu, elements * recipe.target_size);
  // Planning boxes would take longer than staging so few elements one by one. Nor can boxes work in
  // place, since the last of a loop goes over some elements again.
  constexpr size_t kFewElements = 256;
  if (elements <= kFewElements || may_be_in_place ||
      (!streams_ && HasCommonRows(nest.data, recipe))) {
    stage_count_ = 0;
    streams_ = false;
    return converter_.Plan(cpu, recipe, nest, Scratch::kBytes,
                           MayLookUp(recipe, nest.twin, elements), may_be_in_place);
  }
  source_end_ = nest.data.SourceSpan().end;
  fetches_ = elements * recipe.source_size >= cpu.tuning.far_bytes;
  Pipeline(*this, cpu, recipe, nest, elements, arena).Plan();
  source_offset_ = nest.data.source_offset;
  target_offset_ = nest.data.target_offset;
  PlanBoxAxes(nest);
}

// Strips would take longer to plan than a small dense tensor with one scaling takes to convert.
bool ConvertPlan::PlanOneCall(const ConvertRecipe& recipe, const TwinNest& nest, size_t elements) {
  if (nest.depth() != 1 || recipe.step_count != 1 || touched_bytes_ >= Threads::kMinSharedBytes ||
      nest.twin.loops[0].source != 0 || nest.twin.loops[0].target != 0 ||
      !HasCommonRows(nest.data, recipe)) {
    return false;
  }
  const ConvertRecipe::Step& step = recipe.steps[0];
  only_kernel_ =
      Select(recipe.kernels, ConvertKey(step.role, step.from, step.to), {SIZE_MAX, elements});
  elements_ = elements;
  source_offset_ = nest.data.source_offset;
  target_offset_ = nest.data.target_offset;
  return true;
}

// An output view is nested, so an offset in it is a number with one digit for each loop.
void ConvertPlan::PlanBoxAxes(const TwinNest& nest) {
  lowest_target_ = 0;
  lowest_scalings_[0] = nest.twin.source_offset;
  lowest_scalings_[1] = nest.twin.target_offset;
  box_axis_count_ = 0;
  for (size_t i = nest.depth(), axis = 0; i-- != 0; ++axis) {
    const Loop& loop = nest.data.loops[i];
    const Loop& twin = nest.twin.loops[i];
    const ptrdiff_t sign = loop.target < 0 ? -1 : 1;
    const ptrdiff_t steps_to_lowest = loop.target < 0 ? Signed(loop.count - 1) : 0;
    lowest_target_ += steps_to_lowest * loop.target;
    lowest_scalings_[0] += steps_to_lowest * twin.source;
    lowest_scalings_[1] += steps_to_lowest * twin.target;
    box_axes_[axis] = {static_cast<size_t>(sign * loop.target),
                       {sign * twin.source, sign * twin.target}};
    if (twin.source != 0 || twin.target != 0) box_axis_count_ = axis + 1;
  }
}

void ConvertPlan::Run(const uint8_t* source, uint8_t* target, ScalingArrays scalings,
                      bool is_in_place, const Threads& threads) const {
  if (only_kernel_ != nullptr) {
    const size_t side = only_kernel_->role == ConvertRole::kQuantizeRows ? 1 : 0;
    const auto values = [&](size_t member) {
      return ValuesOf(scalings[2 * side + member], member, lowest_scalings_[side]);
    };
    const FloatMode mode;
    return only_kernel_->run(source + source_offset_, target + target_offset_,
                             {elements_, kOnce, values(0), values(1), 0, SIZE_MAX, nullptr});
  }
  threads.Share(tiles(), touched_bytes_, [&](size_t begin, size_t end) {
    const FloatMode mode;
    RunTiles(source, target, scalings, is_in_place, begin, end);
    if (streams_) FinishStreaming();
  });
}

// Not inlined, so that the scratch is on the stack only once.
__attribute__((noinline)) void ConvertPlan::RunTiles(const uint8_t* source, uint8_t* target,
                                                     ScalingArrays scalings, bool is_in_place,
                                                     size_t begin, size_t end) const {
  Scratch scratch;
  ConverterTask converter(converter_, scalings, lowest_scalings_,
                          scratch.Take(converter_.scratch_bytes()), is_in_place);
  if (stage_count_ == 0) return converter.Run(source, target, begin, end);
  uint8_t* const areas[] = {scratch.Take(area_bytes_[0]), scratch.Take(area_bytes_[1])};
  boxes_.ForEach(begin, end, [&](ptrdiff_t from, ptrdiff_t to, ptrdiff_t next) {
    ptrdiff_t offsets[] = {lowest_scalings_[0], lowest_scalings_[1]};
    size_t rest = to - lowest_target_;
    for (size_t i = 0; i < box_axis_count_; rest %= box_axes_[i++].target) {
      const ptrdiff_t step = Signed(rest / box_axes_[i].target);
      offsets[0] += step * box_axes_[i].scalings[0];
      offsets[1] += step * box_axes_[i].scalings[1];
    }
    const uint8_t* input = source + source_offset_ + from;
    uintptr_t input_end = AddressOf(source) + source_end_;
    for (size_t i = 0; i <= stage_count_; ++i) {
      uint8_t* output = i < stage_count_ ? areas[i % 2] : target + target_offset_ + to;
      if (i == stages_before_) {
        converter.Run(input, output, 0, converter_.tiles(), offsets[0], offsets[1]);
      } else {
        const Stage& stage = stages_[i < stages_before_ ? i : i - 1];
        stage.Run(input, output, 0, stage.tiles(), input_end, i == 0 && fetches_ ? next - from : 0);
      }
      input = output;
      input_end = AddressOf(output) + area_bytes_[i % 2] + Scratch::kSlack;
    }
  });
}

void ConvertPlan::Describe(Text& text) const {
  if (only_kernel_ != nullptr) return DescribeKernel(*only_kernel_, text);
  const size_t before = stage_count_ != 0 ? stages_before_ : 0;
  for (size_t i = 0; i <= stage_count_; ++i) {
    if (i != 0) text.Append(", then ");
    if (i == before) {
      converter_.Describe(text);
    } else {
      stages_[i < before ? i : i - 1].Describe(text);
    }
  }
  text.Append("; %zu tiles", tiles());
}

}  // namespace spk
