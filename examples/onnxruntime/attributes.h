#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_ATTRIBUTES_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_ATTRIBUTES_H_

#include "operators.h"

/* Fills in all of `node` but its types. Attributes that it lacks get ONNX's defaults, which for the
 * axis is the one that `node` has. */
OrtStatus* ReadAttributes(const OrtKernelInfo* info, struct Node* node);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_ATTRIBUTES_H_ */
