#include "stridepack/normalization.h"

#include "test/api/expectations.h"
#include "test/support/normalizer_checks.h"

namespace spk::test {
namespace {

template <typename Problem>
void ExpectBecomes(Problem problem, const Problem& expected) {
  EXPECT_EQ(CheckNormalizer(problem), "");
  ASSERT_EQ(Normalize(problem), kSuccess);
  EXPECT_EQ(ToString(problem), ToString(expected));
}

TEST(NormalizeSlice, Examples) {
  const auto expect = ExpectBecomes<SliceProblem>;
  expect({{4, 5, 3}, {0, 2, 0}, {4, 1, 3}}, {{4, 15}, {0, 6}, {4, 3}});
  expect({{4, 5, 3}, {0, 2, 0}, {0, 1, 0}}, {{4, 15}, {0, 6}, {4, 3}});
  expect({{4, 5}, {2, 1}, {1, 3}}, {{20}, {11}, {3}});
  expect({{4, 5}, {1, 1}, {2, 1}}, {{4, 5}, {1, 1}, {2, 1}});
  expect({{4, 5}, {0, 0}, {4, 5}}, {{20}, {0}, {20}});
  expect({{}, {}, {}}, {{1}, {0}, {1}});
}

TEST(NormalizeTranspose, Examples) {
  const auto expect = ExpectBecomes<TransposeProblem>;
  expect({4, {2, 3, 4, 5}, {0, 2, 3, 1}, {}, {}},
         {4, {2, 3, 20}, {0, 2, 1}, {240, 80, 4}, {240, 12, 4}});
  expect({2, {3, 1, 4, 5}, {2, 1, 0, 3}, {}, {}}, {10, {3, 4}, {1, 0}, {40, 10}, {30, 10}});
  expect({4, {2, 3}, {0, 1}, {5, 1}, {}}, {12, {2}, {0}, {20}, {12}});
  expect({4, {2, 3}, {0, 1}, {}, {6, 2}}, {4, {6}, {0}, {4}, {8}});
}

TEST(NormalizeReduction, Examples) {
  const auto expect = ExpectBecomes<ReductionProblem>;
  expect({{2, 3, 4, 5}, {2, 1}}, {{2, 12, 5}, {1}});
  expect({{2, 1, 4, 5}, {2, 0, 2}}, {{8, 5}, {0}});
  expect({{2, 1, 4}, {1}}, {{8}, {}});
  expect({{2, 0, 4}, {1, 2}}, {{2, 0}, {1}});
  expect({{1, 1}, {0}}, {{}, {}});
}

TEST(Normalizers, KeepEmptyTensorsEmpty) {
  EXPECT_EQ(CheckNormalizer(SliceProblem{{3, 0, 2}, {1, 0, 0}, {2, 0, 1}}), "");
  EXPECT_EQ(CheckNormalizer(TransposeProblem{4, {3, 0, 2}, {2, 0, 1}, {}, {}}), "");
}

TEST(Normalizers, RandomProblems) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(5000); i > 0; --i) {
    ASSERT_EQ(CheckNormalizer(RandomSliceProblem(random)), "");
    ASSERT_EQ(CheckNormalizer(RandomTransposeProblem(random)), "");
    ASSERT_EQ(CheckNormalizer(RandomReductionProblem(random)), "");
  }
}

TEST(NormalizeSlice, Refusals) {
  const char* function = "spk_normalize_slice";
  const auto expect = [&](SliceProblem problem, spk_status status, Fragments fragments) {
    ExpectFailure(Normalize(problem), status, function, fragments);
  };
  expect({{4}, {5}, {1}}, kInvalid, {"offsets[0]", "5"});
  expect({{4}, {2}, {3}}, kInvalid, {"sizes[0]", "3"});
  expect({{4}, {1}, {0}}, kInvalid, {"[0]"});
  expect({{4}, {2}, {SIZE_MAX}}, kInvalid, {"sizes[0]"});
  expect({{kMaxSize, 3}, {0, 0}, {1, 1}}, kInvalid, {"PTRDIFF_MAX"});
  expect({Shape(17, 1), Shape(17), Shape(17)}, kUnsupported, {"17", "16"});
  expect({{4}, {}, {1}}, kInvalid, {"offsets", "NULL"});
  expect({{4}, {0}, {}}, kInvalid, {"sizes", "NULL"});
  size_t n = 0;
  ExpectFailure(spk_normalize_slice(1, &n, &n, nullptr, &n, &n, &n, &n), kInvalid, function,
                {"input_shape", "NULL"});
  for (int missing = 0; missing < 4; ++missing) {
    const auto result = [&](int i) { return i == missing ? nullptr : &n; };
    ExpectFailure(spk_normalize_slice(0, nullptr, nullptr, nullptr, result(0), result(1), result(2),
                                      result(3)),
                  kInvalid, function, {"NULL"});
  }
}

TEST(NormalizeTranspose, Refusals) {
  const char* function = "spk_normalize_transpose_permutation";
  const auto expect = [&](TransposeProblem problem, spk_status status, Fragments fragments) {
    ExpectFailure(Normalize(problem), status, function, fragments);
  };
  expect({0, {2}, {0}, {}, {}}, kInvalid, {"element_size", "0"});
  expect({4, {2, 3}, {0, 2}, {}, {}}, kInvalid, {"perm[1]", "2"});
  expect({4, {2, 3}, {1, 1}, {}, {}}, kInvalid, {"perm[1]", "1"});
  expect({4, {2, 3}, {SIZE_MAX, 0}, {}, {}}, kInvalid, {"perm[0]"});
  expect({4, {2, 3}, {}, {}, {}}, kInvalid, {"perm", "NULL"});
  expect({4, {kMaxSize / 2}, {0}, {}, {}}, kInvalid, {"PTRDIFF_MAX"});
  expect({4, {2}, {0}, {kMaxSize}, {}}, kInvalid, {"input_stride"});
  expect({4, {9}, {0}, {}, {kMaxSize / 8}}, kInvalid, {"output_stride"});
  expect({4, Shape(17, 1), Shape(17), {}, {}}, kUnsupported, {"17", "16"});
  size_t n = 0;
  for (int missing = 0; missing < 6; ++missing) {
    const auto result = [&](int i) { return i == missing ? nullptr : &n; };
    ExpectFailure(
        spk_normalize_transpose_permutation(0, 4, nullptr, nullptr, nullptr, nullptr, result(0),
                                            result(1), result(2), result(3), result(4), result(5)),
        kInvalid, function, {"NULL"});
  }
}

TEST(NormalizeReduction, Refusals) {
  const char* function = "spk_normalize_reduction";
  const auto expect = [&](ReductionProblem problem, spk_status status, Fragments fragments) {
    ExpectFailure(Normalize(problem), status, function, fragments);
  };
  expect({{2, 3}, {0, 2}}, kInvalid, {"reduction_axes[1]", "2"});
  expect({{2, 3}, {SIZE_MAX}}, kInvalid, {"reduction_axes[0]"});
  expect({{kMaxSize, 3}, {}}, kInvalid, {"PTRDIFF_MAX"});
  expect({Shape(17, 1), {}}, kUnsupported, {"17", "16"});
  size_t one = 1;
  size_t axis = 0;
  for (int missing = 0; missing < 4; ++missing) {
    const auto argument = [&](int i) { return i == missing ? nullptr : i == 1 ? &axis : &one; };
    ExpectFailure(spk_normalize_reduction(argument(0), argument(1), argument(2), argument(3)),
                  kInvalid, function, {"NULL"});
  }
}

}  // namespace
}  // namespace spk::test
