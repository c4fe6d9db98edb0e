// The lists, the selector and the tuning.
#include "test/internal/harness.h"

namespace spk::test {
namespace {

constexpr size_t kKiB = 1024;

template <class List>
std::string NamesFrom(const List* widest) {
  std::string names;
  for (const List* list : ChainFrom(widest)) names.append(list->isa).append(" ");
  return names;
}

// The kernel tests walk the chains of narrower lists, so no list may drop out of them.
TEST(Dispatch, ChainsHoldEveryNarrowerList) {
  struct Chains {
    const char* move;
    const char* reduce;
    const char* convert;
    const char* index;
    const char* arg_reduce;
  };
  constexpr const char* kPortable = "portable ";
  constexpr const char* kSse41 = "sse41 portable ";
  constexpr const char* kAvx2 = "avx2 sse41 portable ";
  constexpr const char* kAvx512 = "avx512 avx2 sse41 portable ";
  constexpr const char* kVbmi = "avx512vbmi avx512 avx2 sse41 portable ";
  constexpr const char* kNeon = "neon portable ";
  constexpr const char* kFp16 = "neonfp16 neon portable ";
  const std::map<Isa, Chains> all = {
      {Isa::kPortable, {kPortable, kPortable, kPortable, kPortable, kPortable}},
      {Isa::kSse41, {kSse41, kSse41, kSse41, kPortable, kPortable}},
      {Isa::kAvx2, {kAvx2, kAvx2, kAvx2, "avx2 portable ", "avx2 portable "}},
      {Isa::kAvx512, {kAvx512, kAvx512, kAvx512, "avx512 avx2 portable ", "avx512 avx2 portable "}},
      {Isa::kAvx512Vbmi,
       {kVbmi, kAvx512, kVbmi, "avx512vbmi avx512 avx2 portable ", "avx512 avx2 portable "}},
      {Isa::kNeon, {kNeon, kNeon, kNeon, kNeon, kNeon}},
      {Isa::kNeonFp16, {kNeon, kFp16, kFp16, kNeon, kNeon}}};
  const Cpu& cpu = ThisCpu();
  const Chains& chains = all.at(cpu.isa);
  EXPECT_EQ(NamesFrom(cpu.move), chains.move);
  EXPECT_EQ(NamesFrom(&ReduceKernelsFor(cpu.isa)), chains.reduce);
  EXPECT_EQ(NamesFrom(&ConvertKernelsFor(cpu.isa)), chains.convert);
  EXPECT_EQ(NamesFrom(&IndexKernelsFor(cpu.isa)), chains.index);
  EXPECT_EQ(NamesFrom(&ArgReduceKernelsFor(cpu.isa)), chains.arg_reduce);
}

TEST(Select, OffersAStrayKernelOnlyWhereThatIsAllowed) {
  const auto select = [](const Demand& demand) {
    return Select(kPortableMove, MoveKey(MoveRole::kTranspose, 1), demand);
  };
  EXPECT_STREQ(select({16, 16})->name, "tall squares");
  EXPECT_EQ(select({16, 15, false, true}), nullptr);
  EXPECT_STREQ(select({16, 15, true})->name, "narrow squares");
  EXPECT_STREQ(select({16, 8, true})->name, "half squares");
  EXPECT_EQ(select({15, 16, true, false}), nullptr);
  EXPECT_STREQ(select({15, 16, false, true})->name, "short squares");
}

TEST(Tuning, APhoneWithoutL3EndsAtItsL2) {
  const Tuning tuning = TuningFor({64 * kKiB, 4, 1024 * kKiB, 16});
  EXPECT_EQ(tuning.uncached_bytes, 1024 * kKiB);
  EXPECT_EQ(tuning.tile_bytes, 24 * kKiB);
  EXPECT_EQ(tuning.l1.RowsThatFit(16 * kKiB), 4U);
  EXPECT_EQ(tuning.l1.RowsThatFit(-4096), 16U);
}

TEST(Tuning, ManyThreadsEachGetAShareOfL3) {
  const auto share = [](size_t sharers) {
    return TuningFor({0, 0, 0, 0, 32 * kKiB * kKiB, sharers}).uncached_bytes / kKiB / kKiB;
  };
  EXPECT_EQ(share(2), 16U);
  EXPECT_EQ(share(16), 8U);
  EXPECT_EQ(share(64), 2U);
}

}  // namespace
}  // namespace spk::test
