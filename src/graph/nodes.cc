// Each type of node: its operator and its shape.
#include <cstring>

#include "src/graph/graph.h"
#include "src/operators/copy_operator.h"
#include "stridepack/convert.h"

namespace spk {
namespace {

constexpr Kind kUpsample = {"upsample", 0};
constexpr Kind kReshape = {"reshape", 0};

spk_status PlanUpsample(CopyOperator& op, size_t rank, const size_t* shape,
                        const int64_t* factors) {
  for (size_t i = 0; i < rank; ++i) {
    if (factors[i] < 1)
      return SPK_INVALID("values[%zu] is %" PRId64 ", but must be 1 or more", i, factors[i]);
  }
  return op.PlanRepeats(rank, shape, factors, true);
}

spk_status ResolveNewShape(const GraphTensor& input, const spk_node_list& list,
                           GraphTensor& result) {
  size_t rest = SIZE_MAX;
  for (size_t i = 0; i < list.count; ++i) {
    const int64_t value = list.values[i];
    const bool is_valid = value == -1  ? rest == SIZE_MAX
                          : value == 0 ? i < input.rank
                                       : static_cast<uint64_t>(value) <= kMaxSize;
    if (!is_valid) {
      return SPK_INVALID(
          "values[%zu] is %" PRId64
          ", but must be an extent, the only -1, or 0 for one of the input's %zu axes",
          i, value, input.rank);
    }
    if (value == -1) rest = i;
    result.shape[i] = value == -1 ? 1 : value == 0 ? input.shape[i] : static_cast<size_t>(value);
  }
  result.rank = list.count;
  size_t elements = 0;
  SPK_TRY(MeasureShape("the new shape", result.rank, result.shape, 1, &elements));
  if (rest != SIZE_MAX ? elements == 0 || input.elements % elements != 0
                       : elements != input.elements) {
    return SPK_INVALID("the new shape holds %zu elements%s, but the input has %zu", elements,
                       rest != SIZE_MAX ? " beside its -1" : "", input.elements);
  }
  if (rest != SIZE_MAX) result.shape[rest] = input.elements / elements;
  return spk_status_success;
}

spk_status ReshapeBroadcast(const GraphNode& node, const GraphTensor& input) {
  const spk_node_list& list = node.given.as.broadcast;
  size_t target[SPK_MAX_RANK];
  for (size_t i = 0; i < list.count; ++i) {
    if (static_cast<uint64_t>(list.values[i]) > kMaxSize) {
      return SPK_INVALID("values[%zu] is %" PRId64 ", but must lie in [0, PTRDIFF_MAX]", i,
                         list.values[i]);
    }
    target[i] = static_cast<size_t>(list.values[i]);
  }
  return spk_reshape_broadcast(node.op, input.rank, input.shape, list.count, target);
}

spk_status ReshapeConcat(GraphOperator& op, const GraphNode& node, size_t rank) {
  for (size_t i = 0; i < node.num_inputs(); ++i) {
    const GraphTensor& input = op.tensors[node.input(i)];
    if (input.rank != rank) {
      return SPK_INVALID("inputs[%zu] has rank %zu, but must have the first input's, %zu", i,
                         input.rank, rank);
    }
    op.shapes[i] = input.shape;
  }
  return spk_reshape_concat(node.op, rank, op.shapes, node.given.as.concat.axis);
}

spk_status ReshapeConvert(const GraphOperator& op, const GraphNode& node,
                          const GraphTensor& input) {
  const spk_node_scaling* const sides[] = {&node.given.as.convert.input,
                                           &node.given.as.convert.output};
  size_t shapes[2][SPK_MAX_RANK];
  const size_t* given[2] = {};
  for (size_t side = 0; side < 2; ++side) {
    const GraphTensor* first = op.ScalingOf(*sides[side]);
    if (first == nullptr) continue;
    const GraphTensor& second =
        sides[side]->zero_points != SPK_NO_TENSOR ? op.tensors[sides[side]->zero_points] : *first;
    if (first->rank > input.rank || !std::equal(first->shape, first->shape + first->rank,
                                                second.shape, second.shape + second.rank)) {
      return SPK_INVALID("the %s's scales and zero points must have one shape, of at most %zu axes",
                         side == 0 ? "input" : "output", input.rank);
    }
    const size_t added = input.rank - first->rank;
    for (size_t i = 0; i < input.rank; ++i)
      shapes[side][i] = i < added ? 1 : first->shape[i - added];
    given[side] = shapes[side];
  }
  spk_view view;
  SPK_TRY(InitView(input.rank, input.shape, 1, &view));
  return spk_reshape_convert(node.op, &view, nullptr, given[0], given[1]);
}

spk_status ReshapeOperator(GraphOperator& op, const GraphNode& node, const GraphTensor& input) {
  const auto& as = node.given.as;
  const spk_node_type type = node.given.type;
  const size_t rank = input.rank;
  const size_t* shape = input.shape;
  const bool is_per_axis = type == spk_node_tile || type == spk_node_upsample ||
                           (type == spk_node_transpose && as.transpose.count != 0);
  if (is_per_axis && as.transpose.count != rank) {
    return SPK_INVALID("count is %zu, but must be the input's rank, %zu", as.transpose.count, rank);
  }
  switch (type) {
    case spk_node_strided_slice:
      return spk_reshape_strided_slice(node.op, rank, shape, &as.strided_slice);
    case spk_node_transpose:
      return spk_reshape_transpose(node.op, rank, shape,
                                   is_per_axis ? as.transpose.values : nullptr);
    case spk_node_reshape:
      return ResolveNewShape(input, as.reshape, op.tensors[node.first_result]);
    case spk_node_broadcast:
      return ReshapeBroadcast(node, input);
    case spk_node_tile:
      return spk_reshape_tile(node.op, rank, shape, as.tile.values);
    case spk_node_upsample:
      return Reshape(node.op, kUpsample, PlanUpsample, rank, shape, as.upsample.values);
    case spk_node_depth_to_space:
      return spk_reshape_depth_to_space(node.op, rank, shape, as.depth_to_space.block_size);
    case spk_node_space_to_depth:
      return spk_reshape_space_to_depth(node.op, rank, shape, as.space_to_depth.block_size);
    case spk_node_split:
      return spk_reshape_split(node.op, rank, shape, as.split.axis, as.split.sizes);
    case spk_node_concat:
      return ReshapeConcat(op, node, rank);
    case spk_node_pad:
      return spk_reshape_pad_axes(node.op, rank, shape, as.pad.count, as.pad.axes, as.pad.before,
                                  as.pad.after, node.value);
    default:
      return ReshapeConvert(op, node, input);
  }
}

spk_status CreateOperator(const spk_node& node, spk_datatype type, spk_operator_t* out) {
  const size_t size = SizeOf(type);
  const uint32_t flags = node.flags;
  const auto& as = node.as;
  switch (node.type) {
    case spk_node_strided_slice:
      return spk_create_strided_slice(size, flags, out);
    case spk_node_transpose:
      return spk_create_transpose(size, flags, out);
    case spk_node_reshape:
      return CheckCreate(kReshape, size, flags, out);
    case spk_node_broadcast:
      return spk_create_broadcast(size, flags, out);
    case spk_node_tile:
      return spk_create_tile(size, flags, out);
    case spk_node_upsample:
      return CreateCopyOperator(kUpsample, size, flags, out);
    case spk_node_depth_to_space:
    case spk_node_space_to_depth:
      SPK_TRY(CheckEnum("layout", as.depth_to_space.layout, spk_layout_nchw));
      SPK_TRY(CheckEnum("order", as.depth_to_space.order, spk_block_order_crd));
      return node.type == spk_node_depth_to_space
                 ? spk_create_depth_to_space(size, as.depth_to_space.layout,
                                             as.depth_to_space.order, flags, out)
                 : spk_create_space_to_depth(size, as.space_to_depth.layout,
                                             as.space_to_depth.order, flags, out);
    case spk_node_split:
      return spk_create_split(size, as.split.count, flags, out);
    case spk_node_concat:
      return spk_create_concat(size, as.concat.count, flags, out);
    case spk_node_pad:
      SPK_TRY(CheckEnum("mode", as.pad.mode, spk_pad_wrap));
      if ((flags & SPK_FLAG_BORDERS_ONLY) != 0)
        return SPK_INVALID("flags has SPK_FLAG_BORDERS_ONLY, which a node cannot take");
      return spk_create_pad(size, as.pad.mode, flags, out);
    default:
      SPK_TRY(CheckEnum("to", as.convert.to, spk_datatype_bool));
      return spk_create_convert(type, as.convert.to, flags, out);
  }
}

}  // namespace

__attribute__((cold)) spk_status CreateNodeOperator(GraphNode& node, spk_datatype type) {
  SPK_TRY(CreateOperator(node.given, type, &node.op));
  if (node.is_copy()) static_cast<CopyOperator*>(node.op)->defers_plan = true;
  if (node.given.type == spk_node_pad && node.given.as.pad.value != nullptr) {
    std::memcpy(node.value, node.given.as.pad.value, SizeOf(type));
  }
  return spk_status_success;
}

spk_status ReshapeNode(GraphOperator& op, const GraphNode& node) {
  SPK_TRY(ReshapeOperator(op, node, op.tensors[node.input(0)]));
  for (size_t i = 0; i < node.num_results(); ++i) {
    GraphTensor& result = op.tensors[node.first_result + i];
    if (node.op != nullptr) SPK_TRY(spk_get_output_shape(node.op, i, &result.rank, result.shape));
    SPK_TRY(MeasureShape("the result's shape", result.rank, result.shape, 1, &result.elements));
  }
  return spk_status_success;
}

}  // namespace spk
