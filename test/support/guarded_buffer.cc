#include "test/support/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace spk::test {
namespace {

// Two of the widest vectors.
constexpr size_t kCanaryBytes = 128;
constexpr size_t kLargestReusedRoom = size_t{32} << 20;

size_t PageSize() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

// Reused rooms come in powers of two, so that few sizes exist.
size_t RoomSizeFor(size_t bytes) {
  const size_t page = PageSize();
  if (bytes > kLargestReusedRoom) return (bytes + page - 1) / page * page;
  size_t size = page;
  while (size < bytes) size *= 2;
  return size;
}

// Hands out accessible memory that lies between two guard pages.
class Rooms {
 public:
  static Rooms& Get() {
    static Rooms rooms;
    return rooms;
  }

  uint8_t* Take(size_t size) {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::vector<uint8_t*>& vacant = vacant_[size];
    if (vacant.empty()) return Map(size);
    uint8_t* room = vacant.back();
    vacant.pop_back();
    return room;
  }

  void Return(uint8_t* room, size_t size) {
    if (size > kLargestReusedRoom) {
      munmap(room - PageSize(), size + 2 * PageSize());
      return;
    }
    const std::lock_guard<std::mutex> lock(mutex_);
    vacant_[size].push_back(room);
  }

 private:
  static uint8_t* Map(size_t size) {
    const size_t page = PageSize();
    auto* mapping = static_cast<uint8_t*>(
        mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mapping == MAP_FAILED || mprotect(mapping + page, size, PROT_READ | PROT_WRITE) != 0) {
      std::perror("GuardedBuffer");
      std::abort();
    }
    return mapping + page;
  }

  std::mutex mutex_;
  std::map<size_t, std::vector<uint8_t*>> vacant_;
};

bool AllCanaries(const uint8_t* bytes, size_t count) {
  return count == 0 ||
         (bytes[0] == GuardedBuffer::kCanary && std::memcmp(bytes, bytes + 1, count - 1) == 0);
}

}  // namespace

GuardedBuffer::GuardedBuffer(size_t size, Guard guard, size_t misalignment)
    : room_size_(RoomSizeFor(size + misalignment + kCanaryBytes)),
      size_(size),
      canaries_before_(guard == Guard::kStart ? misalignment : kCanaryBytes),
      canaries_after_(guard == Guard::kStart ? kCanaryBytes : misalignment) {
  room_ = Rooms::Get().Take(room_size_);
  data_ = guard == Guard::kStart ? room_ + misalignment : room_ + room_size_ - misalignment - size;
  std::memset(data_ - canaries_before_, kCanary, canaries_before_ + size + canaries_after_);
}

GuardedBuffer::GuardedBuffer(GuardedBuffer&& other) noexcept
    : room_(std::exchange(other.room_, nullptr)),
      room_size_(other.room_size_),
      data_(other.data_),
      size_(other.size_),
      canaries_before_(other.canaries_before_),
      canaries_after_(other.canaries_after_) {}

GuardedBuffer::~GuardedBuffer() {
  if (room_ != nullptr) Rooms::Get().Return(room_, room_size_);
}

bool GuardedBuffer::CanariesIntact() const {
  return AllCanaries(data_ - canaries_before_, canaries_before_) &&
         AllCanaries(data_ + size_, canaries_after_);
}

}  // namespace spk::test
