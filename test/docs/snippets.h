/* The code that the pages under docs/ show. See pages_test.cc for how a page includes it. */
#ifndef STRIDEPACK_TEST_DOCS_SNIPPETS_H_
#define STRIDEPACK_TEST_DOCS_SNIPPETS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stridepack.h"
#include "stridepack/convert.h"
#include "stridepack/graph.h"
#include "stridepack/indexing.h"
#include "stridepack/normalization.h"
#include "stridepack/view.h"

/* [try] */
#define TRY(call)                              \
  do {                                         \
    const enum spk_status try_status = (call); \
    if (try_status != spk_status_success) {    \
      return try_status;                       \
    }                                          \
  } while (0)
/* [end] */

#ifdef __cplusplus
extern "C" {
#endif

/* operators.c */
enum spk_status TransposeBatch(spk_operator_t transpose, size_t rows, size_t columns, size_t count,
                               const float* const* inputs, float* const* outputs);
enum spk_status SplitQkv(const struct spk_operator* split, const float* qkv, float* q, float* k,
                         float* v, struct pthreadpool* pool);

/* views.c */
enum spk_status CropToPlanarRgb(spk_operator_t copy, size_t height, size_t width, int64_t top,
                                int64_t left, int64_t side);
enum spk_status GetDense(spk_operator_t copy, const struct spk_view* view, const float* buffer,
                         float* scratch, const float** dense);
enum spk_status SelectHeads(struct spk_view* view, size_t tokens, size_t heads, size_t depth,
                            int64_t part);
enum spk_status Focus(spk_operator_t copy, size_t channels, size_t height, size_t width);
enum spk_status GrayToRgb(spk_operator_t copy, size_t pixels);
enum spk_status CacheWindow(struct spk_view* view, const size_t cache_shape[3], int64_t first,
                            int64_t tokens);
enum spk_status AppendTokens(spk_operator_t copy, const size_t cache_shape[3], int64_t used,
                             size_t tokens);
enum spk_status MoveTokensToFront(spk_operator_t copy, const size_t cache_shape[3], int64_t first,
                                  int64_t tokens);
enum spk_status CropFlipAndPad(spk_operator_t pad, const size_t shape[3], int64_t top, int64_t left,
                               int64_t side, int64_t border);
enum spk_status MeanOfLastTokens(spk_operator_t mean, size_t tokens, size_t depth, int64_t last);
struct spk_view BottomUpBitmap(size_t height, size_t width, size_t pitch);

/* convert.c */
enum spk_status ViewOfFrame(struct spk_view* view, size_t height, size_t width, size_t pitch,
                            const int64_t crop[4], int quarters, bool mirror);
enum spk_status PlanLetterbox(spk_operator_t convert, spk_operator_t pad, struct spk_view image,
                              enum spk_layout layout, const size_t shape[3], bool quantized,
                              const void* fill);
enum spk_status PrepareFrame(spk_operator_t convert, spk_operator_t pad, const uint8_t* frame,
                             const float mean[3], const float std[3],
                             const struct spk_scaling* quantization, void* tensor);
enum spk_status PlanesToPixels(spk_operator_t convert, size_t height, size_t width,
                               const float* planes, uint8_t* rgba);
enum spk_status ConcatWithScales(spk_operator_t convert, size_t count, const void* const* inputs,
                                 const int64_t* extents, const struct spk_scaling* scalings,
                                 const size_t shape[3], const struct spk_scaling* output_scaling,
                                 void* output);
enum spk_status AppendKeys(spk_operator_t convert, const float* keys, int64_t tokens,
                           const float* scales, const size_t cache_shape[3], int64_t used,
                           void* cache);

/* indexing.c */
enum spk_status LookUpEmbeddings(spk_operator_t gather, const float* table, size_t vocabulary,
                                 size_t depth, const int32_t* ids, size_t tokens, float* rows);
enum spk_status UpdateCache(spk_operator_t scatter, const void* keys, const int32_t* positions,
                            size_t tokens, const size_t cache_shape[4], void* cache);
enum spk_status NextToken(spk_operator_t argmax, const float* logits, size_t tokens,
                          size_t vocabulary, int32_t* token);
enum spk_status PaintMask(spk_operator_t argmax, spk_operator_t gather, const float* scores,
                          enum spk_layout layout, size_t classes, size_t pixels,
                          const uint8_t* palette, int32_t* mask, uint8_t* rgb);
enum spk_status Upsample(spk_operator_t broadcast, size_t height, size_t width, size_t channels,
                         size_t factor);
enum spk_status ResizeAxis(spk_operator_t gather, const void* input, size_t rank,
                           const size_t* shape, int64_t axis, size_t extent, int64_t* sources,
                           void* output);
enum spk_status Roll(spk_operator_t gather, const void* input, size_t rank, const size_t* shape,
                     int64_t axis, int64_t shift, int64_t* sources, void* output);

/* graph.c */
enum spk_status CreateShuffle(int64_t height, int64_t width, spk_operator_t* op);
enum spk_status ReshapeShuffle(spk_operator_t op, const size_t shape[4], size_t* workspace_bytes);
enum spk_status RunShuffle(spk_operator_t op, const float* left, const float* right, float* first,
                           float* second, void* workspace);

/* porting.c */
enum spk_status TransposeLikeXnnpack(spk_operator_t op, size_t rank, const size_t* shape,
                                     const size_t* perm);
enum spk_status SliceLikeXnnpackV3(spk_operator_t op, size_t rank, const size_t* shape,
                                   const int64_t* begins, const int64_t* ends);
enum spk_status ReduceLikeXnnpack(spk_operator_t op, size_t num_axes, const int64_t* axes,
                                  size_t rank, const size_t* shape);
enum spk_status CopyLikeXnnpack(spk_operator_t op, size_t batch, size_t channels,
                                size_t input_stride, size_t output_stride);
enum spk_status DepthToSpaceNchwToNhwc(spk_operator_t op, const size_t shape[4], size_t block);
void RightAlign(size_t rank, size_t filler, size_t values[SPK_MAX_RANK]);
enum spk_status PadLikeTensorFlow(spk_operator_t op, size_t rank, const size_t* shape,
                                  const int32_t* paddings, const void* value);
enum spk_status StridedSliceLikeTflite(spk_operator_t op, size_t rank, const size_t* shape,
                                       struct spk_strided_slice_spec spec, bool offset);
enum spk_status QuantizedPadLikeTflite(spk_operator_t op, size_t rank, const size_t* shape,
                                       const int32_t* paddings, int8_t zero_point);
enum spk_status SliceLikeTfjs(spk_operator_t op, size_t rank, const size_t* shape, size_t num_begin,
                              const int64_t* begin, size_t num_size, const int64_t* size);
enum spk_status CreateOnnxSlice(size_t element_size, spk_operator_t* op);
enum spk_status CreateOnnxPad(size_t element_size, enum spk_pad_mode mode, spk_operator_t* op);
enum spk_status CreateOnnxSplit(size_t element_size, size_t num_outputs, spk_operator_t* op);
enum spk_status CreateOnnxReduce(enum spk_reduction reduction, enum spk_datatype datatype,
                                 bool keepdims, bool noop_with_empty_axes, spk_operator_t* op);
enum spk_status ReshapeOnnxPad(spk_operator_t op, size_t rank, const size_t* shape, size_t num_pads,
                               const int64_t* pads, const void* value, const int64_t* axes);
enum spk_status SubscriptLikeNumpy(spk_operator_t op, size_t rank, const size_t* shape);
void SizesOfNumpySplit(int64_t extent, size_t num_indices, const int64_t* indices, int64_t* sizes);
void SizesOfNumpyArraySplit(int64_t extent, int64_t pieces, int64_t* sizes);
enum spk_status TileLikeNumpy(spk_operator_t op, size_t rank, const size_t* shape, size_t num_reps,
                              const int64_t* reps);
enum spk_status ReshapeAclSlice(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                size_t num_starts, const int64_t* starts, size_t num_ends,
                                const int64_t* ends);
enum spk_status ReshapeAclStridedSlice(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                       size_t num_starts, size_t num_ends, size_t num_strides,
                                       struct spk_strided_slice_spec spec);
enum spk_status ReshapeAclPermute(spk_operator_t op, size_t rank, const size_t* acl_shape,
                                  size_t num_perm, const uint32_t* acl_perm);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_TEST_DOCS_SNIPPETS_H_ */
