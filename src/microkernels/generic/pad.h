// The pad family: a row's body and both its borders in one pass.
#ifndef SRC_MICROKERNELS_GENERIC_PAD_H_
#define SRC_MICROKERNELS_GENERIC_PAD_H_

#include "src/microkernels/generic/common.h"
#include "src/microkernels/generic/copy.h"

namespace spk {
namespace {

constexpr size_t kMinPaddedBody = 2 * kLaneBytes;

// Each border is stored as a whole lane, and the body then replaces the bytes that were too many.
template <class V, class Mover>
struct BorderedMover {
  using Vec = typename V::Vec;
  static constexpr size_t kUnroll = 1;
  // Both borders share a vector if it has the lanes.
  static constexpr size_t kVectors = V::kBytes == kLaneBytes ? 2 : 1;

  SPK_INLINE BorderedMover(Mover body_mover, const PaddedRow& row)
      : body(body_mover),
        before(row.before),
        sources{row.borders[0].source, row.borders[1].source},
        targets{0, row.before + row.body + row.after - kLaneBytes} {
    SPK_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      indices[i] = LoadLanes<V>([&](size_t lane) { return row.borders[(i + lane) % 2].indices; });
      constants[i] =
          LoadLanes<V>([&](size_t lane) { return row.borders[(i + lane) % 2].constants; });
    }
  }

  SPK_INLINE void operator()(const uint8_t* source, uint8_t* target) const {
    SPK_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      const Vec windows =
          LoadLanes<V>([&](size_t lane) SPK_LAMBDA { return source + sources[(i + lane) % 2]; });
      const Vec borders = V::LookupInWindow(constants[i], windows, indices[i]);
      V::StoreLane(target + targets[i], borders, 0);
      if constexpr (kVectors == 1) V::StoreLane(target + targets[1], borders, 1);
    }
    body(source, target + before);
  }

  Mover body;
  size_t before;
  size_t sources[2];
  size_t targets[2];
  Vec indices[kVectors];
  Vec constants[kVectors];
};

template <class V>
void PadRows(const PaddedRow& row, const uint8_t* source, uint8_t* target, const Loop& inner,
             const Loop& outer) {
  const size_t body = row.body;
  assert(body >= kMinPaddedBody && row.before <= kLaneBytes && row.after <= kLaneBytes);
  if (body < kMinPaddedBody) __builtin_unreachable();  // so no code is made for shorter movers
  WithMover<V>(body, [&](auto move) SPK_LAMBDA {
    MoveRows(BorderedMover<V, decltype(move)>(move, row), source, target, inner, outer);
  });
}

template <class V>
constexpr void AddPad(MoveDraft& draft) {
  MoveKernel kernel = MoveKernelOf("padded rows", MoveRole::kPad, PadRows<V>);
  kernel.min_columns = kMinPaddedBody;
  draft.Add(kernel);
}

}  // namespace
}  // namespace spk

#endif  // SRC_MICROKERNELS_GENERIC_PAD_H_
