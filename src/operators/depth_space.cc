// Depth to space and space to depth: a transpose of six axes, in one direction or the other.
#include <cstring>

#include "src/operators/copy_operator.h"

namespace spk {
namespace {

constexpr Kind kDepthToSpace = {"depth to space", 0};
constexpr Kind kSpaceToDepth = {"space to depth", 0};

// The six axes by letter: batch, channel, the deep tensor's height and width, and the row and
// column within a block.
constexpr size_t kAxes = 6;
constexpr const char* kDeepOrder[2][2] = {{"nhwyxc", "nhwcyx"}, {"nyxchw", "ncyxhw"}};
constexpr const char* kSpatialOrder[2] = {"nhywxc", "nchywx"};

struct BlockOperator : CopyOperator {
  spk_layout layout;
  spk_block_order order;
};

spk_status CreateBlockOperator(const Kind& kind, size_t element_size, const spk_layout& layout,
                               const spk_block_order& order, uint32_t flags, spk_operator_t* out) {
  SPK_TRY(CheckEnum("layout", layout, spk_layout_nchw));
  SPK_TRY(CheckEnum("order", order, spk_block_order_crd));
  return Create<BlockOperator>(kind, element_size, flags, out, [&](BlockOperator& op) {
    op.layout = layout;
    op.order = order;
  });
}

// Divides an extent by the block size, or multiplies it.
spk_status Scale(bool divides, size_t block_size, size_t axis, size_t* extent) {
  if (divides ? *extent % block_size != 0 : !CheckedMultiply(*extent, block_size, extent)) {
    return SPK_INVALID("block_size is %zu, but must %s shape[%zu]", block_size,
                       divides ? "evenly divide" : "not overflow", axis);
  }
  if (divides) *extent /= block_size;
  return spk_status_success;
}

spk_status PlanBlocks(BlockOperator& op, size_t rank, const size_t* shape, size_t block_size) {
  if (rank != 4) return SPK_INVALID("rank is %zu, but must be 4", rank);
  spk_view input;
  SPK_TRY(op.SetDenseInput(rank, shape, &input));
  if (block_size == 0) return SPK_INVALID("block_size is 0, but must be at least 1");

  const bool to_space = op.kind == &kDepthToSpace;
  const size_t channel = op.layout == spk_layout_nhwc ? 3 : 1;
  const size_t height = op.layout == spk_layout_nhwc ? 1 : 2;
  size_t output[] = {shape[0], shape[1], shape[2], shape[3]};
  for (const size_t spatial : {height, height + 1}) {
    SPK_TRY(Scale(to_space, block_size, channel, &output[channel]));
    SPK_TRY(Scale(!to_space, block_size, spatial, &output[spatial]));
  }
  size_t bytes = 0;
  SPK_TRY(SetDenseOutput(op, rank, output, &bytes));
  if (bytes == 0) return spk_status_success;

  const size_t* deep = to_space ? shape : output;
  const size_t* spatial = to_space ? output : shape;
  const char* from = to_space ? kDeepOrder[op.layout][op.order] : kSpatialOrder[op.layout];
  const char* to = to_space ? kSpatialOrder[op.layout] : kDeepOrder[op.layout][op.order];
  size_t extents[kAxes];
  int64_t perm[kAxes];
  for (size_t i = 0; i < kAxes; ++i) {
    extents[i] = from[i] == 'n'   ? shape[0]
                 : from[i] == 'c' ? spatial[channel]
                 : from[i] == 'h' ? deep[height]
                 : from[i] == 'w' ? deep[height + 1]
                                  : block_size;
    perm[i] = std::strchr(from, to[i]) - from;
  }
  spk_view permuted;
  SPK_TRY(InitView(kAxes, extents, op.element_size, &input));
  SPK_TRY(TransposeView(input, perm, &permuted));
  NestFromView(permuted, op.element_size, 0, &op.copy.nest());
  op.PlanNest(bytes);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_depth_to_space(size_t element_size, spk_layout layout, spk_block_order order,
                                     uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateBlockOperator(spk::kDepthToSpace, element_size, layout,
                                                        order, flags, out));
}

spk_status spk_reshape_depth_to_space(spk_operator_t op, size_t rank, const size_t* shape,
                                      size_t block_size) {
  return spk::Report(
      __func__, spk::Reshape(op, spk::kDepthToSpace, spk::PlanBlocks, rank, shape, block_size));
}

spk_status spk_create_space_to_depth(size_t element_size, spk_layout layout, spk_block_order order,
                                     uint32_t flags, spk_operator_t* out) {
  return spk::Report(__func__, spk::CreateBlockOperator(spk::kSpaceToDepth, element_size, layout,
                                                        order, flags, out));
}

spk_status spk_reshape_space_to_depth(spk_operator_t op, size_t rank, const size_t* shape,
                                      size_t block_size) {
  return spk::Report(
      __func__, spk::Reshape(op, spk::kSpaceToDepth, spk::PlanBlocks, rank, shape, block_size));
}
