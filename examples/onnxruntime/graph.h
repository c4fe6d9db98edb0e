/* The graph of a fused node, read from the attributes that fusion.py writes. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_GRAPH_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_GRAPH_H_

#include <stridepack/graph.h>

#include "bridge.h"

/* Owns the arrays that `description` points into. */
struct Graph {
  struct spk_graph description;
  enum spk_datatype input_types[SPK_MAX_GRAPH_NODES];
  struct spk_node* nodes;
  int64_t* program;
  size_t* tensors; /* `program` again, in the type of a tensor's number */
};

/* The caller releases `*out`, also after a failure. */
OrtStatus* ReadGraph(const OrtKernelInfo* info, size_t num_inputs, size_t num_outputs,
                     struct Graph** out);

/* NULL does nothing. */
void ReleaseGraph(struct Graph* graph);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_GRAPH_H_ */
