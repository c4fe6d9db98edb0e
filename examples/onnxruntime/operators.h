/* Six ONNX operators, as opset 18 and later define them, planned by stridepack. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_

#include "bridge.h"

/* A node's element type and attributes. Concurrent Run calls share it, so it never changes. */
struct Node {
  size_t element_size;
  size_t num_inputs;
  size_t num_outputs;
  int64_t axis;               /* Split, Concat */
  uint32_t split_flags;       /* Split */
  enum spk_pad_mode pad_mode; /* Pad */
  size_t perm_size;           /* Transpose; 0 reverses the axes */
  int64_t perm[SPK_MAX_RANK];
  enum spk_datatype datatype; /* ReduceMean */
  uint32_t reduce_flags;
};

/* Creates `*op` and reshapes it for the inputs `in`, which it may change. The caller deletes the
 * operator, also after a failure. */
typedef OrtStatus* Planner(const struct Node* node, struct Tensor* in, spk_operator_t* op);

Planner PlanSlice, PlanPad, PlanSplit, PlanConcat, PlanTranspose, PlanReduceMean;

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_ */
