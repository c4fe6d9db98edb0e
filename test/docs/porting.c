/* The snippets of docs/porting.md. */
#include "test/docs/snippets.h"

/* [helpers] */
static enum spk_status CheckRank(size_t rank) {
  return rank <= SPK_MAX_RANK ? spk_status_success : spk_status_unsupported_parameter;
}

/* `index`, counted from the back if it is negative, then clamped to [low, high]. */
static int64_t Resolve(int64_t index, int64_t extent, int64_t low, int64_t high) {
  index += index < 0 ? extent : 0;
  return index < low ? low : index > high ? high : index;
}
/* [end] */

/* [xnnpack_transpose] */
enum spk_status TransposeLikeXnnpack(spk_operator_t op, size_t rank, const size_t* shape,
                                     const size_t* perm) {
  TRY(CheckRank(rank));
  int64_t signed_perm[SPK_MAX_RANK] = {0};
  for (size_t i = 0; i < rank; ++i) {
    signed_perm[i] = (int64_t)perm[i];
  }
  return spk_reshape_transpose(op, rank, shape, signed_perm);
}
/* [end] */

/* [xnnpack_slice] */
enum spk_status SliceLikeXnnpackV3(spk_operator_t op, size_t rank, const size_t* shape,
                                   const int64_t* begins, const int64_t* ends) {
  TRY(CheckRank(rank));
  struct spk_strided_slice_spec spec = {.count = rank, .begin = begins, .end = ends};
  for (size_t i = 0; i < rank; ++i) {
    spec.end_mask |= (uint32_t)(ends[i] == 0) << i;
  }
  return spk_reshape_strided_slice(op, rank, shape, &spec);
}
/* [end] */

/* [xnnpack_reduce] */
enum spk_status ReduceLikeXnnpack(spk_operator_t op, size_t num_axes, const int64_t* axes,
                                  size_t rank, const size_t* shape) {
  TRY(CheckRank(num_axes));
  int64_t in_range[SPK_MAX_RANK] = {0};
  size_t count = 0;
  for (size_t i = 0; i < num_axes; ++i) {
    if (axes[i] >= -(int64_t)rank && axes[i] < (int64_t)rank) {
      in_range[count++] = axes[i];
    }
  }
  return count == 0 ? spk_status_invalid_parameter
                    : spk_reshape_reduce(op, rank, shape, count, in_range);
}
/* [end] */

/* [xnnpack_copy] */
static struct spk_view Rows(size_t batch, size_t channels, size_t stride) {
  return (struct spk_view){
      .rank = 2,
      .shape = {batch, channels},
      .strides = {(int64_t)stride, 1},
      .capacity = batch == 0 ? 0 : (batch - 1) * stride + channels,
  };
}

enum spk_status CopyLikeXnnpack(spk_operator_t op, size_t batch, size_t channels,
                                size_t input_stride, size_t output_stride) {
  const struct spk_view input = Rows(batch, channels, input_stride);
  const struct spk_view output = Rows(batch, channels, output_stride);
  return spk_reshape_copy(op, &input, &output);
}
/* [end] */

/* [xnnpack_depth_to_space] */
/* `block` is at least 1. */
enum spk_status DepthToSpaceNchwToNhwc(spk_operator_t op, const size_t shape[4], size_t block) {
  const size_t blocks[] = {shape[0], block, block, shape[1] / block / block, shape[2], shape[3]};
  struct spk_view view;
  TRY(spk_view_init(&view, 4, shape));
  TRY(spk_view_reshape(&view, 6, blocks));
  TRY(spk_view_transpose(&view, (const int64_t[]){0, 4, 1, 5, 2, 3}));
  return spk_reshape_copy(op, &view, NULL);
}
/* [end] */

/* [xnnpack_right_align] */
/* For a rank of at most 6. The filler is 0 for offsets and 1 for shapes. */
void RightAlign(size_t rank, size_t filler, size_t values[SPK_MAX_RANK]) {
  const size_t shift = 6 - rank;
  for (size_t i = 6; i-- > 0;) {
    values[i] = i >= shift ? values[i - shift] : filler;
  }
}
/* [end] */

/* [tensorflow_pad] */
enum spk_status PadLikeTensorFlow(spk_operator_t op, size_t rank, const size_t* shape,
                                  const int32_t* paddings, const void* value) {
  TRY(CheckRank(rank));
  int64_t before[SPK_MAX_RANK] = {0};
  int64_t after[SPK_MAX_RANK] = {0};
  for (size_t i = 0; i < rank; ++i) {
    before[i] = paddings[2 * i];
    after[i] = paddings[2 * i + 1];
    if (before[i] < 0 || after[i] < 0) {
      return spk_status_invalid_parameter;
    }
  }
  return spk_reshape_pad(op, rank, shape, before, after, value);
}
/* [end] */

/* [tflite_strided_slice] */
/* `spec` holds the node's int32 values, widened, with no ellipsis or new axis. */
enum spk_status StridedSliceLikeTflite(spk_operator_t op, size_t rank, const size_t* shape,
                                       struct spk_strided_slice_spec spec, bool offset) {
  TRY(CheckRank(rank));
  int64_t begin[SPK_MAX_SLICE_ENTRIES] = {0};
  int64_t end[SPK_MAX_SLICE_ENTRIES] = {0};
  for (size_t i = 0; i < spec.count && i < rank; ++i) {
    const int64_t d = (int64_t)shape[i];
    const bool forward = spec.strides[i] > 0;
    const int64_t given = spec.begin_mask >> i & 1 ? (forward ? 0 : -1) : spec.begin[i];
    const int64_t first = forward ? Resolve(given, d, 0, d) : Resolve(given, d, -1, d - 1);
    begin[i] = spec.shrink_axis_mask >> i & 1 ? first : given;
    end[i] = offset ? first + spec.end[i] : spec.end[i];
  }
  spec.begin = begin;
  spec.end = end;
  return spk_reshape_strided_slice(op, rank, shape, &spec);
}
/* [end] */

/* [tflite_pad] */
enum spk_status QuantizedPadLikeTflite(spk_operator_t op, size_t rank, const size_t* shape,
                                       const int32_t* paddings, int8_t zero_point) {
  return PadLikeTensorFlow(op, rank, shape, paddings, &zero_point);
}
/* [end] */

/* [tfjs_slice] */
enum spk_status SliceLikeTfjs(spk_operator_t op, size_t rank, const size_t* shape, size_t num_begin,
                              const int64_t* begin, size_t num_size, const int64_t* size) {
  TRY(CheckRank(rank));
  int64_t offsets[SPK_MAX_RANK] = {0};
  int64_t sizes[SPK_MAX_RANK] = {0};
  for (size_t i = 0; i < rank; ++i) {
    offsets[i] = i < num_begin ? begin[i] : 0;
    sizes[i] = i < num_size ? size[i] : -1;
  }
  return spk_reshape_slice(op, rank, shape, offsets, sizes);
}
/* [end] */

/* [onnx_create] */
enum spk_status CreateOnnxSlice(size_t element_size, spk_operator_t* op) {
  return spk_create_strided_slice(element_size, SPK_FLAG_CLAMP_BACKWARD_BEGIN, op);
}

enum spk_status CreateOnnxPad(size_t element_size, enum spk_pad_mode mode, spk_operator_t* op) {
  return spk_create_pad(element_size, mode, SPK_FLAG_UNBOUNDED_MIRROR, op);
}

enum spk_status CreateOnnxSplit(size_t element_size, size_t num_outputs, spk_operator_t* op) {
  return spk_create_split(element_size, num_outputs, SPK_FLAG_UNEVEN_SPLIT, op);
}

enum spk_status CreateOnnxReduce(enum spk_reduction reduction, enum spk_datatype datatype,
                                 bool keepdims, bool noop_with_empty_axes, spk_operator_t* op) {
  const uint32_t flags =
      (keepdims ? SPK_FLAG_KEEP_DIMS : 0) | (noop_with_empty_axes ? 0 : SPK_FLAG_NO_AXES_MEANS_ALL);
  return spk_create_reduce(reduction, datatype, NULL, NULL, flags, op);
}
/* [end] */

/* [onnx_pad] */
/* `value` and `axes` are NULL where the node omits them. */
enum spk_status ReshapeOnnxPad(spk_operator_t op, size_t rank, const size_t* shape, size_t num_pads,
                               const int64_t* pads, const void* value, const int64_t* axes) {
  const size_t num_axes = num_pads / 2;
  return spk_reshape_pad_axes(op, rank, shape, num_axes, axes, pads, pads + num_axes, value);
}
/* [end] */

/* [numpy_subscript] */
/* x[1, None, ..., :0:-2] */
enum spk_status SubscriptLikeNumpy(spk_operator_t op, size_t rank, const size_t* shape) {
  const struct spk_strided_slice_spec spec = {
      .count = 4,
      .begin = (const int64_t[]){1, 0, 0, 0},
      .end = (const int64_t[]){0, 0, 0, 0},
      .strides = (const int64_t[]){1, 1, 1, -2},
      .shrink_axis_mask = 1 << 0,
      .new_axis_mask = 1 << 1,
      .ellipsis_mask = 1 << 2,
      .begin_mask = 1 << 3,
  };
  return spk_reshape_strided_slice(op, rank, shape, &spec);
}
/* [end] */

/* [numpy_split] */
/* np.split(x, indices), for indices in rising order. Writes num_indices + 1 sizes. */
void SizesOfNumpySplit(int64_t extent, size_t num_indices, const int64_t* indices, int64_t* sizes) {
  int64_t start = 0;
  for (size_t i = 0; i < num_indices; ++i) {
    sizes[i] = Resolve(indices[i], extent, 0, extent) - start;
    start += sizes[i];
  }
  sizes[num_indices] = extent - start;
}

/* np.array_split(x, pieces) */
void SizesOfNumpyArraySplit(int64_t extent, int64_t pieces, int64_t* sizes) {
  for (int64_t i = 0; i < pieces; ++i) {
    sizes[i] = extent / pieces + (i < extent % pieces);
  }
}
/* [end] */

/* [numpy_tile] */
enum spk_status TileLikeNumpy(spk_operator_t op, size_t rank, const size_t* shape, size_t num_reps,
                              const int64_t* reps) {
  const size_t count = rank > num_reps ? rank : num_reps;
  TRY(CheckRank(count));
  size_t full_shape[SPK_MAX_RANK] = {0};
  int64_t repeats[SPK_MAX_RANK] = {0};
  for (size_t back = 1; back <= count; ++back) {
    full_shape[count - back] = back <= rank ? shape[rank - back] : 1;
    repeats[count - back] = back <= num_reps ? reps[num_reps - back] : 1;
  }
  return spk_reshape_tile(op, count, full_shape, repeats);
}
/* [end] */

/* [acl_strided_slice] */
/* `spec` holds the vectors and masks as they are, innermost axis first. Its count is not read. */
enum spk_status ReshapeAclStridedSlice(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                       size_t num_starts, size_t num_ends, size_t num_strides,
                                       struct spk_strided_slice_spec spec) {
  TRY(CheckRank(rank));
  if (num_starts > rank || num_ends > rank || num_strides > rank) {
    return spk_status_invalid_parameter;
  }
  size_t shape[SPK_MAX_RANK] = {0};
  int64_t axes[SPK_MAX_RANK] = {0};
  int64_t begin[SPK_MAX_RANK] = {0};
  int64_t end[SPK_MAX_RANK] = {0};
  int64_t strides[SPK_MAX_RANK] = {0};
  for (size_t i = 0; i < rank; ++i) {
    const int64_t d = (int64_t)acl_shape[i];
    shape[rank - 1 - i] = acl_shape[i];
    axes[i] = -1 - (int64_t)i;
    strides[i] = i < num_strides ? spec.strides[i] : 1;
    end[i] = i < num_ends ? spec.end[i] : d;
    if (i < num_starts) {
      const int64_t far_end = strides[i] < 0 ? -1 : 0;
      begin[i] = Resolve(spec.begin_mask >> i & 1 ? far_end : spec.begin[i], d, 0, d - 1);
    }
  }
  const struct spk_strided_slice_spec full = {
      .count = rank,
      .begin = begin,
      .end = end,
      .strides = strides,
      .axes = axes,
      .end_mask = spec.end_mask & ((1U << num_ends) - 1),
      .shrink_axis_mask = spec.shrink_axis_mask,
  };
  return spk_reshape_strided_slice(op, rank, shape, &full);
}
/* [end] */

/* [acl_slice] */
enum spk_status ReshapeAclSlice(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                size_t num_starts, const int64_t* starts, size_t num_ends,
                                const int64_t* ends) {
  TRY(CheckRank(num_ends));
  struct spk_strided_slice_spec spec = {.begin = starts, .end = ends};
  for (size_t i = 0; i < num_ends; ++i) {
    spec.end_mask |= (uint32_t)(ends[i] < 0) << i;
  }
  return ReshapeAclStridedSlice(op, rank, acl_shape, num_starts, num_ends, 0, spec);
}
/* [end] */

/* [acl_permute] */
enum spk_status ReshapeAclPermute(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                  size_t num_perm, const uint32_t* acl_perm) {
  const size_t count = rank > num_perm ? rank : num_perm;
  TRY(CheckRank(count));
  size_t shape[SPK_MAX_RANK] = {0};
  int64_t perm[SPK_MAX_RANK] = {0};
  for (size_t i = 0; i < count; ++i) {
    shape[count - 1 - i] = i < rank ? acl_shape[i] : 1;
    perm[count - 1 - i] = -1 - (int64_t)(i < num_perm ? acl_perm[i] : i);
  }
  return spk_reshape_transpose(op, count, shape, perm);
}
/* [end] */
