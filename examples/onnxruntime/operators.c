/* The layout operators and ReduceMean. stridepack validates every value. What is checked here is
 * what it cannot see: that the arrays it is given are as long as it is told. */
#include "operators.h"

#include <stdlib.h>

static int IsAbsentOrHas(const struct Tensor* tensor, size_t count) {
  return !tensor->present || tensor->count == count;
}

/* [end_mask] */
static uint32_t EndMaskLikeOnnxRuntime(size_t count, const int64_t* ends) {
  uint32_t mask = 0;
  for (size_t i = 0; i < count && i < SPK_MAX_SLICE_ENTRIES; ++i) {
    mask |= (uint32_t)(ends[i] == INT32_MAX || ends[i] == INT64_MAX) << i;
  }
  return mask;
}
/* [end] */

struct spk_strided_slice_spec OnnxSliceSpec(size_t count, const int64_t* starts,
                                            const int64_t* ends, const int64_t* axes,
                                            const int64_t* steps) {
  return (struct spk_strided_slice_spec){
      .count = count,
      .begin = starts,
      .end = ends,
      .strides = steps,
      .axes = axes,
      .end_mask = EndMaskLikeOnnxRuntime(count, ends),
  };
}

OrtStatus* PlanSlice(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  enum { kData, kStarts, kEnds, kAxes, kSteps };
  const size_t count = in[kStarts].count;
  ORT_TRY(Require(in[kEnds].count == count && IsAbsentOrHas(&in[kAxes], count) &&
                      IsAbsentOrHas(&in[kSteps], count),
                  "starts, ends, axes and steps must be equally long"));
  const struct spk_strided_slice_spec spec =
      OnnxSliceSpec(count, in[kStarts].data, in[kEnds].data, in[kAxes].data, in[kSteps].data);
  SPK_TRY(spk_create_strided_slice(node->element_size, SPK_FLAG_CLAMP_BACKWARD_BEGIN, op));
  return ToOrtStatus(spk_reshape_strided_slice(*op, in[kData].rank, in[kData].shape, &spec));
}

OrtStatus* PlanPad(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  enum { kData, kPads, kValue, kAxes };
  const size_t num_axes = in[kAxes].present ? in[kAxes].count : in[kData].rank;
  ORT_TRY(Require(in[kPads].count == 2 * num_axes, "pads must have two values for each axis"));
  ORT_TRY(Require(IsAbsentOrHas(&in[kValue], 1), "constant_value must be one element"));
  const int64_t* before = in[kPads].data;
  const int64_t* after = before == NULL ? NULL : before + num_axes;
  SPK_TRY(spk_create_pad(node->element_size, node->pad_mode, SPK_FLAG_UNBOUNDED_MIRROR, op));
  return ToOrtStatus(spk_reshape_pad_axes(*op, in[kData].rank, in[kData].shape, num_axes,
                                          in[kAxes].data, before, after, in[kValue].data));
}

OrtStatus* PlanSplit(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  enum { kData, kSizes };
  /* Only here does ONNX Runtime read an empty input as an absent one. */
  ORT_TRY(Require(in[kSizes].count == 0 || in[kSizes].count == node->num_outputs,
                  "split must have one size for each output"));
  SPK_TRY(spk_create_split(node->element_size, node->num_outputs, node->split_flags, op));
  return ToOrtStatus(
      spk_reshape_split(*op, in[kData].rank, in[kData].shape, node->axis, in[kSizes].data));
}

/* Of an empty input, ONNX Runtime reads only the extent on `axis`. The rank and the other extents
 * come from the first input with elements, or else from the first of all. */
static OrtStatus* ConformEmptyInputs(size_t count, struct Tensor* in, int64_t axis) {
  size_t first = 0;
  while (first < count && in[first].count == 0) {
    ++first;
  }
  const struct Tensor model = in[first < count ? first : 0];
  size_t joined = 0;
  ORT_TRY(ResolveAxis(axis, model.rank, &joined));
  for (size_t i = 0; i < count; ++i) {
    if (in[i].count != 0) {
      continue;
    }
    const size_t extent = joined < in[i].rank ? in[i].shape[joined] : 0;
    int is_empty = 0;
    in[i].rank = model.rank;
    for (size_t j = 0; j < model.rank; ++j) {
      in[i].shape[j] = j == joined ? extent : model.shape[j];
      is_empty |= in[i].shape[j] == 0;
    }
    /* ONNX Runtime would leave that part of the output uninitialized. */
    ORT_TRY(Require(is_empty, "an empty input has nothing to fill its part of the output with"));
  }
  return NULL;
}

OrtStatus* PlanConcat(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  const size_t count = node->num_inputs;
  ORT_TRY(ConformEmptyInputs(count, in, node->axis));
  for (size_t i = 0; i < count; ++i) {
    ORT_TRY(Require(in[i].rank == in[0].rank, "the inputs must have the same rank"));
  }
  SPK_TRY(spk_create_concat(node->element_size, count, 0, op));
  const size_t** shapes = malloc(count * sizeof(*shapes));
  if (shapes == NULL) {
    return OutOfMemory();
  }
  for (size_t i = 0; i < count; ++i) {
    shapes[i] = in[i].shape;
  }
  const enum spk_status status = spk_reshape_concat(*op, in[0].rank, shapes, node->axis);
  free(shapes);
  return ToOrtStatus(status);
}

OrtStatus* PlanTranspose(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  const int64_t* perm = node->perm_size == 0 ? NULL : node->perm;
  ORT_TRY(Require(perm == NULL || node->perm_size == in->rank, "perm must name every axis"));
  SPK_TRY(spk_create_transpose(node->element_size, 0, op));
  return ToOrtStatus(spk_reshape_transpose(*op, in->rank, in->shape, perm));
}

OrtStatus* PlanReduceMean(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  enum { kData, kAxes };
  /* A mean of nothing is 0 in ONNX Runtime. Ours is NaN, but our sum of nothing is 0. */
  const enum spk_reduction reduction = in[kData].count == 0 ? spk_reduce_sum : spk_reduce_mean;
  SPK_TRY(spk_create_reduce(reduction, node->datatype, NULL, NULL, node->reduce_flags, op));
  return ToOrtStatus(
      spk_reshape_reduce(*op, in[kData].rank, in[kData].shape, in[kAxes].count, in[kAxes].data));
}

OrtStatus* RunOneOperator(const struct Node* node, const spk_operator_t* op,
                          const struct Call* call) {
  for (size_t i = 0; i < node->num_outputs; ++i) {
    struct Tensor output = {0};
    SPK_TRY(spk_get_output_shape(*op, i, &output.rank, output.shape));
    ORT_TRY(AllocateOutput(call->context, i, &output, &call->outputs[i]));
  }
  return ApplyOnSessionThreads(call->context, *op, call->inputs, call->outputs);
}
