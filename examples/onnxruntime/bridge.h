/* ONNX Runtime's tensors, errors and threads, in the forms that stridepack takes. */
#ifndef STRIDEPACK_EXAMPLES_ONNXRUNTIME_BRIDGE_H_
#define STRIDEPACK_EXAMPLES_ONNXRUNTIME_BRIDGE_H_

#include <stddef.h>
#include <stdint.h>

#include <onnxruntime_c_api.h>
#include <stridepack.h>

/* Returns from the caller if a call to ONNX Runtime, or to stridepack, fails. */
#define ORT_TRY(call)            \
  do {                           \
    OrtStatus* failure = (call); \
    if (failure != NULL) {       \
      return failure;            \
    }                            \
  } while (0)
#define SPK_TRY(call) ORT_TRY(ToOrtStatus(call))

/* Set once, when the library is first registered. */
extern const OrtApi* ort;

/* An input that is absent or empty has no data and a count of 0. */
struct Tensor {
  int present;
  const void* data;
  size_t count;
  size_t rank;
  size_t shape[SPK_MAX_RANK];
  /* The size of `data` if its values decide the plan, and otherwise 0. */
  size_t parameter_bytes;
};

/* NULL for success; otherwise carries stridepack's message. */
OrtStatus* ToOrtStatus(enum spk_status status);

/* NULL if `condition` holds; otherwise an invalid argument with that message. */
OrtStatus* Require(int condition, const char* message);

OrtStatus* OutOfMemory(void);

OrtStatus* GetInput(const OrtKernelContext* context, size_t index, struct Tensor* tensor);

int HaveSameShape(const struct Tensor* a, const struct Tensor* b);

/* Counts a negative axis from the back, and refuses one that is out of range. */
OrtStatus* ResolveAxis(int64_t axis, size_t rank, size_t* resolved);

/* Allocates output `index` in the shape of `like`. */
OrtStatus* AllocateOutput(OrtKernelContext* context, size_t index, const struct Tensor* like,
                          void** data);

/* Applies the reshaped `op` on the session's intra-operator threads. */
OrtStatus* ApplyOnSessionThreads(const OrtKernelContext* context, const struct spk_operator* op,
                                 const void* const* inputs, void* const* outputs);

#endif /* STRIDEPACK_EXAMPLES_ONNXRUNTIME_BRIDGE_H_ */
