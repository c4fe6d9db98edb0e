// What the kernel tests share: a fixture for each list of kernels, and guarded operands.
#ifndef STRIDEPACK_TEST_INTERNAL_HARNESS_H_
#define STRIDEPACK_TEST_INTERNAL_HARNESS_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "src/microkernels/dispatch.h"
#include "test/support/guarded_buffer.h"
#include "test/support/random.h"

namespace spk::test {

// Draws a case and runs a kernel on it. Returns a description of the fault, or "" if there is none.
using Trial = std::function<std::string(Random&)>;

class KernelTest : public testing::Test {
 protected:
  // Tries one kernel until its first fault. `trials` is scaled by the effort.
  void Try(const std::string& kernel, size_t trials, const Trial& trial);

 private:
  size_t tried_ = 0;
};

// A test that runs once for each list that this CPU can run.
template <class List>
class ListTest : public KernelTest, public testing::WithParamInterface<const List*> {
 public:
  static std::string NameOf(const testing::TestParamInfo<const List*>& info) {
    return info.param->isa;
  }

 protected:
  static const List& list() { return *ListTest::GetParam(); }
};

template <class List>
std::vector<const List*> ChainFrom(const List* list) {
  std::vector<const List*> chain;
  for (; list != nullptr; list = list->narrower) chain.push_back(list);
  return chain;
}

// From `least` to `least + more`. Small numbers, where kernels have most branches, come more often.
size_t RandomCount(Random& random, size_t least, size_t more);

// At least `bytes`, in whole `alignment`s.
ptrdiff_t RandomForwardStride(Random& random, size_t bytes, size_t alignment = 1);
// The same in either direction.
ptrdiff_t RandomStride(Random& random, size_t bytes, size_t alignment = 1);

// Bytes [low, high), counted from the pointer that a kernel is given.
struct Reach {
  ptrdiff_t low = PTRDIFF_MAX;
  ptrdiff_t high = PTRDIFF_MIN;

  Reach& Add(ptrdiff_t offset, size_t bytes);
  // Grows to hold `count` copies of itself that lie `stride` apart.
  Reach& Repeat(size_t count, ptrdiff_t stride);
  size_t size() const { return high > low ? high - low : 0; }
};

// Random bytes, with a guard page before or after them and a random misalignment.
class Operand {
 public:
  Operand(Random& random, const Reach& reach, size_t alignment = 1);
  Operand(Random& random, size_t bytes, size_t alignment)
      : Operand(random, Reach().Add(0, bytes), alignment) {}

  uint8_t* at(ptrdiff_t offset) const { return buffer_.data() + (offset - low_); }
  std::vector<uint8_t> Read() const { return {buffer_.data(), buffer_.data() + buffer_.size()}; }
  // Rows that lie `stride` apart here, and end to end in the vector.
  std::vector<uint8_t> ReadRows(size_t rows, size_t row_bytes, ptrdiff_t stride) const;
  void WriteRows(const std::vector<uint8_t>& rows, size_t row_bytes, ptrdiff_t stride) const;
  bool CanariesIntact() const { return buffer_.CanariesIntact(); }

 private:
  GuardedBuffer buffer_;
  ptrdiff_t low_;
};

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_INTERNAL_HARNESS_H_
