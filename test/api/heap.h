// An allocator that counts, fails on demand, and notices leaks and overruns.
#ifndef STRIDEPACK_TEST_API_HEAP_H_
#define STRIDEPACK_TEST_API_HEAP_H_

#include <cstddef>
#include <map>

#include "test/api/expectations.h"

namespace spk::test {

// The library's allocator while it lives. Its blocks are dirty and end at a guard page.
class Heap {
 public:
  explicit Heap(size_t failing_call = SIZE_MAX) : failing_call_(failing_call) {
    const spk_allocator allocator{Allocate, Deallocate, this};
    EXPECT_EQ(spk_set_allocator(&allocator), kSuccess);
  }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() {
    EXPECT_EQ(spk_set_allocator(nullptr), kSuccess);
    EXPECT_EQ(live(), 0U);
  }

  size_t calls() const { return calls_; }
  size_t total_size() const { return total_size_; }
  size_t live() const { return blocks_.size(); }

 private:
  static void* Allocate(void* context, size_t size) {
    auto* heap = static_cast<Heap*>(context);
    if (heap->calls_++ == heap->failing_call_) return nullptr;
    heap->total_size_ += size;
    GuardedBuffer block(size, Guard::kEnd, (0 - size) % alignof(std::max_align_t));
    void* pointer = block.data();
    heap->blocks_.emplace(pointer, std::move(block));
    return pointer;
  }

  static void Deallocate(void* context, void* pointer) {
    auto& blocks = static_cast<Heap*>(context)->blocks_;
    ASSERT_EQ(blocks.count(pointer), 1U);
    EXPECT_TRUE(blocks.at(pointer).CanariesIntact());
    blocks.erase(pointer);
  }

  size_t failing_call_;
  size_t calls_ = 0;
  size_t total_size_ = 0;
  std::map<void*, GuardedBuffer> blocks_;
};

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_API_HEAP_H_
