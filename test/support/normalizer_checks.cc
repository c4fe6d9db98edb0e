#include "test/support/normalizer_checks.h"

#include <algorithm>

#include "stridepack/normalization.h"
#include "test/support/random_shapes.h"
#include "test/support/reference.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

constexpr size_t kUntouched = 0xDEAD;

size_t* Data(Shape& values) { return values.empty() ? nullptr : values.data(); }

void RequireUntouched(bool untouched) {
  if (!untouched) AbortIfFault(std::string("results changed by ") + spk_get_error_message());
}

// The result arrays of one call, and their common length.
struct Results {
  explicit Results(size_t count) : arrays(count, Shape(SPK_MAX_RANK, kUntouched)) {}

  void Deliver(spk_status status, const std::vector<Shape*>& targets) {
    if (status != spk_status_success) {
      return RequireUntouched(rank == kUntouched && arrays == Results(arrays.size()).arrays);
    }
    for (size_t i = 0; i < arrays.size(); ++i) {
      arrays[i].resize(rank);
      *targets[i] = arrays[i];
    }
  }

  size_t rank = kUntouched;
  std::vector<Shape> arrays;
};

Shape SmallShape(Random& random) {
  Shape shape(RandomRank(random));
  for (size_t& extent : shape) extent = random.Between(1, shape.size() > 8 ? 2 : 4);
  return shape;
}

// The elements that a slice selects, or nothing if it is invalid.
std::optional<spk_view> Selection(const SliceProblem& p) {
  if (!reference::IsValid(p.shape)) return std::nullopt;
  Ints sizes;
  for (size_t axis = 0; axis < p.shape.size(); ++axis) {
    if (p.sizes[axis] > p.shape[axis] || p.offsets[axis] > p.shape[axis]) return std::nullopt;
    sizes.push_back(static_cast<int64_t>(p.sizes[axis] == 0 ? p.shape[axis] : p.sizes[axis]));
  }
  return reference::SelectedView(Slice(p.shape, Ints(p.offsets.begin(), p.offsets.end()), sizes));
}

bool IsValid(const SliceProblem& p) { return Selection(p).has_value(); }

bool IsNormalForm(const SliceProblem& result, const SliceProblem& p) {
  const std::optional<spk_view> got = Selection(result);
  const spk_view want = Selection(p).value();
  if (!got || result.shape.empty() || got->capacity != want.capacity) return false;
  if (IsEmpty(p.shape)) return true;
  for (size_t axis = 1; axis < result.shape.size(); ++axis) {
    if (result.sizes[axis] == result.shape[axis] || result.sizes[axis - 1] == 1) return false;
  }
  return got->offset == want.offset && reference::Coalesce(*got) == reference::Coalesce(want);
}

Shape Permuted(const Shape& values, const Shape& perm) {
  Shape result;
  for (const size_t axis : perm) result.push_back(values[axis]);
  return result;
}

bool IsPermutation(Shape perm) {
  std::sort(perm.begin(), perm.end());
  for (size_t i = 0; i < perm.size(); ++i) {
    if (perm[i] != i) return false;
  }
  return true;
}

Shape StridesOrDense(const Shape& strides, const Shape& shape) {
  const spk_view dense = reference::DenseView(shape);
  return strides.empty() ? Shape(dense.strides, dense.strides + dense.rank) : strides;
}

// The loops over bytes, in output order. Strides count units of `unit` bytes.
std::vector<reference::Loop> ByteLoops(const TransposeProblem& p, size_t unit) {
  const Shape shape = Permuted(p.shape, p.perm);
  const Shape sources = Permuted(StridesOrDense(p.input_strides, p.shape), p.perm);
  const Shape targets = StridesOrDense(p.output_strides, shape);
  std::vector<reference::Loop> loops;
  for (size_t j = 0; j < shape.size(); ++j) {
    loops.push_back({shape[j], uint64_t{sources[j]} * unit, uint64_t{targets[j]} * unit});
  }
  loops.push_back({p.element_size, 1, 1});
  return reference::Coalesce(loops);
}

bool FitsInMemory(const Shape& shape, const Shape& strides, size_t element_size) {
  for (const size_t stride : strides) {
    if (!reference::IsValid(Shape{stride})) return false;
  }
  const size_t capacity = static_cast<size_t>(PTRDIFF_MAX) / element_size;
  return reference::IsValid(View(shape, Ints(strides.begin(), strides.end()), 0, capacity));
}

bool IsValid(const TransposeProblem& p) {
  return p.element_size != 0 && reference::IsValid(Shape{p.element_size}) &&
         reference::IsValid(p.shape, p.element_size) && IsPermutation(p.perm) &&
         FitsInMemory(p.shape, p.input_strides, p.element_size) &&
         FitsInMemory(Permuted(p.shape, p.perm), p.output_strides, p.element_size);
}

bool IsNormalForm(const TransposeProblem& result, const TransposeProblem& p) {
  if (result.shape.empty() || !IsPermutation(result.perm)) return false;
  if (IsEmpty(p.shape)) return IsEmpty(result.shape) || result.element_size == 0;
  std::vector<reference::Loop> loops = ByteLoops(p, p.element_size);
  if (ByteLoops(result, 1) != loops) return false;
  // Other strides may allow merges of axes that are not neighbours, which are not promised.
  if (!p.input_strides.empty() || !p.output_strides.empty()) {
    return result.shape.size() == 1 || std::count(result.shape.begin(), result.shape.end(), 1) == 0;
  }
  if (!loops.empty() && loops.back().source_stride == 1) loops.pop_back();
  return result.shape.size() == std::max<size_t>(loops.size(), 1);
}

bool IsValid(const ReductionProblem& p) {
  return reference::IsValid(p.shape) && std::all_of(p.axes.begin(), p.axes.end(), [&](size_t axis) {
           return axis < p.shape.size();
         });
}

bool IsNormalForm(const ReductionProblem& result, const ReductionProblem& p) {
  ReductionProblem want;
  std::optional<bool> run_is_reduced;
  for (size_t axis = 0; axis < p.shape.size(); ++axis) {
    if (p.shape[axis] == 1) continue;
    const bool reduced = std::count(p.axes.begin(), p.axes.end(), axis) != 0;
    if (run_is_reduced != reduced) {
      if (reduced) want.axes.push_back(want.shape.size());
      want.shape.push_back(1);
    }
    run_is_reduced = reduced;
    want.shape.back() *= p.shape[axis];
  }
  return result.shape == want.shape && result.axes == want.axes;
}

// Merged extents of an empty tensor can overflow, and then either answer is right.
bool MayOverflow(Shape shape) {
  if (!IsEmpty(shape)) return false;
  std::replace(shape.begin(), shape.end(), 0, 1);
  return !reference::IsValid(shape, SPK_MAX_ELEMENT_SIZE);
}

template <typename Problem>
std::string CheckProblem(const Problem& problem) {
  Problem result = problem;
  const bool accepted = Normalize(result) == spk_status_success;
  if (MayOverflow(problem.shape)) return "";
  if (accepted != IsValid(problem)) {
    return ToString(problem) + ": " + (accepted ? "accepted" : spk_get_error_message());
  }
  if (!accepted || IsNormalForm(result, problem)) return "";
  return ToString(problem) + " became " + ToString(result);
}

}  // namespace

spk_status Normalize(SliceProblem& problem) {
  Results results(3);
  const spk_status status = spk_normalize_slice(
      problem.shape.size(), Data(problem.offsets), Data(problem.sizes), Data(problem.shape),
      results.arrays[0].data(), results.arrays[1].data(), results.arrays[2].data(), &results.rank);
  results.Deliver(status, {&problem.offsets, &problem.shape, &problem.sizes});
  return status;
}

spk_status Normalize(TransposeProblem& problem) {
  Results results(4);
  size_t element_size = problem.element_size;
  const spk_status status = spk_normalize_transpose_permutation(
      problem.shape.size(), problem.element_size, Data(problem.perm), Data(problem.shape),
      Data(problem.input_strides), Data(problem.output_strides), &results.rank, &element_size,
      results.arrays[0].data(), results.arrays[1].data(), results.arrays[2].data(),
      results.arrays[3].data());
  results.Deliver(status,
                  {&problem.perm, &problem.shape, &problem.input_strides, &problem.output_strides});
  RequireUntouched(status == spk_status_success || element_size == problem.element_size);
  problem.element_size = element_size;
  return status;
}

spk_status Normalize(ReductionProblem& problem) {
  const ReductionProblem before = problem;
  size_t num_axes = problem.axes.size();
  size_t rank = problem.shape.size();
  const spk_status status =
      spk_normalize_reduction(&num_axes, Data(problem.axes), &rank, Data(problem.shape));
  problem.axes.resize(num_axes);
  problem.shape.resize(rank);
  RequireUntouched(status == spk_status_success ||
                   (problem.axes == before.axes && problem.shape == before.shape));
  return status;
}

std::string ToString(const SliceProblem& problem) {
  return "shape " + ToString(problem.shape) + " offsets " + ToString(problem.offsets) + " sizes " +
         ToString(problem.sizes);
}

std::string ToString(const TransposeProblem& problem) {
  return "size " + std::to_string(problem.element_size) + " shape " + ToString(problem.shape) +
         " perm " + ToString(problem.perm) + " strides " + ToString(problem.input_strides) + " " +
         ToString(problem.output_strides);
}

std::string ToString(const ReductionProblem& problem) {
  return "shape " + ToString(problem.shape) + " axes " + ToString(problem.axes);
}

SliceProblem RandomSliceProblem(Random& random) {
  SliceProblem problem{SmallShape(random), {}, {}};
  for (const size_t extent : problem.shape) {
    const size_t size = random.Between(0, extent);
    problem.sizes.push_back(size);
    problem.offsets.push_back(size == 0 ? 0 : random.Between(0, extent - size));
  }
  return problem;
}

TransposeProblem RandomTransposeProblem(Random& random) {
  const Shape shape = SmallShape(random);
  const auto window_strides = [&](Shape outer) {
    if (!random.OneIn(3)) return Shape{};
    outer.push_back(1);
    for (size_t& extent : outer) extent += random.OneIn(outer.size() + 1) ? 1 : 0;
    Shape strides = StridesOrDense({}, {outer.begin(), outer.end() - 1});
    for (size_t& stride : strides) stride *= outer.back();
    return strides;
  };
  const Shape perm = RandomPermutation(random, shape.size());
  return {random.Between(1, 8), shape, perm, window_strides(shape),
          window_strides(Permuted(shape, perm))};
}

ReductionProblem RandomReductionProblem(Random& random) {
  const Shape shape = SmallShape(random);
  Shape axes(random.Between(0, 2 * shape.size()));
  for (size_t& axis : axes) axis = random.Below(shape.size());
  return {shape, axes};
}

std::string CheckNormalizer(const SliceProblem& problem) { return CheckProblem(problem); }
std::string CheckNormalizer(const TransposeProblem& problem) { return CheckProblem(problem); }
std::string CheckNormalizer(const ReductionProblem& problem) { return CheckProblem(problem); }

}  // namespace spk::test
