#include "bridge.h"

#include <string.h>

const OrtApi* ort;

OrtStatus* ToOrtStatus(enum spk_status status) {
  switch (status) {
    case spk_status_success:
      return NULL;
    case spk_status_invalid_parameter:
      return ort->CreateStatus(ORT_INVALID_ARGUMENT, spk_get_error_message());
    case spk_status_unsupported_parameter:
      return ort->CreateStatus(ORT_NOT_IMPLEMENTED, spk_get_error_message());
    default:
      return ort->CreateStatus(ORT_FAIL, spk_get_error_message());
  }
}

OrtStatus* Require(int condition, const char* message) {
  return condition ? NULL : ort->CreateStatus(ORT_INVALID_ARGUMENT, message);
}

OrtStatus* OutOfMemory(void) { return ort->CreateStatus(ORT_FAIL, "out of memory"); }

OrtStatus* GetInput(const OrtKernelContext* context, size_t index, struct Tensor* tensor) {
  *tensor = (struct Tensor){0};
  const OrtValue* value = NULL;
  ORT_TRY(ort->KernelContext_GetInput(context, index, &value));
  if (value == NULL) {
    return NULL;
  }
  tensor->present = 1;
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  const int64_t* extents = NULL;
  ORT_TRY(ort->GetTensorElementTypeAndShapeDataReference(value, &type, &extents, &tensor->rank));
  ORT_TRY(Require(tensor->rank <= SPK_MAX_RANK, "an input's rank is above SPK_MAX_RANK"));
  tensor->count = 1;
  for (size_t axis = 0; axis < tensor->rank; ++axis) {
    tensor->shape[axis] = (size_t)extents[axis];
    tensor->count *= tensor->shape[axis];
  }
  return tensor->count == 0 ? NULL : ort->GetTensorData(value, &tensor->data);
}

int HaveSameShape(const struct Tensor* a, const struct Tensor* b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof(a->shape[0])) == 0;
}

OrtStatus* ResolveAxis(int64_t axis, size_t rank, size_t* resolved) {
  ORT_TRY(Require(axis >= -(int64_t)rank && axis < (int64_t)rank, "axis is out of range"));
  *resolved = (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
  return NULL;
}

OrtStatus* AllocateOutput(OrtKernelContext* context, size_t index, const struct Tensor* like,
                          void** data) {
  int64_t extents[SPK_MAX_RANK];
  for (size_t axis = 0; axis < like->rank; ++axis) {
    extents[axis] = (int64_t)like->shape[axis];
  }
  OrtValue* value = NULL;
  ORT_TRY(ort->KernelContext_GetOutput(context, index, extents, like->rank, &value));
  *data = NULL;
  return value == NULL ? NULL : ort->GetTensorMutableData(value, data);
}

struct SessionThreads {
  const OrtKernelContext* context;
  OrtStatus* status;
};

static void ParallelFor(void* context, void (*task)(void*, size_t), void* task_context,
                        size_t count) {
  struct SessionThreads* threads = context;
  if (threads->status == NULL) {
    threads->status = ort->KernelContext_ParallelFor(threads->context, task, count,
                                                     /*num_batch=*/0, task_context);
  }
}

OrtStatus* ApplyOnSessionThreads(const OrtKernelContext* context, const struct spk_operator* op,
                                 const void* const* inputs, void* const* outputs) {
  struct SessionThreads threads = {context, NULL};
  /* ONNX Runtime does not tell a kernel how many threads it has. */
  const struct spk_executor executor = {ParallelFor, &threads, /*num_threads=*/0};
  SPK_TRY(spk_apply_operator(op, inputs, outputs, &executor));
  return threads.status;
}
