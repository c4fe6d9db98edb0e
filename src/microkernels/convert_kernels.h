// The contracts of the kernels that change a type. Each has f32 or i32 at one end, or is a cast
// that could not go through either. A kernel touches exactly its elements, and may convert some
// twice, so its source and target must not overlap. It runs in IEEE 754's default mode.
#ifndef SRC_MICROKERNELS_CONVERT_KERNELS_H_
#define SRC_MICROKERNELS_CONVERT_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "src/base/datatype.h"
#include "src/microkernels/kernel_list.h"
#include "src/microkernels/loop.h"

namespace spk {

enum class ConvertRole : uint8_t {
  // (x - zero_point) * scale, with one pair for each row or for each element. To f32, and in some
  // lists from bytes to f16.
  kDequantizeRows,
  kDequantizeColumns,
  // From f32, as x / scale + zero_point, likewise.
  kQuantizeRows,
  kQuantizeColumns,
  // To f32, where an inexact result takes the neighbour whose last bit is 1. A second rounding, to
  // fewer bits, then gives what a single one would have.
  kRoundToOdd,
  kLookUp,  // u8 to u8, through a table of 256 bytes
  kCast,
};

// No kernel's min_columns is above the first, and the portable list has all that is needed with at
// most the second.
constexpr size_t kWidestConvertBlock = 64;
constexpr size_t kNarrowestConvertBlock = 16;

// Scales or zero points. The one at a byte offset is at first + (offset & mask), so that a mask of
// 0 and kWidestConvertBlock equal values stand for an array of any size.
struct ScalingValues {
  const uint8_t* first;
  size_t mask;
};

struct ConvertRows {
  size_t columns;  // contiguous elements
  Loop rows;
  ScalingValues scales;
  ScalingValues zero_points;
  ptrdiff_t scaling_stride;  // from row to row
  // Column i has the scaling of column i % period, which is at least kWidestConvertBlock. The
  // values go on for as many past it, or to the last column.
  size_t period;
  const uint8_t* table;
};

using ConvertFn = void (*)(const uint8_t* source, uint8_t* target, const ConvertRows& work);

static constexpr size_t ConvertKey(ConvertRole role, spk_datatype from, spk_datatype to) {
  constexpr auto kCasts = static_cast<size_t>(ConvertRole::kCast) + 2;
  if (role == ConvertRole::kCast) return (kCasts + from) * kDatatypes + to;
  // The other roles have f32 at one end, or one type at both, apart from those that dequantize to
  // f16.
  const bool dequantizes = role <= ConvertRole::kDequantizeColumns;
  const size_t group = static_cast<size_t>(role) + (dequantizes && to == spk_datatype_f16 ? 0 : 2);
  return group * kDatatypes + (dequantizes || from != spk_datatype_f32 ? from : to);
}

struct ConvertKernel : Descriptor {
  static constexpr size_t kKeys =
      ConvertKey(ConvertRole::kCast, spk_datatype_bool, spk_datatype_bool) + 1;

  ConvertRole role = {};
  uint8_t from = 0;  // spk_datatype
  uint8_t to = 0;
  ConvertFn run = nullptr;
};

using ConvertKernels = KernelList<ConvertKernel>;

extern const ConvertKernels kPortableConvert, kSse41Convert, kAvx2Convert, kAvx512Convert,
    kAvx512VbmiConvert, kNeonConvert, kNeonFp16Convert;

}  // namespace spk

#endif  // SRC_MICROKERNELS_CONVERT_KERNELS_H_
