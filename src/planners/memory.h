// The memory that plans work with. Only create may allocate, so both kinds have a fixed size.
#ifndef SRC_PLANNERS_MEMORY_H_
#define SRC_PLANNERS_MEMORY_H_

#include <cassert>
#include <cstddef>
#include <cstdint>

#include "src/base/arithmetic.h"
#include "src/microkernels/loop.h"

namespace spk {

// Room inside an operator for its plan's tables. A plan does without those that do not fit.
class TableArena {
 public:
  // NULL if there is no room.
  uint8_t* Take(size_t bytes) {
    if (bytes > room()) return nullptr;
    used_ += bytes;
    return storage_ + used_ - bytes;
  }

  size_t room() const { return sizeof(storage_) - used_; }
  uint8_t* top() { return storage_ + used_; }
  void ReleaseFrom(const uint8_t* table) { used_ = table - storage_; }
  void ReleaseAll() { used_ = 0; }

 private:
  size_t used_;
  alignas(int64_t) uint8_t storage_[4608];
};

// The one buffer of a task, on its stack. The stages of a tile hand their data on through it.
class Scratch {
 public:
  // Kernels may read this far before and after each area.
  static constexpr size_t kSlack = 2 * kCacheLine;
  // Of up to three areas together.
  static constexpr size_t kBytes = size_t{25} << 10;

  uint8_t* Take(size_t bytes) {
    uint8_t* area = storage_ + used_;
    used_ += RoundUp(bytes, kCacheLine) + kSlack;
    assert(used_ <= sizeof(storage_));
    return area;
  }

 private:
  alignas(kCacheLine) uint8_t storage_[kBytes + 4 * kSlack + 3 * kCacheLine];
  size_t used_ = kSlack;
};

}  // namespace spk

#endif  // SRC_PLANNERS_MEMORY_H_
