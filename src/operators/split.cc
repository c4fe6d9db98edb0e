#include <algorithm>

#include "src/operators/piece_operator.h"
#include "src/shapes/shape.h"

namespace spk {
namespace {

constexpr Kind kSplit = {"split", SPK_FLAG_UNEVEN_SPLIT, true};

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
  return spk::Report(__func__, spk::CreatePieceOperator(spk::kSplit, spk::PiecePlan::kSplit,
                                                        element_size, num_outputs, flags, out));
}

spk_status spk_reshape_split(spk_operator_t op, size_t rank, const size_t* shape, int64_t axis,
                             const int64_t* sizes) {
  return spk::Report(__func__,
                     spk::Reshape(op, spk::kSplit, spk::PlanSplit, rank, shape, axis, sizes));
}

spk_status spk_setup_split(spk_operator_t op, const void* input, void* const* outputs) {
  return spk::Report(__func__, spk::SetupPieces(op, spk::kSplit, input, outputs));
}
