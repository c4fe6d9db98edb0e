/* The snippets of docs/views.md. */
#include "test/docs/snippets.h"

/* [crop_to_planes] */
/* A square of a BGRA frame [height, width, 4], as planar RGB [3, side, side]. */
enum spk_status CropToPlanarRgb(spk_operator_t copy, size_t height, size_t width, int64_t top,
                                int64_t left, int64_t side) {
  /* frame[top:top+side, left:left+side, 2::-1] */
  const struct spk_strided_slice_spec crop = {
      .count = 3,
      .begin = (const int64_t[]){top, left, 2},
      .end = (const int64_t[]){top + side, left + side, INT64_MIN},
      .strides = (const int64_t[]){1, 1, -1},
  };
  struct spk_view view;
  TRY(spk_view_init(&view, 3, (const size_t[]){height, width, 4}));
  TRY(spk_view_strided_slice(&view, &crop));
  TRY(spk_view_transpose(&view, (const int64_t[]){2, 0, 1}));
  return spk_reshape_copy(copy, &view, NULL);
}
/* [end] */

/* [get_dense] */
/* Points `dense` at the view's elements, and copies them to `scratch` only if it must. */
enum spk_status GetDense(spk_operator_t copy, const struct spk_view* view, const float* buffer,
                         float* scratch, const float** dense) {
  if (spk_view_is_contiguous(view)) {
    *dense = buffer + view->offset;
    return spk_status_success;
  }
  *dense = scratch;
  TRY(spk_reshape_copy(copy, view, NULL));
  TRY(spk_setup_operator(copy, buffer, scratch));
  return spk_run_operator(copy, NULL);
}
/* [end] */

/* [select_heads] */
/* Part 0, 1 or 2 (Q, K or V) of [tokens, 3 * heads * depth], as [heads, tokens, depth].
 * K comes out transposed, as [heads, depth, tokens]. */
enum spk_status SelectHeads(struct spk_view* view, size_t tokens, size_t heads, size_t depth,
                            int64_t part) {
  const int64_t width = (int64_t)(heads * depth);
  TRY(spk_view_init(view, 2, (const size_t[]){tokens, 3 * heads * depth}));
  TRY(spk_view_slice(view, (const int64_t[]){0, part * width}, (const int64_t[]){-1, width}));
  TRY(spk_view_reshape(view, 3, (const size_t[]){tokens, heads, depth}));
  return spk_view_transpose(view,
                            part == 1 ? (const int64_t[]){1, 2, 0} : (const int64_t[]){1, 0, 2});
}
/* [end] */

/* [focus] */
/* concat(x[:, 0::2, 0::2], x[:, 1::2, 0::2], x[:, 0::2, 1::2], x[:, 1::2, 1::2]) on channels. */
enum spk_status Focus(spk_operator_t copy, size_t channels, size_t height, size_t width) {
  struct spk_view view;
  TRY(spk_view_init(&view, 3, (const size_t[]){channels, height, width}));
  TRY(spk_view_reshape(&view, 5, (const size_t[]){channels, height / 2, 2, width / 2, 2}));
  TRY(spk_view_transpose(&view, (const int64_t[]){4, 2, 0, 1, 3}));
  return spk_reshape_copy(copy, &view, NULL);
}
/* [end] */

/* [gray_to_rgb] */
enum spk_status GrayToRgb(spk_operator_t copy, size_t pixels) {
  struct spk_view view;
  TRY(spk_view_init(&view, 2, (const size_t[]){pixels, 1}));
  TRY(spk_view_broadcast(&view, 2, (const size_t[]){pixels, 3}));
  return spk_reshape_copy(copy, &view, NULL);
}
/* [end] */

/* [append_tokens] */
/* cache[:, first:first+tokens, :] of a cache [heads, capacity, depth]. */
enum spk_status CacheWindow(struct spk_view* view, const size_t cache_shape[3], int64_t first,
                            int64_t tokens) {
  TRY(spk_view_init(view, 3, cache_shape));
  return spk_view_slice(view, (const int64_t[]){0, first, 0}, (const int64_t[]){-1, tokens, -1});
}

/* Writes a dense [tokens, heads, depth] after the `used` tokens of the cache. */
enum spk_status AppendTokens(spk_operator_t copy, const size_t cache_shape[3], int64_t used,
                             size_t tokens) {
  struct spk_view window;
  TRY(CacheWindow(&window, cache_shape, used, (int64_t)tokens));
  TRY(spk_view_transpose(&window, (const int64_t[]){1, 0, 2}));
  return spk_reshape_copy(copy, NULL, &window);
}
/* [end] */

/* [move_tokens] */
/* Set it up with the cache as both input and output. */
enum spk_status MoveTokensToFront(spk_operator_t copy, const size_t cache_shape[3], int64_t first,
                                  int64_t tokens) {
  struct spk_view from;
  struct spk_view to;
  TRY(CacheWindow(&from, cache_shape, first, tokens));
  TRY(CacheWindow(&to, cache_shape, 0, tokens));
  return spk_reshape_copy(copy, &from, &to);
}
/* [end] */

/* [crop_flip_pad] */
/* A square of a [channels, height, width] image, flipped left to right, with a border. */
enum spk_status CropFlipAndPad(spk_operator_t pad, const size_t shape[3], int64_t top, int64_t left,
                               int64_t side, int64_t border) {
  const struct spk_strided_slice_spec flip = {
      .count = 1,
      .axes = (const int64_t[]){2},
      .begin = (const int64_t[]){-1},
      .end = (const int64_t[]){INT64_MIN},
      .strides = (const int64_t[]){-1},
  };
  struct spk_view view;
  TRY(spk_view_init(&view, 3, shape));
  TRY(spk_view_slice(&view, (const int64_t[]){0, top, left}, (const int64_t[]){-1, side, side}));
  TRY(spk_view_strided_slice(&view, &flip));
  const int64_t pads[] = {0, border, border};
  return spk_reshape_pad_view(pad, &view, pads, pads, NULL);
}
/* [end] */

/* [mean_of_last] */
/* x[-last:].mean(axis=0) of a [tokens, depth] tensor. */
enum spk_status MeanOfLastTokens(spk_operator_t mean, size_t tokens, size_t depth, int64_t last) {
  struct spk_view view;
  TRY(spk_view_init(&view, 2, (const size_t[]){tokens, depth}));
  TRY(spk_view_slice(&view, (const int64_t[]){(int64_t)tokens - last, 0},
                     (const int64_t[]){last, -1}));
  return spk_reshape_reduce_view(mean, &view, 1, (const int64_t[]){0});
}
/* [end] */

/* [bitmap] */
/* A bitmap of 3-byte pixels that is stored bottom row first, with rows `pitch` bytes apart. */
struct spk_view BottomUpBitmap(size_t height, size_t width, size_t pitch) {
  return (struct spk_view){
      .rank = 3,
      .shape = {height, width, 3},
      .strides = {-(int64_t)pitch, 3, 1},
      .offset = (int64_t)((height - 1) * pitch),
      .capacity = height * pitch,
  };
}
/* [end] */
