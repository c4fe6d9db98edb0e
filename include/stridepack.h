/* stridepack: slices, pads, splits, joins, transposes and reduces tensors. stridepack/convert.h
 * changes their type, stridepack/indexing.h has gather, scatter and arg reduce, and
 * stridepack/graph.h fuses runs of operators.
 *
 * Life cycle
 *   create   chooses the operator and its element size. The only call that allocates.
 *   reshape  validates shapes and parameters and plans the work. It may be repeated with other
 *            shapes, and drops the pointers of an earlier setup.
 *   setup    checks and stores the data pointers. It may be repeated without a reshape.
 *   run      does the work. It may be repeated.
 *   apply    is setup and run in one call, and changes nothing in the operator.
 *   After a failed reshape or setup, the operator cannot run until that step and those after it
 *   have succeeded.
 *
 * Tensors
 *   Tensors are dense and row-major; stridepack/view.h has strided ones. Rank 0 and extents of 0
 *   are valid. A negative axis counts from the back. Data moves bit for bit, in elements of 1 to
 *   SPK_MAX_ELEMENT_SIZE bytes. Buffers need no spare bytes, and no alignment unless create took
 *   their datatype: nothing outside a tensor is read or written. An empty tensor's pointer may be
 *   NULL, and so may an array of length 0.
 *
 *   An output must not overlap the span of an input that is read, from its lowest byte to its
 *   highest. But an output, or a piece of a split or concat, that is a plain contiguous copy and
 *   already lies at its destination is skipped, and stridepack/view.h can shift within a buffer.
 *
 * Ownership
 *   The caller owns every buffer. Arrays and structs passed in are neither kept nor changed. The
 *   data pointers given to setup are kept, and must be valid whenever the operator runs.
 *
 * Threads
 *   Any number of threads may make the calls that take a const operator at once. Any other call
 *   needs that operator to itself. Different operators may share a pool. There is no initialize
 *   call: the first create detects the CPU, safely from any number of threads. Results do not
 *   depend on the number of threads.
 *
 * Failures
 *   A call that fails leaves its outputs untouched, prints nothing, and sets the calling thread's
 *   error message.
 */
#ifndef STRIDEPACK_H_
#define STRIDEPACK_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPK_VERSION_MAJOR 0
#define SPK_VERSION_MINOR 1
#define SPK_VERSION_PATCH 0
/* One number that grows with each release, for comparisons. */
#define SPK_VERSION (SPK_VERSION_MAJOR * 10000 + SPK_VERSION_MINOR * 100 + SPK_VERSION_PATCH)

/* Only a shared build exports the API: a static one adds nothing to its host's exports. */
#ifdef SPK_BUILDING_SHARED
#define SPK_API __attribute__((visibility("default")))
#else
#define SPK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SPK_MAX_RANK 16
#define SPK_MAX_ELEMENT_SIZE 64
/* Outputs of a split, or inputs of a concat. */
#define SPK_MAX_PIECES 1048576
/* Entries of a struct spk_strided_slice_spec. */
#define SPK_MAX_SLICE_ENTRIES 32
/* Stack that a call or a task uses at most, in an optimized build, apart from libc and the pool. */
#define SPK_MAX_STACK_BYTES 40960
/* What create allocates at most, apart from four words for each piece of a split or concat. A graph
 * has a limit of its own. */
#define SPK_MAX_OPERATOR_BYTES 12288

/* Reduce and arg reduce: reduced axes stay in the output, with an extent of 1. */
#define SPK_FLAG_KEEP_DIMS 0x1
/* Pad: reflect and symmetric take pads of any size, as in NumPy and ONNX. */
#define SPK_FLAG_UNBOUNDED_MIRROR 0x2
/* Split: equal pieces need not divide the extent, as in ONNX. */
#define SPK_FLAG_UNEVEN_SPLIT 0x4
/* Pad: the output already holds the input at its place, and only the borders are written. Setup's
 * input is NULL. Negative pads and input views are refused. */
#define SPK_FLAG_BORDERS_ONLY 0x8
/* Arg reduce: of equal values the last wins, and not the first. */
#define SPK_FLAG_LAST_INDEX 0x10
/* Strided slice: going back, `begin` is clamped to [0, d-1] as in ONNX, and not to [-1, d-1]. */
#define SPK_FLAG_CLAMP_BACKWARD_BEGIN 0x100
/* Reduce: an empty list of axes means all of them, as it does by default in ONNX. */
#define SPK_FLAG_NO_AXES_MEANS_ALL 0x200

struct pthreadpool;
typedef struct spk_operator* spk_operator_t;

enum spk_status {
  spk_status_success,
  /* The request is wrong: a bad index, flag or pointer, an overlap, a size past PTRDIFF_MAX,
   * or a call meant for another kind of operator. */
  spk_status_invalid_parameter,
  /* A step of the life cycle was skipped, or has failed. */
  spk_status_invalid_state,
  /* The request is sound but past a limit of this library (rank, element size, pieces, a
   * reduction for that type), so a runtime can fall back to its own kernel. */
  spk_status_unsupported_parameter,
  /* The allocator returned NULL. Only create calls report this. */
  spk_status_out_of_memory,
};

/* ---- The library ---- */

/* SPK_VERSION of the library that was linked. */
SPK_API uint32_t spk_get_version(void);

/* This thread's last failure: the function, the argument, its value and the rule. Empty before the
 * first failure. The text belongs to the library, and the thread's next failure replaces it. A
 * thread's first failure takes 256 bytes from malloc; without them the text says only that. */
SPK_API const char* spk_get_error_message(void);

/* "portable", "sse41", "avx2", "avx512" or "neon". The environment variable STRIDEPACK_MAX_ISA,
 * read once, caps the choice at one of those names; any other value is ignored. */
SPK_API const char* spk_get_isa(void);

struct spk_allocator {
  /* Returns memory aligned as malloc's is, or NULL. */
  void* (*allocate)(void* context, size_t size);
  void (*deallocate)(void* context, void* pointer);
  void* context;
};

/* Sets the allocator of operators created from now on; NULL restores malloc and free. An operator
 * other than a graph is one allocation. Each is freed through the allocator that made it. Must not
 * run at the same time as a create call. */
SPK_API enum spk_status spk_set_allocator(const struct spk_allocator* allocator);

/* ---- Every operator ---- */

/* After reshape: the shape of output `index`, which is 0 for all but split and graph. `shape` has
 * room for the output's rank; SPK_MAX_RANK entries are always enough. */
SPK_API enum spk_status spk_get_output_shape(const struct spk_operator* op, size_t index,
                                             size_t* rank, size_t* shape);

/* After reshape: one line that names the plan's kernel and loops, cut to fit `capacity` bytes with
 * its terminator. It is meant for people, and its wording may change. */
SPK_API enum spk_status spk_describe_operator(const struct spk_operator* op, char* text,
                                              size_t capacity);

/* Setup for all but split, concat, convert, gather, scatter and graph. */
SPK_API enum spk_status spk_setup_operator(spk_operator_t op, const void* input, void* output);

/* Returns when the outputs are complete. A NULL pool means the calling thread, which also runs
 * work too small to share. */
SPK_API enum spk_status spk_run_operator(spk_operator_t op, struct pthreadpool* threadpool);

/* The host's own threads, in place of a pthreadpool. */
struct spk_executor {
  /* Calls task(task_context, i) once for each i in [0, count), in any order and on any threads,
   * and returns when all have returned and their writes are visible to the caller. */
  void (*parallel_for)(void* context, void (*task)(void* task_context, size_t index),
                       void* task_context, size_t count);
  void* context;
  /* How many tasks can run at once, or 0 if that is not known. */
  size_t num_threads;
};

/* As spk_run_operator, with the same results. A NULL executor means the calling thread. */
SPK_API enum spk_status spk_run_operator_on(spk_operator_t op, const struct spk_executor* executor);

/* After reshape: setup and run in one call, with the same checks. Each thread that applies an
 * operator brings its own buffers. The arrays hold what the operator's setup takes, in that order,
 * and must not change during the call. A NULL executor means the calling thread. */
SPK_API enum spk_status spk_apply_operator(const struct spk_operator* op, const void* const* inputs,
                                           void* const* outputs,
                                           const struct spk_executor* executor);

/* An executor that runs on a pool, or for NULL on the calling thread. With `yield_workers` the
 * pool's threads sleep after each call, instead of spinning in wait for the next. */
SPK_API struct spk_executor spk_pthreadpool_executor(struct pthreadpool* threadpool,
                                                     bool yield_workers);

/* NULL does nothing. */
SPK_API enum spk_status spk_delete_operator(spk_operator_t op);

/* ---- Slice ---- */

SPK_API enum spk_status spk_create_slice(size_t element_size, uint32_t flags, spk_operator_t* out);

/* Strict: 0 <= offset and offset + size <= extent. A size of -1 means the rest. */
SPK_API enum spk_status spk_reshape_slice(spk_operator_t op, size_t rank, const size_t* shape,
                                          const int64_t* offsets, const int64_t* sizes);

/* ---- Strided slice ---- */

/* A subscript, by the rules of TensorFlow and NumPy. Mask bit i belongs to entry i, not to axis i,
 * and bits past `count` are ignored. An entry is the first of these that applies:
 *
 *   ellipsis  All the axes left over, perhaps none. At most one entry.
 *   new axis  An output axis of 1.
 *   shrink    The single index `begin`, which must be in range. The stride must be positive, and
 *             the axis is dropped.
 *   range     begin:end:stride. A negative index has the extent d added once, and is then clamped
 *             to [0, d] going forward or [-1, d-1] going back. A masked bound is the far end. The
 *             stride must not be 0.
 *
 * Axes that no entry names are taken whole. */
struct spk_strided_slice_spec {
  size_t count; /* entries in each array */
  const int64_t* begin;
  const int64_t* end;
  const int64_t* strides; /* NULL: all 1 */
  /* NULL: entries take the axes in order. Otherwise entries name distinct axes in any order, as in
   * ONNX, and the ellipsis and new-axis masks are refused. */
  const int64_t* axes;
  uint32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
};

/* Takes SPK_FLAG_CLAMP_BACKWARD_BEGIN. */
SPK_API enum spk_status spk_create_strided_slice(size_t element_size, uint32_t flags,
                                                 spk_operator_t* out);
SPK_API enum spk_status spk_reshape_strided_slice(spk_operator_t op, size_t rank,
                                                  const size_t* shape,
                                                  const struct spk_strided_slice_spec* spec);

/* ---- Pad ---- */

/* The comments show 1 2 3 padded by two elements after. */
enum spk_pad_mode {
  spk_pad_constant,  /* 1 2 3 v v */
  spk_pad_reflect,   /* 1 2 3 2 1 */
  spk_pad_symmetric, /* 1 2 3 3 2 */
  spk_pad_edge,      /* 1 2 3 3 3 */
  spk_pad_wrap,      /* 1 2 3 1 2 */
};

/* Takes SPK_FLAG_BORDERS_ONLY, and SPK_FLAG_UNBOUNDED_MIRROR, which changes only reflect and
 * symmetric. */
SPK_API enum spk_status spk_create_pad(size_t element_size, enum spk_pad_mode mode, uint32_t flags,
                                       spk_operator_t* out);

/* A negative pad crops, before any padding, and d + before + after must not be negative. Only
 * constant mode can extend an axis that is empty or cropped to nothing. `value` is one element for
 * constant mode; NULL means zero bytes.
 *
 * Without SPK_FLAG_UNBOUNDED_MIRROR, reflect and symmetric refuse rank 0, and each pad of a padded
 * axis must lie in [0, d-1] for reflect or [0, d] for symmetric. */
SPK_API enum spk_status spk_reshape_pad(spk_operator_t op, size_t rank, const size_t* shape,
                                        const int64_t* before, const int64_t* after,
                                        const void* value);

/* The same in ONNX's form: before[i] and after[i] belong to axes[i], and other axes have no pads.
 * The axes are distinct and in any order; NULL means the first num_axes. */
SPK_API enum spk_status spk_reshape_pad_axes(spk_operator_t op, size_t rank, const size_t* shape,
                                             size_t num_axes, const int64_t* axes,
                                             const int64_t* before, const int64_t* after,
                                             const void* value);

/* ---- Split and concat ---- */

/* Takes SPK_FLAG_UNEVEN_SPLIT. */
SPK_API enum spk_status spk_create_split(size_t element_size, size_t num_outputs, uint32_t flags,
                                         spk_operator_t* out);

/* Sizes are 0 or more and add up to the axis's extent d; one may be -1 for the rest. NULL means
 * equal pieces, which must divide d. With SPK_FLAG_UNEVEN_SPLIT, piece i is instead
 * clamp(d - i*c, 0, c) with c = ceil(d / num_outputs). */
SPK_API enum spk_status spk_reshape_split(spk_operator_t op, size_t rank, const size_t* shape,
                                          int64_t axis, const int64_t* sizes);

/* A NULL output is not wanted, and is skipped. Outputs that overlap each other are refused: any two
 * of up to 256, and neighbours among more. */
SPK_API enum spk_status spk_setup_split(spk_operator_t op, const void* input, void* const* outputs);

SPK_API enum spk_status spk_create_concat(size_t element_size, size_t num_inputs, uint32_t flags,
                                          spk_operator_t* out);

/* The inputs, empty ones too, must match on every other axis. */
SPK_API enum spk_status spk_reshape_concat(spk_operator_t op, size_t rank,
                                           const size_t* const* shapes, int64_t axis);

/* The same input may appear more than once. */
SPK_API enum spk_status spk_setup_concat(spk_operator_t op, const void* const* inputs,
                                         void* output);

/* ---- Transpose ---- */

SPK_API enum spk_status spk_create_transpose(size_t element_size, uint32_t flags,
                                             spk_operator_t* out);

/* Output axis j is input axis perm[j]. NULL reverses the axes. */
SPK_API enum spk_status spk_reshape_transpose(spk_operator_t op, size_t rank, const size_t* shape,
                                              const int64_t* perm);

/* ---- Depth to space, and space to depth ---- */

enum spk_layout { spk_layout_nhwc, spk_layout_nchw };

/* How the deep tensor's channel axis divides, outermost part first. */
enum spk_block_order {
  spk_block_order_dcr, /* block row, block column, channel: TensorFlow, and ONNX's default */
  spk_block_order_crd, /* channel, block row, block column: PyTorch's pixel shuffle */
};

SPK_API enum spk_status spk_create_depth_to_space(size_t element_size, enum spk_layout layout,
                                                  enum spk_block_order order, uint32_t flags,
                                                  spk_operator_t* out);

/* The rank is 4, and the square of block_size divides the channels. */
SPK_API enum spk_status spk_reshape_depth_to_space(spk_operator_t op, size_t rank,
                                                   const size_t* shape, size_t block_size);

SPK_API enum spk_status spk_create_space_to_depth(size_t element_size, enum spk_layout layout,
                                                  enum spk_block_order order, uint32_t flags,
                                                  spk_operator_t* out);

/* The rank is 4, and block_size divides the height and the width. */
SPK_API enum spk_status spk_reshape_space_to_depth(spk_operator_t op, size_t rank,
                                                   const size_t* shape, size_t block_size);

/* ---- Tile and broadcast ---- */

SPK_API enum spk_status spk_create_tile(size_t element_size, uint32_t flags, spk_operator_t* out);

/* Axis i is laid end to end repeats[i] times, which is 0 or more. */
SPK_API enum spk_status spk_reshape_tile(spk_operator_t op, size_t rank, const size_t* shape,
                                         const int64_t* repeats);

SPK_API enum spk_status spk_create_broadcast(size_t element_size, uint32_t flags,
                                             spk_operator_t* out);

/* The output has the shape that the two shapes broadcast to, as in ONNX's Expand: they are aligned
 * at the back, and two extents must be equal unless one of them is 1. */
SPK_API enum spk_status spk_reshape_broadcast(spk_operator_t op, size_t rank, const size_t* shape,
                                              size_t target_rank, const size_t* target_shape);

/* ---- Reduce ---- */

enum spk_reduction {
  spk_reduce_sum,
  spk_reduce_mean,
  spk_reduce_max,
  spk_reduce_min,
  spk_reduce_prod,
  spk_reduce_sum_squares,
  spk_reduce_mean_squares,
  spk_reduce_l1,
  spk_reduce_l2,
};

enum spk_datatype {
  spk_datatype_f32,
  spk_datatype_f16,
  spk_datatype_bf16,
  spk_datatype_f64,
  spk_datatype_i8,
  spk_datatype_u8,
  spk_datatype_i32,
  spk_datatype_i64,
  spk_datatype_i16,
  spk_datatype_u16,
  spk_datatype_bool, /* one byte: any but 0 reads as true, and true is written as 1 */
};

/* A raw value q stands for (q - zero_point) * scale. */
struct spk_quantization {
  int32_t zero_point; /* within the type's range */
  float scale;        /* finite and positive */
};

/* Takes SPK_FLAG_KEEP_DIMS and SPK_FLAG_NO_AXES_MEANS_ALL. The output has the input's type.
 *
 * Floats take every reduction; f16 and bf16 accumulate in f32. A sum's error is at most
 * 1e-5 * sum(|x|) plus the output's rounding. Finite inputs give the right result whenever it fits
 * the type, whatever a partial sum, square or product would do on the way. Max and min return NaN
 * if any input is NaN, and either zero if -0 and +0 tie. Rounding and denormals are IEEE 754's
 * defaults whatever mode a thread is in, and that mode is left as it was; only 32-bit Arm's NEON
 * may flush denormals.
 *
 * i8, u8, i16 and u16 take sum, mean, max and min. With S the exact sum of N raw values, a sum is
 * (S - N * input.zero_point) * (input.scale / output.scale) in double, and a mean is that over N.
 * It is rounded to nearest even, output.zero_point is added, and it saturates. Max and min need
 * equal quantizations. NULL means scale 1 and zero point 0, and is required for other types.
 *
 * i32 and i64 take sum, prod, sum_squares and l1 (which wrap), mean (exact, truncated toward zero),
 * l2 (exact, rounded down, saturating), max and min. bool takes max (any) and min (all).
 *
 * Over no elements, sums are 0, prod is 1, max is the lowest value (-inf), min the highest, and
 * means are NaN (for integers, real 0). */
SPK_API enum spk_status spk_create_reduce(enum spk_reduction reduction, enum spk_datatype datatype,
                                          const struct spk_quantization* input,
                                          const struct spk_quantization* output, uint32_t flags,
                                          spk_operator_t* out);

/* Axes come in any order, and repeats count once. With no axes each element is reduced alone, so
 * sum_squares still squares. */
SPK_API enum spk_status spk_reshape_reduce(spk_operator_t op, size_t rank, const size_t* shape,
                                           size_t num_axes, const int64_t* axes);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* STRIDEPACK_H_ */
