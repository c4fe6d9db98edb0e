#include "src/shapes/shape.h"

namespace spk {

spk_status CheckOddShape(const char* name, size_t rank, const size_t* shape, size_t element_size) {
  for (size_t i = 0; i < rank; ++i) {
    if (shape[i] > kMaxSize) {
      return SPK_INVALID("%s[%zu] is %zu, but an extent is at most PTRDIFF_MAX", name, i, shape[i]);
    }
  }
  if (IsEmpty(rank, shape)) return spk_status_success;
  size_t axis = 0;
  for (size_t size = element_size; CheckedMultiply(size, shape[axis], &size);) ++axis;
  return SPK_INVALID("%s[%zu] is %zu, which takes the tensor's size past PTRDIFF_MAX", name, axis,
                     shape[axis]);
}

}  // namespace spk
