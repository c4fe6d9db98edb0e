/* The attribute `program` is a series of lists, each its length and then its values:
 *
 *   ONNX's type code of each input
 *   the tensors that are outputs
 *   for each node: its type, flags and two settings; the tensors that it reads; and four arrays
 *
 * stridepack validates every value. What is checked here is that the arrays are long enough. */
#include "graph.h"

#include <stdlib.h>

#include "signatures.h"

enum { kHead, kReads, kA, kB, kC, kD, kListsPerNode };
enum { kType, kFlags, kFirstSetting, kSecondSetting, kHeadLength };

/* Both pointers are NULL if it is empty. */
struct List {
  size_t count;
  const int64_t* values;
  const size_t* tensors;
};

static OrtStatus* WellFormed(int condition) {
  return Require(condition, "the attribute 'program' is malformed");
}

/* Moves the first list of `rest` to `list`. */
static OrtStatus* TakeList(struct List* rest, struct List* list) {
  if (rest->count == 0 || (uint64_t)rest->values[0] >= rest->count) {
    return WellFormed(0);
  }
  const size_t count = rest->tensors[0];
  *list = count == 0 ? (struct List){0} : (struct List){count, rest->values + 1, rest->tensors + 1};
  *rest =
      (struct List){rest->count - count - 1, rest->values + count + 1, rest->tensors + count + 1};
  return NULL;
}

static OrtStatus* ToDatatype(int64_t onnx, enum spk_datatype* datatype) {
  for (const struct ElementType* type = kElementTypes; type->name != NULL; ++type) {
    if (type->onnx == onnx) {
      *datatype = type->datatype;
      return NULL;
    }
  }
  return WellFormed(0);
}

static int IsEmptyOrHas(struct List list, size_t count) {
  return list.count == 0 || list.count == count;
}

static OrtStatus* DecodeNode(const struct List* lists, struct spk_node* node) {
  if (lists[kHead].count != kHeadLength || lists[kReads].count == 0) {
    return WellFormed(0);
  }
  const int64_t first = lists[kHead].values[kFirstSetting];
  const int64_t second = lists[kHead].values[kSecondSetting];
  const struct List reads = lists[kReads];
  const struct List a = lists[kA];
  const struct List b = lists[kB];
  const struct List c = lists[kC];
  const struct List d = lists[kD];
  node->type = (enum spk_node_type)lists[kHead].values[kType];
  node->flags = (uint32_t)lists[kHead].values[kFlags];
  node->input = reads.tensors[0];
  switch (node->type) {
    case spk_node_strided_slice:
      if (b.count != a.count || !IsEmptyOrHas(c, a.count) || !IsEmptyOrHas(d, a.count)) {
        return WellFormed(0);
      }
      node->as.strided_slice = OnnxSliceSpec(a.count, a.values, b.values, c.values, d.values);
      node->as.strided_slice.shrink_axis_mask = (uint32_t)first;
      node->as.strided_slice.new_axis_mask = (uint32_t)second;
      return NULL;
    /* Members of the union that have one type are the same bytes. */
    case spk_node_transpose:
    case spk_node_reshape:
    case spk_node_broadcast:
    case spk_node_tile:
    case spk_node_upsample:
      node->as.transpose = (struct spk_node_list){a.count, a.values};
      return NULL;
    case spk_node_depth_to_space:
    case spk_node_space_to_depth:
      node->as.depth_to_space =
          (struct spk_node_blocks){spk_layout_nchw, (enum spk_block_order)first, (size_t)second};
      return NULL;
    case spk_node_split:
      node->as.split.axis = first;
      node->as.split.count = (size_t)second;
      node->as.split.sizes = a.values;
      return WellFormed(IsEmptyOrHas(a, (size_t)second));
    case spk_node_concat:
      node->as.concat.axis = first;
      node->as.concat.count = reads.count;
      node->as.concat.inputs = reads.tensors;
      return NULL;
    case spk_node_pad:
      node->as.pad.mode = (enum spk_pad_mode)first;
      node->as.pad.count = a.count;
      node->as.pad.before = a.values;
      node->as.pad.after = b.values;
      node->as.pad.axes = c.values;
      node->as.pad.value = d.values;
      return WellFormed(b.count == a.count && IsEmptyOrHas(c, a.count));
    case spk_node_convert:
      ORT_TRY(WellFormed(reads.count == 5));
      /* -1 has become SPK_NO_TENSOR. */
      node->as.convert.input = (struct spk_node_scaling){reads.tensors[1], reads.tensors[2]};
      node->as.convert.output = (struct spk_node_scaling){reads.tensors[3], reads.tensors[4]};
      return ToDatatype(first, &node->as.convert.to);
  }
  return WellFormed(0);
}

static OrtStatus* DecodeGraph(struct List rest, struct Graph* graph) {
  struct spk_graph* description = &graph->description;
  struct List types = {0};
  struct List outputs = {0};
  ORT_TRY(TakeList(&rest, &types));
  ORT_TRY(TakeList(&rest, &outputs));
  ORT_TRY(WellFormed(types.count == description->num_inputs && types.count <= SPK_MAX_GRAPH_NODES &&
                     outputs.count == description->num_outputs));
  for (size_t i = 0; i < types.count; ++i) {
    ORT_TRY(ToDatatype(types.values[i], &graph->input_types[i]));
  }
  while (rest.count != 0) {
    struct List lists[kListsPerNode] = {{0}};
    for (size_t i = 0; i < kListsPerNode; ++i) {
      ORT_TRY(TakeList(&rest, &lists[i]));
    }
    ORT_TRY(DecodeNode(lists, &graph->nodes[description->num_nodes++]));
  }
  description->input_types = graph->input_types;
  description->nodes = graph->nodes;
  description->outputs = outputs.tensors;
  return NULL;
}

OrtStatus* ReadGraph(const OrtKernelInfo* info, size_t num_inputs, size_t num_outputs,
                     struct Graph** out) {
  size_t length = 0;
  ORT_TRY(ort->KernelInfoGetAttributeArray_int64(info, "program", NULL, &length));
  ORT_TRY(WellFormed(length >= kListsPerNode));
  struct Graph* graph = *out = calloc(1, sizeof(*graph));
  if (graph == NULL) {
    return OutOfMemory();
  }
  graph->nodes = calloc(length / kListsPerNode, sizeof(*graph->nodes));
  graph->program = calloc(length, sizeof(*graph->program));
  graph->tensors = calloc(length, sizeof(*graph->tensors));
  if (graph->nodes == NULL || graph->program == NULL || graph->tensors == NULL) {
    return OutOfMemory();
  }
  ORT_TRY(ort->KernelInfoGetAttributeArray_int64(info, "program", graph->program, &length));
  for (size_t i = 0; i < length; ++i) {
    graph->tensors[i] = (size_t)graph->program[i];
  }
  graph->description.num_inputs = num_inputs;
  /* The node's last output is the workspace, so that ONNX Runtime's arena gives each run one. */
  graph->description.num_outputs = num_outputs - 1;
  return DecodeGraph((struct List){length, graph->program, graph->tensors}, graph);
}

void ReleaseGraph(struct Graph* graph) {
  if (graph != NULL) {
    free(graph->nodes);
    free(graph->program);
    free(graph->tensors);
    free(graph);
  }
}

OrtStatus* PlanGraph(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  size_t ranks[SPK_MAX_GRAPH_NODES];
  const size_t* shapes[SPK_MAX_GRAPH_NODES];
  for (size_t i = 0; i < node->num_inputs; ++i) {
    ranks[i] = in[i].rank;
    shapes[i] = in[i].shape;
  }
  SPK_TRY(spk_create_graph(&node->graph->description, 0, op));
  return ToOrtStatus(spk_reshape_graph(*op, ranks, shapes));
}
