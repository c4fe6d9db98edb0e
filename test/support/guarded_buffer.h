// A buffer that notices accesses outside itself.
#ifndef STRIDEPACK_TEST_SUPPORT_GUARDED_BUFFER_H_
#define STRIDEPACK_TEST_SUPPORT_GUARDED_BUFFER_H_

#include <cstddef>
#include <cstdint>

namespace spk::test {

// The end of a buffer that touches an inaccessible page.
enum class Guard { kStart, kEnd };

// Any access past the guarded end faults. The other end has canary bytes, which show stray writes.
// Mappings are reused, so making a buffer rarely costs a system call.
class GuardedBuffer {
 public:
  // The value of the canaries, and of every byte of a new buffer.
  static constexpr uint8_t kCanary = 0xA5;

  // `misalignment` canary bytes lie between the buffer and its guard page.
  GuardedBuffer(size_t size, Guard guard, size_t misalignment = 0);
  GuardedBuffer(GuardedBuffer&& other) noexcept;
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(GuardedBuffer&&) = delete;
  ~GuardedBuffer();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  bool CanariesIntact() const;

 private:
  uint8_t* room_;  // The accessible bytes, with a guard page on each side.
  size_t room_size_;
  uint8_t* data_;
  size_t size_;
  size_t canaries_before_;
  size_t canaries_after_;
};

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_GUARDED_BUFFER_H_
