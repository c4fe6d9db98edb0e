#ifndef STRIDEPACK_TEST_DOCS_SNIPPET_FIXTURE_H_
#define STRIDEPACK_TEST_DOCS_SNIPPET_FIXTURE_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <random>
#include <vector>

#include "test/docs/snippets.h"

#define ASSERT_OK(call) ASSERT_EQ((call), spk_status_success) << spk_get_error_message()

namespace spk::docs {

using Shape = std::vector<size_t>;
using Values = std::vector<int32_t>;

// An array that lives to the end of the statement.
inline const size_t* Sizes(std::initializer_list<size_t> values) { return values.begin(); }
inline const int64_t* Ints(std::initializer_list<int64_t> values) { return values.begin(); }

// 0, 1, 2, ...: an input whose every element is its own position.
inline Values Iota(size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// Numbers between `low` and `high` that are the same on each run.
template <typename T>
std::vector<T> Noise(size_t count, double low, double high) {
  std::minstd_rand engine(count);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<T> values(count);
  for (T& value : values) {
    value = static_cast<T>(distribution(engine));
  }
  return values;
}

// Owns the operators that a test hands to a snippet. Elements are int32_t.
class SnippetTest : public testing::Test {
 protected:
  static constexpr size_t kElementSize = sizeof(int32_t);

  ~SnippetTest() override {
    spk_delete_operator(op_);
    spk_delete_operator(second_op_);
  }

  Shape OutputShape(size_t index = 0) {
    Shape shape(SPK_MAX_RANK);
    size_t rank = 0;
    EXPECT_EQ(spk_get_output_shape(op_, index, &rank, shape.data()), spk_status_success);
    shape.resize(rank);
    return shape;
  }

  void RunInto(const void* input, void* output) {
    ASSERT_OK(spk_setup_operator(op_, input, output));
    ASSERT_OK(spk_run_operator(op_, nullptr));
  }

  // The dense output of the reshaped operator for the input Iota(input_count).
  Values RunOnIota(size_t input_count) {
    size_t count = 1;
    for (const size_t extent : OutputShape()) {
      count *= extent;
    }
    Values output(count, -1);
    RunInto(Iota(input_count).data(), output.data());
    return output;
  }

  spk_operator_t op_ = nullptr;
  spk_operator_t second_op_ = nullptr;
};

}  // namespace spk::docs

#endif  // STRIDEPACK_TEST_DOCS_SNIPPET_FIXTURE_H_
