#include "src/planners/copy/stage.h"

namespace spk {
namespace {

// A matrix needs the crossing loop to ascend in the source, and rows need it to in the target.
void MakeAscending(Nest& nest, size_t loop, ptrdiff_t Loop::*buffer) {
  if (loop != 0 && nest.loops[loop].*buffer < 0) nest.Reverse(loop);
}

// Brings the loop that continues the unit in the source inside, unless its rows in the target are
// many, or would all share cache sets.
void PutSourceInOrder(Nest& nest) {
  constexpr size_t kLongestUnit = 16 * kCacheLine;
  constexpr size_t kMostRows = 128;
  for (size_t i = 1; i < nest.depth && nest.unit >= 2 * kCacheLine && nest.unit <= kLongestUnit;
       ++i) {
    const Loop& loop = nest.loops[i];
    if (loop.source == Signed(nest.unit) && loop.count <= kMostRows && loop.target % 4096 != 0) {
      for (; i != 0; --i) std::swap(nest.loops[i], nest.loops[i - 1]);
      return;
    }
  }
}

}  // namespace

size_t Stage::FindCrossing(const Nest& nest, bool streams) {
  // Larger units fill cache lines by themselves. From memory, they must be longer still before they
  // can be read one here and one there.
  const size_t limit = streams ? 16 * kCacheLine : 2 * kCacheLine - 1;
  size_t found = 0;
  for (size_t i = 1; i < nest.depth && nest.unit <= limit; ++i) {
    const size_t stride = Magnitude(nest.loops[i].source);
    if (stride != 0 && stride <= limit && stride < Magnitude(nest.loops[found].source)) found = i;
  }
  return found;
}

StageQuote Stage::Quote(const Job& job, Nest& nest) {
  StageQuote quote;
  quote.crossing = job.unit_map == nullptr ? FindCrossing(nest, job.streams) : 0;
  quote.wants_pack = quote.wants_unpack = false;
  if (quote.crossing != 0) {
    MakeAscending(nest, quote.crossing, &Loop::source);
    QuoteMatrix(job, nest, quote);
    MakeAscending(nest, quote.crossing, &Loop::target);
  } else {
    quote.line_cost = RowsCost(job.cpu, nest);
  }
  QuoteShuffles(job, nest, quote);
  return quote;
}

bool Stage::Plan(const Job& job, Nest& nest, const StageQuote& quote) {
  if (quote.crossing == 0 && job.cpu.tuning.reads_in_order && !job.streams) PutSourceInOrder(nest);
  is_matrix_ = quote.is_matrix() || !PlanRows(job, nest, quote);
  if (is_matrix_) {
    if (quote.crossing == 0) return false;
    MakeAscending(nest, quote.crossing, &Loop::source);
    PlanMatrices(job, nest, quote);
  }
  source_offset_ = nest.source_offset;
  target_offset_ = nest.target_offset;
  return true;
}

void Stage::Describe(Text& text) const {
  if (is_matrix_) {
    const MoveKernel* streamed = matrices_.streamed_kernel;
    const MoveKernel& kernel = *(streamed != nullptr ? streamed : matrices_.mover.kernel);
    const Matrix& matrix = matrices_.matrix;
    text.Append("%s/%s on %zux%zux%zu", kernel.name, kernel.isa, matrix.batch.count, matrix.rows,
                matrix.columns);
  } else if (rows_.shuffle.kernel() != nullptr) {
    rows_.shuffle.Describe(text);
  } else {
    const MoveKernel& kernel = rows_.mover.KernelFor(tiling_.MostSteps(kUnit), rows_.inner);
    text.Append("%s/%s", kernel.name, kernel.isa);
  }
}

}  // namespace spk
