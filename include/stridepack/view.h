/* Views: elements of a buffer, described without moving them.
 *
 * A chain of slices, transposes and reshapes on a view costs one pass of the copy operator, or none
 * if the result is contiguous. The view functions change `view` in place, allocate nothing, and
 * leave it unchanged on failure. The rules in stridepack.h hold here too.
 */
#ifndef STRIDEPACK_VIEW_H_
#define STRIDEPACK_VIEW_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stridepack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Element (i, j, ...) is element offset + i * strides[0] + j * strides[1] + ... of a buffer of
 * `capacity` elements. A view may be filled by hand. Strides may be negative, and an input's may be
 * 0. Every function refuses a view with an element outside [0, capacity). */
struct spk_view {
  size_t rank;
  size_t shape[SPK_MAX_RANK];
  int64_t strides[SPK_MAX_RANK];
  int64_t offset;
  size_t capacity;
};

/* The view of a whole dense tensor. */
SPK_API enum spk_status spk_view_init(struct spk_view* view, size_t rank, const size_t* shape);

/* These three follow the rules of the operators of the same names. */
SPK_API enum spk_status spk_view_slice(struct spk_view* view, const int64_t* offsets,
                                       const int64_t* sizes);
SPK_API enum spk_status spk_view_strided_slice(struct spk_view* view,
                                               const struct spk_strided_slice_spec* spec);
SPK_API enum spk_status spk_view_transpose(struct spk_view* view, const int64_t* perm);

/* The same elements in the same order under another shape. Succeeds whenever NumPy could reshape
 * without a copy, and returns spk_status_unsupported_parameter where strides cannot say it. */
SPK_API enum spk_status spk_view_reshape(struct spk_view* view, size_t rank, const size_t* shape);

/* NumPy's broadcast_to: axes of 1, and new axes in front, repeat with a stride of 0. */
SPK_API enum spk_status spk_view_broadcast(struct spk_view* view, size_t rank, const size_t* shape);

/* Whether the elements already form a dense tensor that starts at element `offset`, so that no copy
 * is needed. True for an empty view; false for NULL or an invalid one. */
SPK_API bool spk_view_is_contiguous(const struct spk_view* view);

/* For the operators below, spk_setup_operator takes the base pointer of each view's buffer. Bytes
 * between an input view's elements may be read. */

SPK_API enum spk_status spk_create_copy(size_t element_size, uint32_t flags, spk_operator_t* out);

/* The shapes must be equal; one of the views may be NULL, for a dense tensor of the other's shape.
 *
 * An output view is refused unless, with its axes sorted by stride, each stride steps past all that
 * the inner axes reach. Bytes between its elements are never written. Input and output may share a
 * buffer if their spans are disjoint, or if their strides are equal. Such windows may even overlap,
 * and the copy then acts as if it had read all before writing, like memmove. */
SPK_API enum spk_status spk_reshape_copy(spk_operator_t op, const struct spk_view* input,
                                         const struct spk_view* output);

/* spk_reshape_pad and spk_reshape_reduce with a view as the input. The output is dense, and must
 * not overlap the span of the view's elements. */
SPK_API enum spk_status spk_reshape_pad_view(spk_operator_t op, const struct spk_view* input,
                                             const int64_t* before, const int64_t* after,
                                             const void* value);
SPK_API enum spk_status spk_reshape_reduce_view(spk_operator_t op, const struct spk_view* input,
                                                size_t num_axes, const int64_t* axes);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_VIEW_H_ */
