// Seeded values for the inputs whose contents bear on the speed.
#ifndef STRIDEPACK_BENCH_SUPPORT_VALUES_H_
#define STRIDEPACK_BENCH_SUPPORT_VALUES_H_

#include "bench/support/binding.h"

namespace spk::bench {

// Floats have either sign and lie within a few binades of 1. Integers take their whole range.
Operand RandomOperand(const spk_view& view, spk_datatype datatype, size_t element_size);

// Both f32, in ranges that quantized models have. The zero points are whole.
Operand RandomScales(const Shape& shape);
Operand RandomZeroPoints(const Shape& shape);

}  // namespace spk::bench

#endif  // STRIDEPACK_BENCH_SUPPORT_VALUES_H_
