// The bits of a result depend neither on the threads nor on their floating-point modes.
#include <cfenv>
#include <cfloat>

#include "test/api/expectations.h"
#include "test/support/numbers.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"
#include "test/support/random_values.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace spk::test {
namespace {

// The control register, without the flags that record exceptions.
#if defined(__SSE__)
constexpr uintptr_t kFlushToZero = 0x8040;
uintptr_t ReadMode() { return _mm_getcsr() & ~0x3FU; }
void WriteMode(uintptr_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr uintptr_t kFlushToZero = 1 << 24 | 1 << 19;
uintptr_t ReadMode() {
  uintptr_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void WriteMode(uintptr_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#elif defined(__arm__)
constexpr uintptr_t kFlushToZero = 1 << 24;
uintptr_t ReadMode() {
  uintptr_t mode = 0;
  asm volatile("vmrs %0, fpscr" : "=r"(mode));
  return mode & 0x07FFFF00;
}
void WriteMode(uintptr_t mode) { asm volatile("vmsr fpscr, %0" : : "r"(mode)); }
#else
#error "Add this architecture's floating-point control register"
#endif

// Calls `work` in another mode, and expects it to leave that mode as it was.
void InMode(int rounding, bool flush, const std::function<void()>& work) {
  const uintptr_t original = ReadMode();
  std::fesetround(rounding);
  if (flush) WriteMode(ReadMode() | kFlushToZero);
  const uintptr_t changed = ReadMode();
  work();
  const uintptr_t after = ReadMode();
  std::fesetround(FE_TONEAREST);
  WriteMode(original);
  EXPECT_NE(changed, original);
  EXPECT_EQ(after, changed);
}

void ExpectSameBitsInEveryMode(const Case& c, const Tensors& inputs) {
  SCOPED_TRACE(ToString(c));
  const Tensors expected = OutputsFor(c, inputs);
  std::vector<Tensors> results;
  for (const auto& mode : {std::pair{FE_TONEAREST, true}, std::pair{FE_UPWARD, false},
                           std::pair{FE_DOWNWARD, true}, std::pair{FE_TOWARDZERO, false}}) {
    // Create and reshape may compute with floats too, so they are in the mode as well.
    InMode(mode.first, mode.second, [&] {
      results.push_back(OutputsFor(c, inputs));
      results.push_back(OutputsFor(c, inputs, OnShuffledTasks(2)));
    });
    const Launcher on_workers_in_mode = OnExecutor(3, [&](size_t count, const Task& task) {
      for (size_t i = 0; i < count; ++i) InMode(mode.first, mode.second, [&] { task(i); });
    });
    results.push_back(OutputsFor(c, inputs, on_workers_in_mode));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    // A convert's NaNs may have other payloads.
    if (results[i] != expected && c.kind == Kind::kConvert && !testing::Test::HasFailure()) {
      EXPECT_EQ(CheckOutputs(c, inputs, results[i]), "") << "run " << i;
    } else {
      EXPECT_TRUE(results[i] == expected) << "run " << i;
    }
  }
}

TEST(Reproducibility, AnyNumberOfThreadsGivesTheSameBits) {
  Random random(VariedSeed(1));
  for (size_t i = ScaledByEffort(80); i > 0; --i) {
    const Case c = RandomCase(random, Kind::kReduce, random.Between(200000, 1000000));
    const Tensors inputs = RandomInputs(c, i);
    const Tensors expected = OutputsFor(c, inputs);
    for (const size_t threads : {0, 2, 3, 8, 1000}) {
      ASSERT_TRUE(OutputsFor(c, inputs, OnShuffledTasks(threads)) == expected)
          << ToString(c) << " on " << threads << " threads";
    }
  }
}

TEST(Reproducibility, PoolsAgreeOnDenormalsWhenTheCallerFlushesThem) {
  const Bytes input =
      Repeat(EncodeFloats(spk_datatype_f32, {0x1p-149, 0x1.8p-130, 0x1.234p-135}), 100000);
  for (const size_t threads : {1, 2, 3, 8}) {
    const Launcher pool = OnPool(threads);
    for (const Case& c : {Reduce(spk_reduce_sum, spk_datatype_f32, {300000}, {0}),
                          Reduce(spk_reduce_sum, spk_datatype_f32, {300, 1000}, {0})}) {
      const Tensors expected = OutputsFor(c, {input});
      InMode(FE_TONEAREST, true, [&] { EXPECT_TRUE(OutputsFor(c, {input}, pool) == expected); });
    }
  }
}

TEST(Reproducibility, DenormalsCountInEveryMode) {
#ifdef __arm__
  const bool may_flush = std::string(spk_get_isa()) == "neon";
#else
  const bool may_flush = false;
#endif
  for (const auto& [type, tiny] :
       {std::pair{spk_datatype_f32, 0x1p-149}, std::pair{spk_datatype_f16, 0x1p-24},
        std::pair{spk_datatype_bf16, 0x1p-133}, std::pair{spk_datatype_f64, 0x1p-1074}}) {
    const Tensors inputs = {Repeat(EncodeFloats(type, {tiny, 3 * tiny}), 512)};
    for (const spk_reduction reduction : {spk_reduce_sum, spk_reduce_mean, spk_reduce_max}) {
      for (const int64_t axis : {0, 1}) {
        const Case c = Reduce(reduction, type, {16, 64}, {axis});
        if (!may_flush) {
          EXPECT_EQ(CheckOutputs(c, inputs, OutputsFor(c, inputs)), "");
        }
        ExpectSameBitsInEveryMode(c, inputs);
      }
    }
  }
}

TEST(Reproducibility, QuantizationScalesCountInEveryMode) {
  const Case c = Reduce(spk_reduce_sum, spk_datatype_i8, {256}, {});
  Ints values(256);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(i);
  const Tensors inputs = {EncodeIntegers(c.datatype, values)};
  // A ratio of 1/6 or 1/10 is inexact, and its last bit decides what looks like a tie.
  ExpectSameBitsInEveryMode(c.WithQuantization({0, 1}, {0, 6}), inputs);
  ExpectSameBitsInEveryMode(c.WithQuantization({0, 1}, {0, 10}), inputs);
  ExpectSameBitsInEveryMode(c.WithQuantization({0, FLT_MIN / 4}, {0, FLT_MIN / 2}), inputs);
}

TEST(Reproducibility, RandomCasesInEveryMode) {
  Random random(VariedSeed(2));
  for (size_t i = ScaledByEffort(150); i > 0 && !HasFailure(); --i) {
    const Case c = RandomCase(random, Kind::kReduce, size_t{64} << random.Below(14));
    ExpectSameBitsInEveryMode(c, RandomInputs(c, i));
  }
}

TEST(Reproducibility, EveryConversionInEveryMode) {
  Random random(VariedSeed(3));
  for (const spk_datatype from : kAllTypes) {
    const size_t count = OddNumbers().size();
    const Bytes odd =
        IsFloat(from) ? EncodeFloats(from, OddNumbers()) : RandomValues(from, count, random);
    for (const spk_datatype to : kAllTypes) {
      Case c = Convert(from, to, {count});
      if (IsScalable(from) && IsScalable(to)) ExpectSameBitsInEveryMode(c, {odd, {}, {}, {}, {}});
      c = WithRandomScaling(random, c);
      Tensors inputs = RandomInputs(c, random.Bits());
      inputs[0] = odd;
      ExpectSameBitsInEveryMode(c, inputs);
    }
  }
}

TEST(Reproducibility, RandomConvertsAndArgReductionsInEveryMode) {
  Random random(VariedSeed(4));
  for (size_t i = ScaledByEffort(100); i > 0 && !HasFailure(); --i) {
    const Case c = RandomCase(random, i % 3 == 0 ? Kind::kArgReduce : Kind::kConvert,
                              size_t{64} << random.Below(14));
    ExpectSameBitsInEveryMode(c, RandomInputs(c, i));
  }
}

TEST(Reproducibility, ArgReduceOrdersDenormalsInEveryMode) {
  for (const spk_datatype type : kFloatTypes) {
    // As bits, these are 0 and the least denormals.
    const Tensors inputs = {Repeat(EncodeIntegers(type, {1, 0, 2, 3, 1}), 256)};
    for (const spk_reduction reduction : {spk_reduce_max, spk_reduce_min}) {
      for (const Case& c :
           {ArgReduce(reduction, type, {20, 64}, 0), ArgReduce(reduction, type, {20, 64}, 1),
            ArgReduce(reduction, type, {320, 4}, 1)}) {
        ExpectRightFor(c, inputs);
        ExpectSameBitsInEveryMode(c, inputs);
      }
    }
  }
}

}  // namespace
}  // namespace spk::test
