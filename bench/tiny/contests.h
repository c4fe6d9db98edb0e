// The tiny tensors, and the operators that are timed on each.
#ifndef STRIDEPACK_BENCH_TINY_CONTESTS_H_
#define STRIDEPACK_BENCH_TINY_CONTESTS_H_

#include <algorithm>
#include <array>

#include "bench/support/handles.h"
#include "bench/support/timing.h"
#include "bench/tiny/xnnpack.h"

namespace spk::bench {

inline constexpr size_t kRank = 4;
using Sizes = std::array<size_t, kRank>;
using Offsets = std::array<int64_t, kRank>;

// NHWC.
struct Tensor {
  const char* title;
  spk_datatype datatype;
  int xnnpack_datatype;
  size_t element_size;
  Sizes shape;
};

inline constexpr std::array<Tensor, 6> kTensors = {{
    {"f32 [1,4,4,8]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 4, 4, 8}},
    {"f32 [1,8,8,3]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 8, 8, 3}},
    {"f32 [1,2,2,4]", spk_datatype_f32, Xnnpack::kFloat32, 4, {1, 2, 2, 4}},
    {"f32 [2,3,5,7]", spk_datatype_f32, Xnnpack::kFloat32, 4, {2, 3, 5, 7}},
    {"f16 [1,5,5,16]", spk_datatype_f16, Xnnpack::kFloat16, 2, {1, 5, 5, 16}},
    {"u8 [1,7,7,16]", spk_datatype_u8, Xnnpack::kQuantizedUint8, 1, {1, 7, 7, 16}},
}};

// Room for any tensor above, padded, and for XNNPACK's reads past the end.
struct alignas(64) Buffer {
  std::array<uint8_t, 2368> bytes;
};
inline Buffer input, output;

inline Offsets Signed(const Sizes& sizes) {
  Offsets result;
  std::copy(sizes.begin(), sizes.end(), result.begin());
  return result;
}

// Ours and its rival, which is empty if there is none, or it needs XNNPACK and that is not there.
struct Race {
  Batch ours, rival;
};

template <typename Reshape, typename... Arguments>
void Cycle(const Operator& op, const void* from, void* to, Reshape reshape, Arguments... rest) {
  Check(reshape(op.get(), kRank, rest...));
  Check(spk_setup_operator(op.get(), from, to));
  Check(spk_run_operator(op.get(), nullptr));
}

Race Slice(const Tensor& tensor, const Xnnpack* xnnpack);
Race Pad(const Tensor& tensor, const Xnnpack* xnnpack);
Race Transpose(const Tensor& tensor, const Xnnpack* xnnpack);
Race Mean(const Tensor& tensor, const Xnnpack* xnnpack);
Race Split(const Tensor& tensor, const Xnnpack* xnnpack);
Race Concat(const Tensor& tensor, const Xnnpack* xnnpack);

Race Cast(const Tensor& tensor, const Xnnpack* xnnpack);
Race Quantize(const Tensor& tensor, const Xnnpack* xnnpack);
Race Normalize(const Tensor& tensor, const Xnnpack* xnnpack);

Race Gather(const Tensor& tensor, const Xnnpack* xnnpack);
Race GatherElements(const Tensor& tensor, const Xnnpack* xnnpack);
Race Scatter(const Tensor& tensor, const Xnnpack* xnnpack);
Race ArgMax(const Tensor& tensor, const Xnnpack* xnnpack);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_TINY_CONTESTS_H_
