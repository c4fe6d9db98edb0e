#include "src/operators/piece_operator.h"

#include "src/shapes/shape.h"

namespace spk {
namespace {

const PieceOperator& AsPieces(const spk_operator& op) {
  return static_cast<const PieceOperator&>(op);
}

// A split does not write through its input's pointer.
void Run(const spk_operator& op, const Buffers& buffers, const Threads& threads) {
  const PieceOperator& self = AsPieces(op);
  self.plan.Run(self.splits ? buffers.outputs : buffers.inputs,
                self.splits ? const_cast<uint8_t*>(buffers.input()) : buffers.output(), threads);
}

constexpr Engine kPieceEngine = {
    Run, [](const spk_operator& op, Text& text) { AsPieces(op).plan.Describe(text); }};

void FindPieceShape(const spk_operator& op, size_t index, size_t* rank, size_t* shape) {
  *rank = op.output_rank;
  std::copy_n(op.output_shape, op.output_rank, shape);
  shape[AsPieces(op).axis] = AsPieces(op).pieces[index].extent;
}

}  // namespace

spk_status CreatePieceOperator(const Kind& kind, bool splits, size_t element_size, size_t count,
                               uint32_t flags, spk_operator_t* out) {
  const char* name = splits ? "num_outputs" : "num_inputs";
  if (count == 0) return SPK_INVALID("%s is 0, but must be at least 1", name);
  if (count > SPK_MAX_PIECES) {
    return SPK_UNSUPPORTED("%s is %zu, but at most %d pieces are supported", name, count,
                           SPK_MAX_PIECES);
  }
  const auto prepare = [&](PieceOperator& op) {
    op.splits = splits;
    op.count = count;
    op.pieces = reinterpret_cast<Piece*>(&op + 1);
    op.pointers = reinterpret_cast<void**>(op.pieces + count);
    (splits ? op.num_outputs : op.num_inputs) = count;
    if (splits) op.find_shape = FindPieceShape;
  };
  return Create<PieceOperator>(kind, element_size, flags, out, prepare,
                               count * sizeof(Piece) + (count + 1) * sizeof(void*));
}

spk_status PieceOperator::SetAxis(int64_t given, size_t rank) {
  SPK_TRY(CheckRank("rank", rank));
  return ResolveOneAxis(given, rank, &axis);
}

void PieceOperator::Plan(size_t bytes) {
  if (bytes == 0) return;
  size_t step_bytes = element_size;
  size_t outside = 1;
  for (size_t i = 0; i < axis; ++i) outside *= output_shape[i];
  for (size_t i = axis + 1; i < output_rank; ++i) step_bytes *= output_shape[i];
  rows = outside;
  // A piece that is the whole is one contiguous copy.
  for (size_t i = 0; i < count; ++i) {
    if (pieces[i].extent == output_shape[axis]) {
      step_bytes *= rows;
      rows = 1;
    }
  }
  for (size_t i = 0, offset = 0; i < count; offset += pieces[i++].bytes) {
    pieces[i].offset = offset;
    pieces[i].bytes = pieces[i].extent * step_bytes;
  }
  plan.PlanPieces(*cpu, splits, pieces, count, rows, arena);
  engine = &kPieceEngine;
}

}  // namespace spk
