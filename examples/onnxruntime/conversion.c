/* Cast, QuantizeLinear and DequantizeLinear. */
#include <stdlib.h>

#include <stridepack/convert.h>

#include "operators.h"

enum { kData, kScale, kZeroPoint };

/* The quantized side of a convert. */
enum Side { kInput, kOutput };

/* The operators of one part of the data. stridepack takes scales and zero points as dense f32, so
 * each run casts them first. The parts are the whole blocks, and a shorter last one. */
enum { kConvert, kCastScales, kCastZeroPoints, kOperatorsPerPart };

/* Every granularity as blocks along the middle axis of [outer, extent, inner]. */
struct Blocks {
  size_t data[3];
  size_t scales[3];
  size_t length;
};

static OrtStatus* PlanCastOfView(enum spk_datatype from, enum spk_datatype to,
                                 const struct spk_view* view, spk_operator_t* op) {
  SPK_TRY(spk_create_convert(from, to, 0, op));
  return ToOrtStatus(spk_reshape_convert(*op, view, NULL, NULL, NULL));
}

static OrtStatus* ApplyCast(const struct Call* call, const struct spk_operator* cast,
                            const void* input, void* output) {
  const void* const inputs[5] = {input};
  return ApplyOnSessionThreads(call->context, cast, inputs, &output);
}

OrtStatus* PlanCast(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  struct spk_view whole;
  SPK_TRY(spk_view_init(&whole, in->rank, in->shape));
  return PlanCastOfView(node->datatype, node->second_datatype, &whole, op);
}

OrtStatus* RunCast(const struct Node* node, const spk_operator_t* op, const struct Call* call) {
  (void)node;
  ORT_TRY(AllocateOutput(call->context, 0, &call->tensors[kData], call->outputs));
  return ApplyCast(call, *op, call->inputs[kData], call->outputs[0]);
}

static size_t Product(const size_t* shape, size_t begin, size_t end) {
  size_t product = 1;
  for (size_t axis = begin; axis < end; ++axis) {
    product *= shape[axis];
  }
  return product;
}

static OrtStatus* FindBlocks(const struct Node* node, const struct Tensor* data,
                             const struct Tensor* scale, struct Blocks* blocks) {
  if (node->block_size == 0 && scale->rank <= 1 && scale->count == 1) {
    *blocks = (struct Blocks){{1, 1, data->count}, {1, 1, 1}, 1};
    return NULL;
  }
  size_t axis = 0;
  ORT_TRY(ResolveAxis(node->axis, data->rank, &axis));
  const size_t outer = Product(data->shape, 0, axis);
  const size_t extent = data->shape[axis];
  const size_t inner = Product(data->shape, axis + 1, data->rank);
  if (node->block_size == 0) {
    *blocks = (struct Blocks){{outer, extent, inner}, {1, extent, 1}, 1};
    return Require(scale->rank == 1 && scale->count == extent,
                   "the scale must be one value, or one for each element of the axis");
  }
  ORT_TRY(Require(node->block_size > 0 && node->block_size <= PTRDIFF_MAX,
                  "block_size is out of range"));
  const size_t length = (size_t)node->block_size;
  struct Tensor expected = *data;
  expected.shape[axis] = extent / length + (extent % length != 0);
  *blocks = (struct Blocks){{outer, extent, inner}, {outer, expected.shape[axis], inner}, length};
  return Require(HaveSameShape(scale, &expected), "the scale must have one value for each block");
}

static OrtStatus* ViewOfRange(const size_t shape[3], size_t first, size_t count,
                              struct spk_view* view) {
  SPK_TRY(spk_view_init(view, 3, shape));
  return ToOrtStatus(spk_view_slice(view, (const int64_t[]){0, (int64_t)first, 0},
                                    (const int64_t[]){-1, (int64_t)count, -1}));
}

/* Plans `count` blocks of `length` elements, from block `first` on. */
static OrtStatus* PlanPart(enum Side side, const struct Node* node, const struct Blocks* blocks,
                           size_t first, size_t count, size_t length, spk_operator_t* op) {
  const size_t shape[] = {blocks->data[0], count, length, blocks->data[2]};
  const size_t scaling[] = {blocks->scales[0], count, 1, blocks->scales[2]};
  struct spk_view view;
  ORT_TRY(ViewOfRange(blocks->data, first * blocks->length, count * length, &view));
  SPK_TRY(spk_view_reshape(&view, 4, shape));
  SPK_TRY(spk_create_convert(node->datatype, node->second_datatype, 0, &op[kConvert]));
  SPK_TRY(spk_reshape_convert(op[kConvert], &view, &view, side == kInput ? scaling : NULL,
                              side == kOutput ? scaling : NULL));

  const enum spk_datatype quantized = side == kInput ? node->datatype : node->second_datatype;
  const enum spk_datatype real = side == kInput ? node->second_datatype : node->datatype;
  ORT_TRY(ViewOfRange(blocks->scales, first, count, &view));
  ORT_TRY(PlanCastOfView(real, spk_datatype_f32, &view, &op[kCastScales]));
  return PlanCastOfView(quantized, spk_datatype_f32, &view, &op[kCastZeroPoints]);
}

static OrtStatus* PlanScaled(enum Side side, const struct Node* node, const struct Tensor* in,
                             spk_operator_t* op) {
  struct Blocks blocks = {.length = 1};
  ORT_TRY(FindBlocks(node, &in[kData], &in[kScale], &blocks));
  const int both_scalars = in[kScale].count == 1 && in[kZeroPoint].count == 1;
  ORT_TRY(Require(
      !in[kZeroPoint].present || both_scalars || HaveSameShape(&in[kScale], &in[kZeroPoint]),
      "the zero point must have the scale's shape"));
  if (in[kData].count == 0) {
    return NULL;
  }
  const size_t whole = blocks.data[1] / blocks.length;
  const size_t rest = blocks.data[1] % blocks.length;
  if (whole != 0) {
    ORT_TRY(PlanPart(side, node, &blocks, 0, whole, blocks.length, op));
    op += kOperatorsPerPart;
  }
  return rest == 0 ? NULL : PlanPart(side, node, &blocks, whole, 1, rest, op);
}

OrtStatus* PlanQuantize(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanScaled(kOutput, node, in, op);
}

OrtStatus* PlanDequantize(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanScaled(kInput, node, in, op);
}

/* `scales` has room for all the node's scales, and then for its zero points. */
static OrtStatus* RunPart(enum Side side, const spk_operator_t* op, const struct Call* call,
                          float* scales) {
  ORT_TRY(ApplyCast(call, op[kCastScales], call->inputs[kScale], scales));
  float* zero_points = NULL;
  if (call->tensors[kZeroPoint].present) {
    zero_points = scales + call->tensors[kScale].count;
    ORT_TRY(ApplyCast(call, op[kCastZeroPoints], call->inputs[kZeroPoint], zero_points));
  }
  const void* const dequantize[] = {call->inputs[kData], scales, zero_points, NULL, NULL};
  const void* const quantize[] = {call->inputs[kData], NULL, NULL, scales, zero_points};
  return ApplyOnSessionThreads(call->context, op[kConvert], side == kInput ? dequantize : quantize,
                               call->outputs);
}

static OrtStatus* RunScaled(enum Side side, const spk_operator_t* op, const struct Call* call) {
  ORT_TRY(AllocateOutput(call->context, 0, &call->tensors[kData], call->outputs));
  if (call->tensors[kData].count == 0) {
    return NULL;
  }
  /* Concurrent runs share the plan, so each needs a buffer of its own. */
  float* scales = calloc(call->tensors[kScale].count, 2 * sizeof(float));
  if (scales == NULL) {
    return OutOfMemory();
  }
  OrtStatus* status = RunPart(side, op, call, scales);
  if (status == NULL && op[kOperatorsPerPart] != NULL) {
    status = RunPart(side, op + kOperatorsPerPart, call, scales);
  }
  free(scales);
  return status;
}

OrtStatus* RunQuantize(const struct Node* node, const spk_operator_t* op, const struct Call* call) {
  (void)node;
  return RunScaled(kOutput, op, call);
}

OrtStatus* RunDequantize(const struct Node* node, const spk_operator_t* op,
                         const struct Call* call) {
  (void)node;
  return RunScaled(kInput, op, call);
}
