// Tiny converts.
#include "bench/tiny/contests.h"
#include "stridepack/convert.h"

namespace spk::bench {
namespace {

// Room for any tensor as f32.
std::array<Buffer, 2> wide;

constexpr spk_quantization kQuantization = {3, 0.05F};
constexpr Sizes kPerTensor = {1, 1, 1, 1};

// The same for each of up to 16 channels.
std::array<float, 16> Repeated(float value) {
  std::array<float, 16> values;
  values.fill(value);
  return values;
}

spk_view ViewOf(const Tensor& tensor) {
  spk_view view;
  Check(spk_view_init(&view, kRank, tensor.shape.data()));
  return view;
}

enum class Scaled { kNeither, kInput, kOutput };

// From the view into a dense tensor.
Batch Ours(spk_datatype from, spk_datatype to, const spk_view& view, Scaled side,
           const Sizes& shape = kPerTensor) {
  const Operator op = Create(spk_create_convert, from, to, 0);
  const bool scales_input = side == Scaled::kInput, scales_output = side == Scaled::kOutput;
  return Repeat([=, scales = Repeated(kQuantization.scale),
                 zero_points = Repeated(kQuantization.zero_point)] {
    const spk_scaling scaling = {scales.data(), zero_points.data()};
    Check(spk_reshape_convert(op.get(), &view, nullptr, scales_input ? shape.data() : nullptr,
                              scales_output ? shape.data() : nullptr));
    Check(spk_setup_convert(op.get(), &input, &wide, scales_input ? &scaling : nullptr,
                            scales_output ? &scaling : nullptr));
    Check(spk_run_operator(op.get(), nullptr));
  });
}

Batch Theirs(const Xnnpack* xnnpack, const Tensor& tensor, int to) {
  if (xnnpack == nullptr) return nullptr;
  const Xnnpack::Op op = xnnpack->Create<Xnnpack::CreateUnary>(
      "unary_elementwise_nc", Xnnpack::kConvert, tensor.xnnpack_datatype, to, nullptr, nullptr,
      &kQuantization, &kQuantization);
  const auto reshape = xnnpack->Find<Xnnpack::ReshapeUnary>("xnn_reshape_unary_elementwise_nc");
  const auto setup = xnnpack->Find<Xnnpack::Setup>("xnn_setup_unary_elementwise_nc");
  const auto run = xnnpack->Find<Xnnpack::Run>("xnn_run_operator");
  const size_t count = ViewOf(tensor).capacity;
  return Repeat([=] {
    Xnnpack::Check(reshape(op, 1, count, count, count, nullptr));
    Xnnpack::Check(setup(op, &input, &wide));
    Xnnpack::Check(run(op, nullptr));
  });
}

}  // namespace

// From f32 to f16, and from the others to f32. XNNPACK's u8 always has a scale.
Race Cast(const Tensor& tensor, const Xnnpack* xnnpack) {
  const bool narrows = tensor.datatype == spk_datatype_f32;
  return {Ours(tensor.datatype, narrows ? spk_datatype_f16 : spk_datatype_f32, ViewOf(tensor),
               Scaled::kNeither),
          Theirs(tensor.datatype == spk_datatype_u8 ? nullptr : xnnpack, tensor,
                 narrows ? Xnnpack::kFloat16 : Xnnpack::kFloat32)};
}

// From floats to i8, and from u8 back to f32, with one scale.
Race Quantize(const Tensor& tensor, const Xnnpack* xnnpack) {
  if (tensor.datatype == spk_datatype_u8) {
    return {Ours(tensor.datatype, spk_datatype_f32, ViewOf(tensor), Scaled::kInput),
            Theirs(xnnpack, tensor, Xnnpack::kFloat32)};
  }
  return {Ours(tensor.datatype, spk_datatype_i8, ViewOf(tensor), Scaled::kOutput),
          Theirs(xnnpack, tensor, Xnnpack::kQuantizedInt8)};
}

// To f32 in NCHW, with a scale for each channel.
Race Normalize(const Tensor& tensor, const Xnnpack* /*xnnpack*/) {
  const Offsets perm = {0, 3, 1, 2};
  spk_view view = ViewOf(tensor);
  Check(spk_view_transpose(&view, perm.data()));
  return {Ours(tensor.datatype, spk_datatype_f32, view, Scaled::kInput, {1, view.shape[1], 1, 1}),
          nullptr};
}

}  // namespace spk::bench
