// Each recipe against naive loops that follow the formulas on the page.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "test/docs/snippet_fixture.h"
#include "test/support/numbers.h"

namespace spk::docs {
namespace {

using ConvertPage = SnippetTest;

int8_t Quantize(float value, float scale, float zero_point) {
  return static_cast<int8_t>(std::clamp(std::rint(value / scale) + zero_point, -128.F, 127.F));
}

// A frame's pixels as rows of their byte offsets, which can be turned without any strides.
using Grid = std::vector<std::vector<size_t>>;

Grid TurnClockwise(const Grid& grid) {
  Grid turned(grid[0].size());
  for (auto row = grid.rbegin(); row != grid.rend(); ++row) {
    for (size_t x = 0; x < row->size(); ++x) {
      turned[x].push_back((*row)[x]);
    }
  }
  return turned;
}

class ConvertPageCamera : public SnippetTest,
                          public testing::WithParamInterface<std::tuple<int, bool, spk_layout>> {
 protected:
  static constexpr size_t kHeight = 30, kWidth = 41, kPitch = 176;
  static constexpr size_t kRows = 38, kColumns = 40;
  static constexpr int64_t kCrop[] = {9, 4, 21, 37};
  static constexpr float kMean[] = {0.485F, 0.456F, 0.406F};
  static constexpr float kStd[] = {0.229F, 0.224F, 0.225F};
  // Constants, so that no compiler fuses these products with the subtraction.
  static constexpr float kZeroPoints[] = {255 * kMean[0], 255 * kMean[1], 255 * kMean[2]};

  // The offset of each pixel that the network sees.
  Grid Picture() const {
    Grid grid(kCrop[2]);
    for (int64_t y = 0; y < kCrop[2]; ++y) {
      for (int64_t x = 0; x < kCrop[3]; ++x) {
        grid[y].push_back((kCrop[0] + y) * kPitch + (kCrop[1] + x) * 4);
      }
    }
    for (int i = 0; i < quarters_; ++i) {
      grid = TurnClockwise(grid);
    }
    if (mirror_) {
      for (auto& row : grid) {
        std::reverse(row.begin(), row.end());
      }
    }
    return grid;
  }

  template <typename T, typename Encode>
  std::vector<T> Expected(T fill, Encode encode) const {
    const Grid grid = Picture();
    const size_t top = (kRows - grid.size()) / 2;
    const size_t left = (kColumns - grid[0].size()) / 2;
    std::vector<T> tensor(3 * kRows * kColumns, fill);
    for (size_t y = 0; y < grid.size(); ++y) {
      for (size_t x = 0; x < grid[y].size(); ++x) {
        const size_t pixel = (top + y) * kColumns + left + x;
        for (size_t c = 0; c < 3; ++c) {
          const float byte = frame_[grid[y][x] + c];
          tensor[layout_ == spk_layout_nchw ? c * kRows * kColumns + pixel : pixel * 3 + c] =
              encode((byte - kZeroPoints[c]) * (1 / (255 * kStd[c])));
        }
      }
    }
    return tensor;
  }

  template <typename T>
  void Prepare(spk_datatype type, T fill, const spk_scaling* quantization, std::vector<T>* tensor) {
    tensor->assign(3 * kRows * kColumns, 99);
    ASSERT_OK(spk_create_convert(spk_datatype_u8, type, 0, &op_));
    ASSERT_OK(spk_create_pad(sizeof(T), spk_pad_constant, SPK_FLAG_BORDERS_ONLY, &second_op_));
    spk_view image;
    ASSERT_OK(ViewOfFrame(&image, kHeight, kWidth, kPitch, kCrop, quarters_, mirror_));
    const Shape shape =
        layout_ == spk_layout_nchw ? Shape{3, kRows, kColumns} : Shape{kRows, kColumns, 3};
    ASSERT_OK(PlanLetterbox(op_, second_op_, image, layout_, shape.data(), quantization != nullptr,
                            &fill));
    ASSERT_OK(
        PrepareFrame(op_, second_op_, frame_.data(), kMean, kStd, quantization, tensor->data()));
  }

  const int quarters_ = std::get<0>(GetParam());
  const bool mirror_ = std::get<1>(GetParam());
  const spk_layout layout_ = std::get<2>(GetParam());
  // The last row has no padding.
  const std::vector<uint8_t> frame_ = Noise<uint8_t>((kHeight - 1) * kPitch + kWidth * 4, 0, 255);
};

TEST_P(ConvertPageCamera, ToF32) {
  std::vector<float> tensor;
  Prepare(spk_datatype_f32, 0.5F, nullptr, &tensor);
  EXPECT_EQ(tensor, Expected(0.5F, [](float value) { return value; }));
}

TEST_P(ConvertPageCamera, ToInt8) {
  const float scale = 0.015F;
  const float zero_point = -14;
  const spk_scaling quantization = {&scale, &zero_point};
  std::vector<int8_t> tensor;
  Prepare<int8_t>(spk_datatype_i8, -14, &quantization, &tensor);
  EXPECT_EQ(tensor,
            Expected<int8_t>(-14, [&](float value) { return Quantize(value, scale, zero_point); }));
}

INSTANTIATE_TEST_SUITE_P(, ConvertPageCamera,
                         testing::Combine(testing::Range(0, 4), testing::Bool(),
                                          testing::Values(spk_layout_nchw, spk_layout_nhwc)));

TEST_F(ConvertPage, LetterboxRefusesAnImageThatIsTooLarge) {
  ASSERT_OK(spk_create_convert(spk_datatype_u8, spk_datatype_f32, 0, &op_));
  ASSERT_OK(spk_create_pad(sizeof(float), spk_pad_constant, SPK_FLAG_BORDERS_ONLY, &second_op_));
  spk_view image;
  ASSERT_OK(ViewOfFrame(&image, 5, 4, 16, Ints({0, 0, 5, 4}), 0, false));
  EXPECT_EQ(
      PlanLetterbox(op_, second_op_, image, spk_layout_nhwc, Sizes({4, 4, 3}), false, nullptr),
      spk_status_invalid_parameter);
}

TEST_F(ConvertPage, PlanesToPixels) {
  constexpr size_t kPixels = 7 * 19;
  std::vector<float> planes = Noise<float>(3 * kPixels, -0.2, 1.2);
  planes[0] = NAN;
  std::vector<uint8_t> rgba(4 * kPixels, 77);
  std::vector<uint8_t> expected = rgba;
  for (size_t i = 0; i < planes.size(); ++i) {
    const float value = std::isnan(planes[i]) ? 0 : std::rint(planes[i] * 255);
    expected[i % kPixels * 4 + i / kPixels] = static_cast<uint8_t>(std::clamp(value, 0.F, 255.F));
  }
  ASSERT_OK(spk_create_convert(spk_datatype_f32, spk_datatype_u8, 0, &op_));
  ASSERT_OK(PlanesToPixels(op_, 7, 19, planes.data(), rgba.data()));
  EXPECT_EQ(rgba, expected);
}

TEST_F(ConvertPage, ConcatWithScales) {
  constexpr size_t kOuter = 5, kInner = 6;
  const int64_t extents[] = {3, 0, 8};
  const float scales[] = {0.02F, 1, 0.11F, 0.07F};
  const float zero_points[] = {-128, 0, 9, -3};
  std::vector<std::vector<int8_t>> pieces;
  std::vector<const void*> inputs;
  std::vector<spk_scaling> scalings;
  for (size_t i = 0; i < 3; ++i) {
    inputs.push_back(
        pieces.emplace_back(Noise<int8_t>(kOuter * extents[i] * kInner, -128, 127)).data());
    scalings.push_back({&scales[i], &zero_points[i]});
  }
  std::vector<int8_t> expected;
  for (size_t outer = 0; outer < kOuter; ++outer) {
    for (size_t i = 0; i < 3; ++i) {
      const size_t length = extents[i] * kInner;
      for (size_t j = 0; j < length; ++j) {
        const float raw = pieces[i][outer * length + j];
        expected.push_back(Quantize((raw - zero_points[i]) * scales[i], scales[3], zero_points[3]));
      }
    }
  }
  std::vector<int8_t> output(expected.size());
  const spk_scaling output_scaling = {&scales[3], &zero_points[3]};
  ASSERT_OK(spk_create_convert(spk_datatype_i8, spk_datatype_i8, 0, &op_));
  ASSERT_OK(ConcatWithScales(op_, 3, inputs.data(), extents, scalings.data(),
                             Sizes({kOuter, 11, kInner}), &output_scaling, output.data()));
  EXPECT_EQ(output, expected);
}

class ConvertPageCache : public SnippetTest {
 protected:
  static constexpr size_t kHeads = 3, kCapacity = 9, kDepth = 20, kUsed = 4, kTokens = 2;
  static constexpr size_t kShape[] = {kHeads, kCapacity, kDepth};

  // A cache of ones, with encode(key, head) in the new tokens.
  template <typename T, typename Encode>
  std::vector<T> Expected(Encode encode) const {
    std::vector<T> cache(kHeads * kCapacity * kDepth, 1);
    for (size_t i = 0; i < keys_.size(); ++i) {
      const size_t head = i / kDepth % kHeads;
      const size_t token = kUsed + i / kDepth / kHeads;
      cache[(head * kCapacity + token) * kDepth + i % kDepth] = encode(keys_[i], head);
    }
    return cache;
  }

  const std::vector<float> keys_ = Noise<float>(kTokens * kHeads * kDepth, -4, 4);
};

TEST_F(ConvertPageCache, F16) {
  const auto expected = Expected<double>([](float key, size_t) { return key; });
  auto cache = test::EncodeFloats(spk_datatype_f16, std::vector<double>(expected.size(), 1));
  ASSERT_OK(spk_create_convert(spk_datatype_f32, spk_datatype_f16, 0, &op_));
  ASSERT_OK(AppendKeys(op_, keys_.data(), kTokens, nullptr, kShape, kUsed, cache.data()));
  EXPECT_EQ(cache, test::EncodeFloats(spk_datatype_f16, expected));
}

TEST_F(ConvertPageCache, Int8) {
  const float scales[kHeads] = {0.02F, 0.04F, 0.3F};
  const auto expected =
      Expected<int8_t>([&](float key, size_t head) { return Quantize(key, scales[head], 0); });
  std::vector<int8_t> cache(expected.size(), 1);
  ASSERT_OK(spk_create_convert(spk_datatype_f32, spk_datatype_i8, 0, &op_));
  ASSERT_OK(AppendKeys(op_, keys_.data(), kTokens, scales, kShape, kUsed, cache.data()));
  EXPECT_EQ(cache, expected);
}

}  // namespace
}  // namespace spk::docs
