/* Six ONNX operators, as opset 18 and later define them, computed by stridepack. */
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

/* What one computation owns. The caller releases it, also after a failure.
 *
 * A stridepack operator serves one thread at a time, so each computation creates its own. That
 * costs one allocation, and with dynamic shapes it has to be reshaped anyway. */
struct Call {
  OrtKernelContext* context;
  spk_operator_t op;
  void* scratch;
};

OrtStatus* ComputeSlice(const struct Node* node, struct Call* call);
OrtStatus* ComputePad(const struct Node* node, struct Call* call);
OrtStatus* ComputeSplit(const struct Node* node, struct Call* call);
OrtStatus* ComputeConcat(const struct Node* node, struct Call* call);
OrtStatus* ComputeTranspose(const struct Node* node, struct Call* call);
OrtStatus* ComputeReduceMean(const struct Node* node, struct Call* call);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_OPERATORS_H_ */
