/* Convert: a copy between two views that also casts, quantizes or normalizes, in the same pass.
 * The rules in stridepack.h and stridepack/view.h hold here too.
 *
 * With no scaling it is a cast, between any two types:
 *
 *   to a float     nearest even, rounded once; NaN stays NaN
 *   to an integer  from a float: toward zero and saturating, with NaN as 0; otherwise it wraps
 *   to bool        x != 0
 *
 * With scaling the types are f32, f16, bf16, i8, u8, i16, u16 and i32. It is ONNX's
 * DequantizeLinear and then QuantizeLinear, with each step rounded to f32:
 *
 *   v = (float)x
 *   v = (v - input.zero_point) * input.scale          if the input is scaled
 *   v = v / output.scale                              if the output is scaled
 *   y = v + output.zero_point                         to a float, then rounded to its type
 *   y = saturate(rint(v) + rint(output.zero_point))   to an integer
 *
 * An output that is not scaled has no zero point to add. rint rounds to nearest even, and of NaN is
 * 0. The last sum is exact, and is 0 for opposite infinities.
 *
 * The bits are the same on every instruction set and in any floating-point mode, apart from a NaN's
 * payload, and denormals on 32-bit Arm.
 */
#ifndef STRIDEPACK_CONVERT_H_
#define STRIDEPACK_CONVERT_H_

#include <stddef.h>
#include <stdint.h>

#include "stridepack.h"
#include "stridepack/view.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Two dense arrays in one side's scaling shape. They are data, like the input: each run reads them,
 * and any value is allowed. An image's (pixel / 255 - mean) / std is a zero point of 255 * mean and
 * a scale of 1 / (255 * std). */
struct spk_scaling {
  const float* scales;      /* NULL: all 1 */
  const float* zero_points; /* NULL: all 0 */
};

SPK_API enum spk_status spk_create_convert(enum spk_datatype from, enum spk_datatype to,
                                           uint32_t flags, spk_operator_t* out);

/* The views are as for spk_reshape_copy, each counted in its own elements.
 *
 * A scaling shape is NULL if that side is not scaled. Otherwise it has the views' rank, and each
 * extent is the view's, or 1 to broadcast: {1,1,1} is per tensor, {3,1,1} per channel, and
 * {N,K/32,1} on a view of [N,K/32,32] per block. */
SPK_API enum spk_status spk_reshape_convert(spk_operator_t op, const struct spk_view* input,
                                            const struct spk_view* output,
                                            const size_t* input_scaling_shape,
                                            const size_t* output_scaling_shape);

/* Takes the base pointer of each view's buffer, aligned to its type. A NULL scaling is one with two
 * NULL members, which is all that a side without a scaling shape takes.
 *
 * The output's span must not overlap a scaling's array, nor the input's span, unless the views name
 * the same elements in the same order and the two types have one size.
 *
 * The inputs of spk_apply_operator are always five: the data, the input's scales and zero points,
 * and the output's scales and zero points. */
SPK_API enum spk_status spk_setup_convert(spk_operator_t op, const void* input, void* output,
                                          const struct spk_scaling* input_scaling,
                                          const struct spk_scaling* output_scaling);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_CONVERT_H_ */
