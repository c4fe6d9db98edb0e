// Tries every kernel of argmax and argmin, of every list that this CPU can run.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/internal/moves.h"
#include "test/support/numbers.h"
#include "test/support/random_inputs.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

// Reads an unsigned number of `size` bytes.
uint64_t BitsAt(const uint8_t* bytes, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  return bits;
}

// A search of a matrix of one type, and its answer.
class Search {
 public:
  Search(Random& random, spk_datatype type, size_t rows, size_t columns, int64_t axis)
      : case_(ArgReduce(random.Pick({spk_reduce_max, spk_reduce_min}), type, {rows, columns}, axis)
                  .WithFlags(random.OneIn(2) ? SPK_FLAG_LAST_INDEX : 0)
                  .WithIndexType(spk_datatype_i64)),
        values_(RandomInputs(case_, random.Bits())[0]),
        answer_(reference::FindExtremes(case_, values_)) {}

  ArgOrder order() const {
    const spk_datatype type = case_.datatype;
    const uint64_t sign = uint64_t{1} << (8 * size() - 1);
    const bool is_min = case_.reduction == spk_reduce_min;
    const bool takes_last = case_.flags != 0;
    if (IsFloat(type))
      return {is_min ? sign : 0, BitsAt(EncodeFloats(type, {HUGE_VAL}).data(), size()), takes_last};
    return {(is_min ? UINT64_MAX : 0) ^ (Lowest(type) == 0 ? sign : 0),
            type == spk_datatype_bool ? 1U : 255U, takes_last};
  }

  size_t size() const { return case_.element_size; }
  const Bytes& values() const { return values_; }

  // The position of the best of all values.
  uint64_t Overall() const {
    Case flat = case_;
    flat.shape = {1, ElementCount(case_.shape)};
    flat.axis = 1;
    return BitsAt(reference::FindExtremes(flat, values_).data(), sizeof(int64_t));
  }

  std::string Check(const std::function<uint64_t(size_t)>& position_of) const {
    for (size_t i = 0; i < answer_.size() / sizeof(int64_t); ++i) {
      if (position_of(i) != BitsAt(&answer_[i * sizeof(int64_t)], sizeof(int64_t)))
        return Fault("result " + std::to_string(i) + " is wrong");
    }
    return "";
  }

  std::string Fault(const std::string& what) const { return what + " in " + ToString(case_); }

  Operand Dense(Random& random) const {
    Operand source(random, values_.size(), size());
    source.WriteRows(values_, values_.size(), 0);
    return source;
  }

 private:
  Case case_;
  Bytes values_;
  Bytes answer_;
};

std::string TryRows(Random& random, const ArgReduceKernel& kernel, spk_datatype type) {
  // A long row has several blocks.
  const size_t columns =
      RandomCount(random, kernel.min_columns, (random.OneIn(4) ? 100 : 8) * kernel.min_columns + 8);
  const size_t rows = RandomCount(random, 1, 4);
  const Search search(random, type, rows, columns, 1);
  const Operand results(random, rows * sizeof(ArgBest), alignof(ArgBest));
  auto* best = reinterpret_cast<ArgBest*>(results.at(0));
  const ArgOrder order = search.order();
  kernel.run.rows(search.Dense(random).at(0), rows, columns, order, best);
  if (!results.CanariesIntact()) return search.Fault("a stray write");
  // Planners merge the parts of a row by their keys.
  size_t winner = 0;
  for (size_t row = 1; row < rows; ++row) {
    if (best[row].key > best[winner].key || (best[row].key == best[winner].key && order.takes_last))
      winner = row;
  }
  if (winner != search.Overall() / columns) return search.Fault("the keys rank the rows wrongly");
  return search.Check([&](size_t row) { return best[row].position; });
}

// In two calls. For the last of equal keys they go through the rows backwards.
std::string TryColumns(Random& random, const ArgReduceKernel& kernel, spk_datatype type) {
  const size_t columns = RandomCount(random, kernel.min_columns, 3 * kernel.min_columns);
  const size_t rows = RandomCount(random, 1, random.OneIn(16) ? 255 : 12);
  const Search search(random, type, rows, columns, 0);
  const size_t size = search.size();
  const ptrdiff_t stride = RandomStride(random, columns * size, size);
  const Operand source(random, Reach().Add(0, columns * size).Repeat(rows, stride), size);
  source.WriteRows(search.values(), columns * size, stride);
  const Operand keys(random, columns * size, size);
  const Operand positions(random, columns * size, size);
  const ArgOrder order = search.order();
  const ptrdiff_t step = order.takes_last ? -1 : 1;
  for (size_t done = 0, count = random.Between(1, rows); done < rows;
       done += count, count = rows - done) {
    const size_t first = order.takes_last ? rows - 1 - done : done;
    const ArgColumns work = {columns,         count,     step * stride, 4096, keys.at(0),
                             positions.at(0), done == 0, first,         step};
    kernel.run.columns(source.at(Signed(first) * stride), work, order);
  }
  if (!keys.CanariesIntact() || !positions.CanariesIntact()) return search.Fault("a stray write");
  return search.Check([&](size_t i) { return BitsAt(positions.at(Signed(i * size)), size); });
}

std::string TryPixels(Random& random, const ArgReduceKernel& kernel, spk_datatype type,
                      size_t channels) {
  const size_t pixels = RandomCount(random, kernel.min_columns, 100);
  const Search search(random, type, pixels, channels, 1);
  const auto size = random.Pick<size_t>({4, 8});
  const Operand target(random, pixels * size, size);
  kernel.run.pixels(search.Dense(random).at(0), target.at(0), pixels, size, search.order());
  if (!target.CanariesIntact()) return search.Fault("a stray write");
  return search.Check([&](size_t i) { return BitsAt(target.at(Signed(i * size)), size); });
}

std::string TryWrite(Random& random, const ArgReduceKernel& kernel, size_t position_size,
                     size_t index_size) {
  const size_t columns = RandomCount(random, kernel.min_columns, 100);
  Moves moves(index_size);
  for (size_t i = 0; i < columns; ++i) {
    moves.Copy(Signed(i * position_size), Signed(i * index_size), position_size);
    for (size_t byte = position_size; byte < index_size; ++byte)
      moves.Set(Signed(i * index_size + byte), 0);
  }
  return moves.Check(
      random,
      [&](const uint8_t* positions, uint8_t* target) {
        kernel.run.write(positions, target, columns);
      },
      [&] {
        return Named({{"columns", columns}});
      });
}

// Without a default, so that a new role does not compile until it has a trial.
std::string TryKernel(Random& random, const ArgReduceKernel& kernel, ArgRole role,
                      spk_datatype type) {
  switch (role) {
    case ArgRole::kRows:
      return TryRows(random, kernel, type);
    case ArgRole::kColumns:
      return TryColumns(random, kernel, type);
    case ArgRole::kPixels2:
      return TryPixels(random, kernel, type, 2);
    case ArgRole::kPixels3:
      return TryPixels(random, kernel, type, 3);
    case ArgRole::kPixels4:
      return TryPixels(random, kernel, type, 4);
    case ArgRole::kWrite32:
      return TryWrite(random, kernel, SizeOf(type), sizeof(int32_t));
    case ArgRole::kWrite64:
      return TryWrite(random, kernel, SizeOf(type), sizeof(int64_t));
    case ArgRole::kCount:
      break;
  }
  return "it has no role";
}

using ArgReduceKernelTest = ListTest<ArgReduceKernels>;

INSTANTIATE_TEST_SUITE_P(, ArgReduceKernelTest,
                         testing::ValuesIn(ChainFrom(&ArgReduceKernelsFor(ThisCpu().isa))),
                         ArgReduceKernelTest::NameOf);

TEST_P(ArgReduceKernelTest, EachKernelKeepsItsContract) {
  ASSERT_NE(list().begin, list().end);
  for (const ArgReduceKernel* kernel = list().begin; kernel != list().end; ++kernel) {
    const auto role = static_cast<ArgRole>(kernel->key / ArgReduceKey(ArgRole::kColumns, 1));
    size_t types = 0;
    for (const spk_datatype type : kAllTypes) {
      if (ArgReduceKey(role, SizeOf(type), IsFloat(type)) != kernel->key) continue;
      ++types;
      Try(kernel->name + Named({{"type", type}}), 100,
          [&](Random& random) { return TryKernel(random, *kernel, role, type); });
    }
    EXPECT_NE(types, 0U) << kernel->name << " serves no type";
  }
}

}  // namespace
}  // namespace spk::test
