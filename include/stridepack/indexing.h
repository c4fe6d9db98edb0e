/* Gather and scatter, which move the elements that indices name, and arg reduce, which finds
 * indices. The rules in stridepack.h hold here too.
 *
 * Indices are i32 or i64, are aligned to their type, and lie in [-d, d-1] for an axis of extent d.
 * They are data, so each run checks all of them before it writes, even if it has nothing to move.
 * For one that is out of range, run or apply returns spk_status_invalid_parameter, and the message
 * gives the first such index's position, its value and the extent. The operator can run again.
 */
#ifndef STRIDEPACK_INDEXING_H_
#define STRIDEPACK_INDEXING_H_

#include <stddef.h>
#include <stdint.h>

#include "stridepack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each comment gives the shape of what is gathered. The first batch_dims extents of `shape` and
 * `indices_shape` are equal. */
enum spk_indexing {
  /* ONNX's Gather: shape[:axis] + indices_shape[batch_dims:] + shape[axis+1:].
   * batch_dims is at most the axis. The indices may have rank 0. */
  spk_indexing_axis,
  /* GatherElements: indices_shape. The ranks are equal, and off the axis no extent of the indices
   * is above the tensor's. batch_dims is 0. */
  spk_indexing_elements,
  /* GatherND: indices_shape[:-1] + shape[batch_dims+k:], where k is indices_shape[-1] and lies in
   * [1, rank - batch_dims]. batch_dims is below indices_rank, and axis is 0. */
  spk_indexing_nd,
};

/* ---- Gather ---- */

SPK_API enum spk_status spk_create_gather(size_t element_size, enum spk_indexing indexing,
                                          enum spk_datatype index_type, uint32_t flags,
                                          spk_operator_t* out);

/* `shape` is the input's. */
SPK_API enum spk_status spk_reshape_gather(spk_operator_t op, size_t rank, const size_t* shape,
                                           size_t indices_rank, const size_t* indices_shape,
                                           int64_t axis, size_t batch_dims);

/* The output must not overlap the input or the indices. */
SPK_API enum spk_status spk_setup_gather(spk_operator_t op, const void* input, const void* indices,
                                         void* output);

/* ---- Scatter ---- */

/* Gather backwards, in place: elements that no index names stay as they were. Of several updates
 * to one element the last wins, on any number of threads. */
SPK_API enum spk_status spk_create_scatter(size_t element_size, enum spk_indexing indexing,
                                           enum spk_datatype index_type, uint32_t flags,
                                           spk_operator_t* out);

/* `shape` is the output's. The updates have the shape that a gather would give. */
SPK_API enum spk_status spk_reshape_scatter(spk_operator_t op, size_t rank, const size_t* shape,
                                            size_t indices_rank, const size_t* indices_shape,
                                            int64_t axis, size_t batch_dims);

/* The output must not overlap the updates or the indices. */
SPK_API enum spk_status spk_setup_scatter(spk_operator_t op, const void* updates,
                                          const void* indices, void* output);

/* ---- Arg reduce ---- */

/* The position of the largest or smallest value along an axis: `reduction` is spk_reduce_max or
 * spk_reduce_min. Takes every datatype, SPK_FLAG_KEEP_DIMS and SPK_FLAG_LAST_INDEX.
 *
 * Of equal values the first wins, and -0 equals +0. NaN beats every number for both max and min, as
 * in NumPy. Setup is spk_setup_operator, with each buffer aligned to its type. */
SPK_API enum spk_status spk_create_arg_reduce(enum spk_reduction reduction,
                                              enum spk_datatype datatype,
                                              enum spk_datatype index_type, uint32_t flags,
                                              spk_operator_t* out);

/* An empty axis is refused unless the output is empty too. So is an axis whose last position does
 * not fit the index type. */
SPK_API enum spk_status spk_reshape_arg_reduce(spk_operator_t op, size_t rank, const size_t* shape,
                                               int64_t axis);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_INDEXING_H_ */
