// The graph operator. Each node has an ordinary operator, which checks its arguments and gives its
// shape. Reshape then lists each tensor as boxes, and writes those that it must either from their
// boxes or with their node's operator, whichever should be quicker.
#ifndef SRC_GRAPH_GRAPH_H_
#define SRC_GRAPH_GRAPH_H_

#include "src/graph/graph_box.h"
#include "src/operators/operator.h"
#include "src/planners/convert/convert_plan.h"
#include "src/planners/copy/copy_plan.h"

namespace spk {

struct GraphNode {
  spk_node given;     // whose arrays are the graph's own copies
  spk_operator_t op;  // NULL for a reshape
  size_t first_result;
  size_t pointers_at;  // in the workspace, of a split or concat with many pieces
  alignas(8) uint8_t value[8];

  size_t num_inputs() const { return given.type == spk_node_concat ? given.as.concat.count : 1; }
  size_t input(size_t i) const {
    return given.type == spk_node_concat ? given.as.concat.inputs[i] : given.input;
  }
  size_t num_results() const { return given.type == spk_node_split ? given.as.split.count : 1; }
  // Its operator is a CopyOperator, whose plan waits until it is known to run.
  bool is_copy() const { return given.type <= spk_node_space_to_depth && op != nullptr; }
};

// A place in the buffers of a run, which count on from the inputs to the outputs and the workspace.
struct Location {
  static constexpr size_t kNowhere = SPK_NO_TENSOR;

  size_t buffer;
  size_t offset;
};

struct GraphTensor {
  // From create.
  spk_datatype type;
  size_t node;     // SPK_NO_TENSOR for an input
  size_t storage;  // the first tensor with its bytes: itself, unless it is a reshape's result
  size_t readers;
  bool is_output;

  // From reshape. All but the shape is kept in the storage.
  size_t rank;
  size_t shape[SPK_MAX_RANK];
  size_t elements;
  const GraphBox* boxes;  // if there are none, it has to be written before it is read
  size_t box_count;
  double cost;    // of writing it and all that that needs
  bool is_fused;  // if it is written, then from its boxes
  bool is_needed;
  Location location;

  size_t bytes() const { return elements * SizeOf(type); }
  // It lies end to end in another tensor.
  bool is_part() const { return is_fused && box_count == 1 && boxes->is_contiguous(); }
};

// The plan of one box.
struct BoxPlan {
  union {
    CopyPlan copy;
    ConvertPlan convert;
  };
  TableArena arena;
};

struct GraphStep {
  enum Kind { kNode, kBytes, kCopy, kConvert };

  Kind kind;
  const GraphNode* node;
  const GraphBox* box;
  const BoxPlan* plan;
  Location source;  // unless it is a node, or the box has a value
  Location target;
  size_t bytes;
};

struct GraphOperator : spk_operator {
  // A run keeps more pointers than this in the workspace.
  static constexpr size_t kStackPointers = 32;

  size_t workspace_buffer() const { return num_inputs + num_outputs - 1; }
  const GraphTensor& StorageOf(size_t tensor) const { return tensors[tensors[tensor].storage]; }
  GraphTensor& StorageOf(size_t tensor) { return tensors[tensors[tensor].storage]; }
  // The tensor that has a scaling's shape, or NULL if that side is not scaled.
  const GraphTensor* ScalingOf(const spk_node_scaling& scaling) const {
    const size_t index = scaling.scales != SPK_NO_TENSOR ? scaling.scales : scaling.zero_points;
    return index != SPK_NO_TENSOR ? &tensors[index] : nullptr;
  }
  // Where an output already lies in an input, or nowhere.
  Location AliasOf(size_t output) const;

  // The arrays lie behind the operator. num_outputs counts the workspace too.
  size_t num_nodes;
  size_t num_tensors;
  GraphNode* nodes;
  GraphTensor* tensors;
  size_t* outputs;
  const size_t** shapes;  // room for those of a concat's inputs
  BoxPool pool;
  size_t plan_capacity;
  BoxPlan* plans;

  size_t step_count;
  GraphStep* steps;
  size_t workspace_bytes;
};

inline ConvertRecipe RecipeOf(const Cpu& cpu, const BoxConversion& conversion) {
  return {ConvertKernelsFor(cpu.isa), conversion.from, conversion.to, conversion.input != nullptr,
          conversion.output != nullptr};
}

// create.cc
spk_status CreateGraph(const Kind& kind, const spk_graph* graph, uint32_t flags,
                       spk_operator_t* out);
void DeleteNodes(spk_operator& op);
// Puts the node before this thread's message.
__attribute__((cold)) spk_status BlameNode(size_t index, const spk_node& node, spk_status status);

// nodes.cc
spk_status CreateNodeOperator(GraphNode& node, spk_datatype type);
spk_status ReshapeNode(GraphOperator& op, const GraphNode& node);

// node_boxes.cc
// Adds the boxes that make a result of a node from its inputs. Returns false if they would pass
// `most`.
bool AddNodeBoxes(const GraphOperator& op, const GraphNode& node, size_t result, BoxPool& pool,
                  size_t most);

// fuse.cc: sets the boxes and the cost of a node's result, and whether it is fused.
void Fuse(GraphOperator& op, const GraphNode& node, size_t result);

// schedule.cc: sets the locations, the steps and the workspace.
spk_status Schedule(GraphOperator& op);

// run.cc
extern const Engine kGraphEngine;

}  // namespace spk

#endif  // SRC_GRAPH_GRAPH_H_
