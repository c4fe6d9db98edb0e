// Every f16 and bf16 value into f32, and every rounding boundary on the way back.
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ios>
#include <set>

#include "test/internal/harness.h"
#include "test/support/numbers.h"

namespace spk::test {
namespace {

struct Format {
  Storage storage;
  spk_datatype type;
  uint16_t infinity;
  double past_largest;  // what infinity's bits would mean as a number
};

constexpr Format kHalf = {kF16, spk_datatype_f16, 0x7C00, 0x1p16};
constexpr Format kBrainFloat = {kBf16, spk_datatype_bf16, 0x7F80, 0x1p128};
constexpr uint16_t kSign = 0x8000;
constexpr size_t kPatterns = 1 << 16;
constexpr size_t kSlackFloats = kAccumulatorSlack / sizeof(float);

template <class T>
uint8_t* BytesOf(std::vector<T>& values) {
  return reinterpret_cast<uint8_t*>(values.data());
}

double ValueOf(const Format& format, uint16_t bits) {
  return LoadFloat(format.type, reinterpret_cast<const uint8_t*>(&bits), 0);
}

bool AreSame(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// The sum of one row is that row.
void CheckWidening(const Format& format, const ReduceKernel& sum) {
  std::vector<uint16_t> patterns(kPatterns);
  for (size_t i = 0; i < kPatterns; ++i) patterns[i] = static_cast<uint16_t>(i);
  std::vector<float> sums(kPatterns + kSlackFloats);
  sum.accumulate(BytesOf(patterns), BytesOf(sums), {kPatterns, 1, 0, 1, 0, 0, UINT64_MAX, true});
  for (const uint16_t bits : patterns) {
    ASSERT_TRUE(AreSame(sums[bits], ValueOf(format, bits)))
        << std::hex << bits << " became " << std::hexfloat << sums[bits];
  }
}

struct Rounding {
  float value;
  uint16_t expected;
  bool is_tie;
};

std::vector<Rounding> RoundingsOf(const Format& format) {
  std::vector<Rounding> roundings;
  const auto add = [&](float value, int expected, bool is_tie = false) {
    roundings.push_back({value, static_cast<uint16_t>(expected), is_tie});
    roundings.push_back({-value, static_cast<uint16_t>(expected | kSign), is_tie});
  };
  for (uint16_t bits = 0; bits < format.infinity; ++bits) {
    const double low = ValueOf(format, bits);
    const double high =
        bits + 1 < format.infinity ? ValueOf(format, bits + 1) : format.past_largest;
    const auto tie = static_cast<float>((low + high) / 2);
    add(static_cast<float>(low), bits);
    add(std::nextafter(tie, 0.0F), bits);
    add(tie, bits + bits % 2, true);
    add(std::nextafter(tie, INFINITY), bits + 1);
  }
  add(FLT_TRUE_MIN, 0);
  add(FLT_MAX, format.infinity);
  add(INFINITY, format.infinity);
  // Cutting the first NaN would give infinity, and rounding the last would carry into the sign.
  for (const uint32_t bits : {0x7F800001, 0x7FC00000, 0x7FFFFFFF}) {
    float nan = 0;
    std::memcpy(&nan, &bits, sizeof(nan));
    add(nan, format.infinity + 1);
  }
  return roundings;
}

void CheckNarrowing(const Format& format, const ReduceKernel& sum, bool has_loose_ties) {
  const std::vector<Rounding> roundings = RoundingsOf(format);
  std::vector<float> sums(roundings.size() + kSlackFloats);
  for (size_t i = 0; i < roundings.size(); ++i) sums[i] = roundings[i].value;
  std::vector<uint16_t> outputs(roundings.size());
  Finishing finishing = {};
  finishing.count = 1;
  sum.finish(BytesOf(sums), BytesOf(outputs), outputs.size(), finishing);
  for (size_t i = 0; i < roundings.size(); ++i) {
    const auto [value, expected, is_tie] = roundings[i];
    if (has_loose_ties && is_tie && outputs[i] == expected + 1) continue;
    ASSERT_TRUE(std::isnan(value) ? std::isnan(ValueOf(format, outputs[i]))
                                  : outputs[i] == expected)
        << std::hexfloat << value << " became " << std::hex << outputs[i] << ", not " << expected;
  }
}

// Of each list that converts the format itself.
std::set<const ReduceKernel*> SumsOf(const Format& format) {
  std::set<const ReduceKernel*> sums;
  for (const ReduceKernels* list : ChainFrom(&ReduceKernelsFor(ThisCpu().isa))) {
    sums.insert(Select(*list, ReduceKey(format.storage, kSum, ReduceRole::kColumns)));
  }
  sums.erase(nullptr);  // a list that a wider one always hides may have none
  EXPECT_FALSE(sums.empty());
  return sums;
}

TEST(Conversion, Half) {
  for (const ReduceKernel* sum : SumsOf(kHalf)) {
    SCOPED_TRACE(sum->isa);
    CheckWidening(kHalf, *sum);
    // Bochs rounds the ties of vcvtps2ph away from zero.
    CheckNarrowing(kHalf, *sum,
                   sum->isa != kPortableReduce.isa &&
                       std::getenv("STRIDEPACK_TEST_LOOSE_F16_TIES") != nullptr);
  }
}

TEST(Conversion, BrainFloat) {
  for (const ReduceKernel* sum : SumsOf(kBrainFloat)) {
    SCOPED_TRACE(sum->isa);
    CheckWidening(kBrainFloat, *sum);
    CheckNarrowing(kBrainFloat, *sum, false);
  }
}

}  // namespace
}  // namespace spk::test
