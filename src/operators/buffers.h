// The pointers of one run, and the checks of them that operators share.
#ifndef SRC_OPERATORS_BUFFERS_H_
#define SRC_OPERATORS_BUFFERS_H_

#include "src/base/arithmetic.h"
#include "src/base/error.h"
#include "src/shapes/nest.h"

namespace spk {

enum class Overlap {
  kNone,     // or none that matters
  kInPlace,  // each element lies where it is to be written
  kShift,    // between two views of one buffer
  kRefused,
};

struct Buffers {
  const void* const* inputs;
  void* const* outputs;
  Overlap overlap;

  const uint8_t* input(size_t index = 0) const {
    return static_cast<const uint8_t*>(inputs[index]);
  }
  uint8_t* output() const { return static_cast<uint8_t*>(outputs[0]); }
};

// The bytes of one argument that a run reads or writes.
struct Region {
  const void* base;
  Span span;

  uintptr_t start() const { return AddressOf(base) + span.begin; }
  bool Meets(const Region& other) const {
    return (other.start() - start() < span.size() || start() - other.start() < other.span.size()) &&
           !span.empty() && !other.span.empty();
  }
};

// An argument's name, with its index if it is an entry of an array.
struct Argument {
  const char* name;
  size_t index = SIZE_MAX;

  __attribute__((cold)) void Print(char* buffer, size_t capacity) const;
};

__attribute__((cold)) spk_status RefuseOverlap(Argument written_name, const Region& written,
                                               Argument other_name, const Region& other);

// For the buffer of a tensor that is not empty. The alignment is a power of two.
inline spk_status CheckBuffer(const char* name, const void* data, size_t alignment) {
  if (data == nullptr) return SPK_INVALID("%s is NULL, but its tensor is not empty", name);
  if ((AddressOf(data) & (alignment - 1)) == 0) return spk_status_success;
  return SPK_INVALID("%s is %p, but must be aligned to its type's %zu bytes", name, data,
                     alignment);
}

}  // namespace spk

#endif  // SRC_OPERATORS_BUFFERS_H_
