#include "src/operators/piece_operator.h"
#include "src/shapes/shape.h"

namespace spk {
namespace {

spk_status CheckBuffers(const spk_operator& base, Buffers& buffers) {
  const auto& op = static_cast<const PieceOperator&>(base);
  const Region whole = {buffers.output(), op.output_span};
  if (whole.span.empty()) return spk_status_success;
  SPK_TRY(CheckBuffer("output", whole.base, 1));
  for (size_t i = 0; i < op.count; ++i) {
    const Region piece = op.RegionOf(i, buffers.inputs[i]);
    if (piece.base == nullptr && op.pieces[i].bytes != 0) {
      return SPK_INVALID("inputs[%zu] is NULL, but its tensor is not empty", i);
    }
    if (whole.Meets(piece) && !op.IsInPlace(i, piece.base, whole.base)) {
      return RefuseOverlap({"output"}, whole, {"inputs", i}, piece);
    }
  }
  return spk_status_success;
}

constexpr Kind kConcat = {"concat", 0, CheckBuffers};

spk_status PlanConcat(PieceOperator& op, size_t rank, const size_t* const* shapes, int64_t axis) {
  SPK_TRY(op.SetAxis(axis, rank));
  SPK_TRY(CheckArray("shapes", shapes, op.count));
  size_t extent = 0;
  for (size_t i = 0; i < op.count; ++i) {
    const size_t* shape = shapes[i];
    if (shape == nullptr) return SPK_INVALID("shapes[%zu] is NULL, but is needed", i);
    for (size_t other = 0; other < rank; ++other) {
      if (other != op.axis && shape[other] != shapes[0][other]) {
        return SPK_INVALID("shapes[%zu][%zu] is %zu, but must match the first input's, %zu", i,
                           other, shape[other], shapes[0][other]);
      }
    }
    op.pieces[i].extent = shape[op.axis];
    if (!CheckedAdd(extent, shape[op.axis], &extent)) {
      return SPK_INVALID("shapes[%zu][%zu] is %zu, which takes the axis past PTRDIFF_MAX", i,
                         op.axis, shape[op.axis]);
    }
  }
  size_t joined[SPK_MAX_RANK];
  for (size_t i = 0; i < rank; ++i) joined[i] = i == op.axis ? extent : shapes[0][i];
  size_t bytes = 0;
  SPK_TRY(SetDenseOutput(op, rank, joined, &bytes));
  op.Plan(bytes);
  return spk_status_success;
}

}  // namespace
}  // namespace spk

spk_status spk_create_concat(size_t element_size, size_t num_inputs, uint32_t flags,
                             spk_operator_t* out) {
  return spk::Report(__func__, spk::CreatePieceOperator(spk::kConcat, false, element_size,
                                                        num_inputs, flags, out));
}

spk_status spk_reshape_concat(spk_operator_t op, size_t rank, const size_t* const* shapes,
                              int64_t axis) {
  return spk::Report(__func__, spk::Reshape(op, spk::kConcat, spk::PlanConcat, rank, shapes, axis));
}

spk_status spk_setup_concat(spk_operator_t op, const void* const* inputs, void* output) {
  return spk::Report(__func__, spk::SetUp(op, spk::kConcat, inputs, &output));
}
