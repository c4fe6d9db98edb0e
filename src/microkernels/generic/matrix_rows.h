// How a kernel finds a matrix's rows, and prefetches them. Addresses are integers here, since they
// step past a buffer's end, or count from no buffer at all.
#ifndef SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_
#define SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_

#include "src/microkernels/generic/common.h"

namespace spk {
namespace {

SPK_INLINE uint8_t* At(uintptr_t address) { return reinterpret_cast<uint8_t*>(address); }

SPK_INLINE uintptr_t Entry(const void* table, size_t index) {
  return Load<uintptr_t>(static_cast<const uint8_t*>(table) + index * sizeof(uintptr_t));
}

SPK_INLINE uintptr_t StartOf(const Rows& rows, size_t row) {
  return rows.table != nullptr ? Entry(rows.table, row) : row * rows.stride;
}

// Rows without a table.
struct EvenRows {
  uintptr_t stride;

  struct Cursor {
    uintptr_t row;
    uintptr_t stride;
    SPK_INLINE uint8_t* Below(size_t rows) const { return At(row + rows * stride); }
    SPK_INLINE void Skip(size_t rows) { row += rows * stride; }
  };

  SPK_INLINE Cursor From(uintptr_t base, size_t first) const {
    return {base + first * stride, stride};
  }
};

// Any rows. Reading a table takes as many loads as the data does. So that one kernel serves both
// kinds, rows without a table get a short one, and a cursor may then go only as far as that.
class ListedRows {
 public:
  template <size_t kReach>
  SPK_INLINE ListedRows(const Rows& rows, uintptr_t (&room)[kReach])
      : table_(static_cast<const uint8_t*>(rows.table)) {
    if (table_ != nullptr) return;
    table_ = reinterpret_cast<const uint8_t*>(room);
    entry_bytes_ = 0;
    stride_ = rows.stride;
    for (size_t i = 0; i < kReach; ++i) room[i] = i * stride_;
  }

  struct Cursor {
    uintptr_t base;
    const uint8_t* entry;
    SPK_INLINE uint8_t* Below(size_t rows) const { return At(base + Entry(entry, rows)); }
    SPK_INLINE void Skip(size_t rows) { entry += rows * sizeof(uintptr_t); }
  };

  SPK_INLINE Cursor From(uintptr_t base, size_t first) const {
    return {base + first * stride_, table_ + first * entry_bytes_};
  }

 private:
  const uint8_t* table_;
  size_t entry_bytes_ = sizeof(uintptr_t);
  uintptr_t stride_ = 0;
};

// Prefetches the rows of a matrix a few lines at a time, in the order that memory is quickest at.
class RowFetcher {
 public:
  SPK_INLINE RowFetcher(uintptr_t base, const Rows& rows, size_t count, size_t row_bytes)
      : base_(base), rows_(rows), count_(count), row_bytes_(row_bytes) {
    StartRow();
  }

  template <size_t kLines>
  SPK_INLINE void Fetch() {
    SPK_UNROLL
    for (size_t i = 0; i < kLines; ++i) {
      PrefetchToL2(next_);
      next_ += kCacheLine;
      if (next_ >= end_ && row_ < count_) StartRow();
    }
  }

 private:
  SPK_INLINE void StartRow() {
    next_ = base_ + StartOf(rows_, row_++);
    end_ = next_ + row_bytes_;
  }

  const uintptr_t base_;
  const Rows& rows_;
  const size_t count_;
  const size_t row_bytes_;
  size_t row_ = 0;
  uintptr_t next_;
  uintptr_t end_;
};

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_MATRIX_ROWS_H_
