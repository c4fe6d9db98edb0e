// Each recipe against naive loops.
#include <algorithm>

#include "test/docs/snippet_fixture.h"

namespace spk::docs {
namespace {

class IndexingPage : public SnippetTest {
 protected:
  void CreateGather(size_t element_size, spk_datatype index_type) {
    ASSERT_OK(spk_create_gather(element_size, spk_indexing_axis, index_type, 0, &op_));
  }

  void CreateArgMax() {
    ASSERT_OK(
        spk_create_arg_reduce(spk_reduce_max, spk_datatype_f32, spk_datatype_i32, 0, &second_op_));
  }
};

// Iota of [height, width, channels], resized by taking the pixel at the floor of each position.
Values NearestOfIota(size_t height, size_t width, size_t channels, size_t new_height,
                     size_t new_width) {
  Values values;
  for (size_t y = 0; y < new_height; ++y) {
    for (size_t x = 0; x < new_width; ++x) {
      const size_t pixel = y * height / new_height * width + x * width / new_width;
      for (size_t c = 0; c < channels; ++c) {
        values.push_back(static_cast<int32_t>(pixel * channels + c));
      }
    }
  }
  return values;
}

TEST_F(IndexingPage, LookUpEmbeddings) {
  constexpr size_t kVocabulary = 50, kDepth = 12;
  const std::vector<float> table = Noise<float>(kVocabulary * kDepth, -1, 1);
  Values ids = {7, 49, 0, 7};
  std::vector<float> expected;
  for (const int32_t id : ids) {
    expected.insert(expected.end(), table.begin() + id * kDepth, table.begin() + (id + 1) * kDepth);
  }
  std::vector<float> rows(expected.size());
  CreateGather(sizeof(float), spk_datatype_i32);
  ASSERT_OK(LookUpEmbeddings(op_, table.data(), kVocabulary, kDepth, ids.data(), 4, rows.data()));
  EXPECT_EQ(rows, expected);

  ids = {1, 2, 50, 3};
  EXPECT_EQ(LookUpEmbeddings(op_, table.data(), kVocabulary, kDepth, ids.data(), 4, rows.data()),
            spk_status_invalid_parameter);
  EXPECT_EQ(rows, expected);
}

TEST_F(IndexingPage, UpdateCache) {
  constexpr size_t kBatch = 2, kHeads = 3, kCapacity = 7, kDepth = 4, kTokens = 2;
  const int32_t positions[kBatch * kTokens] = {1, 2, 6, 0};
  const Values keys = Iota(kBatch * kHeads * kTokens * kDepth);
  Values cache(kBatch * kHeads * kCapacity * kDepth, -1);
  Values expected = cache;
  for (size_t i = 0; i < keys.size(); ++i) {
    const size_t token = i / kDepth % kTokens;
    const size_t head = i / kDepth / kTokens;
    const size_t position = positions[head / kHeads * kTokens + token];
    expected[(head * kCapacity + position) * kDepth + i % kDepth] = keys[i];
  }
  ASSERT_OK(spk_create_scatter(kElementSize, spk_indexing_axis, spk_datatype_i32, 0, &op_));
  ASSERT_OK(UpdateCache(op_, keys.data(), positions, kTokens,
                        Sizes({kBatch, kHeads, kCapacity, kDepth}), cache.data()));
  EXPECT_EQ(cache, expected);
}

TEST_F(IndexingPage, NextToken) {
  constexpr size_t kVocabulary = 1000;
  const std::vector<float> logits = Noise<float>(3 * kVocabulary, -9, 9);
  const auto last = logits.end() - kVocabulary;
  int32_t token = -1;
  CreateArgMax();
  ASSERT_OK(NextToken(second_op_, logits.data(), 3, kVocabulary, &token));
  EXPECT_EQ(token, std::max_element(last, logits.end()) - last);
}

TEST_F(IndexingPage, PaintMask) {
  constexpr size_t kClasses = 21, kPixels = 45;
  const std::vector<float> scores = Noise<float>(kClasses * kPixels, -9, 9);
  const std::vector<uint8_t> palette = Noise<uint8_t>(kClasses * 3, 0, 255);
  CreateArgMax();
  CreateGather(3, spk_datatype_i32);
  for (const spk_layout layout : {spk_layout_nchw, spk_layout_nhwc}) {
    Values expected_mask;
    std::vector<uint8_t> expected_rgb;
    for (size_t pixel = 0; pixel < kPixels; ++pixel) {
      const auto score = [&](size_t c) {
        return scores[layout == spk_layout_nchw ? c * kPixels + pixel : pixel * kClasses + c];
      };
      size_t best = 0;
      for (size_t c = 1; c < kClasses; ++c) {
        best = score(c) > score(best) ? c : best;
      }
      expected_mask.push_back(static_cast<int32_t>(best));
      expected_rgb.insert(expected_rgb.end(), &palette[best * 3], &palette[best * 3] + 3);
    }
    Values mask(kPixels);
    std::vector<uint8_t> rgb(kPixels * 3);
    ASSERT_OK(PaintMask(second_op_, op_, scores.data(), layout, kClasses, kPixels, palette.data(),
                        mask.data(), rgb.data()));
    EXPECT_EQ(mask, expected_mask);
    EXPECT_EQ(rgb, expected_rgb);
  }
}

TEST_F(IndexingPage, Upsample) {
  ASSERT_OK(spk_create_broadcast(kElementSize, 0, &op_));
  ASSERT_OK(Upsample(op_, 4, 5, 2, 3));
  EXPECT_EQ(RunOnIota(40), NearestOfIota(4, 5, 2, 12, 15));
}

TEST_F(IndexingPage, ResizeAxis) {
  Values shorter(4 * 5 * 2);
  Values resized(4 * 13 * 2);
  int64_t sources[13];
  CreateGather(kElementSize, spk_datatype_i64);
  ASSERT_OK(ResizeAxis(op_, Iota(70).data(), 3, Sizes({7, 5, 2}), 0, 4, sources, shorter.data()));
  ASSERT_OK(ResizeAxis(op_, shorter.data(), 3, Sizes({4, 5, 2}), 1, 13, sources, resized.data()));
  EXPECT_EQ(resized, NearestOfIota(7, 5, 2, 4, 13));
}

TEST_F(IndexingPage, Roll) {
  CreateGather(kElementSize, spk_datatype_i64);
  for (int shift = -11; shift <= 11; ++shift) {
    Values expected(30);
    for (int i = 0; i < 30; ++i) {
      expected[i / 15 * 15 + (i / 3 + shift + 15) % 5 * 3 + i % 3] = i;
    }
    Values rolled(30);
    int64_t sources[5];
    ASSERT_OK(Roll(op_, Iota(30).data(), 3, Sizes({2, 5, 3}), 1, shift, sources, rolled.data()));
    EXPECT_EQ(rolled, expected) << shift;
  }
}

}  // namespace
}  // namespace spk::docs
