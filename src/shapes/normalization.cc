// The public normalizers. Each builds the nest that its operator would, and reads it as a shape.
// No operator waits for them, so they are marked cold, which compiles them for size.
#include "stridepack/normalization.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/base/error.h"
#include "src/shapes/nest.h"
#include "src/shapes/views.h"

namespace spk {
namespace {

__attribute__((cold)) spk_status CheckShape(const char* rank_name, const char* shape_name,
                                            size_t rank, const size_t* shape, size_t element_size) {
  size_t bytes = 0;
  SPK_TRY(CheckRank(rank_name, rank));
  return MeasureShape(shape_name, rank, shape, element_size, &bytes);
}

// The normalizers take unsigned numbers, and the view functions signed ones.
__attribute__((cold)) spk_status ToSigned(const char* name, const size_t* values, size_t count,
                                          int64_t* result) {
  SPK_TRY(CheckArray(name, values, count));
  for (size_t i = 0; i < count; ++i) {
    if (values[i] > kMaxSize) {
      return SPK_INVALID("%s[%zu] is %zu, but is at most PTRDIFF_MAX", name, i, values[i]);
    }
    result[i] = static_cast<int64_t>(values[i]);
  }
  return spk_status_success;
}

__attribute__((cold)) spk_status NormalizeSlice(size_t rank, const size_t* offsets,
                                                const size_t* sizes, const size_t* shape,
                                                size_t* new_offsets, size_t* new_shape,
                                                size_t* new_sizes, size_t* new_rank) {
  SPK_TRY(CheckPointer("normalized_offsets", new_offsets));
  SPK_TRY(CheckPointer("normalized_input_shape", new_shape));
  SPK_TRY(CheckPointer("normalized_output_shape", new_sizes));
  SPK_TRY(CheckPointer("num_normalized_dims", new_rank));
  SPK_TRY(CheckShape("num_dims", "input_shape", rank, shape, 1));
  int64_t signed_offsets[SPK_MAX_RANK] = {};
  int64_t signed_sizes[SPK_MAX_RANK] = {};
  SPK_TRY(ToSigned("offsets", offsets, rank, signed_offsets));
  SPK_TRY(ToSigned("sizes", sizes, rank, signed_sizes));
  for (size_t i = 0; i < rank; ++i) {
    if (sizes[i] == 0) signed_sizes[i] = static_cast<int64_t>(shape[i]);
  }
  spk_view whole;
  spk_view window;
  SPK_TRY(InitView(rank, shape, 1, &whole));
  SPK_TRY(SliceView(whole, signed_offsets, signed_sizes, &window));

  Nest nest;
  nest.Reset(0);
  if (!IsEmpty(window)) {
    NestFromView(window, 1, 0, &nest);
    nest.MergeUnit();
  }
  // An axis's extent is the ratio of the strides outside and inside it. The unit is the last axis.
  size_t outer_stride = whole.capacity;
  size_t offset = nest.source_offset;
  for (size_t i = 0; i <= nest.depth; ++i) {
    const Loop loop = i < nest.depth ? nest.loops[nest.depth - 1 - i] : Loop{nest.unit, 1, 1};
    const size_t stride = loop.source;
    new_shape[i] = outer_stride / stride;
    new_sizes[i] = loop.count;
    new_offsets[i] = offset / stride;
    offset %= stride;
    outer_stride = stride;
  }
  *new_rank = nest.depth + 1;
  return spk_status_success;
}

// Gives a dense view a caller's strides, if there are any.
__attribute__((cold)) spk_status SetStrides(const char* name, const size_t* strides,
                                            size_t element_size, spk_view* view) {
  if (strides == nullptr) return spk_status_success;
  SPK_TRY(ToSigned(name, strides, view->rank, view->strides));
  if (IsEmpty(*view)) return spk_status_success;
  size_t span = element_size;
  for (size_t i = 0; i < view->rank; ++i) {
    size_t reach = 0;
    if (!CheckedMultiply(strides[i], view->shape[i] - 1, &reach) ||
        !CheckedMultiply(reach, element_size, &reach) || !CheckedAdd(span, reach, &span)) {
      return SPK_INVALID("%s[%zu] is %zu, which takes the tensor's size past PTRDIFF_MAX", name, i,
                         strides[i]);
    }
  }
  return spk_status_success;
}

__attribute__((cold)) spk_status NestForTranspose(size_t rank, size_t element_size,
                                                  const size_t* perm, const size_t* shape,
                                                  const size_t* input_stride,
                                                  const size_t* output_stride, Nest* nest) {
  if (element_size == 0 || element_size > kMaxSize) {
    return SPK_INVALID("element_size is %zu, but must lie in [1, PTRDIFF_MAX]", element_size);
  }
  SPK_TRY(CheckRank("num_dims", rank));
  int64_t signed_perm[SPK_MAX_RANK] = {};
  SPK_TRY(ToSigned("perm", perm, rank, signed_perm));
  spk_view input;
  spk_view source;
  spk_view target;
  SPK_TRY(InitView(rank, shape, element_size, &input));
  SPK_TRY(SetStrides("input_stride", input_stride, element_size, &input));
  SPK_TRY(TransposeView(input, signed_perm, &source));
  SPK_TRY(InitView(rank, source.shape, element_size, &target));
  SPK_TRY(SetStrides("output_stride", output_stride, element_size, &target));

  const bool empty = IsEmpty(source);
  nest->Reset(element_size);
  if (!empty) {
    NestBetweenViews(source, target, element_size, nest);
    nest->MergeUnit();
  }
  if (nest->depth == 0) {
    nest->loops[nest->depth++] = {empty ? 0U : 1U, Signed(nest->unit), Signed(nest->unit)};
  }
  return spk_status_success;
}

__attribute__((cold)) spk_status NormalizeTranspose(
    size_t rank, size_t element_size, const size_t* perm, const size_t* shape,
    const size_t* input_stride, const size_t* output_stride, size_t* new_rank, size_t* new_element,
    size_t* new_perm, size_t* new_shape, size_t* new_input_stride, size_t* new_output_stride) {
  SPK_TRY(CheckPointer("normalized_num_dims", new_rank));
  SPK_TRY(CheckPointer("normalized_element_size", new_element));
  SPK_TRY(CheckPointer("normalized_perm", new_perm));
  SPK_TRY(CheckPointer("normalized_shape", new_shape));
  SPK_TRY(CheckPointer("normalized_input_stride", new_input_stride));
  SPK_TRY(CheckPointer("normalized_output_stride", new_output_stride));
  Nest nest;
  SPK_TRY(NestForTranspose(rank, element_size, perm, shape, input_stride, output_stride, &nest));
  for (size_t i = 0; i < nest.depth; ++i) {
    const Loop& loop = nest.loops[i];
    size_t input_axis = 0;  // the input's axes are in order of falling stride
    for (size_t other = 0; other < nest.depth; ++other) {
      const ptrdiff_t stride = nest.loops[other].source;
      if (stride > loop.source || (stride == loop.source && other > i)) ++input_axis;
    }
    const size_t output_axis = nest.depth - 1 - i;
    new_perm[output_axis] = input_axis;
    new_shape[input_axis] = loop.count;
    new_input_stride[input_axis] = loop.source;
    new_output_stride[output_axis] = loop.target;
  }
  *new_rank = nest.depth;
  *new_element = nest.unit;
  return spk_status_success;
}

__attribute__((cold)) spk_status NormalizeReduction(size_t* num_axes, size_t* axes, size_t* rank,
                                                    size_t* shape) {
  SPK_TRY(CheckPointer("num_reduction_axes", num_axes));
  SPK_TRY(CheckPointer("num_input_dims", rank));
  SPK_TRY(CheckShape("*num_input_dims", "input_dims", *rank, shape, 1));
  SPK_TRY(CheckArray("reduction_axes", axes, *num_axes));
  uint32_t reduced = 0;
  for (size_t i = 0; i < *num_axes; ++i) {
    if (axes[i] >= *rank) {
      return SPK_INVALID("reduction_axes[%zu] is %zu, but a tensor of rank %zu has no such axis", i,
                         axes[i], *rank);
    }
    reduced |= uint32_t{1} << axes[i];
  }

  // Which axes merge does not depend on their extents, so the nest is built over extents of 1 and
  // 2. That suits empty tensors too, and a loop's source stride then marks its innermost axis.
  size_t pattern[SPK_MAX_RANK] = {};
  for (size_t i = 0; i < *rank; ++i) pattern[i] = shape[i] == 1 ? 1 : 2;
  spk_view view;
  SPK_TRY(InitView(*rank, pattern, 1, &view));
  Nest nest;
  NestFromView(view, 1, reduced, &nest);

  size_t merged[SPK_MAX_RANK] = {};
  for (size_t i = 0, first = 0; i < nest.depth; ++i) {
    size_t end = first;
    while (end < *rank && view.strides[end] >= nest.loops[nest.depth - 1 - i].source) ++end;
    SPK_TRY(MeasureShape("a run of input_dims", end - first, shape + first, 1, &merged[i]));
    first = end;
  }
  *num_axes = 0;
  for (size_t i = 0; i < nest.depth; ++i) {
    shape[i] = merged[i];
    if (nest.loops[nest.depth - 1 - i].target == 0) axes[(*num_axes)++] = i;
  }
  *rank = nest.depth;
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_normalize_slice(size_t num_dims, const size_t* offsets, const size_t* sizes,
                               const size_t* input_shape, size_t* normalized_offsets,
                               size_t* normalized_input_shape, size_t* normalized_output_shape,
                               size_t* num_normalized_dims) {
  return spk::Report(__func__, spk::NormalizeSlice(num_dims, offsets, sizes, input_shape,
                                                   normalized_offsets, normalized_input_shape,
                                                   normalized_output_shape, num_normalized_dims));
}

spk_status spk_normalize_transpose_permutation(
    size_t num_dims, size_t element_size, const size_t* perm, const size_t* shape,
    const size_t* input_stride, const size_t* output_stride, size_t* normalized_num_dims,
    size_t* normalized_element_size, size_t* normalized_perm, size_t* normalized_shape,
    size_t* normalized_input_stride, size_t* normalized_output_stride) {
  return spk::Report(
      __func__,
      spk::NormalizeTranspose(num_dims, element_size, perm, shape, input_stride, output_stride,
                              normalized_num_dims, normalized_element_size, normalized_perm,
                              normalized_shape, normalized_input_stride, normalized_output_stride));
}

spk_status spk_normalize_reduction(size_t* num_reduction_axes, size_t* reduction_axes,
                                   size_t* num_input_dims, size_t* input_dims) {
  return spk::Report(__func__, spk::NormalizeReduction(num_reduction_axes, reduction_axes,
                                                       num_input_dims, input_dims));
}
