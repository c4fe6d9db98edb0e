// How a tile kernel finds a matrix's rows, and prefetches them.
#ifndef SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_
#define SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

// Reading a table takes as many loads as the data does.
struct ListedRows {
  const ptrdiff_t* offsets;

  template <class Byte>
  struct Cursor {
    Byte* base;
    const ptrdiff_t* offset;
    SPK_INLINE Byte* Below(size_t rows) const { return base + offset[rows]; }
    SPK_INLINE void Skip(size_t rows) { offset += rows; }
  };

  template <class Byte>
  SPK_INLINE Cursor<Byte> From(Byte* base, size_t first) const {
    return {base, offsets + first};
  }
};

struct EvenRows {
  uintptr_t stride;

  // An integer, since it steps past the buffer's end.
  template <class Byte>
  struct Cursor {
    uintptr_t row;
    uintptr_t stride;
    SPK_INLINE Byte* Below(size_t rows) const {
      return reinterpret_cast<Byte*>(row + rows * stride);
    }
    SPK_INLINE void Skip(size_t rows) { row += rows * stride; }
  };

  static SPK_INLINE EvenRows Of(const ptrdiff_t* offsets) {
    return {static_cast<uintptr_t>(offsets[1])};
  }

  template <class Byte>
  SPK_INLINE Cursor<Byte> From(Byte* base, size_t first) const {
    return {reinterpret_cast<uintptr_t>(base) + first * stride, stride};
  }
};

// Prefetches the rows of a matrix a few lines at a time, in the order that memory is quickest at.
template <class Cursor>
class RowFetcher {
 public:
  SPK_INLINE RowFetcher(Cursor rows, size_t count, size_t row_bytes, ptrdiff_t ahead)
      : rows_(rows), left_(count), row_bytes_(row_bytes), ahead_(ahead) {
    StartRow();
  }

  template <size_t kLines>
  SPK_INLINE void Fetch() {
    SPK_UNROLL
    for (size_t i = 0; i < kLines; ++i) {
      PrefetchToL2(next_);
      next_ += kCacheLine;
      if (next_ >= end_ && left_ > 1) {
        --left_;
        rows_.Skip(1);
        StartRow();
      }
    }
  }

 private:
  SPK_INLINE void StartRow() {
    next_ = reinterpret_cast<uintptr_t>(rows_.Below(0)) + ahead_;
    end_ = next_ + row_bytes_;
  }

  Cursor rows_;
  size_t left_;
  const size_t row_bytes_;
  const ptrdiff_t ahead_;
  uintptr_t next_;
  uintptr_t end_;
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_
