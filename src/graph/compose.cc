// A position in the writer's target is a number with one digit for each of its loops. Composing
// reads those digits off the reader's loops, from the highest down. Where a digit is not a linear
// function of the reader's steps, or is not always one that the writer has, the reader is cut in
// two.
#include <cstdlib>
#include <numeric>
#include <utility>

#include "src/graph/graph_box.h"

namespace spk {
namespace {

using Loop = GraphBox::Loop;
constexpr GraphBox::Column kRest = GraphBox::kRest;

// The conversion that gives the bits of one after the other, if there is one.
bool JoinConversions(const GraphBox& first, GraphBox& second) {
  const BoxConversion& earlier = first.conversion;
  BoxConversion& later = second.conversion;
  if (!second.converts) {
    second.converts = first.converts;
    later = earlier;
  } else if (first.converts) {
    const bool rounds_alike =
        later.output != nullptr || later.to == spk_datatype_f16 || later.to == spk_datatype_bf16;
    if (earlier.to != spk_datatype_f32 || earlier.input == nullptr || earlier.output != nullptr ||
        later.input != nullptr || !rounds_alike) {
      return false;
    }
    later = {earlier.from, later.to, earlier.input, later.output};
  }
  return true;
}

int64_t FloorDivide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// A linear function of a box's steps.
struct Linear {
  int64_t start;
  int64_t slopes[GraphBox::kMostLoops];
  int64_t low;
  int64_t high;
  size_t steepest;

  void Measure(const GraphBox& box) {
    low = high = start;
    steepest = 0;
    for (size_t i = 0; i < box.depth; ++i) {
      (slopes[i] < 0 ? low : high) += slopes[i] * (box.loops[i].count - 1);
      if (std::abs(slopes[i]) > std::abs(slopes[steepest])) steepest = i;
    }
  }

  // How many steps of the steepest loop, from the first on, lie all below or all within [0, end),
  // or 0 if the first does neither. With `wraps` that is the multiple of the range that it starts
  // in.
  int64_t StepsAlike(const GraphBox& box, int64_t end, bool wraps) const {
    const int64_t slope = std::abs(slopes[steepest]);
    const int64_t width = high - low - slope * (box.loops[steepest].count - 1);
    // Seen from the other end, a falling function rises.
    int64_t first = slopes[steepest] > 0 ? low : end - 1 - high;
    if (wraps) first -= FloorDivide(first, end) * end;
    if (first + width < 0) return (slope - 1 - first - width) / slope;
    return first >= 0 && first + width < end ? (end - 1 - first - width) / slope + 1 : 0;
  }
};

// Leaves the first `steps` of a loop in the box, and the others in `rest`.
void Cut(GraphBox& box, size_t index, int64_t steps, GraphBox& rest) {
  rest = box;
  for (size_t column = 0; column < GraphBox::kColumns; ++column) {
    rest.offsets[column] += steps * box.loops[index].strides[column];
  }
  if ((rest.loops[index].count -= steps) == 1) rest.Drop(index);
  if ((box.loops[index].count = steps) == 1) box.Drop(index);
}

enum class Outcome { kGoOn, kDropped, kCut, kFailed };

// The rest of the box's positions passes a multiple of the digit's stride.
Outcome SplitAtCarry(GraphBox& box, const Linear& rest, int64_t stride, GraphBox& other) {
  const size_t index = rest.steepest;
  Loop& loop = box.loops[index];
  const int64_t steps = rest.StepsAlike(box, stride, true);
  const int64_t period = stride / std::gcd(stride, rest.slopes[index]);
  const bool is_late =
      steps != 0 && steps < period && period * std::abs(rest.slopes[index]) == stride;
  if (loop.count < 2 * period || is_late) {
    Cut(box, index, steps != 0 ? steps : 1, other);
    return Outcome::kCut;
  }
  if (loop.count % period != 0) {
    Cut(box, index, loop.count - loop.count % period, other);
    return Outcome::kCut;
  }
  // Whole periods become a loop of their own, which has no rest.
  if (box.depth == GraphBox::kMostLoops) return Outcome::kFailed;
  Loop& periods = box.loops[box.depth++];
  periods.count = loop.count / period;
  for (size_t column = 0; column < GraphBox::kColumns; ++column) {
    periods.strides[column] = loop.strides[column] * period;
  }
  loop.count = period;
  return Outcome::kGoOn;
}

Outcome ReadDigit(GraphBox& box, const Loop& digit, GraphBox& other) {
  const int64_t stride = digit.strides[GraphBox::kTarget];
  Linear quotient = {};
  Linear rest = {};
  rest.start = box.offsets[kRest];
  for (size_t i = 0; i < box.depth; ++i) rest.slopes[i] = box.loops[i].strides[kRest];
  rest.Measure(box);
  if (rest.high < 0 || rest.low >= digit.count * stride) return Outcome::kDropped;

  // The nearest multiples, so that rows of 63 in rows of 64 each start one further back.
  for (size_t i = 0; i < box.depth; ++i) {
    const int64_t whole = (std::abs(rest.slopes[i]) + (stride - 1) / 2) / stride;
    quotient.slopes[i] = rest.slopes[i] < 0 ? -whole : whole;
    rest.slopes[i] -= quotient.slopes[i] * stride;
  }
  rest.Measure(box);
  quotient.start = FloorDivide(rest.low, stride);
  if (rest.high >= (quotient.start + 1) * stride) return SplitAtCarry(box, rest, stride, other);

  quotient.Measure(box);
  if (quotient.high < 0 || quotient.low >= digit.count) return Outcome::kDropped;
  if (quotient.low < 0 || quotient.high >= digit.count) {
    const int64_t steps = quotient.StepsAlike(box, digit.count, false);
    Cut(box, quotient.steepest, steps != 0 ? steps : 1, other);
    return Outcome::kCut;
  }
  const auto add = [&](int64_t(&columns)[GraphBox::kColumns], int64_t times) {
    for (const auto column :
         {GraphBox::kSource, GraphBox::kInputScaling, GraphBox::kOutputScaling}) {
      columns[column] += times * digit.strides[column];
    }
    columns[kRest] -= times * stride;
  };
  add(box.offsets, quotient.start);
  for (size_t i = 0; i < box.depth; ++i) add(box.loops[i].strides, quotient.slopes[i]);
  ++box.digit;
  return Outcome::kGoOn;
}

}  // namespace

bool Compose(const GraphBox& reader, const GraphBox& writer, BoxPool& pool, size_t most) {
  GraphBox* const end = pool.boxes + pool.capacity;
  if (pool.capacity - pool.size < 2) return false;
  GraphBox* box = end - 1;
  *box = reader;
  box->source = writer.source;
  box->value = writer.value;
  box->digit = 0;
  for (size_t i = 0; i < box->depth; ++i) {
    box->loops[i].strides[kRest] = std::exchange(box->loops[i].strides[GraphBox::kSource], 0);
  }
  box->offsets[kRest] = reader.offsets[GraphBox::kSource] - writer.offsets[GraphBox::kTarget];
  box->offsets[GraphBox::kSource] = writer.offsets[GraphBox::kSource];
  for (const auto column : {GraphBox::kInputScaling, GraphBox::kOutputScaling}) {
    box->offsets[column] += writer.offsets[column];
  }
  const bool can_convert = JoinConversions(writer, *box);

  // After the writer's loops, a last digit that is always 0 leaves out the gaps in its target.
  constexpr Loop kLastDigit = {1, {0, 1}};
  constexpr size_t kMostTurns = 16 * SPK_MAX_GRAPH_BOXES;
  for (size_t turn = 0; box != end; ++turn) {
    if (turn == kMostTurns || box - 1 <= pool.boxes + pool.size) return false;
    if (box->digit > writer.depth) {
      if (pool.size == most || !can_convert) return false;
      box->Order();
      pool.boxes[pool.size++] = *box++;
      continue;
    }
    const Loop& digit =
        box->digit < writer.depth ? writer.loops[writer.depth - 1 - box->digit] : kLastDigit;
    const Outcome outcome = ReadDigit(*box, digit, box[-1]);
    if (outcome == Outcome::kFailed) return false;
    if (outcome == Outcome::kDropped) ++box;
    if (outcome == Outcome::kCut) --box;
  }
  return true;
}

}  // namespace spk
