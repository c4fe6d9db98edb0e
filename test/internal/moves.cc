#include "test/internal/moves.h"

#include <algorithm>
#include <cstring>

namespace spk::test {
namespace {

ptrdiff_t RandomSourceStride(Random& random, size_t bytes) {
  return random.OneIn(8) ? random.Signed(-2, 2) : RandomStride(random, bytes);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, MoveKernelTest, testing::ValuesIn(ChainFrom(ThisCpu().move)),
                         MoveKernelTest::NameOf);

void Moves::Copy(ptrdiff_t source, ptrdiff_t target, size_t bytes) {
  copies_.push_back({source, target, bytes});
  source_.Add(source, bytes);
  target_.Add(target, bytes);
}

void Moves::Set(ptrdiff_t target, uint8_t value) {
  constants_.push_back({target, value});
  target_.Add(target, 1);
}

void Moves::MayWrite(ptrdiff_t target, size_t bytes) {
  spills_.push_back({0, target, bytes});
  target_.Add(target, bytes);
}

std::string Moves::Check(Random& random,
                         const std::function<void(const uint8_t*, uint8_t*)>& kernel,
                         const std::function<std::string()>& arguments) const {
  const Operand source(random, source_);
  const Operand target(random, target_, target_alignment_);
  const std::vector<uint8_t> input = source.Read();
  std::vector<uint8_t> expected = target.Read();
  kernel(source.at(0), target.at(0));
  FinishStreaming();

  const auto expected_at = [&](ptrdiff_t offset) { return &expected[offset - target_.low]; };
  for (const Run& run : spills_) {
    std::memcpy(expected_at(run.target), target.at(run.target), run.bytes);
  }
  for (const Run& run : copies_) {
    std::memcpy(expected_at(run.target), source.at(run.source), run.bytes);
  }
  for (const Constant& constant : constants_) *expected_at(constant.target) = constant.value;

  if (source.Read() != input) return "wrote to the source:" + arguments();
  if (!target.CanariesIntact()) return "wrote outside the target:" + arguments();
  if (target.Read() == expected) return "";
  const uint8_t* wrong =
      std::mismatch(expected.begin(), expected.end(), target.at(target_.low)).second;
  return "wrong byte at " + std::to_string(wrong - target.at(0)) + ":" + arguments();
}

void Loops::ForEach(const std::function<void(ptrdiff_t, ptrdiff_t)>& visit) const {
  for (ptrdiff_t o = 0; o < Signed(outer.count); ++o) {
    for (ptrdiff_t i = 0; i < Signed(inner.count); ++i) {
      visit(o * outer.source + i * inner.source, o * outer.target + i * inner.target);
    }
  }
}

std::string Loops::ToString() const {
  return Named({{"inner", inner.count}, {"source", inner.source}, {"target", inner.target}}) +
         Named({{"outer", outer.count}, {"source", outer.source}, {"target", outer.target}});
}

Loop RandomOuterLoop(Random& random, size_t count, const Loop& inner, size_t source_bytes,
                     size_t target_bytes) {
  const auto run = [&](size_t bytes, ptrdiff_t stride) {
    return Reach().Add(0, bytes).Repeat(inner.count, stride).size();
  };
  return {count, RandomSourceStride(random, run(source_bytes, inner.source)),
          RandomStride(random, run(target_bytes, inner.target))};
}

Loops RandomLoops(Random& random, size_t source_bytes, size_t target_bytes) {
  const Loop near = {RandomCount(random, 1, 40), RandomSourceStride(random, source_bytes),
                     RandomStride(random, target_bytes)};
  const Loop far = RandomOuterLoop(random, random.Between(1, 5), near, source_bytes, target_bytes);
  return random.OneIn(4) ? Loops{far, near} : Loops{near, far};
}

std::string Named(std::initializer_list<std::pair<const char*, int64_t>> values) {
  std::string text;
  for (const auto& [name, value] : values) {
    text.append(" ").append(name).append("=").append(std::to_string(value));
  }
  return text;
}

}  // namespace spk::test
