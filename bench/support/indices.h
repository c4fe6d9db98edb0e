// The seeded indices of a gather or scatter case, and the memory that they name.
#ifndef STRIDEPACK_BENCH_SUPPORT_INDICES_H_
#define STRIDEPACK_BENCH_SUPPORT_INDICES_H_

#include "bench/support/case.h"
#include "stridepack/indexing.h"

namespace spk::bench {

// bench/README.md describes them.
enum class Pattern { kRandom, kSorted, kRepeating, kCounting };
inline constexpr std::array kPatterns = {"random", "sorted", "repeating", "counting"};

// The methods need a case that the operator's reshape has accepted.
class Indices {
 public:
  explicit Indices(const Case& spec);

  // Of the elements that are gathered, or of the updates.
  size_t MovedCount() const;
  void Write(void* buffer, size_t index_size) const;
  // The bytes, in whole cache lines, of the indexed tensor that hold the named elements.
  size_t BytesTouched(size_t element_size) const;

  spk_indexing indexing;
  Shape shape, indices_shape;
  size_t axis, batch_dims;

 private:
  // An index names a position on the tensor's axes from FirstAxis() up to EndAxis().
  size_t FirstAxis() const { return indexing == spk_indexing_nd ? batch_dims : axis; }
  size_t EndAxis() const {
    return FirstAxis() + (indexing == spk_indexing_nd ? indices_shape.back() : 1);
  }
  // The shape of the indices, with an N-d index as one entry.
  Shape Grid() const;
  // For each entry of the grid, its flat position on those axes.
  std::vector<uint32_t> Positions() const;

  Pattern pattern_;
  bool distinct_;
};

// The case's "axis", counted from the front; 0 if it has none.
size_t AxisOf(const Case& spec);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_INDICES_H_
