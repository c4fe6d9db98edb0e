// SPK_FLAG_BORDERS_ONLY: a pad of an output that already holds its input.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "test/api/expectations.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

Case BordersOf(const Case& pad) { return pad.WithFlags(pad.flags | SPK_FLAG_BORDERS_ONLY); }

TEST(BordersOnly, CompleteThePad) {
  Random random(VariedSeed(1));
  for (size_t left = ScaledByEffort(1500); left > 0 && !HasFailure();) {
    const Case pad = RandomCase(random, Kind::kPad, size_t{64} << random.Below(13));
    const auto crops = [](const Ints& pads) {
      return std::any_of(pads.begin(), pads.end(), [](int64_t width) { return width < 0; });
    };
    if (pad.input_view || crops(pad.before) || crops(pad.after)) continue;
    --left;
    const Tensors inputs = RandomInputs(pad, left);
    Case body_alone = pad.WithValue(Bytes(pad.element_size, GuardedBuffer::kCanary));
    body_alone.mode = spk_pad_constant;
    const Bytes before = reference::Move(body_alone, inputs, 0)[0];
    const GuardedBuffer output(before.size(), random.Pick({Guard::kStart, Guard::kEnd}));
    std::copy(before.begin(), before.end(), output.data());

    const Operator op(BordersOf(pad));
    ASSERT_EQ(Reshape(op.get(), pad), kSuccess) << spk_get_error_message();
    ASSERT_EQ(spk_setup_operator(op.get(), nullptr, output.data()), kSuccess);
    ASSERT_EQ(OnShuffledTasks(3)(op.get()), kSuccess);
    EXPECT_EQ(CheckOutputs(pad, inputs, {Bytes(output.data(), output.data() + output.size())}), "");
    EXPECT_TRUE(output.CanariesIntact());
  }
}

TEST(BordersOnly, DoNotWriteTheBody) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* memory =
      mmap(nullptr, 12 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  // A page of body, between borders of several periods.
  uint8_t* body = static_cast<uint8_t*>(memory) + 6 * page;
  std::fill_n(body, page, 7);
  ASSERT_EQ(mprotect(body, page, PROT_READ), 0);
  for (const spk_pad_mode mode :
       {spk_pad_constant, spk_pad_reflect, spk_pad_symmetric, spk_pad_edge, spk_pad_wrap}) {
    for (const size_t border : {size_t{1}, 5 * page}) {
      const auto width = static_cast<int64_t>(border);
      const Case c = BordersOf(Pad(mode, {page}, {width}, {width})
                                   .WithElementSize(1)
                                   .WithValue({7})
                                   .WithFlags(SPK_FLAG_UNBOUNDED_MIRROR));
      const Operator op(c);
      ASSERT_EQ(Reshape(op.get(), c), kSuccess);
      void* output = body - border;
      body[-width] = body[page + border - 1] = 0;
      ASSERT_EQ(spk_apply_operator(op.get(), nullptr, &output, nullptr), kSuccess);
      EXPECT_EQ(body[-width] + body[page + border - 1], 14);
    }
  }
  munmap(memory, 12 * page);
}

TEST(BordersOnly, RefuseCropsViewsAndAnInput) {
  const Case c = BordersOf(Pad(spk_pad_edge, {4}, {1}, {1}));
  const Operator op(c);
  ExpectFailure(Reshape(op.get(), Pad(spk_pad_edge, {4}, {1}, {-1})), kInvalid, "spk_reshape_pad",
                {"after[0]", "-1", "BORDERS_ONLY"});
  ExpectFailure(Reshape(op.get(), c.WithInputView(View({4}, {1}, 0, 4))), kInvalid,
                "spk_reshape_pad_view", {"view", "BORDERS_ONLY"});
  ASSERT_EQ(Reshape(op.get(), c), kSuccess);
  float data[10] = {};
  ExpectFailure(spk_setup_operator(op.get(), data, data + 4), kInvalid, "spk_setup_operator",
                {"input", "NULL", "BORDERS_ONLY"});
}

}  // namespace
}  // namespace spk::test
