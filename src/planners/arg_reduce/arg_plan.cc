#include "src/planners/arg_reduce/arg_plan.h"

#include <cstring>

#include "src/planners/matrix_mover.h"
#include "src/planners/memory.h"
#include "src/planners/row_mover.h"

namespace spk {
namespace {

constexpr size_t kPackedBytes = size_t{16} << 10;
// Of the keys of a tile's columns, and again of their positions.
constexpr size_t kStateBytes = size_t{4} << 10;

}  // namespace

void ArgPlan::Plan(const Cpu& cpu, const ArgRecipe& recipe, size_t outer, size_t length,
                   size_t inner) {
  cpu_ = &cpu;
  recipe_ = &recipe;
  outer_ = outer;
  length_ = length;
  inner_ = inner;
  const size_t size = recipe.element_size;
  const size_t inner_bytes = inner * size;
  const size_t step_bytes = length * inner_bytes;
  constexpr size_t kShortStepBytes = 4 * kCacheLine;
  constexpr size_t kFewRows = 8;
  pixels_ = nullptr;
  if (inner == 1 && length >= kMinChannels && length <= kMaxChannels) {
    pixels_ = KernelFor(
        static_cast<ArgRole>(static_cast<size_t>(ArgRole::kPixels2) + length - kMinChannels),
        outer);
  }
  if (pixels_ != nullptr) {
    method_ = Method::kPixels;
  } else if (step_bytes <= kShortStepBytes && inner_bytes < kCacheLine && outer >= kLaneBytes) {
    method_ = Method::kPackedColumns;
  } else if (inner == 1) {
    method_ = outer < kFewRows && step_bytes >= Threads::kMinSharedBytes ? Method::kSharedRows
                                                                         : Method::kRows;
  } else {
    method_ = inner_bytes >= kLaneBytes ? Method::kColumns : Method::kPackedRows;
  }

  tiling_.Reset();
  const Loop outer_loop = {outer, Signed(step_bytes), Signed(inner * recipe.index_size)};
  rows_per_call_ = length;
  if (method_ == Method::kPackedColumns) {
    // Whole lines of columns, with their keys and positions. One line of the longest steps fits the
    // scratch, and so does a last tile that is longer by a lane.
    const size_t round = kCacheLine / size;
    const size_t lines = std::max<size_t>(kPackedBytes / (step_bytes + 2 * size) / round, 1);
    tiling_.Cut(kOuter, outer_loop, lines * round, kLaneBytes / size);
    return;
  }
  if (method_ == Method::kColumns) {
    tiling_.Cut(kInner, {inner, Signed(size), Signed(recipe.index_size)},
                (kStateBytes - kCacheLine) / size, kCacheLine / size);
    // Few enough that their lines stay in the cache, and that the CPU can prefetch each.
    rows_per_call_ = std::max(kFewRows, cpu.tuning.tile_bytes / 4 / inner_bytes);
  }
  tiling_.Cut(kOuter, outer_loop,
              StepsWithin(kOnePassTileBytes, step_bytes, tiling_.tiles() == 1 ? outer : 1),
              pixels_ != nullptr ? pixels_->min_columns : 1);
}

const ArgReduceKernel* ArgPlan::KernelFor(ArgRole role, size_t columns) const {
  const bool is_float = recipe_->is_float && role < ArgRole::kWrite32;
  return Select(*recipe_->kernels, ArgReduceKey(role, recipe_->element_size, is_float),
                {SIZE_MAX, columns});
}

// `later` is the best of a part of the row that begins at `start`.
void ArgPlan::Merge(ArgBest& best, ArgBest later, size_t start) const {
  if (start == 0 || later.key > best.key || (later.key == best.key && recipe_->order.takes_last)) {
    best = {later.key, start + later.position};
  }
}

void ArgPlan::WriteIndex(uint8_t* target, size_t position) const {
  if (recipe_->index_size == 4) {
    *reinterpret_cast<int32_t*>(target) = static_cast<int32_t>(position);
  } else {
    *reinterpret_cast<int64_t*>(target) = static_cast<int64_t>(position);
  }
}

// Both sides are dense.
void ArgPlan::Transpose(const uint8_t* source, size_t rows, size_t columns, uint8_t* target) const {
  const size_t size = recipe_->element_size;
  const Matrix matrix = {{nullptr, Signed(columns * size)},
                         {nullptr, Signed(rows * size)},
                         rows,
                         columns,
                         size,
                         Signed(size),
                         Signed(size),
                         kOnce,
                         0};
  const MoveKernel* kernel = nullptr;
  if (rows >= 2 && columns >= 2) {
    kernel = SelectChannels(*cpu_, matrix);
    if (kernel == nullptr) kernel = SelectSquares(*cpu_, matrix, true, true);
  }
  const MatrixMover mover = {cpu_, kernel != nullptr ? kernel : cpu_->units, 0};
  mover.Move(AddressOf(source), AddressOf(target), matrix,
             AddressOf(source) + rows * columns * size);
}

void ArgPlan::Run(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  const size_t step_bytes = length_ * inner_ * recipe_->element_size;
  if (method_ == Method::kSharedRows) {
    for (size_t i = 0; i < outer_; ++i) {
      RunSharedRow(source + i * step_bytes, target + i * recipe_->index_size, threads);
    }
    return;
  }
  threads.Share(tiling_.tiles(), outer_ * step_bytes,
                [&](size_t begin, size_t end) { RunTiles(source, target, begin, end); });
}

void ArgPlan::RunSharedRow(const uint8_t* source, uint8_t* target, const Threads& threads) const {
  constexpr size_t kParts = 32;
  const size_t size = recipe_->element_size;
  const size_t part = length_ / kParts / kCacheLine * kCacheLine;
  const ArgRowsFn find = KernelFor(ArgRole::kRows, part)->run.rows;
  // Each task fills in the entry of its first part.
  struct {
    ArgBest best;
    size_t end;
  } tasks[kParts];
  threads.Share(kParts, length_ * size, [&](size_t begin, size_t end) {
    const size_t columns = (end == kParts ? length_ : end * part) - begin * part;
    find(source + begin * part * size, 1, columns, recipe_->order, &tasks[begin].best);
    tasks[begin].end = end;
  });
  ArgBest best = {};
  for (size_t i = 0; i < kParts; i = tasks[i].end) Merge(best, tasks[i].best, i * part);
  WriteIndex(target, best.position);
}

// Not inlined, so that the scratch is on the stack only once.
__attribute__((noinline)) void ArgPlan::RunTiles(const uint8_t* source, uint8_t* target,
                                                 size_t begin, size_t end) const {
  Scratch scratch;
  uint8_t* area = scratch.Take(Scratch::kBytes);
  const size_t size = recipe_->element_size;
  const size_t index_size = recipe_->index_size;
  const size_t step = length_ * inner_;
  TileCursor tile(tiling_, begin);
  for (size_t t = begin; t < end; ++t, tile.Next()) {
    const uint8_t* from = source + tile.source();
    uint8_t* to = target + tile.target();
    const size_t steps = tile.Steps(kOuter);
    if (method_ == Method::kPixels) {
      pixels_->run.pixels(from, to, steps, index_size, recipe_->order);
      continue;
    }
    if (method_ == Method::kPackedColumns) {
      uint8_t* packed = area;
      uint8_t* state = area + RoundUp(steps * step * size, kCacheLine);
      assert(state + 2 * RoundUp(steps * size, kCacheLine) <= area + Scratch::kBytes);
      Transpose(from, steps, step, packed);
      for (size_t i = 0; i < inner_; ++i) {
        // Each read of the scratch prefetches its like in the next tile.
        const ptrdiff_t ahead = Signed(AddressOf(from) + steps * step * size - AddressOf(packed));
        RunColumns(packed + i * steps * size,
                   {steps, inner_ * steps * size, inner_ * index_size, ahead}, to + i * index_size,
                   state);
      }
      continue;
    }
    if (method_ == Method::kRows) {
      RunRows(from, steps, to);
      continue;
    }
    for (size_t i = 0; i < steps; ++i) {
      const uint8_t* block = from + i * step * size;
      uint8_t* results = to + i * inner_ * index_size;
      if (method_ == Method::kColumns) {
        RunColumns(block, {tile.Steps(kInner), inner_ * size, index_size, 8 * kCacheLine}, results,
                   area);
      } else {
        RunPackedRows(block, results, area);
      }
    }
  }
}

void ArgPlan::RunRows(const uint8_t* source, size_t rows, uint8_t* target) const {
  // The kernel comes back to each row, which should then still be in the L1 cache.
  constexpr size_t kMostRows = 8;
  const size_t row_bytes = length_ * recipe_->element_size;
  const size_t most = StepsWithin(kPackedBytes, row_bytes, kMostRows);
  const ArgRowsFn find = KernelFor(ArgRole::kRows, length_)->run.rows;
  for (size_t done = 0; done < rows; done += most) {
    ArgBest results[kMostRows];
    const size_t count = std::min(most, rows - done);
    find(source + done * row_bytes, count, length_, recipe_->order, results);
    for (size_t i = 0; i < count; ++i) {
      WriteIndex(target + (done + i) * recipe_->index_size, results[i].position);
    }
  }
}

void ArgPlan::RunPackedRows(const uint8_t* source, uint8_t* target, uint8_t* packed) const {
  const size_t size = recipe_->element_size;
  const size_t most = kPackedBytes / kLaneBytes - kCacheLine;
  ArgBest best[kLaneBytes];
  for (size_t start = 0; start < length_; start += most) {
    const size_t count = std::min(most, length_ - start);
    Transpose(source + start * inner_ * size, count, inner_, packed);
    ArgBest later[kLaneBytes];
    KernelFor(ArgRole::kRows, count)->run.rows(packed, inner_, count, recipe_->order, later);
    for (size_t i = 0; i < inner_; ++i) Merge(best[i], later[i], start);
  }
  for (size_t i = 0; i < inner_; ++i)
    WriteIndex(target + i * recipe_->index_size, best[i].position);
}

// For the last of equal keys it goes through the rows backwards. A position has only the size of a
// key, so more rows than that counts take several passes, with positions from 1 on: a 0 then says
// that an earlier pass's row is still the best.
void ArgPlan::RunColumns(const uint8_t* source, const ColumnLayout& layout, uint8_t* target,
                         uint8_t* state) const {
  const auto [columns, row_stride, target_stride, ahead] = layout;
  const size_t size = recipe_->element_size;
  const bool is_reversed = recipe_->order.takes_last;
  const size_t most = size >= sizeof(size_t) ? SIZE_MAX : (size_t{1} << 8 * size) - 1;
  const bool is_one_pass = length_ - 1 <= most;
  const auto row_at = [&](size_t turn) { return is_reversed ? length_ - 1 - turn : turn; };
  const ArgColumnsFn find = KernelFor(ArgRole::kColumns, columns)->run.columns;
  const ptrdiff_t direction = is_reversed ? -1 : 1;
  ArgColumns work = {columns, 0,     direction * Signed(row_stride),
                     ahead,   state, state + RoundUp(columns * size, kCacheLine),
                     true,    0,     is_one_pass ? direction : 1};
  for (size_t start = 0, turn = 0; start < length_; start = turn) {
    if (start != 0) std::memset(work.positions, 0, columns * size);
    const size_t end = is_one_pass ? length_ : start + std::min(most, length_ - start);
    for (; turn < end; turn += work.rows, work.is_fresh = false) {
      work.rows = std::min(rows_per_call_, end - turn);
      work.first_position = is_one_pass ? row_at(turn) : turn - start + 1;
      find(source + row_at(turn) * row_stride, work, recipe_->order);
    }
    const ArgReduceKernel* write =
        KernelFor(recipe_->index_size == 4 ? ArgRole::kWrite32 : ArgRole::kWrite64, columns);
    if (is_one_pass && target_stride == recipe_->index_size && write != nullptr) {
      return write->run.write(work.positions, target, columns);
    }
    for (size_t i = 0; i < columns; ++i) {
      // The bytes after a position are the next one's, or the scratch's slack.
      size_t position = 0;
      std::memcpy(&position, work.positions + i * size, sizeof(position));
      position &= most;
      if (is_one_pass || position != 0) {
        WriteIndex(target + i * target_stride,
                   is_one_pass ? position : row_at(start + position - 1));
      }
    }
  }
}

void ArgPlan::Describe(Text& text) const {
  const bool is_packed = method_ == Method::kPackedColumns || method_ == Method::kPackedRows;
  const ArgReduceKernel* kernel =
      method_ == Method::kPixels          ? pixels_
      : method_ == Method::kColumns       ? KernelFor(ArgRole::kColumns, tiling_.MostSteps(kInner))
      : method_ == Method::kPackedColumns ? KernelFor(ArgRole::kColumns, tiling_.MostSteps(kOuter))
                                          : KernelFor(ArgRole::kRows, length_);
  text.Append("%s%s/%s on %zux%zux%zu; %zu tiles", is_packed ? "a transpose, then " : "",
              kernel->name, kernel->isa, outer_, length_, inner_, tiling_.tiles());
}

}  // namespace spk
