// The arguments of a convert case.
#ifndef STRIDEPACK_BENCH_SUPPORT_CONVERSION_H_
#define STRIDEPACK_BENCH_SUPPORT_CONVERSION_H_

#include <optional>

#include "bench/support/binding.h"

namespace spk::bench {

struct Conversion {
  explicit Conversion(const Case& spec);

  spk_status Reshape(spk_operator_t op) const;
  // `inputs` has the scales and the zero points of each side that is scaled, and then the data.
  spk_status Setup(spk_operator_t op, const Pointers& inputs, void* result) const;

  spk_datatype from, to;
  spk_view input, output;
  // Of the input and of the output.
  std::array<std::optional<Shape>, 2> scaling_shapes;
};

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_CONVERSION_H_
