// View arithmetic, shared by the operators and the public view functions. A function that fails
// may leave its result half written.
#ifndef SRC_SHAPES_VIEWS_H_
#define SRC_SHAPES_VIEWS_H_

#include <cstddef>
#include <cstdint>

#include "src/shapes/nest.h"
#include "src/shapes/shape.h"
#include "stridepack/view.h"

namespace spk {

inline bool IsEmpty(const spk_view& view) { return IsEmpty(view.rank, view.shape); }

// A stride in bytes. That of an axis of 1 may be anything, so the product wraps.
inline ptrdiff_t StrideBytes(const spk_view& view, size_t axis, size_t element_size) {
  return Signed(static_cast<size_t>(view.strides[axis]) * element_size);
}

inline ptrdiff_t OffsetBytes(const spk_view& view, size_t element_size) {
  return Signed(static_cast<size_t>(view.offset) * element_size);
}

// Checks a dense tensor's shape, and makes its view.
inline spk_status InitView(size_t rank, const size_t* shape, size_t element_size, spk_view* view) {
  SPK_TRY(CheckRank("rank", rank));
  SPK_TRY(CheckArray("shape", shape, rank));
  size_t count = 1;
  for (size_t i = rank; i-- != 0;) {
    // Volatile, or GCC copies the shape with `rep movs`, which takes longer than a small run.
    const size_t extent = static_cast<const volatile size_t*>(shape)[i];
    view->shape[i] = extent;
    view->strides[i] = static_cast<int64_t>(count);
    if (__builtin_mul_overflow(count, extent, &count)) count = 0;
  }
  view->rank = rank;
  view->offset = 0;
  view->capacity = count;
  size_t bytes = 0;
  if (count != 0 && CheckedMultiply(count, element_size, &bytes)) return spk_status_success;
  return CheckOddShape("shape", rank, shape, element_size);
}

// Checks a caller's view: its shape, and that every element lies in its buffer.
spk_status CheckView(const char* name, const spk_view* view, size_t element_size);

spk_status SliceView(const spk_view& view, const int64_t* offsets, const int64_t* sizes,
                     spk_view* result);
spk_status StridedSliceView(const spk_view& view, const spk_strided_slice_spec* spec,
                            uint32_t flags, spk_view* result);
spk_status TransposeView(const spk_view& view, const int64_t* perm, spk_view* result);
spk_status ReshapeView(const spk_view& view, size_t rank, const size_t* shape, spk_view* result);
spk_status BroadcastView(const spk_view& view, size_t rank, const size_t* shape, spk_view* result);

// The loops from a view to a dense output, fused but with the unit not folded. Axes whose bit is
// set in `reduced` are left out of the output. Returns the output's size. The nest of an empty view
// means nothing.
inline size_t NestFromView(const spk_view& view, size_t element_size, uint32_t reduced,
                           Nest* nest) {
  nest->Reset(element_size, OffsetBytes(view, element_size));
  size_t dense = element_size;
  size_t depth = 0;
  for (size_t i = view.rank; i-- != 0;) {
    const size_t extent = view.shape[i];
    if (extent == 1) continue;
    const bool kept = (reduced >> i & 1) == 0;
    depth = WrapLoops(nest->loops, depth,
                      {extent, StrideBytes(view, i, element_size), kept ? Signed(dense) : 0});
    if (kept) dense *= extent;
  }
  nest->depth = depth;
  return dense;
}

// The same from one view to another of equal shape.
void NestBetweenViews(const spk_view& source, const spk_view& target, size_t element_size,
                      Nest* nest);

}  // namespace spk

#endif  // SRC_SHAPES_VIEWS_H_
