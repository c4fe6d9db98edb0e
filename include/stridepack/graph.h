/* A graph is one operator for a run of layout nodes. It writes the outputs straight from the
 * inputs, and skips the tensors in between wherever that is quicker. The results are bit for bit
 * those of the separate operators, apart from a converted NaN's payload. The rules in stridepack.h
 * hold here too.
 *
 * Tensors are dense, and are named by number: first the graph's inputs, and then the results of
 * each node in turn. A node has one result, or for a split one for each piece, and reads only
 * tensors that come before those.
 */
#ifndef STRIDEPACK_GRAPH_H_
#define STRIDEPACK_GRAPH_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stridepack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of nodes, of inputs and of outputs. */
#define SPK_MAX_GRAPH_NODES 256
/* Of tensors, and of the inputs of a concat node. */
#define SPK_MAX_GRAPH_TENSORS 4096
/* A tensor that would take more strided copies than this is written, and not skipped. */
#define SPK_MAX_GRAPH_BOXES 32
#define SPK_NO_TENSOR SIZE_MAX

/* Each has the member of spk_node's union with its name. All but reshape and upsample follow the
 * rules of the operator of that name. */
enum spk_node_type {
  spk_node_strided_slice,
  spk_node_transpose,
  spk_node_reshape,
  spk_node_broadcast,
  spk_node_tile,
  spk_node_upsample,
  spk_node_depth_to_space,
  spk_node_space_to_depth,
  spk_node_split,
  spk_node_concat,
  spk_node_pad,
  spk_node_convert,
};

struct spk_node_list {
  size_t count;
  const int64_t* values;
};

struct spk_node_blocks {
  enum spk_layout layout;
  enum spk_block_order order;
  size_t block_size;
};

/* Each is one of the graph's f32 inputs, or SPK_NO_TENSOR. A side with neither is not scaled. Their
 * shapes are equal, and are a scaling shape of stridepack/convert.h, whose leading 1s may be left
 * out. */
struct spk_node_scaling {
  size_t scales;
  size_t zero_points;
};

struct spk_node {
  enum spk_node_type type;
  size_t input;   /* the tensor that it reads; unused by a concat */
  uint32_t flags; /* those of that operator, but not SPK_FLAG_BORDERS_ONLY */
  union {
    struct spk_strided_slice_spec strided_slice;
    /* One entry for each axis, or none to reverse them. */
    struct spk_node_list transpose;
    /* The new shape, as in ONNX: one entry may be -1 for the rest, and 0 keeps that axis's extent.
     */
    struct spk_node_list reshape;
    /* The target shape. */
    struct spk_node_list broadcast;
    /* The repeats, one for each axis. */
    struct spk_node_list tile;
    /* Nearest neighbour: for each axis, how often each element is repeated, which is 1 or more. */
    struct spk_node_list upsample;
    struct spk_node_blocks depth_to_space;
    struct spk_node_blocks space_to_depth;
    struct {
      int64_t axis;
      size_t count;
      const int64_t* sizes; /* NULL: equal pieces */
    } split;
    struct {
      int64_t axis;
      size_t count;
      const size_t* inputs; /* of one datatype */
    } concat;
    struct {
      enum spk_pad_mode mode;
      size_t count;
      const int64_t* axes; /* NULL: the first `count` */
      const int64_t* before;
      const int64_t* after;
      const void* value; /* one element, or NULL for zero bytes */
    } pad;
    struct {
      enum spk_datatype to;
      struct spk_node_scaling input;
      struct spk_node_scaling output;
    } convert;
  } as;
};

struct spk_graph {
  size_t num_inputs;
  const enum spk_datatype* input_types;
  size_t num_nodes;
  const struct spk_node* nodes;
  size_t num_outputs;
  const size_t* outputs; /* any tensors, inputs and repeats too */
};

/* Copies all that it needs of `graph`. It allocates once for each node and once more, in all at
 * most 64 KiB a node and 256 KiB, plus 512 bytes for each tensor, output and input of a concat.
 * Here and at reshape, the message of a failure names the node. */
SPK_API enum spk_status spk_create_graph(const struct spk_graph* graph, uint32_t flags,
                                         spk_operator_t* out);

/* Input i has the shape shapes[i], of ranks[i] axes. */
SPK_API enum spk_status spk_reshape_graph(spk_operator_t op, const size_t* ranks,
                                          const size_t* const* shapes);

/* After reshape: the bytes that a run needs for the tensors that it does not skip. Often 0. */
SPK_API enum spk_status spk_get_graph_workspace_size(const struct spk_operator* op, size_t* bytes);

/* After reshape: whether an output is just the bytes of an input from some offset on. If so it sets
 * `input` and `offset`, and the host may use those bytes and pass NULL for the output. If not,
 * `input` becomes SPK_NO_TENSOR. */
SPK_API enum spk_status spk_get_graph_alias(const struct spk_operator* op, size_t output,
                                            size_t* input, size_t* offset);

/* Each buffer is aligned to its type, and the workspace to 8 bytes. An output or the workspace must
 * not overlap any other buffer, but an output that is an alias may lie where its bytes already are.
 *
 * For spk_apply_operator and spk_get_output_shape the workspace is one more output, of bytes, after
 * the graph's own. Runs at the same time need a workspace each. */
SPK_API enum spk_status spk_setup_graph(spk_operator_t op, const void* const* inputs,
                                        void* const* outputs, void* workspace);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_GRAPH_H_ */
