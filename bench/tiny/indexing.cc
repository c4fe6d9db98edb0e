// Tiny gathers, scatters and arg reduces, none of which XNNPACK has.
#include "stridepack/indexing.h"

#include "bench/tiny/contests.h"

namespace spk::bench {
namespace {

// The indices run backward through the axis, over and over.
template <typename Make, typename Reshape, typename Setup>
Race Indexed(Make create, Reshape reshape, Setup setup, const Tensor& tensor, spk_indexing indexing,
             const std::vector<size_t>& indices_shape, size_t axis) {
  size_t count = 1;
  for (const size_t length : indices_shape) count *= length;
  std::vector<int64_t> indices(count);
  const size_t extent = tensor.shape[axis];
  for (size_t i = 0; i < count; ++i) indices[i] = static_cast<int64_t>(extent - 1 - i % extent);
  const Operator op = Create(create, tensor.element_size, indexing, spk_datatype_i64, 0);
  return {Repeat([=] {
            Check(reshape(op.get(), kRank, tensor.shape.data(), indices_shape.size(),
                          indices_shape.data(), static_cast<int64_t>(axis), 0));
            Check(setup(op.get(), &input, indices.data(), &output));
            Check(spk_run_operator(op.get(), nullptr));
          }),
          nullptr};
}

}  // namespace

// Two rows of H.
Race Gather(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  return Indexed(spk_create_gather, spk_reshape_gather, spk_setup_gather, tensor, spk_indexing_axis,
                 {2}, 1);
}

// One channel of each pixel.
Race GatherElements(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Sizes& shape = tensor.shape;
  return Indexed(spk_create_gather, spk_reshape_gather, spk_setup_gather, tensor,
                 spk_indexing_elements, {shape[0], shape[1], shape[2], 1}, 3);
}

// One column of W, as a step of decoding writes to a cache.
Race Scatter(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  return Indexed(spk_create_scatter, spk_reshape_scatter, spk_setup_scatter, tensor,
                 spk_indexing_axis, {1}, 2);
}

// Over the channels.
Race ArgMax(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Operator op =
      Create(spk_create_arg_reduce, spk_reduce_max, tensor.datatype, spk_datatype_i64, 0);
  return {
      Repeat([=] { Cycle(op, &input, &output, spk_reshape_arg_reduce, tensor.shape.data(), -1); }),
      nullptr};
}

}  // namespace spk::bench
