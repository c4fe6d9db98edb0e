// Runs a PadPlan.
#include <algorithm>

#include "src/planners/pad_plan.h"

namespace spk {

void PadPlan::Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const {
  const size_t early = EarlyTiles();
  for (size_t tile = begin; tile < std::min(end, early); ++tile) {
    RunTile(copies_body_ ? target + body_start_ : source + source_offset_, target, tile);
  }
  copier_.Finish();
  if (end > early) body_.Run(source, target, std::max(begin, early) - early, end - early);
}

void PadPlan::Finish(uint8_t* target) const {
  if (EarlyTiles() == tiles_) return;
  for (size_t tile = 0; tile < tiles_; ++tile) RunTile(target + body_start_, target, tile);
  copier_.Finish();
}

void PadPlan::RunTile(const uint8_t* source, uint8_t* target, size_t tile) const {
  const PadAxis& cut = axes_[cut_level_];
  Repeats once = {kOnce, kOnce, copies_body_};
  bool is_constant = false;
  size_t rest = cuts_ == 1 ? tile : tile / cuts_;
  const size_t first = (tile - rest * cuts_) * cut_size_;
  const size_t last = std::min(first + cut_size_, cut.size());
  for (size_t level = cut_level_ + 1; level < depth_; ++level) {
    const PadAxis& axis = axes_[level];
    const size_t position = rest % axis.size();
    rest /= axis.size();
    const PadRun run = axis.RunAt(mode_, position);
    is_constant |= run.is_constant;
    once.skips_body &= axis.InBody(position);
    source += Signed(run.index) * axis.stride;
    target += position * axis.step_bytes;
  }
  if (is_constant) {
    Fill(target + first * cut.step_bytes, (last - first) * cut.step_bytes / unit_, once);
  } else {
    Sweep(cut_level_, source, target, first, last, once);
  }
}

// Writes positions [begin, end) of an axis. Both pointers are at its start.
// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void PadPlan::Sweep(size_t level, const uint8_t* source, uint8_t* target, size_t begin, size_t end,
                    const Repeats& repeats) const {
  const PadAxis& axis = axes_[level];
  const auto step = Signed(axis.step_bytes);
  if (level == 0 && pad_table_ != nullptr) {
    return pad_table_->pad(row_, source, target, repeats.rows, repeats.planes);
  }
  if (level == 0 && borders_.table != nullptr) {
    CopyUnits(source, target + axis.before * unit_, {axis.extent, axis.stride, step}, repeats);
    borders_.Run(source, target, repeats.rows, repeats.planes);
    return;
  }
  const size_t period = repeats.skips_body ? 0 : axis.Period(mode_);
  for (size_t position = begin; position < end;) {
    uint8_t* to = target + Signed(position) * step;
    const size_t done = position - begin;
    if (period != 0 && done / 2 >= period) {
      // A pad much longer than its axis would be many short runs. Copying the output doubles it.
      const size_t distance = done - done % period;
      const size_t count = std::min(distance, end - position);
      const auto in_target = [](const Loop& loop) {
        return Loop{loop.count, loop.target, loop.target};
      };
      copier_.Copy(to - Signed(distance) * step, to, count * step, in_target(repeats.rows),
                   in_target(repeats.planes));
      position += count;
      continue;
    }
    const PadRun run = axis.RunAt(mode_, position);
    const size_t count = std::min(run.count, end - position);
    if (run.is_constant) {
      Fill(to, level == 0 ? count : count * axis.step_bytes / unit_, repeats);
    } else {
      CopyRun(level, source + Signed(run.index) * axis.stride, to,
              {count, run.direction * axis.stride, step},
              {repeats.rows, repeats.planes, repeats.skips_body && axis.InBody(position)});
    }
    position += count;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void PadPlan::CopyRun(size_t level, const uint8_t* source, uint8_t* target, const Loop& run,
                      const Repeats& repeats) const {
  if (level == 0) {
    if (!repeats.skips_body) CopyUnits(source, target, run, repeats);
    return;
  }

  const bool shuffles = level == block_level_ && block_.Takes(run.count) &&
                        (block_.program.steps == 1 || run.source == axes_[level].stride);
  if (!shuffles && run.count == 1) {
    return Sweep(level - 1, source, target, 0, axes_[level - 1].size(), repeats);
  }
  for (size_t i = 0; i < repeats.planes.count; ++i) {
    const uint8_t* from = source + Signed(i) * repeats.planes.source;
    uint8_t* to = target + Signed(i) * repeats.planes.target;
    if (!shuffles) {
      Sweep(level - 1, from, to, 0, axes_[level - 1].size(),
            {run, repeats.rows, repeats.skips_body});

    } else {
      block_.Run(from, to, run, repeats.rows);
    }
  }
}

void PadPlan::CopyUnits(const uint8_t* source, uint8_t* target, const Loop& run,
                        const Repeats& repeats) const {
  if (run.source == Signed(unit_) || run.count == 1) {
    copier_.Copy(source, target, run.count * unit_, repeats.rows, repeats.planes);
    return;
  }
  static constexpr Shuffle kNone = {};
  const Shuffle& shuffle = run.source == 0                 ? kNone
                           : run.source == axes_[0].stride ? forward_
                                                           : backward_;
  for (size_t i = 0; i < repeats.planes.count; ++i) {
    copier_.Copy(shuffle, source + Signed(i) * repeats.planes.source,
                 target + Signed(i) * repeats.planes.target, unit_, run, repeats.rows);
  }
}

void PadPlan::Fill(uint8_t* target, size_t elements, const Repeats& repeats) const {
  for (size_t i = 0; i < repeats.planes.count; ++i) {
    copier_.kernels().fill(value_, target + Signed(i) * repeats.planes.target, unit_, elements,
                           {repeats.rows.count, 0, repeats.rows.target});
  }
}

}  // namespace spk
