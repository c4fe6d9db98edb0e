#ifndef SRC_PLANNERS_TABLE_ARENA_H_
#define SRC_PLANNERS_TABLE_ARENA_H_

#include <cstddef>
#include <cstdint>

#include "src/base/arithmetic.h"

namespace spk {

// Room inside an operator for its plan's tables, since only create may allocate.
class TableArena {
 public:
  static constexpr size_t kBytes = size_t{24} << 10;

  // NULL if there is no room. Sizes are multiples of 8, which keeps every table aligned.
  uint8_t* Take(size_t bytes) {
    if (bytes > kBytes - used_) return nullptr;
    used_ += bytes;
    return storage_ + used_ - bytes;
  }

  ptrdiff_t* TakeOffsets(size_t count) {
    return reinterpret_cast<ptrdiff_t*>(Take(RoundUp(count * sizeof(ptrdiff_t), 8)));
  }

  uint8_t* top() { return storage_ + used_; }
  void ReleaseFrom(const uint8_t* table) { used_ = table - storage_; }
  void ReleaseAll() { used_ = 0; }

 private:
  size_t used_;
  alignas(int64_t) uint8_t storage_[kBytes];
};

}  // namespace spk

#endif  // SRC_PLANNERS_TABLE_ARENA_H_
