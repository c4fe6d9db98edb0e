// Tries every kernel of gather and scatter, of every list that this CPU can run.
#include <algorithm>
#include <cstring>

#include "test/internal/moves.h"
#include "test/support/case.h"
#include "test/support/numbers.h"

namespace spk::test {
namespace {

using Words = std::vector<uint32_t>;

template <class T>
Operand Holding(Random& random, const std::vector<T>& values, size_t alignment = sizeof(T)) {
  Operand operand(random, values.size() * sizeof(T), alignment);
  std::memcpy(operand.at(0), values.data(), values.size() * sizeof(T));
  return operand;
}

uint32_t* WordsOf(const Operand& operand) { return reinterpret_cast<uint32_t*>(operand.at(0)); }

template <class T>
IndexPattern<T> PatternOf(const std::vector<uint64_t>& tuple) {
  IndexPattern<T> pattern;
  for (size_t i = 0; i < std::size(pattern.values); ++i)
    pattern.values[i] = static_cast<T>(tuple[i % tuple.size()]);
  return pattern;
}

// Whole tuples of indices in range, with many at the ends of it.
struct Tuples {
  Tuples(Random& random, const IndexKernel& kernel, uint64_t highest_extent)
      : extents(random.OneIn(2) ? 1 : RandomCount(random, 2, SPK_MAX_RANK - 2)) {
    for (uint64_t& extent : extents)
      extent = random.Pick<uint64_t>(
          {random.Between(1, 300), random.Bits() % highest_extent + 1, highest_extent});
    const size_t least = RandomCount(random, kernel.min_columns, 150);
    while (indices.size() < least) {
      for (const uint64_t extent : extents) {
        const uint64_t place = random.Pick<uint64_t>({0, extent - 1, random.Bits() % extent});
        indices.push_back(static_cast<int64_t>(random.OneIn(2) ? place : place - extent));
      }
    }
  }

  uint64_t ExtentAt(size_t i) const { return extents[i % extents.size()]; }
  std::string Fault(const char* what) const {
    return what + Named({{"count", indices.size()}, {"period", extents.size()}});
  }

  std::vector<uint64_t> extents;
  Ints indices;
};

template <class T>
std::string TryCheck(Random& random, const IndexKernel& kernel, spk_datatype type) {
  const uint64_t sign = uint64_t{1} << (8 * sizeof(T) - 1);
  Tuples tuples(random, kernel, sign / 2);
  const size_t count = tuples.indices.size();
  const auto at = random.Pick<size_t>({0, count - 1, random.Below(count)});
  const uint64_t extent = tuples.ExtentAt(at);
  const bool is_bad = random.OneIn(2);
  if (is_bad)
    tuples.indices[at] = static_cast<int64_t>(random.Pick({extent, ~extent, sign - 1, sign}));
  const Operand indices = Holding(random, EncodeIntegers(type, tuples.indices), sizeof(T));
  const IndexPattern<T> extents = PatternOf<T>(tuples.extents);
  if (kernel.run.check(indices.at(0), count, &extents, tuples.extents.size()) != is_bad) return "";
  return tuples.Fault(is_bad ? "a bad index passed" : "good indices failed");
}

std::string TryResolve(Random& random, const IndexKernel& kernel, spk_datatype type) {
  const Tuples tuples(random, kernel, uint64_t{1} << 31);
  const size_t count = tuples.indices.size();
  std::vector<uint64_t> strides(tuples.extents.size());
  for (uint64_t& stride : strides) stride = random.Bits() >> random.Between(32, 63);
  const Resolving how = {strides.size(), PatternOf<uint32_t>(tuples.extents),
                         PatternOf<uint32_t>(strides)};
  const Operand indices = Holding(random, EncodeIntegers(type, tuples.indices), SizeOf(type));
  const Operand offsets(random, count * sizeof(uint32_t), sizeof(uint32_t));
  const Operand any_bases(random, count * sizeof(uint32_t), sizeof(uint32_t));
  const uint32_t* bases = random.OneIn(2) ? WordsOf(any_bases) : nullptr;
  kernel.run.resolve(indices.at(0), WordsOf(offsets), count, how, bases);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t place =
        static_cast<uint64_t>(tuples.indices[i]) + (tuples.indices[i] < 0 ? tuples.ExtentAt(i) : 0);
    const uint64_t offset = place * strides[i % strides.size()] + (bases != nullptr ? bases[i] : 0);
    if (WordsOf(offsets)[i] != static_cast<uint32_t>(offset)) return tuples.Fault("a wrong offset");
  }
  return offsets.CanariesIntact() ? "" : tuples.Fault("a stray write");
}

std::string TryRunLength(Random& random, const IndexKernel& kernel) {
  Words offsets(RandomCount(random, kernel.min_columns, 100));
  const size_t length = random.OneIn(4) ? offsets.size() : random.Between(1, offsets.size());
  auto next = static_cast<uint32_t>(random.Bits() >> 33);
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (i == length || (i > length && random.OneIn(8)))
      next += random.Pick<uint32_t>({1, UINT32_MAX, 1 << 8, 1 << 24});
    offsets[i] = next++;
  }
  const size_t got = kernel.run.run_length(WordsOf(Holding(random, offsets)), offsets.size());
  return got == length ? "" : Named({{"got", got}, {"length", length}, {"count", offsets.size()}});
}

std::string TryMove(Random& random, const IndexKernel& kernel, bool scatters, bool is_short) {
  IndexedRows work = {};
  const size_t unit = is_short
                          ? random.Between(1, kShortUnitBytes)
                          : RandomCount(random, kShortUnitBytes + 1, random.OneIn(8) ? 4000 : 300);
  work.unit = work.widened_unit = unit;
  if (is_short && !scatters && unit > 2 && random.OneIn(2)) work.widened_unit = unit <= 4 ? 4 : 8;
  const size_t excess = work.widened_unit - unit;
  work.count = RandomCount(random, kernel.min_columns, is_short ? 100 : 10);
  const size_t units = RandomCount(random, 1, 2 * work.count);
  const ptrdiff_t dense_stride = RandomStride(random, work.count * unit + excess);
  const ptrdiff_t tensor_stride = RandomStride(random, units * unit);
  work.rows = {RandomCount(random, 1, 4), scatters ? dense_stride : tensor_stride,
               scatters ? tensor_stride : dense_stride};
  work.is_far = random.OneIn(2);
  work.tensor_step = is_short && random.OneIn(2) ? random.Between(1, 40) : 0;
  work.ahead = static_cast<ptrdiff_t>(random.Signed(-5000, 5000));
  // Those past the count stay random.
  const Operand offsets(random, (work.count + kOffsetsAhead) * sizeof(uint32_t), sizeof(uint32_t));
  std::generate_n(WordsOf(offsets), work.count,
                  [&] { return static_cast<uint32_t>(random.Below(units)); });
  work.offsets = WordsOf(offsets);

  Moves moves;
  for (size_t row = 0; row < work.rows.count; ++row) {
    for (size_t i = 0; i < work.count; ++i) {
      const ptrdiff_t dense = Signed(row) * dense_stride + Signed(i * unit);
      const ptrdiff_t indexed = Signed(row) * tensor_stride + Signed(work.offsets[i] * unit);
      moves.Copy(scatters ? dense : indexed, scatters ? indexed : dense, unit);
      if (excess == 0) continue;
      moves.MayRead(indexed, work.widened_unit);
      if (i + 1 == work.count) moves.MayWrite(dense + Signed(unit), excess);
    }
  }
  return moves.Check(
      random,
      [&](const uint8_t* source, uint8_t* target) { kernel.run.move(source, target, work); },
      [&] {
        return Named(
            {{"unit", unit}, {"excess", excess}, {"count", work.count}, {"rows", work.rows.count}});
      });
}

std::string TryLookUp(Random& random, const IndexKernel& kernel, size_t unit) {
  Words offsets(RandomCount(random, kernel.min_columns, 200));
  const auto base = static_cast<uint32_t>(random.Bits() >> random.Between(33, 63));
  Moves moves;
  moves.MayRead(0, kLookUpUnits * unit);
  for (size_t i = 0; i < offsets.size(); ++i) {
    const size_t place = random.Below(kLookUpUnits);
    offsets[i] = base + static_cast<uint32_t>(place);
    moves.Copy(Signed(place * unit), Signed(i * unit), unit);
  }
  const Operand held = Holding(random, offsets);
  return moves.Check(
      random,
      [&](const uint8_t* table, uint8_t* target) {
        kernel.run.look_up(table, target, WordsOf(held), offsets.size(), base, 4096);
      },
      [&] {
        return Named({{"count", offsets.size()}, {"base", base}});
      });
}

// Without a default, so that a new role does not compile until it has a trial.
std::string TryKernel(Random& random, const IndexKernel& kernel) {
  switch (static_cast<IndexRole>(kernel.key)) {
    case IndexRole::kCheck32:
      return TryCheck<uint32_t>(random, kernel, spk_datatype_i32);
    case IndexRole::kCheck64:
      return TryCheck<uint64_t>(random, kernel, spk_datatype_i64);
    case IndexRole::kResolve32:
      return TryResolve(random, kernel, spk_datatype_i32);
    case IndexRole::kResolve64:
      return TryResolve(random, kernel, spk_datatype_i64);
    case IndexRole::kRunLength:
      return TryRunLength(random, kernel);
    case IndexRole::kGatherShort:
      return TryMove(random, kernel, false, true);
    case IndexRole::kScatterShort:
      return TryMove(random, kernel, true, true);
    case IndexRole::kGather:
      return TryMove(random, kernel, false, false);
    case IndexRole::kScatter:
      return TryMove(random, kernel, true, false);
    case IndexRole::kLookUp1:
      return TryLookUp(random, kernel, 1);
    case IndexRole::kLookUp4:
      return TryLookUp(random, kernel, 4);
    case IndexRole::kCount:
      break;
  }
  return "it has no role";
}

using IndexKernelTest = ListTest<IndexKernels>;

INSTANTIATE_TEST_SUITE_P(, IndexKernelTest,
                         testing::ValuesIn(ChainFrom(&IndexKernelsFor(ThisCpu().isa))),
                         IndexKernelTest::NameOf);

TEST_P(IndexKernelTest, EachKernelKeepsItsContract) {
  ASSERT_NE(list().begin, list().end);
  for (const IndexKernel* kernel = list().begin; kernel != list().end; ++kernel) {
    Try(kernel->name + Named({{"role", kernel->key}}), 1000,
        [&](Random& random) { return TryKernel(random, *kernel); });
  }
}

}  // namespace
}  // namespace spk::test
