// What all generic kernels stand on.
//
// Kernels are templates over a vector layer V; base_vector.h and portable/vector.h document its
// members. Everything here and in the layers is in an anonymous namespace and calls nothing in
// std::, because the linker could otherwise keep a copy built for one instruction set and use it
// for all.
#ifndef SRC_MICROKERNELS_GENERIC_COMMON_H_
#define SRC_MICROKERNELS_GENERIC_COMMON_H_

#include <cassert>
#include <cstddef>
#include <cstdint>

#include "src/cpu/float_rules.h"
#include "src/microkernels/generic/list_builder.h"
#include "src/microkernels/move_kernels.h"

// Arrays of vectors stay in registers only if every use is inlined and every loop unrolled.
#define SPK_INLINE inline __attribute__((always_inline))
#define SPK_LAMBDA __attribute__((always_inline))
// If GCC can see that a callee leaves the AVX registers alone, it forgets to clear their upper
// halves, and the SSE code that follows the kernel stalls.
#if defined(__AVX__) && !defined(__clang__)
#define SPK_OUTLINE __attribute__((noipa))
#else
#define SPK_OUTLINE __attribute__((noinline))
#endif
#define SPK_UNROLL _Pragma("GCC unroll 16")

namespace spk {
namespace {

using MoveDraft = Draft<MoveKernel>;

template <class Function>
constexpr MoveKernel MoveKernelOf(const char* name, MoveRole role, Function run, size_t unit = 0) {
  MoveKernel kernel = {};
  kernel.name = name;
  kernel.key = MoveKey(role, unit);
  kernel.run = MoveKernel::Function(run);
  return kernel;
}

// kBytes of T, with the compiler's element-wise operators.
template <class T, size_t kBytes>
struct VectorType {
  typedef T Type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using): GCC needs it
};
template <class T, size_t kBytes>
using Vector = typename VectorType<T, kBytes>::Type;

template <size_t kBytes>
struct UnsignedType {
  using Type = Vector<uint8_t, kBytes>;
};
template <>
struct UnsignedType<1> {
  using Type = uint8_t;
};
template <>
struct UnsignedType<2> {
  using Type = uint16_t;
};
template <>
struct UnsignedType<4> {
  using Type = uint32_t;
};
template <>
struct UnsignedType<8> {
  using Type = uint64_t;
};
// What a register of kBytes holds.
template <size_t kBytes>
using Bits = typename UnsignedType<kBytes>::Type;

// The range of an integer type.
template <class T>
constexpr T kLowest = T(-1) < T(0) ? static_cast<T>(uint64_t{1} << (8 * sizeof(T) - 1)) : T{0};
template <class T>
constexpr T kHighest = static_cast<T>(~kLowest<T>);

// GCC turns a memcpy of 16 bytes into a 128-bit integer, which AArch64 keeps in general registers.
// Vectors and numbers therefore move under their own type.
template <class T>
struct __attribute__((packed, may_alias)) Unaligned {
  T value;
};

template <class T>
SPK_INLINE T Load(const void* source) {
  if constexpr (__is_class(T)) {
    T value;
    __builtin_memcpy(&value, source, sizeof(T));
    return value;
  } else {
    return static_cast<const Unaligned<T>*>(source)->value;
  }
}

template <class T>
SPK_INLINE void Store(void* target, T value) {
  if constexpr (__is_class(T)) {
    __builtin_memcpy(target, &value, sizeof(T));
  } else {
    static_cast<Unaligned<T>*>(target)->value = value;
  }
}

template <class To, class From>
SPK_INLINE To As(From value) {
  static_assert(sizeof(To) == sizeof(From));
  return Load<To>(&value);
}

// A vector of V that repeats one value.
template <class V, class T>
SPK_INLINE typename V::Vec Splat(T value) {
  return As<typename V::Vec>(Vector<Bits<sizeof(T)>, V::kBytes>{} + As<Bits<sizeof(T)>>(value));
}

SPK_INLINE constexpr size_t Smaller(size_t a, size_t b) { return a < b ? a : b; }

// Steps through memory. Compilers turn base + i * stride into a multiplication for each i, and a
// pointer must not step past its buffer, so this is an integer.
template <class Byte>
class Stepper {
 public:
  SPK_INLINE Stepper(Byte* base, ptrdiff_t stride, size_t first = 0)
      : next_(reinterpret_cast<uintptr_t>(base) + first * stride), stride_(stride) {}

  SPK_INLINE Byte* operator()() {
    auto* current = reinterpret_cast<Byte*>(next_);
    next_ += stride_;
    return current;
  }

 private:
  uintptr_t next_;
  uintptr_t stride_;
};

template <size_t kBytes>
SPK_INLINE void PrefetchLines(const uint8_t* source, ptrdiff_t ahead) {
  SPK_UNROLL
  for (size_t i = 0; i < kBytes; i += kCacheLine) {
    Prefetch(reinterpret_cast<uintptr_t>(source) + ahead + i);
  }
}

constexpr size_t Log2(size_t value) { return value <= 1 ? 0 : 1 + Log2(value / 2); }

// Calls body(start) for blocks of `size` that cover [0, count), the last one moved back to fit.
template <class Body>
SPK_INLINE void ForEachBlock(size_t count, size_t size, Body body) {
  assert(count >= size);
  const size_t last = count - size;
  for (size_t start = 0;; start += size) {
    if (__builtin_expect(start > last, 0) != 0) {
      if (start == count) return;
      start = last;
    }
    body(start);
  }
}

// Calls body(i) for i in [0, count), kUnroll to a branch.
template <size_t kUnroll, class Body>
SPK_INLINE void Repeat(size_t count, Body body) {
  size_t i = 0;
  if constexpr (kUnroll > 1) {
    for (; i + kUnroll <= count; i += kUnroll) {
      SPK_UNROLL
      for (size_t j = 0; j < kUnroll; ++j) body(i + j);
    }
  }
  _Pragma("GCC unroll 1") for (; i < count; ++i) body(i);
}

// Interleaves the first half of the vectors with the second, within each lane. Seen as a matrix
// with kCount rows, each round moves one bit of the row index into the column index.
template <class V, size_t kUnit, size_t kRounds, size_t kCount>
SPK_INLINE void ZipRounds(typename V::Vec (&vectors)[kCount]) {
  if constexpr (kRounds != 0) {
    typename V::Vec zipped[kCount];
    SPK_UNROLL
    for (size_t i = 0; i < kCount / 2; ++i) {
      zipped[2 * i] = V::template ZipLow<kUnit>(vectors[i], vectors[i + kCount / 2]);
      zipped[2 * i + 1] = V::template ZipHigh<kUnit>(vectors[i], vectors[i + kCount / 2]);
    }
    SPK_UNROLL
    for (size_t i = 0; i < kCount; ++i) vectors[i] = zipped[i];
    ZipRounds<V, kUnit, kRounds - 1>(vectors);
  }
}

// Shuffle indices, worked out by the compiler.
template <size_t kCount, class Index = uint8_t>
struct Indices {
  Index values[kCount];

  template <class Function>
  constexpr explicit Indices(Function index_of) : values() {
    for (size_t i = 0; i < kCount; ++i) values[i] = static_cast<Index>(index_of(i));
  }
};

// Loads lane i from address_of(i).
template <class V, class AddressOf>
SPK_INLINE typename V::Vec LoadLanes(AddressOf address_of) {
  typename V::Vec vector = {};
  SPK_UNROLL
  for (size_t lane = 0; lane < V::kBytes / kLaneBytes; ++lane) {
    vector = V::InsertLane(vector, address_of(lane), lane);
  }
  return vector;
}

template <class V>
SPK_INLINE typename V::Vec RepeatLane(const uint8_t* lane) {
  return LoadLanes<V>([&](size_t) SPK_LAMBDA { return lane; });
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_COMMON_H_
