#include "bench/support/values.h"

#include <cstring>
#include <random>

#include "bench/support/views.h"

namespace spk::bench {
namespace {

// Of eight random bytes, the bits to keep and the bits to set.
std::pair<uint64_t, uint64_t> Masks(spk_datatype datatype) {
  switch (datatype) {
    case spk_datatype_f16:
      return {0x8FFF'8FFF'8FFF'8FFF, 0x3000'3000'3000'3000};
    case spk_datatype_bf16:
      return {0x81FF'81FF'81FF'81FF, 0x3E00'3E00'3E00'3E00};
    case spk_datatype_f32:
      return {0x81FF'FFFF'81FF'FFFF, 0x3E00'0000'3E00'0000};
    case spk_datatype_f64:
      return {0x803F'FFFF'FFFF'FFFF, 0x3FC0'0000'0000'0000};
    case spk_datatype_bool:
      return {0x0101'0101'0101'0101, 0};
    default:
      return {UINT64_MAX, 0};
  }
}

// Each is `first` plus up to 99 steps.
Operand RandomSteps(const Shape& shape, float first, float step) {
  return {DenseView(shape), sizeof(float), sizeof(float),
          [=, count = ElementCount(shape)](void* buffer) {
            std::mt19937 engine;
            std::generate_n(static_cast<float*>(buffer), count,
                            [&] { return first + step * static_cast<float>(engine() % 100); });
          }};
}

}  // namespace

Operand RandomOperand(const spk_view& view, spk_datatype datatype, size_t element_size) {
  Operand operand = {view, element_size, element_size};
  operand.fill = [masks = Masks(datatype), bytes = operand.Bytes()](void* buffer) {
    std::mt19937_64 engine;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
      const uint64_t word = (engine() & masks.first) | masks.second;
      std::memcpy(static_cast<uint8_t*>(buffer) + at, &word, std::min(sizeof(word), bytes - at));
    }
  };
  return operand;
}

Operand RandomScales(const Shape& shape) { return RandomSteps(shape, 0.004F, 0.00047F); }

Operand RandomZeroPoints(const Shape& shape) { return RandomSteps(shape, 0, 1); }

}  // namespace spk::bench
