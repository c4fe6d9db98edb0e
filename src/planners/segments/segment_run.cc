// What the pads and the pieces of a SegmentPlan share: its tiles, and the pass over them.
#include <iterator>

#include "src/planners/segments/segment_plan.h"

namespace spk {

void SegmentPlan::Reset(const Cpu& cpu) {
  mover_ = {&cpu, ShouldStream(cpu, bytes())};
  row_kernel_ = kBySegment;
  shuffle_count_ = 0;
  unpacks_ = false;
}

// A tile takes a range of the cut level, at a strip of the positions outside it. A strip of more
// than one must lie within a segment.
void SegmentPlan::CutIntoTiles(size_t range, size_t least_range, size_t strip, size_t least_strip) {
  size_t outside = 1;
  for (size_t level = cut_level_ + 1; level < depth_; ++level) outside *= axes_[level].size();
  tiling_.Reset();
  tiling_.Cut(kRange, {axes_[cut_level_].size(), 0, 1}, range, least_range);
  tiling_.Cut(kStrip, {outside, 1, 0}, strip, least_strip);
}

// Only the kernel for long segments can stream. Other tiles can be unpacked by it, if they are
// contiguous in the whole.
void SegmentPlan::ChooseUnpacking(size_t segment_bytes) {
  const SegmentAxis& cut = axes_[cut_level_];
  const size_t range = tiling_.MostSteps(kRange);
  const size_t strip = tiling_.MostSteps(kStrip);
  unpacks_ =
      mover_.streams &&
      (row_kernel_ != kBySegment || segment_bytes < 4 * mover_.cpu->streamed_rows->min_columns) &&
      (strip == 1 || range == cut.size()) && strip * range * cut.step_bytes <= Scratch::kBytes;
  if (unpacks_) mover_.streams = false;
}

void SegmentPlan::AddSegmentShuffle(size_t unit, const Loop& along, size_t total_bytes,
                                    TableArena& arena) {
  if (unit >= kLaneBytes || shuffle_count_ == std::size(shuffles_)) return;
  const Cpu& cpu = *mover_.cpu;
  const ShuffleRequest request =
      CopyRequest(unit, nullptr, 0, along, total_bytes, RowsLineCost(cpu, unit, along));
  SegmentShuffle& entry = shuffles_[shuffle_count_];
  entry.unit = unit;
  entry.stride = along.source;
  if (entry.shuffle.PlanCopy(cpu, request, QuoteShuffle(cpu, request), arena)) ++shuffle_count_;
}

// In its loops, `source` is the stride in the part and `target` that in the whole, also in a split.
class SegmentPlan::Task {
 public:
  Task(const SegmentPlan& plan, const void* const* parts, uint8_t* whole, RowKernel row_kernel)
      : plan_(plan), parts_(parts), whole_(whole), row_kernel_(row_kernel) {}

  void Tiles(size_t begin, size_t end, uint8_t* buffer) const {
    TileCursor tile(plan_.tiling_, begin);
    const bool joins = buffer == nullptr && plan_.cut_level_ == 0 && row_kernel_ == kBySegment;
    for (size_t left = end - begin; left != 0; --left, tile.Next()) {
      const size_t first = tile.target();
      const size_t count =
          joins && tile.Steps(kStrip) == 1 ? tile.JoinAlong(kRange, left) : tile.Steps(kRange);
      Tile(tile, first, count, buffer);
    }
  }

  // Of a split or a join that is one tile, which it would take longer to find than to copy.
  void AllPieces() const {
    const SegmentAxis& rows = plan_.axes_[1];
    Pieces({0, whole_, {rows.extent, 0, 0}, kOnce, false}, 0, plan_.axes_[0].extent);
  }

  // Not inlined, so that only these have the scratch on their stack.
  __attribute__((noinline)) void UnpackTiles(size_t begin, size_t end) const {
    Scratch scratch;
    Tiles(begin, end, scratch.Take(Scratch::kBytes));
  }

 private:
  // With a buffer, the tile is made there and then streamed.
  void Tile(const TileCursor& tile, size_t begin, size_t count, uint8_t* buffer) const {
    Place place = {0, whole_, kOnce, kOnce, plan_.skips_body_};
    bool is_constant = false;
    size_t outside = tile.source();
    for (size_t level = plan_.cut_level_ + 1; level < plan_.depth_; ++level) {
      const SegmentAxis& axis = plan_.axes_[level];
      const bool is_outermost = level + 1 == plan_.depth_;
      const size_t position = is_outermost ? outside : outside % axis.size();
      if (!is_outermost) outside /= axis.size();
      const Segment segment = axis.SegmentAt(plan_.mode_, position);
      is_constant |= segment.part == Segment::kConstant;
      place.skips_body &= axis.InBody(position);
      place.offset += Signed(segment.start) * axis.stride;
      place.whole += position * axis.step_bytes;
      place.rows = {tile.Steps(kStrip), axis.stride, Signed(axis.step_bytes)};
    }
    const size_t step_bytes = plan_.axes_[plan_.cut_level_].step_bytes;
    uint8_t* start = place.whole + begin * step_bytes;
    place.whole = buffer != nullptr ? buffer : start;
    if (is_constant) {
      Fill(plan_.cut_level_, place, 0, count);
    } else {
      Range(plan_.cut_level_, place, begin, begin + count);
    }
    if (buffer == nullptr) return;
    // A pad's next tile most likely reads on from where this one has, and as much.
    const SegmentAxis& axis = plan_.axes_[plan_.cut_level_];
    const size_t next =
        std::clamp(begin + count, axis.before, axis.before + axis.extent) - axis.before;
    const bool reads_on =
        plan_.pieces_ == nullptr && axis.stride > 0 && axis.stride <= Signed(step_bytes);
    Unpack(buffer, start, place.rows.count * count * step_bytes,
           reads_on ? AddressOf(parts_[0]) + place.offset + next * axis.stride : 0,
           reads_on ? count * axis.stride : 0);
  }

  // Between its stores it prefetches the next source, so that memory reads while it writes.
  void Unpack(const uint8_t* buffer, uint8_t* target, size_t bytes, uintptr_t next,
              size_t next_bytes) const {
    constexpr size_t kStretch = 16 * kCacheLine;
    const RowMover mover = {plan_.mover_.cpu, true};
    size_t done = 0;
    for (size_t fetched = 0; fetched < next_bytes && done + 2 * kStretch <= bytes;) {
      for (size_t i = 0; i < kStretch; i += kCacheLine, fetched += kCacheLine)
        PrefetchToL2(next + fetched);
      const size_t length = kStretch - AddressOf(target + done) % kCacheLine;
      mover.Move(buffer + done, target + done, length, kOnce, kOnce);
      done += length;
    }
    mover.Move(buffer + done, target + done, bytes - done, kOnce, kOnce);
  }

  // The start of an axis, and the two innermost loops outside it.
  struct Place {
    ptrdiff_t offset;  // in the part
    uint8_t* whole;
    Loop rows;
    Loop planes;
    bool skips_body;  // the loops pass over nothing but the body, which is there already
  };

  const uint8_t* Input(const Place& place) const {
    return static_cast<const uint8_t*>(parts_[0]) + place.offset;
  }

  // Makes positions [begin, end) of an axis. In the whole, the place is that of `begin`.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  void Range(size_t level, const Place& place, size_t begin, size_t end) const {
    const SegmentAxis& axis = plan_.axes_[level];
    if (level == 0 && plan_.pieces_ != nullptr) return Pieces(place, begin, end);
    if (level == 0 && row_kernel_ == kPaddedRows) {
      return plan_.pad_kernel_->run.pad(plan_.padded_row_, Input(place), place.whole, place.rows,
                                        place.planes);
    }
    if (level == 0 && row_kernel_ == kBorderShuffle) {
      Units(Input(place), place.whole + axis.before * plan_.unit_,
            {axis.extent, axis.stride, Signed(plan_.unit_)}, place);
      return plan_.row_shuffle_.Run(Input(place), place.whole, place.rows, place.planes);
    }
    const size_t period = axis.Period(plan_.mode_);
    for (size_t position = begin, count = 0; position < end; position += count) {
      const bool skips = place.skips_body && axis.InBody(position);
      if (period != 0 && (position - begin) / 2 >= period && !skips) {
        const bool stops_at_body = place.skips_body && position < axis.before;
        count = Double(axis, place, period, position - begin,
                       (stops_at_body ? std::min(end, axis.before) : end) - position);
        continue;
      }
      const Segment segment = axis.SegmentAt(plan_.mode_, position);
      count = std::min(segment.count, end - position);
      if (segment.part == Segment::kConstant) {
        Fill(level, place, position - begin, count);
      } else if (level != 0 || !skips) {
        Copy(level,
             {place.offset + Signed(segment.start) * axis.stride,
              place.whole + (position - begin) * axis.step_bytes, place.rows, place.planes, skips},
             {count, segment.step * axis.stride, Signed(axis.step_bytes)});
      }
    }
  }

  // A pad much longer than its axis would be many short segments. This copies the whole periods of
  // the `done` positions instead, up to `most`. Returns the positions that it made.
  size_t Double(const SegmentAxis& axis, const Place& place, size_t period, size_t done,
                size_t most) const {
    const size_t distance = done - done % period;
    const size_t count = std::min(distance, most);
    const auto in_whole = [](const Loop& loop) {
      return Loop{loop.count, loop.target, loop.target};
    };
    uint8_t* to = place.whole + done * axis.step_bytes;
    plan_.mover_.Move(to - distance * axis.step_bytes, to, count * axis.step_bytes,
                      in_whole(place.rows), in_whole(place.planes));
    return count;
  }

  // Makes one segment of an axis, which starts at the place.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  void Copy(size_t level, const Place& place, const Loop& segment) const {
    if (level == 0) return Units(Input(place), place.whole, segment, place);
    const Shuffle& block = plan_.row_shuffle_;
    const bool shuffles =
        row_kernel_ == kBlockShuffle && level == plan_.block_level_ && block.Takes(segment.count) &&
        (block.program().steps == 1 || segment.source == plan_.axes_[level].stride);
    const size_t inner_size = plan_.axes_[level - 1].size();
    if (!shuffles && segment.count == 1) return Range(level - 1, place, 0, inner_size);
    Place plane = {place.offset, place.whole, segment, place.rows, place.skips_body};
    for (ptrdiff_t i = 0; i < Signed(place.planes.count); ++i) {
      plane.offset = place.offset + i * place.planes.source;
      plane.whole = place.whole + i * place.planes.target;
      if (shuffles) {
        block.Run(Input(plane), plane.whole, segment, place.rows);
      } else {
        Range(level - 1, plane, 0, inner_size);
      }
    }
  }

  void Units(const uint8_t* source, uint8_t* target, const Loop& segment,
             const Place& place) const {
    if (segment.source == Signed(plan_.unit_) || segment.count == 1) {
      return plan_.mover_.Move(source, target, segment.count * plan_.unit_, place.rows,
                               place.planes);
    }
    for (ptrdiff_t i = 0; i < Signed(place.planes.count); ++i) {
      Move(source + i * place.planes.source, target + i * place.planes.target, plan_.unit_, segment,
           place.rows);
    }
  }

  // To a target that is dense along the inner loop.
  void Move(const uint8_t* source, uint8_t* target, size_t unit, const Loop& inner,
            const Loop& outer) const {
    for (size_t i = 0; i < plan_.shuffle_count_; ++i) {
      const SegmentShuffle& entry = plan_.shuffles_[i];
      if (entry.unit == unit && entry.stride == inner.source && entry.shuffle.Takes(inner.count)) {
        return entry.shuffle.Run(source, target, inner, outer);
      }
    }
    plan_.mover_.Move(source, target, unit, inner, outer);
  }

  void Fill(size_t level, const Place& place, size_t position, size_t count) const {
    const size_t step_bytes = plan_.axes_[level].step_bytes;
    const Loop elements = {level == 0 ? count : count * step_bytes / plan_.unit_, 0,
                           Signed(plan_.unit_)};
    for (ptrdiff_t i = 0; i < Signed(place.planes.count); ++i) {
      plan_.mover_.cpu->fill->run.rows(
          plan_.value_, place.whole + position * step_bytes + i * place.planes.target, plan_.unit_,
          elements, {place.rows.count, 0, place.rows.target});
    }
  }

  void Pieces(const Place& place, size_t begin, size_t end) const {
    const size_t row_bytes = plan_.axes_[0].extent;
    size_t row = place.offset;
    size_t rows = place.rows.count;
    if (row_kernel_ == kTranspose) return Transpose(row, rows, place.whole, begin, end);
    if (row_kernel_ == kJoinShuffle && row < plan_.joinable_rows_) {
      const Shuffle& join = plan_.row_shuffle_;
      const size_t joined = std::min(rows, plan_.joinable_rows_ - row);
      if (join.Takes(joined)) {
        join.kernel()->run.join(join.program(), parts_, row, place.whole,
                                {joined, 0, Signed(row_bytes)});
        row += joined;
        rows -= joined;
      }
    }
    const Piece* last = plan_.pieces_ + plan_.piece_count_;
    const Piece* piece = plan_.pieces_;
    if (begin != 0) {
      piece = std::partition_point(piece, last,
                                   [&](const Piece& p) { return p.offset + p.bytes <= begin; });
    }
    for (; rows != 0 && piece != last && piece->offset < end; ++piece) {
      auto* part = static_cast<uint8_t*>(const_cast<void*>(parts_[piece - plan_.pieces_]));
      if (part == nullptr || piece->bytes == 0 || part == whole_ + piece->offset) continue;
      const size_t first = std::max(begin, piece->offset);
      const size_t width = std::min(end, piece->offset + piece->bytes) - first;
      uint8_t* in_whole = place.whole + (row - place.offset) * row_bytes + (first - begin);
      uint8_t* in_part = part + row * piece->bytes + (first - piece->offset);
      if (!plan_.splits_) {
        plan_.mover_.Move(in_part, in_whole, width, {rows, Signed(piece->bytes), Signed(row_bytes)},
                          kOnce);
      } else if (const Loop loop = {rows, Signed(row_bytes), Signed(piece->bytes)};
                 width == piece->bytes) {
        Move(in_whole, in_part, width, loop, kOnce);
      } else {
        plan_.mover_.Move(in_whole, in_part, width, loop, kOnce);
      }
    }
  }

  // The caller's pointers are one side's table, and that side's base counts into each of them.
  void Transpose(size_t row, size_t rows, uint8_t* whole, size_t begin, size_t end) const {
    const size_t unit = plan_.pieces_[0].bytes;
    const Matrix matrix = plan_.MatrixOfPieces(parts_ + begin / unit, (end - begin) / unit, rows);
    if (plan_.splits_) {
      plan_.transposer_.Move(AddressOf(whole), row * unit, matrix,
                             AddressOf(whole_) + plan_.bytes());
    } else {
      plan_.transposer_.Move(row * unit, AddressOf(whole), matrix, 0);
    }
  }

  const SegmentPlan& plan_;
  const void* const* parts_;
  uint8_t* whole_;
  RowKernel row_kernel_;
};

void SegmentPlan::Run(const void* const* parts, uint8_t* whole, const Threads& threads) const {
  const void* body = whole;
  if (skips_body_) {
    for (size_t i = 0; i < depth_; ++i) {
      body = static_cast<const uint8_t*>(body) + axes_[i].before * axes_[i].step_bytes;
    }
    parts = &body;
  }
  const bool lacks_piece = row_kernel_ == kTranspose &&
                           std::find(parts, parts + piece_count_, nullptr) != parts + piece_count_;
  const Task task(*this, parts, whole, lacks_piece ? kBySegment : row_kernel_);
  if (pieces_ != nullptr && tiling_.tiles() == 1 && !unpacks_ && !mover_.streams)
    return task.AllPieces();
  threads.Share(tiling_.tiles(), bytes(), [&](size_t begin, size_t end) {
    unpacks_ ? task.UnpackTiles(begin, end) : task.Tiles(begin, end, nullptr);
    if (unpacks_ || mover_.streams) FinishStreaming();
  });
}

void SegmentPlan::Describe(Text& text) const {
  if (row_kernel_ == kPaddedRows || row_kernel_ == kTranspose) {
    const MoveKernel& kernel = *(row_kernel_ == kTranspose ? transposer_.kernel : pad_kernel_);
    text.Append("%s/%s", kernel.name, kernel.isa);
  } else if (row_kernel_ == kBlockShuffle || row_kernel_ == kJoinShuffle) {
    if (row_kernel_ == kBlockShuffle) text.Append("%zu axes by ", block_level_);
    row_shuffle_.Describe(text);
  } else {
    size_t longest = piece_count_ == 0 ? axes_[0].extent * unit_ : 0;
    for (size_t i = 0; i < piece_count_; ++i) longest = std::max(longest, pieces_[i].bytes);
    if (cut_level_ == 0) longest = std::min(longest, tiling_.MostSteps(kRange) * unit_);
    const MoveKernel& kernel = mover_.KernelFor(longest, kOnce);
    text.Append("segments by %s/%s", kernel.name, kernel.isa);
    for (size_t i = 0; i < shuffle_count_; ++i) {
      text.Append(" or ");
      shuffles_[i].shuffle.Describe(text);
    }
    if (row_kernel_ == kBorderShuffle) {
      text.Append(", then borders by ");
      row_shuffle_.Describe(text);
    }
  }
  if (unpacks_)
    text.Append(", then %s/%s", mover_.cpu->streamed_rows->name, mover_.cpu->streamed_rows->isa);
  text.Append("; unit %zu", unit_);
  for (size_t i = 0; i < depth_; ++i) {
    const SegmentAxis& axis = axes_[i];
    text.Append(" x%zu+%zu+%zu(%td)", axis.before, axis.extent, axis.after, axis.stride);
  }
  if (pieces_ != nullptr) text.Append(" in %zu pieces", piece_count_);
  text.Append("; %zu tiles", tiling_.tiles());
}

}  // namespace spk
