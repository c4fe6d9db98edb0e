#include "src/shapes/views.h"

#include <algorithm>

#include "src/base/arithmetic.h"
#include "src/base/error.h"

namespace spk {
namespace {

void StartResult(const spk_view& view, size_t rank, spk_view* result) {
  result->rank = rank;
  result->offset = view.offset;
  result->capacity = view.capacity;
}

__attribute__((cold, noinline)) spk_status RefuseWindow(size_t axis, int64_t extent, int64_t offset,
                                                        int64_t size) {
  if (offset < 0 || offset > extent) {
    return SPK_INVALID("offsets[%zu] is %" PRId64 ", but must lie in [0, %" PRId64 "]", axis,
                       offset, extent);
  }
  if (size < 0) {
    return SPK_INVALID("sizes[%zu] is %" PRId64 ", but must be 0 or more, or -1 for the rest", axis,
                       size);
  }
  return SPK_INVALID("sizes[%zu] is %" PRId64 ", but an axis of %" PRId64 " has room for %" PRId64
                     " from offset %" PRId64,
                     axis, size, extent, extent - offset, offset);
}

}  // namespace

spk_status CheckView(const char* name, const spk_view* view, size_t element_size) {
  SPK_TRY(CheckPointer(name, view));
  size_t bytes = 0;
  SPK_TRY(CheckRank("the view's rank", view->rank));
  SPK_TRY(MeasureShape("the view's shape", view->rank, view->shape, element_size, &bytes));
  size_t buffer_bytes = 0;
  if (!CheckedMultiply(view->capacity, element_size, &buffer_bytes)) {
    return SPK_INVALID("%s->capacity is %zu, which takes the buffer's size past PTRDIFF_MAX", name,
                       view->capacity);
  }
  if (bytes == 0) return spk_status_success;
  if (view->offset < 0 || static_cast<uint64_t>(view->offset) >= view->capacity) {
    return SPK_INVALID("%s->offset is %" PRId64 ", but must lie below the capacity of %zu", name,
                       view->offset, view->capacity);
  }
  size_t room_below = static_cast<size_t>(view->offset);
  size_t room_above = view->capacity - 1 - room_below;
  for (size_t i = 0; i < view->rank; ++i) {
    size_t& room = view->strides[i] < 0 ? room_below : room_above;
    size_t reach = 0;
    if (!CheckedMultiply(view->shape[i] - 1, Magnitude(view->strides[i]), &reach) || reach > room) {
      return SPK_INVALID("%s->strides[%zu] is %" PRId64
                         ", which puts an element outside the capacity of %zu",
                         name, i, view->strides[i], view->capacity);
    }
    room -= reach;
  }
  return spk_status_success;
}

spk_status SliceView(const spk_view& view, const int64_t* offsets, const int64_t* sizes,
                     spk_view* result) {
  const size_t rank = view.rank;
  SPK_TRY(CheckArray("offsets", offsets, rank));
  SPK_TRY(CheckArray("sizes", sizes, rank));
  int64_t start = view.offset;
  for (size_t i = 0; i < rank; ++i) {
    // As unsigned numbers, negative ones are too large.
    const uint64_t extent = view.shape[i];
    const auto offset = static_cast<uint64_t>(offsets[i]);
    const uint64_t size = sizes[i] == -1 ? extent - offset : sizes[i];
    if (offset > extent || size > extent - offset) {
      return RefuseWindow(i, extent, offsets[i], sizes[i]);
    }
    const int64_t stride = view.strides[i];
    result->shape[i] = static_cast<size_t>(size);
    result->strides[i] = stride;
    start = WrappingMultiplyAdd(static_cast<int64_t>(offset), stride, start);
  }
  StartResult(view, rank, result);
  result->offset = start;
  return spk_status_success;
}

spk_status TransposeView(const spk_view& view, const int64_t* perm, spk_view* result) {
  const size_t rank = view.rank;
  StartResult(view, rank, result);
  uint32_t seen = 0;
  for (size_t i = 0; i < rank; ++i) {
    size_t axis = rank - 1 - i;
    if (perm != nullptr) SPK_TRY(ResolveDistinctAxis("perm", perm, i, rank, &seen, &axis));
    result->shape[i] = view.shape[axis];
    result->strides[i] = view.strides[axis];
  }
  return spk_status_success;
}

spk_status ReshapeView(const spk_view& view, size_t rank, const size_t* shape, spk_view* result) {
  size_t count = 0;
  SPK_TRY(MeasureShape("the view's shape", view.rank, view.shape, 1, &count));
  SPK_TRY(InitView(rank, shape, 1, result));
  if (result->capacity != count) {
    return SPK_INVALID("shape holds %zu elements, but the view has %zu", result->capacity, count);
  }
  StartResult(view, rank, result);
  if (count == 0) {
    std::fill_n(result->strides, rank, 0);
    return spk_status_success;
  }

  // The fused loops are the view's evenly spaced runs. Each new axis must divide one of them.
  Nest runs;
  NestFromView(view, 1, 0, &runs);
  size_t next_run = 0;
  size_t left = 1;
  int64_t stride = 1;
  for (size_t i = rank; i-- != 0;) {
    if (left == 1 && shape[i] != 1) {
      left = runs.loops[next_run].count;
      stride = runs.loops[next_run++].source;
    }
    if (left % shape[i] != 0) {
      return SPK_UNSUPPORTED(
          "shape[%zu] is %zu, but those elements are not evenly spaced in the view; copy it first",
          i, shape[i]);
    }
    result->strides[i] = stride;
    left /= shape[i];
    stride = WrappingMultiplyAdd(stride, static_cast<int64_t>(shape[i]), 0);
  }
  return spk_status_success;
}

spk_status BroadcastView(const spk_view& view, size_t rank, const size_t* shape, spk_view* result) {
  SPK_TRY(InitView(rank, shape, 1, result));
  if (rank < view.rank) {
    return SPK_INVALID("rank is %zu, but must be at least the view's, %zu", rank, view.rank);
  }
  StartResult(view, rank, result);
  const size_t added = rank - view.rank;
  for (size_t i = 0; i < rank; ++i) {
    const size_t extent = i < added ? 1 : view.shape[i - added];
    if (extent != 1 && extent != shape[i]) {
      return SPK_INVALID("shape[%zu] is %zu, but an axis of %zu cannot be broadcast", i, shape[i],
                         extent);
    }
    result->strides[i] = i >= added && extent == shape[i] ? view.strides[i - added] : 0;
  }
  return spk_status_success;
}

void NestBetweenViews(const spk_view& source, const spk_view& target, size_t element_size,
                      Nest* nest) {
  nest->Reset(element_size, OffsetBytes(source, element_size), OffsetBytes(target, element_size));
  for (size_t i = source.rank; i-- != 0;) {
    nest->Wrap({source.shape[i], StrideBytes(source, i, element_size),
                StrideBytes(target, i, element_size)});
  }
}

}  // namespace spk
