/* Shape normalization: each function collapses a problem to fewer axes, with the code that the
 * operators collapse their shapes with.
 *
 * Result arrays have room for SPK_MAX_RANK entries and are filled from index 0. Bad input gets a
 * status and a message, and leaves the results untouched.
 */
#ifndef STRIDEPACK_NORMALIZATION_H_
#define STRIDEPACK_NORMALIZATION_H_

#include <stddef.h>

#include "stridepack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Axes taken whole merge into the axis outside them, and outer axes sliced to one element merge
 * into the axis inside them. A size of 0 stands for the whole extent. The result's rank is at
 * least 1.
 *
 * Shape {4,5,3}, offsets {0,2,0} and sizes {4,1,3} become {4,15}, {0,6} and {4,3}. */
SPK_API enum spk_status spk_normalize_slice(size_t num_dims, const size_t* offsets,
                                            const size_t* sizes, const size_t* input_shape,
                                            size_t* normalized_offsets,
                                            size_t* normalized_input_shape,
                                            size_t* normalized_output_shape,
                                            size_t* num_normalized_dims);

/* Drops axes of 1, merges axes that are neighbours on both sides where the strides allow it, and
 * folds an innermost axis that stays in place into the element size. The result's rank is at least
 * 1. Strides go in as elements (NULL: dense; the output's in output order) and come out as bytes.
 *
 * Shape {2,3,4,5}, perm {0,2,3,1} and size 4 become {2,3,20}, {0,2,1} and 4, with strides
 * {240,80,4} and {240,12,4}. */
SPK_API enum spk_status spk_normalize_transpose_permutation(
    size_t num_dims, size_t element_size, const size_t* perm, const size_t* shape,
    const size_t* input_stride, const size_t* output_stride, size_t* normalized_num_dims,
    size_t* normalized_element_size, size_t* normalized_perm, size_t* normalized_shape,
    size_t* normalized_input_stride, size_t* normalized_output_stride);

/* In place. Takes axes in any order, repeats counting once, drops axes of 1, and merges each run of
 * reduced or of kept axes. A shape of only ones becomes rank 0.
 *
 * Shape {2,3,4,5} with axes {2,1} becomes {2,12,5} with {1}. */
SPK_API enum spk_status spk_normalize_reduction(size_t* num_reduction_axes, size_t* reduction_axes,
                                                size_t* num_input_dims, size_t* input_dims);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_NORMALIZATION_H_ */
