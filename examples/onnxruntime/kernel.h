/* A node at run time. It keeps its plan between runs, and serves any number of them at once. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_KERNEL_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_KERNEL_H_

#include "signatures.h"

/* A kernel is a void*, as in ONNX Runtime's callbacks. It owns the node's graph, unless its
 * creation fails. */
OrtStatus* CreateKernel(const struct Signature* signature, const struct Node* node, void** out);
OrtStatus* Compute(void* op_kernel, OrtKernelContext* context);
void DestroyKernel(void* op_kernel);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_KERNEL_H_ */
