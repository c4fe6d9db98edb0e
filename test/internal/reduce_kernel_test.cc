// The reduction kernels. Accumulators are opaque here: a trial takes a small tensor through the
// stages by hand, and the operators' reference judges the outputs.
#include <algorithm>
#include <cstring>
#include <optional>

#include "src/operators/reduce_recipe.h"
#include "test/internal/harness.h"
#include "test/support/random_cases.h"
#include "test/support/random_inputs.h"
#include "test/support/runner.h"

namespace spk::test {
namespace {

constexpr size_t kAccumulatorAlignment = sizeof(uint64_t);

// A kernel, and a reduction that uses it.
struct Subject {
  const ReduceKernel& kernel;
  Case c;
  ReduceRecipe recipe;

  const TotalKernel& totals() const {
    return kPortableTotals.kernels[recipe.storage][recipe.formula];
  }

  // Sets the shape, and returns random elements for it.
  Bytes Prepare(Random& random, const Shape& shape, const Ints& axes) {
    c.shape = shape;
    c.axes = axes;
    size_t values = 1;
    for (const int64_t axis : axes) values *= shape[axis];
    recipe.finishing.count = recipe.is_mean ? values : 1;
    recipe.finishing.values = values;
    return RandomInputs(c, random.Bits())[0];
  }

  // Finished outputs are right only after the redo. The input is dense.
  std::string Judge(const Bytes& input, const Operand& target) const {
    if (const RedoFn redo = totals().redo) {
      std::vector<Loop> kept;
      std::vector<Loop> reduced;
      auto source = Signed(c.element_size);
      for (auto axis = Signed(c.shape.size()); axis-- != 0; source *= Signed(c.shape[axis])) {
        const bool is_reduced = std::count(c.axes->begin(), c.axes->end(), axis) != 0;
        (is_reduced ? reduced : kept).push_back({c.shape[axis], source, Signed(c.element_size)});
      }
      kept.push_back(kOnce);
      for (size_t i = 0; i < kept[1].count; ++i) {
        redo(&input[i * kept[1].source], target.at(Signed(i * kept[0].count * c.element_size)),
             kept[0], reduced.data(), reduced.size(), recipe.finishing);
      }
    }
    if (!target.CanariesIntact()) return "wrote outside the target: " + ToString(c);
    return CheckOutputs(c, {input}, {target.Read()});
  }
};

std::optional<Subject> DrawSubject(Random& random, const ReduceKernel& kernel) {
  const auto pointer = [](const auto& optional) { return optional ? &*optional : nullptr; };
  for (size_t draws = 0; draws < 10000; ++draws) {
    const Case c = RandomOperator(random, Kind::kReduce);
    ReduceRecipe recipe;
    if (MakeRecipe(c.reduction, c.datatype, pointer(c.input_quantization),
                   pointer(c.output_quantization), &recipe) != spk_status_success) {
      continue;
    }
    if (recipe.storage == kInt8 && recipe.formula == kSum && random.OneIn(2))
      recipe.formula = kShortSum;
    if (ReduceKey(recipe.storage, recipe.formula, RoleOf(kernel)) == kernel.key) {
      return Subject{kernel, c, recipe};
    }
  }
  return std::nullopt;
}

// Feeds a kernel each [batches, rows, width] block of `input`, at random strides.
class Accumulation {
 public:
  Accumulation(Random& random, const Subject& subject, bool by_rows)
      : random_(random),
        subject_(subject),
        totals_kernel_(subject.totals()),
        by_rows_(by_rows),
        outputs_(by_rows ? subject.c.shape[2] : subject.c.shape[1] * subject.c.shape[3]),
        accumulators_(Scratch(totals_kernel_.accumulator_bytes)),
        totals_(Scratch(totals_kernel_.total_bytes)),
        other_totals_(Scratch(totals_kernel_.total_bytes)) {}

  std::string Run(const Bytes& input) {
    std::optional<FloatMode> mode(subject_.totals().watch);
    const size_t calls = subject_.c.shape[0];
    const bool uses_totals = random_.OneIn(2);
    bool fresh = true;
    for (size_t call = 0; call < calls; ++call) {
      if (fresh && random_.OneIn(3)) {
        totals_kernel_.clear(accumulators_.at(0), outputs_);
        fresh = false;
      }
      Add(&input[call * (input.size() / calls)], fresh);
      fresh = uses_totals && (call + 1 == calls || !random_.OneIn(3));
      if (fresh) Flush();
    }
    const size_t element = subject_.c.element_size;
    const Operand target(random_, outputs_ * element, element);
    const FinishFn finish = uses_totals ? totals_kernel_.finish : subject_.kernel.finish;
    finish((uses_totals ? totals_ : accumulators_).at(0), target.at(0), outputs_,
           subject_.recipe.finishing);
    mode.reset();
    for (const Operand* scratch : {&accumulators_, &totals_, &other_totals_}) {
      if (!scratch->CanariesIntact()) return "wrote past the slack: " + ToString(subject_.c);
    }
    const std::string fault = subject_.Judge(input, target);
    return fault.empty() || !uses_totals ? fault : "through totals: " + fault;
  }

 private:
  Operand Scratch(size_t bytes_each) {
    return {random_, outputs_ * bytes_each + kAccumulatorSlack, kAccumulatorAlignment};
  }

  void Add(const uint8_t* elements, bool fresh) {
    const Shape& shape = subject_.c.shape;
    const size_t element = subject_.c.element_size;
    const size_t row_bytes = shape[3] * element;
    const ptrdiff_t row_stride = RandomStride(random_, row_bytes, element);
    // Often into a guard page.
    const ptrdiff_t ahead = random_.OneIn(2) ? 0 : RandomStride(random_, 4096);
    const uint64_t modifier = subject_.recipe.modifier;
    ReduceBlock block = {shape[3], shape[2], row_stride, shape[1], 0, ahead, modifier, fresh};
    Reach reach = Reach().Add(0, row_bytes).Repeat(block.rows, block.row_stride);
    block.batch_stride = RandomStride(random_, reach.size(), element);
    const Operand source(random_, reach.Repeat(block.batches, block.batch_stride), element);
    for (ptrdiff_t batch = 0; batch < Signed(block.batches); ++batch) {
      for (ptrdiff_t row = 0; row < Signed(block.rows); ++row, elements += row_bytes) {
        std::memcpy(source.at(batch * block.batch_stride + row * block.row_stride), elements,
                    row_bytes);
      }
    }
    if (by_rows_) return subject_.kernel.accumulate(source.at(0), accumulators_.at(0), block);

    // A width below the step is allowed where the columns before it are those of the same rows.
    const size_t step = subject_.kernel.min_columns;
    const bool splits = !fresh && block.batches == 1 && block.width > step;
    const size_t cut = splits ? random_.Between(step, block.width) : block.width;
    block.width = cut;
    subject_.kernel.accumulate(source.at(0), accumulators_.at(0), block);
    block.width = shape[3] - cut;
    if (block.width == 0) return;
    subject_.kernel.accumulate(source.at(Signed(cut * element)),
                               accumulators_.at(Signed(cut * totals_kernel_.accumulator_bytes)),
                               block);
  }

  void Flush() {
    if (has_totals_ && random_.OneIn(2)) {
      totals_kernel_.flush(accumulators_.at(0), other_totals_.at(0), outputs_, true);
      totals_kernel_.combine(other_totals_.at(0), totals_.at(0), outputs_);
    } else {
      totals_kernel_.flush(accumulators_.at(0), totals_.at(0), outputs_, !has_totals_);
    }
    has_totals_ = true;
  }

  Random& random_;
  const Subject& subject_;
  const TotalKernel& totals_kernel_;
  const bool by_rows_;
  const size_t outputs_;
  const Operand accumulators_;
  const Operand totals_;
  const Operand other_totals_;
  bool has_totals_ = false;
};

std::string TryRows(Random& random, Subject& subject) {
  const size_t step = subject.kernel.min_columns;
  const bool is_long = random.OneIn(40);
  const size_t width = RandomCount(random, step, (is_long ? kMaxRowVectors - 1 : 80) * step);
  const size_t rows = is_long ? random.Between(1, 5) : RandomCount(random, 1, 24);
  const Bytes input = subject.Prepare(random, {random.Between(1, 3), 1, rows, width}, {0, 3});
  return Accumulation(random, subject, true).Run(input);
}

std::string TryColumns(Random& random, Subject& subject) {
  const size_t step = subject.kernel.min_columns;
  const size_t width = RandomCount(random, step, 10 * step);
  const size_t rows = random.OneIn(16) ? (subject.recipe.formula == kShortSum ? kMaxShortValues / 3
                                                                              : kMaxColumnRows)
                                       : RandomCount(random, 1, 12);
  const Bytes input = subject.Prepare(
      random, {random.Between(1, 3), RandomCount(random, 1, 3), rows, width}, {0, 2});
  return Accumulation(random, subject, false).Run(input);
}

std::string TryPixels(Random& random, Subject& subject, size_t channels) {
  const size_t element = subject.c.element_size;
  const size_t count =
      RandomCount(random, subject.kernel.min_columns, 5 * subject.kernel.min_columns);
  const Bytes input = subject.Prepare(random, {count, channels}, {1});
  const Operand source(random, input.size(), element);
  const Operand target(random, count * element, element);
  std::memcpy(source.at(0), input.data(), input.size());
  {
    const FloatMode mode(subject.totals().watch);
    subject.kernel.pixels(source.at(0), target.at(0), count, subject.recipe.modifier,
                          subject.recipe.finishing);
  }
  return subject.Judge(input, target);
}

std::string TryFewRows(Random& random, Subject& subject) {
  const size_t width =
      RandomCount(random, subject.kernel.min_columns, 5 * subject.kernel.min_columns);
  const size_t rows = random.Between(1, kMaxFewRows);
  const size_t batches = random.Between(1, 3);
  const size_t element = subject.c.element_size;
  const Bytes input = subject.Prepare(random, {batches, rows, width}, {1});
  const Operand source(random, input.size(), element);
  const Operand target(random, batches * width * element, element);
  std::memcpy(source.at(0), input.data(), input.size());
  const auto row_bytes = Signed(width * element);
  subject.kernel.few_rows(
      source.at(0), target.at(0),
      {width, rows, row_bytes, batches, Signed(rows) * row_bytes, 0, subject.recipe.modifier, true},
      subject.recipe.finishing);
  return subject.Judge(input, target);
}

// Without a default, so that a new role does not compile until it has a trial.
std::string TryKernel(Random& random, const ReduceKernel& kernel) {
  std::optional<Subject> subject = DrawSubject(random, kernel);
  if (!subject) return "no reduction uses it";
  switch (RoleOf(kernel)) {
    case ReduceRole::kRows:
      return TryRows(random, *subject);
    case ReduceRole::kColumns:
      return TryColumns(random, *subject);
    case ReduceRole::kFewRows:
      return TryFewRows(random, *subject);
    case ReduceRole::kPixels2:
      return TryPixels(random, *subject, 2);
    case ReduceRole::kPixels3:
      return TryPixels(random, *subject, 3);
    case ReduceRole::kPixels4:
      return TryPixels(random, *subject, 4);
    case ReduceRole::kCount:
      break;
  }
  return "it has no role";
}

using ReduceKernelTest = ListTest<ReduceKernels>;

INSTANTIATE_TEST_SUITE_P(, ReduceKernelTest,
                         testing::ValuesIn(ChainFrom(&ReduceKernelsFor(ThisCpu().isa))),
                         ReduceKernelTest::NameOf);

TEST_P(ReduceKernelTest, EachKernelKeepsItsContract) {
  ASSERT_NE(list().begin, list().end);
  for (const ReduceKernel* kernel = list().begin; kernel != list().end; ++kernel) {
    Try(kernel->name, 150, [&](Random& random) { return TryKernel(random, *kernel); });
  }
}

}  // namespace
}  // namespace spk::test
