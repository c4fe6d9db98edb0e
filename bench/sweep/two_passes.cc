#include "bench/sweep/two_passes.h"

#include <numeric>
#include <utility>

#include "bench/support/conversion.h"
#include "bench/support/views.h"
#include "stridepack/convert.h"

namespace spk::bench {
namespace {

// Keeps the buffer between the passes off the cache sets of the input and of the output.
constexpr size_t kBetweenSkew = 277 * kCacheLine;

bool IsDenseInSomeOrder(spk_view view) {
  Int64s order(view.rank);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int64_t a, int64_t b) { return view.strides[a] > view.strides[b]; });
  Check(spk_view_transpose(&view, order.data()));
  return spk_view_is_contiguous(&view);
}

Operator Copy(size_t element_size, const spk_view& input, const spk_view& output, const void* from,
              void* to) {
  Operator op = Create(spk_create_copy, element_size, 0);
  Check(spk_reshape_copy(op.get(), &input, &output));
  Check(spk_setup_operator(op.get(), from, to));
  return op;
}

Operator Convert(const Conversion& conversion, const Pointers& inputs, void* output) {
  Operator op = Create(spk_create_convert, conversion.from, conversion.to, 0);
  Check(conversion.Reshape(op.get()));
  Check(conversion.Setup(op.get(), inputs, output));
  return op;
}

Batch InTurn(const Operator& first, const Region& between, const Operator& second,
             pthreadpool* pool) {
  return Repeat([first, second, pool, kept = between] {
    Check(spk_run_operator(first.get(), pool));
    Check(spk_run_operator(second.get(), pool));
  });
}

Batch CopyThenConvert(const Job& job, Conversion conversion, pthreadpool* pool) {
  const size_t element_size = ElementSize(job.spec());
  const spk_view view = std::exchange(conversion.input, DenseView(ShapeOf(conversion.input)));
  const Region between(conversion.input.capacity * element_size, kBetweenSkew, 0);
  Pointers inputs = job.inputs();
  const void* data = std::exchange(inputs.back(), between.begin());
  return InTurn(Copy(element_size, view, conversion.input, data, between.begin()), between,
                Convert(conversion, inputs, job.outputs()[0]), pool);
}

Batch ConvertThenCopy(const Job& job, Conversion conversion, pthreadpool* pool) {
  const size_t element_size = ElementSize(job.spec(), "to");
  const spk_view view = std::exchange(conversion.output, conversion.input);
  const Region between(conversion.output.capacity * element_size, kBetweenSkew, 0);
  return InTurn(Convert(conversion, job.inputs(), between.begin()), between,
                Copy(element_size, conversion.output, view, between.begin(), job.outputs()[0]),
                pool);
}

}  // namespace

std::vector<Batch> TwoPassRivals(const Job& job, pthreadpool* pool) {
  std::vector<Batch> rivals;
  if (job.spec().at("op") != "convert") return rivals;
  const Conversion conversion(job.spec());
  const bool dense_input = spk_view_is_contiguous(&conversion.input);
  if (dense_input && spk_view_is_contiguous(&conversion.output)) return rivals;
  if (!dense_input) rivals.push_back(CopyThenConvert(job, conversion, pool));
  if (IsDenseInSomeOrder(conversion.input))
    rivals.push_back(ConvertThenCopy(job, conversion, pool));
  return rivals;
}

}  // namespace spk::bench
