/* The gathers, the scatters, ArgMax and ArgMin. stridepack checks the indices on each run. */
#include <stridepack/indexing.h>
#include <stridepack/view.h>

#include "operators.h"

enum { kData, kIndices, kUpdates };
enum { kCopy, kScatter };

static OrtStatus* PlanAnyGather(enum spk_indexing indexing, const struct Node* node,
                                const struct Tensor* in, spk_operator_t* op) {
  ORT_TRY(Require(node->batch_dims >= 0 && node->batch_dims <= SPK_MAX_RANK,
                  "batch_dims is out of range"));
  SPK_TRY(spk_create_gather(node->element_size, indexing, node->second_datatype, 0, op));
  return ToOrtStatus(spk_reshape_gather(*op, in[kData].rank, in[kData].shape, in[kIndices].rank,
                                        in[kIndices].shape, node->axis, (size_t)node->batch_dims));
}

OrtStatus* PlanGather(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanAnyGather(spk_indexing_axis, node, in, op);
}

OrtStatus* PlanGatherElements(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanAnyGather(spk_indexing_elements, node, in, op);
}

OrtStatus* PlanGatherNd(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanAnyGather(spk_indexing_nd, node, in, op);
}

/* Scatter is not told the updates' shape: it assumes the one that a gather would give. */
static OrtStatus* CheckUpdates(enum spk_indexing indexing, const struct Node* node,
                               const struct Tensor* in) {
  spk_operator_t gather = NULL;
  struct Tensor gathered = {0};
  OrtStatus* status = PlanAnyGather(indexing, node, in, &gather);
  if (status == NULL) {
    status = ToOrtStatus(spk_get_output_shape(gather, 0, &gathered.rank, gathered.shape));
  }
  spk_delete_operator(gather);
  ORT_TRY(status);
  return Require(HaveSameShape(&gathered, &in[kUpdates]), "updates do not match the indices");
}

/* ONNX's scatters return a new tensor, and stridepack's works in place: so a copy comes first. */
static OrtStatus* PlanAnyScatter(enum spk_indexing indexing, const struct Node* node,
                                 const struct Tensor* in, spk_operator_t* op) {
  SPK_TRY(
      spk_create_scatter(node->element_size, indexing, node->second_datatype, 0, &op[kScatter]));
  SPK_TRY(spk_reshape_scatter(op[kScatter], in[kData].rank, in[kData].shape, in[kIndices].rank,
                              in[kIndices].shape, node->axis, (size_t)node->batch_dims));
  ORT_TRY(CheckUpdates(indexing, node, in));
  struct spk_view whole;
  SPK_TRY(spk_view_init(&whole, in[kData].rank, in[kData].shape));
  SPK_TRY(spk_create_copy(node->element_size, 0, &op[kCopy]));
  return ToOrtStatus(spk_reshape_copy(op[kCopy], &whole, NULL));
}

OrtStatus* PlanScatterElements(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanAnyScatter(spk_indexing_elements, node, in, op);
}

OrtStatus* PlanScatterNd(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanAnyScatter(spk_indexing_nd, node, in, op);
}

OrtStatus* RunScatter(const struct Node* node, const spk_operator_t* op, const struct Call* call) {
  ORT_TRY(RunOneOperator(node, &op[kCopy], call));
  const void* const inputs[] = {call->inputs[kUpdates], call->inputs[kIndices]};
  return ApplyOnSessionThreads(call->context, op[kScatter], inputs, call->outputs);
}

static OrtStatus* PlanArgReduce(enum spk_reduction reduction, const struct Node* node,
                                const struct Tensor* in, spk_operator_t* op) {
  SPK_TRY(spk_create_arg_reduce(reduction, node->datatype, spk_datatype_i64, node->arg_flags, op));
  return ToOrtStatus(spk_reshape_arg_reduce(*op, in->rank, in->shape, node->axis));
}

OrtStatus* PlanArgMax(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanArgReduce(spk_reduce_max, node, in, op);
}

OrtStatus* PlanArgMin(const struct Node* node, struct Tensor* in, spk_operator_t* op) {
  return PlanArgReduce(spk_reduce_min, node, in, op);
}
