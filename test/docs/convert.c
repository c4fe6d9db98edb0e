/* The snippets of docs/convert.md. */
#include "test/docs/snippets.h"

/* [camera_view] */
static enum spk_status Mirror(struct spk_view* view) {
  const struct spk_strided_slice_spec columns_reversed = {
      .count = 1,
      .axes = (const int64_t[]){1},
      .begin = (const int64_t[]){-1},
      .end = (const int64_t[]){INT64_MIN},
      .strides = (const int64_t[]){-1},
  };
  return spk_view_strided_slice(view, &columns_reversed);
}

/* An RGBA frame with rows `pitch` bytes apart, as RGB [rows, columns, 3]. It is cropped to
 * {top, left, height, width}, turned clockwise by `quarters`, and then perhaps mirrored. */
enum spk_status ViewOfFrame(struct spk_view* view, size_t height, size_t width, size_t pitch,
                            const int64_t crop[4], int quarters, bool mirror) {
  *view = (struct spk_view){
      .rank = 3,
      .shape = {height, width, 3},
      .strides = {(int64_t)pitch, 4, 1},
      .capacity = (height - 1) * pitch + width * 4,
  };
  TRY(spk_view_slice(view, (const int64_t[]){crop[0], crop[1], 0},
                     (const int64_t[]){crop[2], crop[3], -1}));
  for (int i = 0; i < quarters; ++i) {
    TRY(spk_view_transpose(view, (const int64_t[]){1, 0, 2}));
    TRY(Mirror(view));
  }
  return mirror ? Mirror(view) : spk_status_success;
}
/* [end] */

/* [letterbox] */
/* Centres `image` in a tensor whose `shape` is {3, H, W} or {H, W, 3}, as `layout` says.
 * `convert` is from u8 to f32, or to i8 if `quantized`. `pad` is a constant pad of that type, with
 * SPK_FLAG_BORDERS_ONLY, and `fill` is one element. */
enum spk_status PlanLetterbox(spk_operator_t convert, spk_operator_t pad, struct spk_view image,
                              enum spk_layout layout, const size_t shape[3], bool quantized,
                              const void* fill) {
  const bool planar = layout == spk_layout_nchw;
  if (planar) {
    TRY(spk_view_transpose(&image, (const int64_t[]){2, 0, 1}));
  }
  int64_t sizes[3];
  int64_t before[3];
  int64_t after[3];
  for (size_t i = 0; i < 3; ++i) {
    sizes[i] = (int64_t)image.shape[i];
    before[i] = ((int64_t)shape[i] - sizes[i]) / 2;
    after[i] = (int64_t)shape[i] - sizes[i] - before[i];
  }
  struct spk_view middle;
  TRY(spk_view_init(&middle, 3, shape));
  TRY(spk_view_slice(&middle, before, sizes));
  const size_t per_channel[] = {planar ? 3 : 1, 1, planar ? 1 : 3};
  const size_t per_tensor[] = {1, 1, 1};
  TRY(spk_reshape_convert(convert, &image, &middle, per_channel, quantized ? per_tensor : NULL));
  return spk_reshape_pad(pad, 3, image.shape, before, after, fill);
}
/* [end] */

/* [prepare_frame] */
/* (pixel / 255 - mean) / std. `quantization` is the int8 tensor's, or NULL for f32. */
enum spk_status PrepareFrame(spk_operator_t convert, spk_operator_t pad, const uint8_t* frame,
                             const float mean[3], const float std[3],
                             const struct spk_scaling* quantization, void* tensor) {
  const float scales[] = {1 / (255 * std[0]), 1 / (255 * std[1]), 1 / (255 * std[2])};
  const float zero_points[] = {255 * mean[0], 255 * mean[1], 255 * mean[2]};
  const struct spk_scaling normalization = {scales, zero_points};
  TRY(spk_setup_convert(convert, frame, tensor, &normalization, quantization));
  TRY(spk_run_operator(convert, NULL));
  TRY(spk_setup_operator(pad, NULL, tensor));
  return spk_run_operator(pad, NULL);
}
/* [end] */

/* [planes_to_pixels] */
/* f32 [3, height, width], with 0 for black and 1 for white, into u8 RGBA. Alpha stays as it is. */
enum spk_status PlanesToPixels(spk_operator_t convert, size_t height, size_t width,
                               const float* planes, uint8_t* rgba) {
  struct spk_view colours;
  TRY(spk_view_init(&colours, 3, (const size_t[]){height, width, 4}));
  TRY(spk_view_slice(&colours, (const int64_t[]){0, 0, 0}, (const int64_t[]){-1, -1, 3}));
  TRY(spk_view_transpose(&colours, (const int64_t[]){2, 0, 1}));
  TRY(spk_reshape_convert(convert, NULL, &colours, (const size_t[]){1, 1, 1}, NULL));
  const struct spk_scaling to_bytes = {.scales = (const float[]){255}};
  TRY(spk_setup_convert(convert, planes, rgba, &to_bytes, NULL));
  return spk_run_operator(convert, NULL);
}
/* [end] */

/* [requantizing_concat] */
/* Joins inputs of [shape[0], extents[i], shape[2]] into `shape`. Any concat has this form: multiply
 * the extents before its axis, and those after it. `convert` is from i8 to i8, or u8 to u8. */
enum spk_status ConcatWithScales(spk_operator_t convert, size_t count, const void* const* inputs,
                                 const int64_t* extents, const struct spk_scaling* scalings,
                                 const size_t shape[3], const struct spk_scaling* output_scaling,
                                 void* output) {
  const size_t per_tensor[] = {1, 1, 1};
  int64_t first = 0;
  for (size_t i = 0; i < count; ++i) {
    struct spk_view window;
    TRY(spk_view_init(&window, 3, shape));
    TRY(spk_view_slice(&window, (const int64_t[]){0, first, 0},
                       (const int64_t[]){-1, extents[i], -1}));
    TRY(spk_reshape_convert(convert, NULL, &window, per_tensor, per_tensor));
    TRY(spk_setup_convert(convert, inputs[i], output, &scalings[i], output_scaling));
    TRY(spk_run_operator(convert, NULL));
    first += extents[i];
  }
  return spk_status_success;
}
/* [end] */

/* [append_keys] */
/* Writes f32 [tokens, heads, depth] after the `used` tokens of a cache [heads, capacity, depth].
 * `convert` is to f16, with NULL for `scales`, or to i8, with a scale for each head. */
enum spk_status AppendKeys(spk_operator_t convert, const float* keys, int64_t tokens,
                           const float* scales, const size_t cache_shape[3], int64_t used,
                           void* cache) {
  struct spk_view window;
  TRY(CacheWindow(&window, cache_shape, used, tokens));
  TRY(spk_view_transpose(&window, (const int64_t[]){1, 0, 2}));
  const size_t per_head[] = {1, cache_shape[0], 1};
  TRY(spk_reshape_convert(convert, NULL, &window, NULL, scales ? per_head : NULL));
  TRY(spk_setup_convert(convert, keys, cache, NULL, &(struct spk_scaling){.scales = scales}));
  return spk_run_operator(convert, NULL);
}
/* [end] */
