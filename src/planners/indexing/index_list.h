// The indices of a gather or scatter, and the axes that they name.
#ifndef SRC_PLANNERS_INDEXING_INDEX_LIST_H_
#define SRC_PLANNERS_INDEXING_INDEX_LIST_H_

#include <algorithm>

#include "src/base/tasks.h"
#include "src/microkernels/index_kernels.h"

namespace spk {

struct IndexList {
  const IndexKernels* kernels;
  size_t index_size;
  size_t count;   // of all indices
  size_t period;  // indices in a tuple
  // Of the axis that each index of a tuple names. Strides count units.
  size_t extents[SPK_MAX_RANK];
  size_t strides[SPK_MAX_RANK];

  size_t tuple_bytes() const { return period * index_size; }

  int64_t At(const uint8_t* indices, size_t position) const {
    return index_size == 4 ? reinterpret_cast<const int32_t*>(indices)[position]
                           : reinterpret_cast<const int64_t*>(indices)[position];
  }

  // Of a tuple that has been checked.
  size_t OffsetOf(const uint8_t* tuple) const {
    size_t offset = 0;
    for (size_t i = 0; i < period; ++i) {
      const int64_t index = At(tuple, i);
      offset += (static_cast<size_t>(index) + (index < 0 ? extents[i] : 0)) * strides[i];
    }
    return offset;
  }

  // Repeats one value for each axis, none of them above `most`.
  template <class T>
  void MakePattern(const size_t* values, T most, IndexPattern<T>& pattern) const {
    for (size_t i = 0; i < period; ++i) {
      pattern.values[i] = values[i] < most ? static_cast<T>(values[i]) : most;
    }
    if (period == 1) std::fill_n(pattern.values + 1, kWidestIndexBlock, T{pattern.values[0]});
    for (size_t i = 0; i < kWidestIndexBlock && period != 1; ++i)
      pattern.values[period + i] = pattern.values[i];
  }

  // The position of the first index that is out of range, or `count`.
  size_t FindBad(const uint8_t* indices, const Threads& threads) const;

 private:
  bool SeemInRange(const uint8_t* indices, size_t length) const;
};

}  // namespace spk

#endif  // SRC_PLANNERS_INDEXING_INDEX_LIST_H_
