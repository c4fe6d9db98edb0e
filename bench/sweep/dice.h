// Seeded random numbers, shapes and strides, from which cases are made.
#ifndef STRIDEPACK_BENCH_SWEEP_DICE_H_
#define STRIDEPACK_BENCH_SWEEP_DICE_H_

#include <random>

#include "bench/support/case.h"

namespace spk::bench {

inline constexpr size_t kMaxTinyExtent = 8;

// Sizes are even on a logarithmic scale.
class Dice {
 public:
  Dice(uint64_t seed, size_t min_bytes, size_t max_bytes)
      : engine_(seed), min_bytes_(min_bytes), max_bytes_(max_bytes) {}

  // The standard distributions differ between libraries, and a seed should not.
  size_t Uniform(size_t low, size_t high);
  size_t LogUniform(size_t low, size_t high);
  bool OneIn(size_t n) { return Uniform(1, n) == 1; }
  template <typename Choices>
  auto Pick(const Choices& choices) {
    return choices[Uniform(0, choices.size() - 1)];
  }
  Int64s Permutation(size_t rank);
  // A permutation that moves some axis.
  Int64s Transposition(size_t rank);
  // Never none, and the inner axes more often than the outer.
  std::vector<size_t> SomeAxes(size_t rank);
  size_t DrawElementCount(const Case& spec);
  // A third of the shapes have odd extents and so odd strides, and a third powers of two.
  Shape DrawShape(const Case& spec, size_t rank);
  // One long axis, first or second, among two or three tiny ones.
  Shape DrawTinyAxes(const Case& spec);
  int64_t Step();
  // Strides of a window of a larger tensor, perhaps with steps and with its axes in another order.
  Int64s ViewStrides(const Shape& shape);
  // Strides of a dense tensor with its axes in another order.
  Int64s TransposedStrides(const Shape& shape);

 private:
  std::mt19937_64 engine_;
  size_t min_bytes_, max_bytes_;
};

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SWEEP_DICE_H_
