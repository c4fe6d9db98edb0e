/* The snippets of docs/indexing.md. */
#include "test/docs/snippets.h"

/* [embedding] */
/* `gather` is from spk_create_gather(sizeof(float), spk_indexing_axis, spk_datatype_i32, ...). */
enum spk_status LookUpEmbeddings(spk_operator_t gather, const float* table, size_t vocabulary,
                                 size_t depth, const int32_t* ids, size_t tokens, float* rows) {
  TRY(spk_reshape_gather(gather, 2, (const size_t[]){vocabulary, depth}, 1, &tokens, 0, 0));
  TRY(spk_setup_gather(gather, table, ids, rows));
  return spk_run_operator(gather, NULL);
}
/* [end] */

/* [cache_update] */
/* cache[b, :, positions[b, t], :] = keys[b, :, t, :], for a cache [batch, heads, capacity, depth].
 * `scatter` has spk_indexing_axis and i32 indices. */
enum spk_status UpdateCache(spk_operator_t scatter, const void* keys, const int32_t* positions,
                            size_t tokens, const size_t cache_shape[4], void* cache) {
  const size_t positions_shape[] = {cache_shape[0], tokens};
  TRY(spk_reshape_scatter(scatter, 4, cache_shape, 2, positions_shape, /*axis=*/2,
                          /*batch_dims=*/1));
  TRY(spk_setup_scatter(scatter, keys, positions, cache));
  return spk_run_operator(scatter, NULL);
}
/* [end] */

/* [greedy] */
/* The best token after the last of [tokens, vocabulary]. `argmax` is from
 * spk_create_arg_reduce(spk_reduce_max, spk_datatype_f32, spk_datatype_i32, 0, &argmax). */
enum spk_status NextToken(spk_operator_t argmax, const float* logits, size_t tokens,
                          size_t vocabulary, int32_t* token) {
  TRY(spk_reshape_arg_reduce(argmax, 1, &vocabulary, 0));
  TRY(spk_setup_operator(argmax, logits + (tokens - 1) * vocabulary, token));
  return spk_run_operator(argmax, NULL);
}
/* [end] */

/* [segmentation] */
/* `argmax` is as above. `gather` has elements of 3 bytes, spk_indexing_axis and i32 indices. */
enum spk_status PaintMask(spk_operator_t argmax, spk_operator_t gather, const float* scores,
                          enum spk_layout layout, size_t classes, size_t pixels,
                          const uint8_t* palette, int32_t* mask, uint8_t* rgb) {
  const bool planar = layout == spk_layout_nchw;
  const size_t shape[] = {planar ? classes : pixels, planar ? pixels : classes};
  TRY(spk_reshape_arg_reduce(argmax, 2, shape, planar ? 0 : 1));
  TRY(spk_setup_operator(argmax, scores, mask));
  TRY(spk_run_operator(argmax, NULL));

  TRY(spk_reshape_gather(gather, 1, &classes, 1, &pixels, 0, 0));
  TRY(spk_setup_gather(gather, palette, mask, rgb));
  return spk_run_operator(gather, NULL);
}
/* [end] */

/* [upsample] */
/* [height, width, channels] becomes [height * factor, width * factor, channels]. For planes, pass
 * all their rows as the height, and 1 channel. */
enum spk_status Upsample(spk_operator_t broadcast, size_t height, size_t width, size_t channels,
                         size_t factor) {
  return spk_reshape_broadcast(broadcast, 5, (const size_t[]){height, 1, width, 1, channels}, 5,
                               (const size_t[]){height, factor, width, factor, channels});
}
/* [end] */

/* [resize] */
/* Gives `axis` a new `extent`. `sources` has room for as many indices. `gather` has
 * spk_indexing_axis and i64 indices. */
enum spk_status ResizeAxis(spk_operator_t gather, const void* input, size_t rank,
                           const size_t* shape, int64_t axis, size_t extent, int64_t* sources,
                           void* output) {
  for (size_t i = 0; i < extent; ++i) {
    sources[i] = (int64_t)((uint64_t)i * shape[axis] / extent);
  }
  TRY(spk_reshape_gather(gather, rank, shape, 1, &extent, axis, 0));
  TRY(spk_setup_gather(gather, input, sources, output));
  return spk_run_operator(gather, NULL);
}
/* [end] */

/* [roll] */
/* np.roll(input, shift, axis). `gather` and `sources` are as above. */
enum spk_status Roll(spk_operator_t gather, const void* input, size_t rank, const size_t* shape,
                     int64_t axis, int64_t shift, int64_t* sources, void* output) {
  const int64_t extent = (int64_t)shape[axis];
  for (int64_t i = 0; i < extent; ++i) {
    sources[i] = (i - shift % extent) % extent; /* A negative index counts from the back. */
  }
  TRY(spk_reshape_gather(gather, rank, shape, 1, &shape[axis], axis, 0));
  TRY(spk_setup_gather(gather, input, sources, output));
  return spk_run_operator(gather, NULL);
}
/* [end] */
