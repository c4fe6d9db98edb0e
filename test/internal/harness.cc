#include "test/internal/harness.h"

#include <algorithm>

namespace spk::test {
namespace {

GuardedBuffer PlaceRandomly(Random& random, size_t bytes, size_t alignment) {
  // Only a buffer that touches its guard page shows a read of one byte too many.
  const size_t misalignment = random.OneIn(3) ? random.Below(kCacheLine) : 0;
  return {bytes, random.Pick({Guard::kStart, Guard::kEnd}), misalignment / alignment * alignment};
}

}  // namespace

void KernelTest::Try(const std::string& kernel, size_t trials, const Trial& trial) {
  // Emulators alone run some instruction sets, so the least effort must still be a test.
  constexpr size_t kMinTrials = 20;
  Random random(VariedSeed(++tried_));
  for (size_t left = std::max(kMinTrials, ScaledByEffort(trials)); left != 0; --left) {
    ASSERT_EQ(trial(random), "") << kernel;
  }
}

size_t RandomCount(Random& random, size_t least, size_t more) {
  return least + random.Between(0, more >> random.Below(4));
}

ptrdiff_t RandomForwardStride(Random& random, size_t bytes, size_t alignment) {
  // Kernels treat strides that share cache sets specially.
  constexpr size_t kRound = 256;
  if (random.OneIn(8)) return Signed((bytes + kRound - 1) / kRound * kRound);
  return Signed(bytes + (random.OneIn(2) ? 0 : RandomCount(random, 1, 24) * alignment));
}

ptrdiff_t RandomStride(Random& random, size_t bytes, size_t alignment) {
  const ptrdiff_t stride = RandomForwardStride(random, bytes, alignment);
  return random.OneIn(4) ? -stride : stride;
}

Reach& Reach::Add(ptrdiff_t offset, size_t bytes) {
  low = std::min(low, offset);
  high = std::max(high, offset + Signed(bytes));
  return *this;
}

Reach& Reach::Repeat(size_t count, ptrdiff_t stride) {
  (stride < 0 ? low : high) += Signed(count - 1) * stride;
  return *this;
}

Operand::Operand(Random& random, const Reach& reach, size_t alignment)
    : buffer_(PlaceRandomly(random, reach.size(), alignment)),
      low_(reach.size() != 0 ? reach.low : 0) {
  random.Fill(buffer_.data(), buffer_.size());
}

std::vector<uint8_t> Operand::ReadRows(size_t rows, size_t row_bytes, ptrdiff_t stride) const {
  std::vector<uint8_t> dense(rows * row_bytes);
  for (size_t row = 0; row < rows; ++row)
    std::copy_n(at(Signed(row) * stride), row_bytes, &dense[row * row_bytes]);
  return dense;
}

void Operand::WriteRows(const std::vector<uint8_t>& rows, size_t row_bytes,
                        ptrdiff_t stride) const {
  for (size_t row = 0; row < rows.size() / row_bytes; ++row)
    std::copy_n(&rows[row * row_bytes], row_bytes, at(Signed(row) * stride));
}

}  // namespace spk::test
