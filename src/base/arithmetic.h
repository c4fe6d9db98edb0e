// Integer helpers for code outside the microkernels.
#ifndef SRC_BASE_ARITHMETIC_H_
#define SRC_BASE_ARITHMETIC_H_

#include <cstddef>
#include <cstdint>

namespace spk {

// The largest extent, element count or byte size: any two positions then have a signed distance.
constexpr size_t kMaxSize = PTRDIFF_MAX;

// These two return false if the result is past kMaxSize.
inline bool CheckedMultiply(uint64_t a, uint64_t b, size_t* product) {
  return !__builtin_mul_overflow(a, b, product) && *product <= kMaxSize;
}
inline bool CheckedAdd(uint64_t a, uint64_t b, size_t* sum) {
  return !__builtin_add_overflow(a, b, sum) && *sum <= kMaxSize;
}

// For positions in an empty view, which may be anything and are never used.
inline int64_t WrappingMultiplyAdd(int64_t a, int64_t b, int64_t addend) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b) +
                              static_cast<uint64_t>(addend));
}

inline uint64_t Magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

constexpr size_t DivideRoundingUp(size_t a, size_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr size_t RoundUp(size_t a, size_t multiple) {
  return DivideRoundingUp(a, multiple) * multiple;
}
// The size of the fewest equal parts of `total` that are each at most `most`.
constexpr size_t EvenShare(size_t total, size_t most) {
  return DivideRoundingUp(total, DivideRoundingUp(total, most));
}
constexpr bool IsPowerOfTwo(size_t value) { return (value & (value - 1)) == 0; }

inline size_t FloorPowerOfTwo(size_t value) { return size_t{1} << (63 - __builtin_clzll(value)); }

// Addresses as integers, so that pointers into different buffers can be compared and subtracted.
inline uintptr_t AddressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace spk

#endif  // SRC_BASE_ARITHMETIC_H_
