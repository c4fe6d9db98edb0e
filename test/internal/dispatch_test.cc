// The kernel tests walk the chains of narrower tables, so no table may drop out of them.
#include "test/internal/harness.h"

namespace spk::test {
namespace {

template <class Table>
std::string NamesFrom(const Table* widest) {
  std::string names;
  for (const Table* table : ChainFrom(widest)) names.append(table->name).append(" ");
  return names;
}

TEST(Dispatch, ChainsHoldEveryNarrowerTable) {
  const std::map<Isa, std::pair<const char*, const char*>> chains = {
      {Isa::kPortable, {"portable ", "portable "}},
      {Isa::kSse41, {"sse41 portable ", "sse41 portable "}},
      {Isa::kAvx2, {"avx2 sse41 portable ", "avx2 sse41 portable "}},
      {Isa::kAvx512, {"avx512 avx2 sse41 portable ", "avx512 avx2 sse41 portable "}},
      {Isa::kAvx512Vbmi, {"avx512vbmi avx512 avx2 sse41 portable ", "avx512 avx2 sse41 portable "}},
      {Isa::kNeon, {"neon portable ", "neon portable "}},
      {Isa::kNeonFp16, {"neon portable ", "neonfp16 neon portable "}}};
  const Cpu& cpu = ThisCpu();
  EXPECT_EQ(NamesFrom(cpu.move), chains.at(cpu.isa).first);
  EXPECT_EQ(NamesFrom(&ReduceKernelsFor(cpu.isa)), chains.at(cpu.isa).second);
}

}  // namespace
}  // namespace spk::test
