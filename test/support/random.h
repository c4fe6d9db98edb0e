// The source of every random choice in the tests.
#ifndef STRIDEPACK_TEST_SUPPORT_RANDOM_H_
#define STRIDEPACK_TEST_SUPPORT_RANDOM_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace spk::test {

// Choices come from a seed or from a fuzzer's bytes, so that both drive the same generators.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  // Once the script has run out, every choice is 0.
  Random(const uint8_t* script, size_t size) : scripted_(true), script_(script), left_(size) {}

  bool exhausted() const { return scripted_ && left_ == 0; }

  uint64_t Bits() { return scripted_ ? Read(UINT64_MAX) : SplitMix(); }
  size_t Below(size_t limit) {
    return static_cast<size_t>((scripted_ ? Read(limit - 1) : SplitMix()) % limit);
  }
  // Both bounds are included.
  size_t Between(size_t low, size_t high) { return low + Below(high - low + 1); }
  int64_t Signed(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Below(static_cast<size_t>(high - low + 1)));
  }
  bool OneIn(size_t count) { return Below(count) == count - 1; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  template <typename T, size_t kCount>
  T Pick(const std::array<T, kCount>& choices) {
    return choices[Below(kCount)];
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

  void Fill(uint8_t* bytes, size_t size);

 private:
  uint64_t SplitMix();
  // Takes as many bytes as `largest` has.
  uint64_t Read(uint64_t largest);

  uint64_t state_ = 0;
  bool scripted_ = false;
  const uint8_t* script_ = nullptr;
  size_t left_ = 0;
};

// `count` scaled by STRIDEPACK_TEST_EFFORT, a percentage, and at least 1.
size_t ScaledByEffort(size_t count);

// `seed`, or another if STRIDEPACK_TEST_SEED holds a number other than 0.
uint64_t VariedSeed(uint64_t seed);

}  // namespace spk::test

#endif  // STRIDEPACK_TEST_SUPPORT_RANDOM_H_
