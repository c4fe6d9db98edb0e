// Checks of the shapes and axes that callers pass.
#ifndef SRC_SHAPES_SHAPE_H_
#define SRC_SHAPES_SHAPE_H_

#include <cstddef>
#include <cstdint>

#include "src/base/arithmetic.h"
#include "src/base/error.h"
#include "stridepack.h"

namespace spk {

inline spk_status CheckRank(const char* name, size_t rank) {
  if (rank <= SPK_MAX_RANK) return spk_status_success;
  return SPK_UNSUPPORTED("%s is %zu, but at most %d axes are supported", name, rank, SPK_MAX_RANK);
}

inline bool IsEmpty(size_t rank, const size_t* shape) {
  for (size_t i = 0; i < rank; ++i) {
    if (shape[i] == 0) return true;
  }
  return false;
}

// The rare half of checking a shape: its product is 0 or too large. Only an empty one can pass.
__attribute__((cold)) spk_status CheckOddShape(const char* name, size_t rank, const size_t* shape,
                                               size_t element_size);

// Checks a shape of at most SPK_MAX_RANK axes, and gives its tensor's size.
inline spk_status MeasureShape(const char* name, size_t rank, const size_t* shape,
                               size_t element_size, size_t* bytes) {
  SPK_TRY(CheckArray(name, shape, rank));
  size_t size = element_size;
  bool overflowed = false;
  for (size_t i = 0; i < rank; ++i) overflowed |= __builtin_mul_overflow(size, shape[i], &size);
  if (overflowed || size == 0 || size > kMaxSize) {
    *bytes = 0;
    return CheckOddShape(name, rank, shape, element_size);
  }
  *bytes = size;
  return spk_status_success;
}

// Counts a negative axis from the back. Returns false if it is out of range.
inline bool WrapAxis(int64_t axis, size_t rank, size_t* index) {
  const int64_t wrapped = axis < 0 ? axis + static_cast<int64_t>(rank) : axis;
  *index = static_cast<size_t>(wrapped);
  return static_cast<uint64_t>(wrapped) < rank;
}

inline spk_status ResolveOneAxis(int64_t axis, size_t rank, size_t* index) {
  if (WrapAxis(axis, rank, index)) return spk_status_success;
  return SPK_INVALID("axis is %" PRId64 ", but a tensor of rank %zu has no such axis", axis, rank);
}

// Checks axes[position], and gives its index from the front.
inline spk_status ResolveAxis(const char* name, const int64_t* axes, size_t position, size_t rank,
                              size_t* index) {
  if (WrapAxis(axes[position], rank, index)) return spk_status_success;
  return SPK_INVALID("%s[%zu] is %" PRId64 ", but a tensor of rank %zu has no such axis", name,
                     position, axes[position], rank);
}

// As ResolveAxis, for lists that name no axis twice. `seen` has a bit for each axis so far.
inline spk_status ResolveDistinctAxis(const char* name, const int64_t* axes, size_t position,
                                      size_t rank, uint32_t* seen, size_t* index) {
  SPK_TRY(ResolveAxis(name, axes, position, rank, index));
  if ((*seen >> *index & 1) != 0) {
    return SPK_INVALID("%s[%zu] is %" PRId64 ", but axis %zu may be named only once", name,
                       position, axes[position], *index);
  }
  *seen |= uint32_t{1} << *index;
  return spk_status_success;
}

}  // namespace spk

#endif  // SRC_SHAPES_SHAPE_H_
