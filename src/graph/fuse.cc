// Decides what to fuse. Costs are rough, and count the bytes that a plain copy moves in that time.
#include <algorithm>

#include "src/graph/graph.h"

namespace spk {
namespace {

constexpr double kStepCost = 1500;

// In one pass that writes whole cache lines.
double PassCost(const GraphBox& box) {
  const auto elements = static_cast<double>(box.elements());
  const size_t from = SizeOf(box.conversion.from);
  const size_t to = SizeOf(box.conversion.to);
  const GraphBox::Loop& inner = box.loops[0];
  const bool has_rows =
      box.depth == 0 || box.value != nullptr ||
      (inner.strides[GraphBox::kSource] == 1 && inner.strides[GraphBox::kTarget] == 1 &&
       inner.count * static_cast<int64_t>(std::min(from, to)) >= int64_t{kLaneBytes});
  const size_t layout = has_rows ? 0 : 2 * std::min(from, to);
  const size_t arithmetic =
      (box.conversion.input != nullptr ? 1 : 0) + (box.conversion.output != nullptr ? 2 : 0);
  return elements * static_cast<double>(from + to + 2 * (layout + arithmetic)) / 2;
}

// On its own it also pays for the lines that it uses in part, and for short stores.
double BoxCost(const GraphBox& box) {
  const int64_t elements = box.elements();
  const int64_t target_run = box.RunIn(GraphBox::kTarget);
  const int64_t target_runs = elements / target_run;
  const int64_t source_run = box.RunIn(GraphBox::kSource);
  const int64_t source_runs = box.value == nullptr && source_run > 1 ? elements / source_run : 1;
  const bool is_short = target_run * static_cast<int64_t>(SizeOf(box.conversion.to)) < 32;
  return kStepCost + PassCost(box) + static_cast<double>(target_runs - 1) * (is_short ? 96 : 32) +
         static_cast<double>(source_runs - 1) * 8;
}

// One reader's share of the cost of writing a tensor. An output is written anyway.
double ShareOf(const GraphTensor& source, double elements) {
  if (source.is_output || source.elements == 0) return 0;
  const double part = std::max(elements / static_cast<double>(source.elements),
                               1 / static_cast<double>(source.readers));
  return source.cost * std::min(part, 1.0);
}

// Of the tensors that some boxes read.
double SourcesCost(const GraphOperator& op, const GraphBox* boxes, size_t count) {
  double cost = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto has_its_source = [&](const GraphBox& box) {
      return box.value == nullptr && box.source == boxes[i].source;
    };
    if (boxes[i].value != nullptr || std::any_of(boxes, boxes + i, has_its_source)) continue;
    double elements = 0;
    for (size_t j = i; j < count; ++j)
      elements += has_its_source(boxes[j]) ? static_cast<double>(boxes[j].elements()) : 0;
    cost += ShareOf(op.tensors[boxes[i].source], elements);
  }
  return cost;
}

double ListCost(const GraphOperator& op, const GraphBox* boxes, size_t count) {
  double cost = SourcesCost(op, boxes, count);
  for (size_t i = 0; i < count; ++i) cost += BoxCost(boxes[i]);
  return cost;
}

// Adds a box of a node, composed with its source's boxes if that can be done and may pay. A list
// that costs more may still be kept for the nodes that follow, which can undo what made it so.
void AddComposed(GraphOperator& op, const GraphBox& box, size_t most, double patience) {
  BoxPool& pool = op.pool;
  const size_t start = pool.size;
  const GraphTensor& source = op.tensors[box.source];
  bool is_composed = box.value == nullptr && source.box_count != 0;
  for (size_t i = 0; i < source.box_count && is_composed; ++i) {
    is_composed = Compose(box, source.boxes[i], pool, most);
  }
  if (!is_composed ||
      ListCost(op, pool.boxes + start, pool.size - start) > patience * ListCost(op, &box, 1)) {
    pool.size = start;
    pool.boxes[pool.size++] = box;
  }
}

// Makes one of any two boxes that continue each other. Returns the new count.
size_t JoinNeighbours(GraphBox* boxes, size_t count) {
  for (size_t before = 0; before != count;) {
    before = count;
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < count && i < count; ++j) {
        if (i != j && boxes[i].Join(boxes[j])) boxes[j] = boxes[--count];
      }
    }
  }
  return count;
}

}  // namespace

void Fuse(GraphOperator& op, const GraphNode& node, size_t result) {
  GraphTensor& tensor = op.tensors[node.first_result + result];
  BoxPool& pool = op.pool;
  const size_t start = pool.size;
  // The node's own boxes come first, and then make way for the composed ones.
  const size_t room = std::min<size_t>((pool.capacity - start) / 2, SPK_MAX_GRAPH_BOXES);
  if (tensor.elements == 0) return;
  const double step_cost = kStepCost / static_cast<double>(node.num_results());
  if (!AddNodeBoxes(op, node, result, pool, start + room)) {
    pool.size = start;
    tensor.cost = step_cost + static_cast<double>(tensor.bytes());
    for (size_t i = 0; i < node.num_inputs(); ++i)
      tensor.cost += ShareOf(op.StorageOf(node.input(i)), 0);
    return;
  }
  GraphBox* boxes = pool.boxes + start;
  const size_t own = pool.size - start;
  double operator_cost = step_cost + SourcesCost(op, boxes, own);
  for (size_t i = 0; i < own; ++i) operator_cost += PassCost(boxes[i]);
  if (own == 1 && node.num_results() == 1) operator_cost = ListCost(op, boxes, 1);

  for (size_t i = 0; i < own; ++i) {
    AddComposed(op, boxes[i], start + room + i + 1, tensor.readers != 0 ? 2 : 1);
  }
  std::copy(boxes + own, pool.boxes + pool.size, boxes);
  tensor.boxes = boxes;
  tensor.box_count = JoinNeighbours(boxes, pool.size - start - own);
  pool.size = start + tensor.box_count;

  const bool is_part = tensor.box_count == 1 && boxes->is_contiguous();
  const double fused_cost =
      is_part ? SourcesCost(op, boxes, 1) : ListCost(op, boxes, tensor.box_count);
  tensor.is_fused = is_part || fused_cost < operator_cost;
  tensor.cost = std::min(fused_cost, operator_cost);
}

}  // namespace spk
