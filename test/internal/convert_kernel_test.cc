// Tries every convert kernel of every list that this CPU can run.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/internal/moves.h"
#include "test/support/numbers.h"
#include "test/support/random_values.h"
#include "test/support/reference.h"

namespace spk::test {
namespace {

// Scales or zero points as a kernel reads them, and as the reference does: one for each element.
class Factors {
 public:
  Factors(Random& random, Bytes (*draw)(size_t, Random&), const ConvertRows& work, size_t per_row)
      : mask_(random.OneIn(4) ? 0 : SIZE_MAX),
        operand_(random,
                 mask_ == 0 ? Reach().Add(0, kWidestConvertBlock * sizeof(float))
                            : Reach()
                                  .Add(0, per_row * sizeof(float))
                                  .Repeat(work.rows.count, work.scaling_stride),
                 sizeof(float)) {
    const size_t length = mask_ == 0 ? kWidestConvertBlock : per_row;
    const size_t period = mask_ == 0 ? 1 : std::min(per_row, work.period);
    const ptrdiff_t stride = mask_ == 0 ? 0 : work.scaling_stride;
    Bytes values;
    for (size_t row = 0; row < work.rows.count; ++row) {
      if (row == 0 || stride != 0) values = draw(period, random);
      const Bytes repeated = Repeat(values, std::max(length, work.columns) / period + 1);
      std::memcpy(operand_.at(Signed(row) * stride), repeated.data(), length * sizeof(float));
      each_.insert(each_.end(), repeated.data(), repeated.data() + work.columns * sizeof(float));
    }
  }

  ScalingValues values() const { return {operand_.at(0), mask_}; }
  const Bytes& each() const { return each_; }

 private:
  size_t mask_;
  Operand operand_;
  Bytes each_;
};

// The sign of value - element, exactly.
int Compare(float value, spk_datatype type, const Bytes& elements, size_t index) {
  const int64_t integer = IsFloat(type) ? 0 : LoadInteger(type, elements.data(), index);
  const double real =
      IsFloat(type) ? LoadFloat(type, elements.data(), index) : static_cast<double>(integer);
  if (value != real) return value < real ? -1 : 1;
  if (IsFloat(type)) return 0;
  if (value >= 0x1p63F) return 1;
  return (static_cast<int64_t>(value) > integer) - (static_cast<int64_t>(value) < integer);
}

std::string FindNotRoundedToOdd(spk_datatype from, const Bytes& input, const Bytes& output) {
  for (size_t i = 0; i < output.size() / sizeof(float); ++i) {
    const auto got = static_cast<float>(LoadFloat(spk_datatype_f32, output.data(), i));
    const bool is_odd = (LoadInteger(spk_datatype_i32, output.data(), i) & 1) != 0;
    const bool is_right =
        IsFloat(from) && std::isnan(LoadFloat(from, input.data(), i))
            ? std::isnan(got)
            : Compare(got, from, input, i) == 0 ||
                  (is_odd && Compare(std::nextafter(got, -HUGE_VALF), from, input, i) < 0 &&
                   Compare(std::nextafter(got, HUGE_VALF), from, input, i) > 0);
    if (!is_right) return "element " + std::to_string(i) + " is not rounded to odd";
  }
  return "";
}

// All tensors are dense here.
std::string FindWrongResult(const ConvertKernel& kernel, const Bytes& input, const Factors& scales,
                            const Factors& zero_points, const uint8_t* table, const Bytes& output) {
  const auto from = static_cast<spk_datatype>(kernel.from);
  const Shape shape = {input.size() / SizeOf(from)};
  const Case cast = Convert(from, static_cast<spk_datatype>(kernel.to), shape);
  switch (kernel.role) {
    case ConvertRole::kDequantizeRows:
    case ConvertRole::kDequantizeColumns:
      return reference::FindWrongConversion(cast.WithScaling(Scaling{shape}, std::nullopt),
                                            {input, scales.each(), zero_points.each(), {}, {}},
                                            output, 0);
    case ConvertRole::kQuantizeRows:
    case ConvertRole::kQuantizeColumns:
      return reference::FindWrongConversion(cast.WithScaling(std::nullopt, Scaling{shape}),
                                            {input, {}, {}, scales.each(), zero_points.each()},
                                            output, 0);
    case ConvertRole::kRoundToOdd:
      return FindNotRoundedToOdd(from, input, output);
    case ConvertRole::kLookUp:
      return std::equal(input.begin(), input.end(), output.begin(),
                        [&](uint8_t x, uint8_t y) { return table[x] == y; })
                 ? ""
                 : "a byte is not the table's";
    case ConvertRole::kCast:
      return reference::FindWrongConversion(cast, {input, {}, {}, {}, {}}, output, 0);
  }
  return "it has no role";
}

std::string TryKernel(Random& random, const ConvertKernel& kernel) {
  const auto from = static_cast<spk_datatype>(kernel.from);
  const size_t source_size = SizeOf(from);
  const size_t target_size = SizeOf(static_cast<spk_datatype>(kernel.to));
  ConvertRows work = {};
  work.columns = RandomCount(random, kernel.min_columns, 6 * kernel.min_columns + 64);
  const size_t source_row = work.columns * source_size;
  const size_t target_row = work.columns * target_size;
  const size_t rows = RandomCount(random, 1, 3);
  work.rows = {rows, RandomStride(random, source_row, source_size),
               RandomStride(random, target_row, target_size)};
  work.period = RandomCount(random, kWidestConvertBlock, work.columns);
  const bool by_column = kernel.role == ConvertRole::kDequantizeColumns ||
                         kernel.role == ConvertRole::kQuantizeColumns;
  const size_t per_row = by_column ? std::min(work.columns, work.period + kWidestConvertBlock) : 1;
  work.scaling_stride =
      random.OneIn(3) ? 0 : RandomStride(random, per_row * sizeof(float), sizeof(float));
  const Factors scales(random, RandomScales, work, per_row);
  const Factors zero_points(random, RandomZeroPoints, work, per_row);
  const Operand table(random, 256, 1);
  work.scales = scales.values();
  work.zero_points = zero_points.values();
  work.table = table.at(0);

  const Bytes input = RandomValues(from, rows * work.columns, random);
  const Operand source(random, Reach().Add(0, source_row).Repeat(rows, work.rows.source),
                       source_size);
  const Operand target(random, Reach().Add(0, target_row).Repeat(rows, work.rows.target),
                       target_size);
  source.WriteRows(input, source_row, work.rows.source);
  const Bytes old_source = source.Read();
  const Bytes old_target = target.Read();
  const Bytes old_rows = target.ReadRows(rows, target_row, work.rows.target);
  kernel.run(source.at(0), target.at(0), work);

  const Bytes output = target.ReadRows(rows, target_row, work.rows.target);
  target.WriteRows(old_rows, target_row, work.rows.target);
  const std::string fault =
      target.Read() != old_target || !target.CanariesIntact() || source.Read() != old_source
          ? "a byte outside the target's rows changed"
          : FindWrongResult(kernel, input, scales, zero_points, work.table, output);
  if (fault.empty()) return "";
  return fault + Named({{"columns", work.columns},
                        {"rows", rows},
                        {"period", work.period},
                        {"scaling_stride", work.scaling_stride}});
}

using ConvertKernelTest = ListTest<ConvertKernels>;

INSTANTIATE_TEST_SUITE_P(, ConvertKernelTest,
                         testing::ValuesIn(ChainFrom(&ConvertKernelsFor(ThisCpu().isa))),
                         ConvertKernelTest::NameOf);

TEST_P(ConvertKernelTest, EachKernelKeepsItsContract) {
  ASSERT_NE(list().begin, list().end);
  for (const ConvertKernel* kernel = list().begin; kernel != list().end; ++kernel) {
    EXPECT_LE(kernel->min_columns,
              list().narrower == nullptr ? kNarrowestConvertBlock : kWidestConvertBlock);
    Try(kernel->name + Named({{"from", kernel->from}, {"to", kernel->to}}), 150,
        [&](Random& random) { return TryKernel(random, *kernel); });
  }
}

}  // namespace
}  // namespace spk::test
