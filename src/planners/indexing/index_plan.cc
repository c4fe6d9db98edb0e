#include "src/planners/indexing/index_plan.h"

#include "src/planners/indexing/index_task.h"
#include "src/planners/shuffle/byte_map.h"

namespace spk {

void IndexPlan::Plan(const Cpu& cpu, const TwinNest& nest, size_t tensor_bytes, size_t dense_bytes,
                     bool scatters) {
  scatters_ = scatters;
  unit_ = nest.data.unit;
  mover_ = {&cpu, ShouldStream(cpu, dense_bytes) && unit_ >= cpu.streamed_rows->min_columns};
  reach_ = 1;
  for (size_t i = 0; i < list_.period; ++i) reach_ += (list_.extents[i] - 1) * list_.strides[i];
  // A short unit here and there takes as long as several bytes of a row.
  constexpr size_t kLeastUnitBytes = 8;
  if (!CheckedMultiply(dense_bytes, unit_ < kLeastUnitBytes ? kLeastUnitBytes / unit_ : 1,
                       &touched_bytes_)) {
    touched_bytes_ = kMaxSize;
  }

  const size_t strip_steps = ChooseStrip(nest);
  const bool is_one_strip =
      strip_depth_ == 0 || strip_steps == nest.data.loops[strip_depth_ - 1].count;
  size_t highest_base = 0;
  for (size_t i = 0; i < strip_depth_; ++i) {
    highest_base += (strip_loops_[i].count - 1) * strip_loops_[i].source;
  }
  tensor_bytes_ = tensor_bytes;
  is_far_ = tensor_bytes > cpu.tuning.l1.bytes;
  list_length_ = strip_depth_ == 0 ? 1 : tuples_per_step_ * nest.data.loops[strip_depth_ - 1].count;
  strip_span_ = (reach_ + highest_base) * unit_;
  has_bases_ = highest_base != 0;
  const bool has_rows = strip_depth_ < nest.depth() && nest.twin.loops[strip_depth_].source == 0;
  rows_ = has_rows ? nest.data.loops[strip_depth_] : kOnce;

  constexpr size_t kMostUnits = ByteMap::kConstant;
  const bool has_kernel =
      unit_ < cpu.long_rows->min_columns && !mover_.streams && reach_ + highest_base <= kMostUnits;
  const IndexRole role = unit_ <= kShortUnitBytes
                             ? (scatters ? IndexRole::kScatterShort : IndexRole::kGatherShort)
                             : (scatters ? IndexRole::kScatter : IndexRole::kGather);
  move_ = has_kernel ? Select(*list_.kernels, role, 1) : nullptr;
  constexpr size_t kLeastLookUps = 64;
  look_up_ = nullptr;
  if (has_kernel && !scatters && (unit_ == 1 || unit_ == 4) && reach_ <= kLookUpUnits &&
      (strip_depth_ == 1 || strip_depth_ == 2) && strip_loops_[0].source == 0 &&
      strip_loops_[0].count >= kLeastLookUps) {
    look_up_ = Select(*list_.kernels, unit_ == 1 ? IndexRole::kLookUp1 : IndexRole::kLookUp4,
                      kLeastLookUps);
  }
  may_shuffle_ = has_kernel && !scatters && !has_bases_ && unit_ <= kLaneBytes &&
                 rows_.count >= kLeastShuffledRows && is_one_strip && look_up_ == nullptr;
  CutTiles(nest, strip_steps, is_one_strip);

  // Each task reads all the indices, so the units must be long enough to outweigh that.
  constexpr size_t kLeastSharedUnit = 512;
  remainders_ = scatters && ordered_tiles_ == tiling_.tiles() && unit_ >= kLeastSharedUnit ? 8 : 1;
}

// Returns the steps of the strip's last loop that a strip has at most.
size_t IndexPlan::ChooseStrip(const TwinNest& nest) {
  const size_t tuple_bytes = list_.tuple_bytes();
  tuples_per_step_ = 1;
  size_t steps = 1;
  size_t room = kMostOffsets;
  for (strip_depth_ = 0; strip_depth_ < nest.depth();) {
    const Loop& loop = nest.data.loops[strip_depth_];
    const size_t tuples = tuples_per_step_ * steps;
    if (nest.twin.loops[strip_depth_].source != Signed(tuples * tuple_bytes)) break;
    if (loop.source != 0) room = ByteMap::kMaxBytes;  // which leaves the L1 cache to the tensor
    const size_t most =
        std::min(room / list_.period, std::max(kOnePassTileBytes / unit_, size_t{1}));
    if (strip_depth_ != 0 && 2 * tuples > most) break;
    tuples_per_step_ = tuples;
    steps = StepsWithin(most, tuples, loop.count);
    strip_loops_[strip_depth_++] = {steps, loop.source / Signed(unit_), 0};
    if (steps != loop.count) break;
  }
  return steps;
}

void IndexPlan::CutTiles(const TwinNest& nest, size_t strip_steps, bool is_one_strip) {
  const size_t rest = strip_depth_ + (rows_.count != 1 ? 1 : 0);
  const size_t strip_bytes = tuples_per_step_ * strip_steps * unit_;
  // A row that takes several strips is finished while its lines are cached.
  size_t rows = StepsWithin(
      is_one_strip ? kOnePassTileBytes : mover_.cpu->tuning.l2.bytes / 4,
      is_one_strip ? strip_bytes : std::max<size_t>(rows_.source, strip_bytes), rows_.count);
  if (may_shuffle_) rows = std::max(rows, 8 * kLeastShuffledRows);

  const auto cut = [&](Tiling& tiling, const Nest& loops, ptrdiff_t byte_stride) {
    // First the loop whose steps differ only by their indices.
    const auto add = [&](bool by_indices) {
      if (strip_depth_ != 0 && (nest.data.loops[strip_depth_ - 1].source == 0) == by_indices) {
        tiling.Cut(kStrip, loops.loops[strip_depth_ - 1], strip_steps);
      }
      for (size_t i = rest; i < nest.depth() && by_indices; ++i) {
        if (nest.data.loops[i].source == 0) tiling.Walk(loops.loops[i]);
      }
    };
    tiling.Reset();
    const auto cut_unit = [&] {
      tiling.Cut(kUnit, {unit_, byte_stride, byte_stride}, kOnePassTileBytes,
                 kOnePassTileBytes / 2);
    };
    if (!scatters_) cut_unit();
    add(true);
    ordered_tiles_ = scatters_ ? tiling.tiles() : 1;
    if (scatters_) cut_unit();
    add(false);
    if (rows_.count != 1) tiling.Cut(kRows, loops.loops[strip_depth_], rows);
    for (size_t i = rest; i < nest.depth(); ++i) {
      if (nest.data.loops[i].source != 0) tiling.Walk(loops.loops[i]);
    }
  };
  cut(tiling_, nest.data, 1);
  cut(index_tiling_, nest.twin, 0);
}

void IndexPlan::Run(const uint8_t* source, const uint8_t* indices, uint8_t* target,
                    const Threads& threads) const {
  const size_t groups = tiling_.tiles() == 1 ? 1 : tiling_.tiles() / ordered_tiles_;
  threads.Share(groups * remainders_, touched_bytes_, [&](size_t begin, size_t end) {
    if (remainders_ == 1) {
      RunIndexTask(*this, {source, indices, target}, begin * ordered_tiles_, end * ordered_tiles_,
                   {0, 1});
    } else {
      RunIndexTask(*this, {source, indices, target}, 0, ordered_tiles_, {begin, end});
    }
    if (mover_.streams) FinishStreaming();
  });
}

void IndexPlan::Describe(Text& text) const {
  const size_t tuples = tuples_per_step_ * tiling_.MostSteps(kStrip);
  const Descriptor* kernel = look_up_ != nullptr ? look_up_ : move_;
  if (kernel == nullptr) kernel = &mover_.KernelFor(tiling_.MostSteps(kUnit), rows_);
  text.Append("%s/%s%s; unit %zu, %zu indices by %zu rows; %zu tiles", kernel->name, kernel->isa,
              may_shuffle_ ? ", or a shuffle if the indices suit one" : "", unit_, tuples,
              tiling_.MostSteps(kRows), tiling_.tiles());
}

}  // namespace spk
