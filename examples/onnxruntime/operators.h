/* ONNX's operators, as opset 18 and later define them, planned and run by stridepack. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_

#include "bridge.h"

/* A node's types and attributes. Concurrent Run calls share it, so it never changes. */
struct Node {
  size_t element_size;
  enum spk_datatype datatype;        /* T of the node's signature */
  enum spk_datatype second_datatype; /* U */
  size_t num_inputs;
  size_t num_outputs;
  int64_t axis;
  uint32_t split_flags;       /* Split */
  enum spk_pad_mode pad_mode; /* Pad */
  size_t perm_size;           /* Transpose; 0 reverses the axes */
  int64_t perm[SPK_MAX_RANK];
  uint32_t reduce_flags; /* ReduceMean */
  uint32_t arg_flags;    /* ArgMax, ArgMin */
  int64_t batch_dims;    /* GatherND */
  int64_t block_size;    /* QuantizeLinear, DequantizeLinear */
  struct Graph* graph;   /* Graph; the node's kernel owns it */
};

/* The arrays of one run. `inputs` holds the data of `tensors`. */
struct Call {
  OrtKernelContext* context;
  size_t num_tensors;
  struct Tensor* tensors;
  const void** inputs;
  void** outputs;
};

enum { kMaxOperators = 6 };

/* Creates the node's operators, most often one, and reshapes them for the inputs `in`, which it may
 * change. `op` has kMaxOperators entries, all NULL. The caller deletes them, also after a failure.
 */
typedef OrtStatus* Planner(const struct Node* node, struct Tensor* in, spk_operator_t* op);

/* Allocates the outputs, and applies what a planner made. */
typedef OrtStatus* Runner(const struct Node* node, const spk_operator_t* op,
                          const struct Call* call);

/* operators.c */
Planner PlanSlice, PlanPad, PlanSplit, PlanConcat, PlanTranspose, PlanReduceMean;
Runner RunOneOperator;
struct spk_strided_slice_spec OnnxSliceSpec(size_t count, const int64_t* starts,
                                            const int64_t* ends, const int64_t* axes,
                                            const int64_t* steps);

/* graph.c */
Planner PlanGraph;

/* indexing.c */
Planner PlanGather, PlanGatherElements, PlanGatherNd, PlanScatterElements, PlanScatterNd;
Planner PlanArgMax, PlanArgMin;
Runner RunScatter;

/* conversion.c */
Planner PlanCast, PlanQuantize, PlanDequantize;
Runner RunCast, RunQuantize, RunDequantize;

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_ */
