#include <algorithm>

#include "src/operators/piece_operator.h"
#include "src/shapes/shape.h"

namespace spk {
namespace {

// Compares any two of a few outputs, and each of many with the one before it.
spk_status CheckOutputsApart(const PieceOperator& op, void* const* outputs) {
  constexpr size_t kMaxSorted = 256;
  const auto check_pair = [&](size_t a, size_t b) {
    const Region first = op.RegionOf(a, outputs[a]);
    const Region second = op.RegionOf(b, outputs[b]);
    return second.Meets(first) ? RefuseOverlap({"outputs", b}, second, {"outputs", a}, first)
                               : spk_status_success;
  };
  uint8_t order[kMaxSorted];
  size_t written = 0;
  size_t ascents = 0;
  for (size_t i = 0, previous = 0; i < op.count; ++i) {
    if (op.RegionOf(i, outputs[i]).span.empty()) continue;
    if (written != 0) {
      SPK_TRY(check_pair(previous, i));
      ascents += AddressOf(outputs[previous]) < AddressOf(outputs[i]) ? 1 : 0;
    }
    order[written++ % kMaxSorted] = static_cast<uint8_t>(i);
    previous = i;
  }
  if (ascents == 0 || ascents + 1 == written || op.count > kMaxSorted) return spk_status_success;
  std::sort(order, order + written,
            [&](uint8_t a, uint8_t b) { return AddressOf(outputs[a]) < AddressOf(outputs[b]); });
  for (size_t i = 1; i < written; ++i) SPK_TRY(check_pair(order[i - 1], order[i]));
  return spk_status_success;
}

spk_status CheckBuffers(const spk_operator& base, Buffers& buffers) {
  const auto& op = static_cast<const PieceOperator&>(base);
  void* const* outputs = buffers.outputs;
  Region read = {buffers.input(), op.output_span};
  if (read.span.empty()) return spk_status_success;
  SPK_TRY(CheckBuffer("input", read.base, 1));
  // Unwanted pieces at either end of the input are not read.
  for (size_t i = 0; i < op.count && op.RegionOf(i, outputs[i]).span.empty(); ++i) {
    read.span.begin += Signed(op.pieces[i].bytes);
  }
  for (size_t i = op.count; i != 0 && op.RegionOf(i - 1, outputs[i - 1]).span.empty(); --i) {
    read.span.end -= Signed(op.pieces[i - 1].bytes);
  }
  for (size_t i = 0; i < op.count; ++i) {
    const Region piece = op.RegionOf(i, outputs[i]);
    if (piece.Meets(read) && !op.IsInPlace(i, piece.base, read.base)) {
      return RefuseOverlap({"outputs", i}, piece, {"input"}, read);
    }
  }
  return CheckOutputsApart(op, outputs);
}

constexpr Kind kSplit = {"split", SPK_FLAG_UNEVEN_SPLIT, CheckBuffers};

spk_status SetEqualSizes(PieceOperator& op, size_t extent) {
  const size_t size = DivideRoundingUp(extent, op.count);
  if (extent % op.count != 0 && (op.flags & SPK_FLAG_UNEVEN_SPLIT) == 0) {
    return SPK_INVALID("sizes is NULL, but %zu equal pieces do not divide an axis of %zu", op.count,
                       extent);
  }
  for (size_t i = 0; i < op.count; ++i) {
    op.pieces[i].extent = std::min(size, extent);
    extent -= op.pieces[i].extent;
  }
  return spk_status_success;
}

spk_status SetSizes(PieceOperator& op, size_t extent, const int64_t* sizes) {
  constexpr size_t kNone = SIZE_MAX;
  size_t inferred = kNone;
  size_t left = extent;
  for (size_t i = 0; i < op.count; ++i) {
    if (sizes[i] == -1 && inferred == kNone) {
      inferred = i;
      continue;
    }
    if (sizes[i] < 0) {
      return SPK_INVALID("sizes[%zu] is %" PRId64 ", but sizes are 0 or more, and one may be -1", i,
                         sizes[i]);
    }
    if (static_cast<uint64_t>(sizes[i]) > left) {
      return SPK_INVALID("sizes[%zu] is %" PRId64 ", but only %zu is left of an axis of %zu", i,
                         sizes[i], left, extent);
    }
    op.pieces[i].extent = static_cast<size_t>(sizes[i]);
    left -= op.pieces[i].extent;
  }
  if (inferred != kNone) {
    op.pieces[inferred].extent = left;
  } else if (left != 0) {
    return SPK_INVALID("sizes add up to %zu, but must add up to the axis's %zu", extent - left,
                       extent);
  }
  return spk_status_success;
}

spk_status PlanSplit(PieceOperator& op, size_t rank, const size_t* shape, int64_t axis,
                     const int64_t* sizes) {
  size_t bytes = 0;
  SPK_TRY(op.SetAxis(axis, rank));
  SPK_TRY(MeasureShape("shape", rank, shape, op.element_size, &bytes));
  SPK_TRY(SetDenseOutput(op, rank, shape, &bytes));
  SPK_TRY(sizes != nullptr ? SetSizes(op, shape[op.axis], sizes)
                           : SetEqualSizes(op, shape[op.axis]));
  op.Plan(bytes);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_split(size_t element_size, size_t num_outputs, uint32_t flags,
                            spk_operator_t* out) {
  return spk::Report(
      __func__, spk::CreatePieceOperator(spk::kSplit, true, element_size, num_outputs, flags, out));
}

spk_status spk_reshape_split(spk_operator_t op, size_t rank, const size_t* shape, int64_t axis,
                             const int64_t* sizes) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kSplit, spk::PlanSplit, rank, shape, axis, sizes));
}

spk_status spk_setup_split(spk_operator_t op, const void* input, void* const* outputs) {
  return spk::Report(__func__, spk::SetUp(op, spk::kSplit, &input, outputs));
}
