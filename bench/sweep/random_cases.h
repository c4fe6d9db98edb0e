// Seeded random cases of every operator, for shapes that nobody tuned for.
#ifndef STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_
#define STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_

#include <random>
#include <string>

#include "bench/support/case.h"

namespace spk::bench {

inline constexpr const char* kAllOperators =
    "slice,strided_slice,pad,split,concat,transpose,reduce,copy,depth_to_space,space_to_depth,"
    "tile,broadcast";

// Element sizes are 1, 2, 3, 4, 8 and 16; inner extents 1 to 130; steps 1 to 8 either way; pieces
// 2 to 16. A third of the shapes have odd extents and so odd strides, and a third powers of two.
// Half of the cases have misaligned buffers. Sizes are even on a logarithmic scale.
class RandomCases {
 public:
  RandomCases(uint64_t seed, size_t min_bytes, size_t max_bytes)
      : engine_(seed), min_bytes_(min_bytes), max_bytes_(max_bytes) {}

  // Rounding and padding can take a case's size somewhat out of the range.
  Case Draw(const std::string& op);

 private:
  // The standard distributions differ between libraries, and a seed should not.
  size_t Uniform(size_t low, size_t high);
  size_t LogUniform(size_t low, size_t high);
  bool OneIn(size_t n) { return Uniform(1, n) == 1; }
  template <typename Choices>
  auto Pick(const Choices& choices) {
    return choices[Uniform(0, choices.size() - 1)];
  }
  Int64s Permutation(size_t rank);
  // Never none, and the inner axes more often than the outer.
  std::vector<size_t> SomeAxes(size_t rank);
  Shape DrawShape(const Case& spec, size_t rank);
  int64_t Step();
  // Strides of a window of a larger tensor, perhaps with steps and with its axes in another order.
  Int64s ViewStrides(const Shape& shape);

  void AddIndex(Case& spec, const Shape& shape);
  void AddPads(Case& spec, const Shape& shape);
  void AddPieces(Case& spec, const Shape& shape);
  void AddPermutation(Case& spec, const Shape& shape);
  void AddReduction(Case& spec, const Shape& shape);
  void AddViews(Case& spec, const Shape& shape);
  void AddBlocks(Case& spec, const Shape& shape);
  void AddRepeats(Case& spec, const Shape& shape);
  void AddTarget(Case& spec, const Shape& shape);

  std::mt19937_64 engine_;
  size_t min_bytes_, max_bytes_;
};

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SWEEP_RANDOM_CASES_H_
