// Plans the segments of a pad. Rows with narrow borders have a kernel of their own. Short rows, or
// whole small planes, are one shuffle. Wider borders are a shuffle after the body's copy.
#include "src/planners/segments/segment_plan.h"

namespace spk {
namespace {

constexpr size_t kMaxFoldedBytes =
    4096;  // a longer row stays an axis, so that threads can share it
constexpr size_t kMaxShuffledRow = 160;
constexpr size_t kMaxShuffledBorder = 256;

}  // namespace

void SegmentPlan::ResetPad(spk_pad_mode mode, size_t element_size, const uint8_t* value) {
  mode_ = mode;
  value_ = value;
  unit_ = element_size;
  depth_ = piece_count_ = 0;
  pieces_ = nullptr;
  skips_body_ = false;
}

void SegmentPlan::AddAxis(size_t extent, size_t before, size_t after, ptrdiff_t stride) {
  SegmentAxis axis = {extent, before, after, extent == 1 ? Signed(unit_) : stride, unit_};
  if (axis.size() == 1) return;
  if (depth_ != 0) {
    SegmentAxis& inner = axes_[depth_ - 1];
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
        mode_ != spk_pad_constant && axis.step_bytes <= kMaxFoldedBytes) {
      unit_ = axis.step_bytes;
      depth_ = 0;
    }
  }
  axes_[depth_++] = axis;
}

size_t SegmentPlan::DescribeBody(Nest* nest) const {
  nest->Reset(unit_);
  size_t bytes = unit_;
  for (size_t i = 0; i < depth_; ++i) {
    const SegmentAxis& axis = axes_[i];
    nest->Wrap({axis.extent, axis.stride, Signed(axis.step_bytes)});
    nest->target_offset += Signed(axis.before * axis.step_bytes);
    bytes *= axis.extent;
  }
  nest->MergeUnit();
  return bytes;
}

size_t SegmentPlan::MapDenseRow(ByteMap* map) const {
  SegmentAxis row = axes_[0];
  if (!row.is_padded() || row.size() * unit_ > kCacheLine) return 0;
  row.stride = Signed(unit_);
  map->Reset(unit_);
  MapAxis(row, row.size(), 0, *map);
  return row.extent * unit_;
}

void SegmentPlan::CutPad() {
  const size_t tile_bytes = TileBytesFor(*mover_.cpu, axes_[0].extent * unit_);
  cut_level_ = depth_ - 1;
  while (cut_level_ != 0 && axes_[cut_level_].step_bytes > tile_bytes) --cut_level_;
  const SegmentAxis& cut = axes_[cut_level_];
  const size_t most = StepsWithin(tile_bytes, cut.step_bytes, cut.size());
  CutIntoTiles(most == cut.size() ? most : EvenShare(cut.size(), most), 1, 1, 1);
}

void SegmentPlan::PlanPad(const Cpu& cpu, TableArena& arena) {
  Reset(cpu);
  CutPad();
  if (bytes() < kMinBytesForTables) return;
  // A shuffle makes fewer stores, and better aligned ones. That tells on the shortest and the odd
  // rows.
  const PaddedRow& row = padded_row_;
  if (!PlanPaddedRows() || row.body < kCacheLine || (row.before | row.body | row.after) % 4 != 0) {
    PlanBlockShuffle(arena);
  }
  if (row_kernel_ == kBySegment) {
    PlanBorderShuffle(arena);
    PlanRowShuffles(arena);
  }
  if (row_kernel_ != kBorderShuffle || row.body < 16 * kCacheLine) {
    ChooseUnpacking(axes_[0].stride == Signed(unit_) ? row.body : unit_);
  }
}

void SegmentPlan::PlanBorders(const Cpu& cpu, bool has_rows, TableArena& arena) {
  skips_body_ = true;
  if (has_rows) axes_[0] = {axes_[0].size(), 0, 0, 0, unit_};
  for (size_t i = 0; i < depth_; ++i) axes_[i].stride = Signed(axes_[i].step_bytes);
  Reset(cpu);
  CutPad();
  PlanRowShuffles(arena);
}

// Repeats the map over the first `head` and the last `tail` positions of an axis.
void SegmentPlan::MapAxis(const SegmentAxis& axis, size_t head, size_t tail, ByteMap& map) const {
  const size_t size = map.size;
  int32_t inner[ByteMap::kMaxBytes];
  std::memcpy(inner, map.sources, size * sizeof(int32_t));
  map.size = 0;
  for (size_t i = 0; i < head + tail;) {
    const Segment segment = axis.SegmentAt(mode_, i < head ? i : axis.size() - (head + tail - i));
    const size_t count = std::min(segment.count, (i < head ? head : head + tail) - i);
    if (segment.part == Segment::kConstant) {
      map.AppendConstants(value_, unit_, count * size);
    } else {
      for (size_t step = 0; step < count; ++step) {
        map.Append(inner, size,
                   (Signed(segment.start) + Signed(step) * segment.step) * axis.stride);
      }
    }
    i += count;
  }
}

bool SegmentPlan::PlanPaddedRows() {
  const SegmentAxis& axis = axes_[0];
  PaddedRow& row = padded_row_;
  row.before = axis.before * unit_;
  row.body = axis.extent * unit_;
  row.after = axis.after * unit_;
  if (cut_level_ == 0 || !axis.is_padded() || axis.stride != Signed(unit_) ||
      std::max(row.before, row.after) > kLaneBytes) {
    return false;
  }
  pad_kernel_ = Select(*mover_.cpu->move, MoveKey(MoveRole::kPad), {SIZE_MAX, row.body});
  if (pad_kernel_ == nullptr) return false;

  ByteMap map;
  map.Reset(unit_);
  MapAxis(axis, axis.before, axis.after, map);
  // Reflect skips the edge, so a window starts at its border's lowest source.
  const auto describe = [&](const int32_t* sources, size_t bytes, size_t place,
                            PaddedRow::Border& border) {
    border = {row.body - kLaneBytes, {}, {}};
    for (size_t i = 0; i < bytes; ++i) border.source = std::min<size_t>(border.source, sources[i]);
    for (size_t i = 0; i < bytes; ++i) {
      const bool is_constant = sources[i] >= ByteMap::kConstant;
      border.indices[place + i] =
          is_constant ? kNoByte : static_cast<uint8_t>(sources[i] - border.source);
      border.constants[place + i] = is_constant ? static_cast<uint8_t>(sources[i]) : 0;
    }
  };
  describe(map.sources, row.before, 0, row.borders[0]);
  describe(map.sources + row.before, row.after, kLaneBytes - row.after, row.borders[1]);
  row_kernel_ = kPaddedRows;
  return true;
}

// What a row costs as one copy for each segment.
size_t SegmentPlan::PaddedRowCost() const {
  constexpr size_t kSegmentCost = 4;
  const Cpu& cpu = *mover_.cpu;
  const SegmentAxis& row = axes_[0];
  const auto cost_of = [&](size_t units, bool is_one_move) {
    units = std::min<size_t>(units, kMaxFoldedBytes);
    return units == 0    ? 0
           : is_one_move ? UnitCost(cpu, units * unit_)
                         : units * UnitCost(cpu, unit_);
  };
  return cost_of(row.extent, row.stride == Signed(unit_)) +
         cost_of(row.before + row.after, row.Period(mode_) == 0) + 3 * kSegmentCost;
}

void SegmentPlan::PlanBlockShuffle(TableArena& arena) {
  if (depth_ == 1 || axes_[1].step_bytes > kMaxShuffledRow) return;
  const Cpu& cpu = *mover_.cpu;
  const size_t rival_cost = PaddedRowCost() * kCacheLine / axes_[1].step_bytes;
  // To a quote, an axis's sources are spread evenly over its borders too.
  Loop loops[SPK_MAX_RANK];
  ShuffleRequest request = {unit_, loops, 0, 0, {0, Signed(unit_)}, 0, 0, bytes(), rival_cost};
  ShuffleRequest best = request;
  ShuffleQuote quote = {nullptr, 0, SIZE_MAX};
  for (size_t level = 1; level < depth_ && axes_[level].step_bytes <= ByteMap::kMaxBytes; ++level) {
    const SegmentAxis& inner = axes_[level - 1];
    const SegmentAxis& along = axes_[level];
    loops[request.depth++] = {
        inner.size(), inner.stride * Signed(inner.extent - 1) / Signed(inner.size() - 1), 0};
    request.readable.Repeat(inner.extent, inner.stride);
    request.step_bytes = along.step_bytes;
    request.stride = along.stride;
    // Groups of several steps serve only the body, and only parts of it that are long enough.
    request.max_steps =
        along.step_bytes >= kCacheLine / 2 && along.step_bytes % 4 == 0 ? 1 : along.extent;
    ShuffleQuote offer = QuoteShuffle(cpu, request);
    if (offer.kernel == nullptr) continue;
    // Each segment of the axis along which it runs takes calls of its own.
    constexpr size_t kCallsCost = 32;
    const size_t loop_bytes = std::min<size_t>(along.size(), ByteMap::kMaxBytes) * along.step_bytes;
    offer.line_cost += kCallsCost * kCacheLine / loop_bytes;
    if (offer.line_cost > quote.line_cost) continue;
    quote = offer;
    best = request;
  }
  if (quote.kernel == nullptr) return;
  ByteMap map;
  map.Reset(unit_);
  for (size_t i = 0; i < best.depth; ++i) MapAxis(axes_[i], axes_[i].size(), 0, map);
  block_level_ = best.depth;
  if (row_shuffle_.Plan(cpu, best, quote, map, arena)) row_kernel_ = kBlockShuffle;
}

// A border is widened to a lane with bytes of the body, which are then written twice.
void SegmentPlan::PlanBorderShuffle(TableArena& arena) {
  const SegmentAxis& row = axes_[0];
  if (unit_ >= kLaneBytes || cut_level_ == 0 || !row.is_padded()) return;
  const size_t least = DivideRoundingUp(kLaneBytes, unit_);
  const size_t head = row.before != 0 ? std::max(row.before, least) : 0;
  const size_t tail = row.after != 0 ? std::max(row.after, least) : 0;
  if (std::max(head, tail) * unit_ > kMaxShuffledBorder || head + tail > row.size()) return;
  const Loop border = {head + tail, row.stride, 0};
  const size_t step_bytes = (head + tail) * unit_;
  ShuffleRequest request = {unit_,
                            &border,
                            1,
                            step_bytes,
                            {0, Signed(unit_)},
                            0,
                            1,
                            bytes() / row.size() * (head + tail),
                            PaddedRowCost() * kCacheLine / step_bytes};
  request.readable.Repeat(row.extent, row.stride);
  request.gap_at = head * unit_;
  request.gap = (row.size() - head - tail) * unit_;
  const ShuffleQuote quote = QuoteShuffle(*mover_.cpu, request);
  if (quote.kernel == nullptr) return;
  ByteMap map;
  map.Reset(unit_);
  MapAxis(row, head, tail, map);
  if (row_shuffle_.Plan(*mover_.cpu, request, quote, map, arena)) row_kernel_ = kBorderShuffle;
}

// For a body that is not contiguous, and for mirrored borders.
void SegmentPlan::PlanRowShuffles(TableArena& arena) {
  const SegmentAxis& row = axes_[0];
  if (row.stride != Signed(unit_)) {
    AddSegmentShuffle(unit_, {row.extent, row.stride, Signed(unit_)}, bytes(), arena);
  }
  if (row_kernel_ == kBySegment && row.is_padded() &&
      (mode_ == spk_pad_reflect || mode_ == spk_pad_symmetric)) {
    const size_t longest = std::min(row.extent, std::max(row.before, row.after));
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an axis is not empty
    const size_t border_bytes = bytes() / row.size() * (row.before + row.after);
    AddSegmentShuffle(unit_, {longest, -row.stride, Signed(unit_)}, border_bytes, arena);
  }
}

}  // namespace spk
