// Tiny slices, pads, transposes, means, splits and concats.
#include "bench/tiny/contests.h"

namespace spk::bench {
namespace {

constexpr size_t kPieces = 3;
Buffer workspace;
std::array<Buffer, kPieces> pieces;

// Our operator from `input` to `output`, with arrays as its reshape arguments.
template <typename Reshape, typename... Arrays>
Batch Ours(const Operator& op, Reshape reshape, Arrays... arrays) {
  return Repeat([=] { Cycle(op, &input, &output, reshape, arrays.data()...); });
}

template <typename Create, typename Reshape, typename... Arrays>
Batch Theirs(const Xnnpack* xnnpack, const std::string& kind, const Tensor& tensor,
             Arrays... arrays) {
  if (xnnpack == nullptr) return nullptr;
  const std::string name = kind + "_nd_x" + std::to_string(8 * tensor.element_size);
  Xnnpack::Op op = nullptr;
  if constexpr (std::is_same_v<Create, Xnnpack::CreatePad>) {
    const uint32_t zero = 0;
    op = xnnpack->Create<Create>(name, &zero);
  } else {
    op = xnnpack->Create<Create>(name);
  }
  const auto reshape = xnnpack->Find<Reshape>("xnn_reshape_" + name);
  const auto setup = xnnpack->Find<Xnnpack::Setup>("xnn_setup_" + name);
  const auto run = xnnpack->Find<Xnnpack::Run>("xnn_run_operator");
  return Repeat([=] {
    Xnnpack::Check(reshape(op, kRank, tensor.shape.data(), arrays.data()..., nullptr));
    Xnnpack::Check(setup(op, &input, &output));
    Xnnpack::Check(run(op, nullptr));
  });
}

// Three nearly equal parts of the channels.
struct Thirds {
  explicit Thirds(const Tensor& tensor) {
    for (size_t i = 0; i < kPieces; ++i) {
      const size_t channels = tensor.shape.back(), first = channels * i / kPieces;
      shapes[i] = tensor.shape;
      shapes[i].back() = channels * (i + 1) / kPieces - first;
      offsets[i] = Signed({0, 0, 0, first});
      sizes[i] = Signed(shapes[i]);
      widths[i] = sizes[i].back();
    }
  }

  std::array<Sizes, kPieces> shapes;
  std::array<Offsets, kPieces> offsets, sizes;
  std::array<int64_t, kPieces> widths;
};

Batch ThreeSlices(const Tensor& tensor) {
  const Operator op = Create(spk_create_slice, tensor.element_size, 0);
  return Repeat([=, thirds = Thirds(tensor)] {
    for (size_t i = 0; i < kPieces; ++i) {
      Cycle(op, &input, &pieces[i], spk_reshape_slice, tensor.shape.data(),
            thirds.offsets[i].data(), thirds.sizes[i].data());
    }
  });
}

}  // namespace

// The middle half of H and W.
Race Slice(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes& shape = tensor.shape;
  const Sizes offsets = {0, shape[1] / 4, shape[2] / 4, 0};
  const Sizes sizes = {shape[0], shape[1] / 2, shape[2] / 2, shape[3]};
  return {Ours(Create(spk_create_slice, tensor.element_size, 0), spk_reshape_slice, shape,
               Signed(offsets), Signed(sizes)),
          Theirs<Xnnpack::CreatePlain, Xnnpack::ReshapeWindow>(xnnpack, "slice", tensor, offsets,
                                                               sizes)};
}

// A border of zeros around H and W.
Race Pad(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes pads = {0, 1, 1, 0};
  return {Ours(Create(spk_create_pad, tensor.element_size, spk_pad_constant, 0), spk_reshape_pad,
               tensor.shape, Signed(pads), Signed(pads), std::array<uint32_t, 1>{}),
          Theirs<Xnnpack::CreatePad, Xnnpack::ReshapeWindow>(xnnpack, "constant_pad", tensor, pads,
                                                             pads)};
}

// To NCHW.
Race Transpose(const Tensor& tensor, const Xnnpack* xnnpack) {
  const Sizes perm = {0, 3, 1, 2};
  return {
      Ours(Create(spk_create_transpose, tensor.element_size, 0), spk_reshape_transpose,
           tensor.shape, Signed(perm)),
      Theirs<Xnnpack::CreatePlain, Xnnpack::ReshapeTranspose>(xnnpack, "transpose", tensor, perm)};
}

// Over H and W.
Race Mean(const Tensor& tensor, const Xnnpack* xnnpack) {
  const std::array<int64_t, 2> axes = {1, 2};
  const Operator op =
      Create(spk_create_reduce, spk_reduce_mean, tensor.datatype, nullptr, nullptr, 0);
  const Batch ours = Repeat([=] {
    Cycle(op, &input, &output, spk_reshape_reduce, tensor.shape.data(), axes.size(), axes.data());
  });
  if (xnnpack == nullptr) return {ours, nullptr};

  const spk_quantization unit = {0, 1.0F};
  const Xnnpack::Op theirs = xnnpack->Create<Xnnpack::CreateReduce>(
      "reduce_nd", Xnnpack::kMean, tensor.xnnpack_datatype, &unit, &unit);
  const auto reshape = xnnpack->Find<Xnnpack::ReshapeReduce>("xnn_reshape_reduce_nd");
  const auto setup = xnnpack->Find<Xnnpack::SetupReduce>("xnn_setup_reduce_nd");
  const auto run = xnnpack->Find<Xnnpack::Run>("xnn_run_operator");
  // It asks for a workspace for f32 too, but takes one as the sign to convert the sums.
  void* scratch = tensor.datatype == spk_datatype_f32 ? nullptr : &workspace;
  return {ours, Repeat([=] {
            size_t needed = 0;
            Xnnpack::Check(reshape(theirs, axes.size(), axes.data(), kRank, tensor.shape.data(),
                                   &needed, nullptr));
            Xnnpack::Check(setup(theirs, scratch, &input, &output));
            Xnnpack::Check(run(theirs, nullptr));
          })};
}

Race Split(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Operator op = Create(spk_create_split, tensor.element_size, kPieces, 0);
  const std::array<void*, kPieces> outputs = {&pieces[0], &pieces[1], &pieces[2]};
  return {
      Repeat([=, thirds = Thirds(tensor)] {
        Check(spk_reshape_split(op.get(), kRank, tensor.shape.data(), -1, thirds.widths.data()));
        Check(spk_setup_split(op.get(), &input, outputs.data()));
        Check(spk_run_operator(op.get(), nullptr));
      }),
      ThreeSlices(tensor)};
}

Race Concat(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Operator op = Create(spk_create_concat, tensor.element_size, kPieces, 0);
  const std::array<const void*, kPieces> inputs = {&pieces[0], &pieces[1], &pieces[2]};
  return {Repeat([=, shapes = Thirds(tensor).shapes] {
            const std::array table = {shapes[0].data(), shapes[1].data(), shapes[2].data()};
            Check(spk_reshape_concat(op.get(), kRank, table.data(), -1));
            Check(spk_setup_concat(op.get(), inputs.data(), &output));
            Check(spk_run_operator(op.get(), nullptr));
          }),
          ThreeSlices(tensor)};
}

}  // namespace spk::bench
