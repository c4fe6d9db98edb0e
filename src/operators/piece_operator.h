// What split and concat share: a whole tensor, and its pieces along one axis.
#ifndef SRC_OPERATORS_PIECE_OPERATOR_H_
#define SRC_OPERATORS_PIECE_OPERATOR_H_

#include "src/operators/operator.h"
#include "src/planners/piece_plan.h"

namespace spk {

// The whole's shape is output_shape, and its pointer is `output`, in both directions.
struct PieceOperator : spk_operator {
  PiecePlan::Direction direction;
  size_t count;
  Piece* pieces;  // behind the operator
  size_t axis;
  size_t rows;
  PiecePlan plan;

  spk_status SetAxis(int64_t given, size_t rank);
  // Once the whole's shape and each piece's extent are set.
  void Plan(size_t bytes);
};

spk_status CreatePieceOperator(const Kind& kind, PiecePlan::Direction direction,
                               size_t element_size, size_t count, uint32_t flags,
                               spk_operator_t* out);

// Neither direction writes through a pointer that the caller gave as const.
spk_status SetupPieces(spk_operator_t op, const Kind& kind, const void* whole,
                       const void* const* pieces);

}  // namespace spk

#endif  // SRC_OPERATORS_PIECE_OPERATOR_H_
