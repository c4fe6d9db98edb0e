#include "src/planners/pad_plan.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/planners/tiling.h"

namespace spk {
namespace {

// A longer row stays an axis, so that threads can share it.
constexpr size_t kMaxUnitBytes = 4096;
constexpr size_t kMaxShuffledRow = 160;
constexpr size_t kMaxShuffledBorder = 256;
// A run of this length outweighs the calls around it, so a block need not take in its axis.
constexpr size_t kLongRunBytes = 1024;

}  // namespace

void PadPlan::Reset(spk_pad_mode mode, size_t element_size, const uint8_t* value,
                    ptrdiff_t source_offset) {
  mode_ = mode;
  value_ = value;
  unit_ = element_size;
  source_offset_ = source_offset;
  depth_ = 0;
}

void PadPlan::AddAxis(size_t extent, size_t before, size_t after, ptrdiff_t stride) {
  PadAxis axis = {extent, before, after, extent == 1 ? Signed(unit_) : stride, unit_};
  if (axis.size() == 1) return;
  if (depth_ != 0) {
    PadAxis& inner = axes_[depth_ - 1];
    axis.step_bytes = inner.step_bytes * inner.size();
    // Mirrors and edges would reverse or repeat the inner axis's elements too.
    const bool keeps_order =
        !axis.is_padded() || mode_ == spk_pad_constant || mode_ == spk_pad_wrap;
    const bool continues =
        extent == 1 || Continues({inner.extent, inner.stride, 0}, {extent, stride, 0});
    if (!inner.is_padded() && keeps_order && continues) {
      inner = {extent * inner.extent, before * inner.extent, after * inner.extent, inner.stride,
               inner.step_bytes};
      return;
    }
    if (depth_ == 1 && !inner.is_padded() && inner.stride == Signed(unit_) &&
        mode_ != spk_pad_constant && axis.step_bytes <= kMaxUnitBytes) {
      unit_ = axis.step_bytes;
      depth_ = 0;
    }
  }
  axes_[depth_++] = axis;
}

void PadPlan::Plan(const Cpu& cpu, TableArena& arena) {
  const size_t bytes = axes_[depth_ - 1].step_bytes * axes_[depth_ - 1].size();
  copier_.Reset(cpu, bytes);
  tiles_ = 1;
  copies_body_ = false;
  cut_level_ = depth_ - 1;
  for (; cut_level_ != 0 && axes_[cut_level_].step_bytes > cpu.tile_bytes; --cut_level_) {
    tiles_ *= axes_[cut_level_].size();
  }
  const PadAxis& cut = axes_[cut_level_];
  cut_size_ = StepsWithin(cpu.tile_bytes, cut.step_bytes, cut.size());
  cuts_ = 1;
  if (cut_size_ != cut.size()) {
    cut_size_ = EvenShare(cut.size(), cut_size_);
    cuts_ = DivideRoundingUp(cut.size(), cut_size_);
  }
  tiles_ *= cuts_;

  block_.table = borders_.table = forward_.table = backward_.table = nullptr;
  block_level_ = 0;
  pad_table_ = nullptr;
  if (bytes < kMinBytesForTables) return;
  const size_t body_bytes = DescribeBody();
  body_.nest().FoldUnit();
  if (CopyPlan::FindCrossingLoop(cpu, body_.nest(), body_bytes) != 0) {
    copies_body_ = true;
    body_start_ = body_.nest().target_offset;
    body_.Plan(cpu, body_bytes, arena);
    for (size_t i = 0; i < depth_; ++i) axes_[i].stride = Signed(axes_[i].step_bytes);
    return PlanRowShuffles(cpu, bytes, arena);
  }
  // A shuffle makes fewer stores, and better aligned ones. That tells on the shortest and the odd
  // rows.
  const bool has_row_kernel = PlanPaddedRow(cpu);
  if (!has_row_kernel || row_.body < kCacheLine ||
      (row_.before | row_.body | row_.after) % 4 != 0) {
    PlanBlockShuffle(cpu, bytes, arena);
  }
  if (!has_row_kernel && block_.table == nullptr) PlanRowShuffles(cpu, bytes, arena);
}

size_t PadPlan::DescribeBody() {
  Nest& nest = body_.nest();
  nest.Reset(unit_, source_offset_);
  size_t bytes = unit_;
  for (size_t i = 0; i < depth_; ++i) {
    const PadAxis& axis = axes_[i];
    nest.Wrap({axis.extent, axis.stride, Signed(axis.step_bytes)});
    nest.target_offset += Signed(axis.before * axis.step_bytes);
    bytes *= axis.extent;
  }
  return bytes;
}

bool PadPlan::PlanPaddedRow(const Cpu& cpu) {
  const PadAxis& axis = axes_[0];
  row_.before = axis.before * unit_;
  row_.body = axis.extent * unit_;
  row_.after = axis.after * unit_;
  if (cut_level_ == 0 || !axis.is_padded() || axis.stride != Signed(unit_) ||
      row_.body < kMinPaddedBody || std::max(row_.before, row_.after) > kLaneBytes) {
    return false;
  }
  pad_table_ = cpu.move;
  while (pad_table_ != nullptr && pad_table_->pad == nullptr) pad_table_ = pad_table_->narrower;
  if (pad_table_ == nullptr) return false;

  ByteMap map;
  map.Reset(unit_);
  MapAxis(axis, axis.before, axis.after, map);
  // Reflect skips the edge, so a window starts at its border's lowest source.
  const auto describe = [&](size_t first, size_t bytes, size_t place, PaddedRow::Border& border) {
    border = {row_.body - kLaneBytes, {}, {}};
    for (size_t i = first; i < first + bytes; ++i) {
      if (!map.bytes[i].is_constant()) {
        border.source = std::min<size_t>(border.source, map.bytes[i].source);
      }
    }
    for (size_t i = 0; i < bytes; ++i) {
      const ByteMap::Byte byte = map.bytes[first + i];
      border.indices[place + i] =
          byte.is_constant() ? kNoByte : static_cast<uint8_t>(byte.source - border.source);
      border.constants[place + i] = byte.is_constant() ? static_cast<uint8_t>(byte.source) : 0;
    }
  };
  describe(0, row_.before, 0, row_.borders[0]);
  describe(row_.before, row_.after, kLaneBytes - row_.after, row_.borders[1]);
  return true;
}

// What a row costs as one copy for each run, in loads.
size_t PadPlan::RowCost() const {
  constexpr size_t kRunCost = 4;
  const PadAxis& row = axes_[0];
  const size_t border_units = row.before + row.after;
  const size_t body_cost =
      row.stride == Signed(unit_) ? MoveCost(row.extent * unit_) : row.extent * MoveCost(unit_);
  const size_t border_cost =
      row.Period(mode_) == 0 ? MoveCost(border_units * unit_) : border_units * MoveCost(unit_);
  return body_cost + border_cost + 3 * kRunCost;
}

// Repeats the map over the first `head` and the last `tail` positions of an axis.
void PadPlan::MapAxis(const PadAxis& axis, size_t head, size_t tail, ByteMap& map) const {
  const ByteMap::Byte* inner = map.bytes;
  const size_t size = map.size;
  // From the back, so that the inner map is overwritten last.
  for (size_t i = head + tail; i-- != 0;) {
    const PadRun run = axis.RunAt(mode_, i < head ? i : axis.size() - (head + tail - i));
    ByteMap::Byte* copy = map.bytes + i * size;
    if (!run.is_constant) {
      ByteMap::Move(inner, size, Signed(run.index) * axis.stride, copy);
      continue;
    }
    for (size_t at = 0; at < size; ++at) {
      copy[at] = at < unit_ ? ByteMap::Byte{ByteMap::kConstant + value_[at], 0} : copy[at - unit_];
    }
  }
  map.size = size * (head + tail);
}

void PadPlan::PlanBlockShuffle(const Cpu& cpu, size_t bytes, TableArena& arena) {
  if (depth_ == 1 || axes_[1].step_bytes > kMaxShuffledRow) return;
  const size_t rival_cost = RowCost() * kCacheLine / axes_[1].step_bytes;
  size_t deepest = 1;
  while (deepest + 1 < depth_ && axes_[deepest + 1].step_bytes <= kLongRunBytes) ++deepest;
  static_assert(kLongRunBytes <= ByteMap::kMaxBytes);

  for (size_t level = deepest; level != 0 && block_.table == nullptr; --level) {
    Span readable = {0, Signed(unit_)};
    for (size_t i = 0; i < level; ++i) readable.Repeat(axes_[i].extent, axes_[i].stride);
    if (readable.size() > ByteMap::kMaxReach ||
        axes_[level].step_bytes > AffordableBytes(bytes, rival_cost)) {
      continue;
    }
    ByteMap map;
    map.Reset(unit_);
    for (size_t i = 0; i < level; ++i) MapAxis(axes_[i], axes_[i].size(), 0, map);
    const PadAxis& along = axes_[level];
    map.SetStride(along.stride);
    // Groups of several steps serve only the body, and only parts of it that are long enough.
    const size_t max_steps = map.size >= kCacheLine / 2 && map.size % 4 == 0 ? 1 : along.extent;

    block_ =
        MakeShuffle(*cpu.move, map, {readable, along.stride, max_steps, bytes, rival_cost}, arena);
    block_level_ = level;
  }
}

void PadPlan::PlanRowShuffles(const Cpu& cpu, size_t bytes, TableArena& arena) {
  const PadAxis& row = axes_[0];
  if (unit_ >= kLaneBytes) return;
  const auto shuffle_along = [&](ptrdiff_t stride, size_t count, size_t total_bytes) {
    return MakeCopyShuffle(*cpu.move, unit_, nullptr, 0, {count, stride, Signed(unit_)},
                           total_bytes, DenseCopyCost(unit_, stride), arena);
  };
  if (row.stride != Signed(unit_)) forward_ = shuffle_along(row.stride, row.extent, bytes);

  // A border is widened to a vector with bytes of the body, which are then written twice.
  const size_t least = DivideRoundingUp(kLaneBytes, unit_);
  const size_t head = row.before != 0 ? std::max(row.before, least) : 0;
  const size_t tail = row.after != 0 ? std::max(row.after, least) : 0;
  const size_t border_cost = RowCost() * kCacheLine / std::max<size_t>((head + tail) * unit_, 1);
  Span readable = {0, Signed(unit_)};
  readable.Repeat(row.extent, row.stride);
  if (!copies_body_ && cut_level_ != 0 && row.is_padded() &&
      std::max(head, tail) * unit_ <= kMaxShuffledBorder && head + tail <= row.size() &&
      (head + tail) * unit_ <= AffordableBytes(bytes, border_cost) &&
      readable.size() <= ByteMap::kMaxReach) {
    ByteMap map;
    map.Reset(unit_);
    MapAxis(row, head, tail, map);
    const size_t gap = (row.size() - head - tail) * unit_;
    borders_ =
        MakeShuffle(*cpu.move, map, {readable, 0, 1, bytes, border_cost, head * unit_, gap}, arena);
  }
  if (borders_.table == nullptr && (mode_ == spk_pad_reflect || mode_ == spk_pad_symmetric)) {
    const size_t longest = std::min(row.extent, std::max(row.before, row.after));
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an axis is not empty
    const size_t column_bytes = bytes / row.size();
    backward_ = shuffle_along(-row.stride, longest, column_bytes * (row.before + row.after));
  }
}

void PadPlan::Describe(Text& text) const {
  if (copies_body_) {
    text.Append("borders by runs, body by ");
    body_.Describe(text);
    return;
  }
  if (block_.table != nullptr) {
    text.Append("%zu axes by ", block_level_);
    block_.Describe(text);
  } else if (pad_table_ != nullptr) {
    text.Append("padded rows/%s", pad_table_->name);
  } else if (borders_.table != nullptr) {
    text.Append("rows, then borders by ");
    borders_.Describe(text);
  } else {
    text.Append("runs");
  }
  text.Append("; unit %zu", unit_);
  for (size_t i = 0; i < depth_; ++i) {
    const PadAxis& axis = axes_[i];
    text.Append(" x%zu+%zu+%zu(%td)", axis.before, axis.extent, axis.after, axis.stride);
  }
}

}  // namespace spk
