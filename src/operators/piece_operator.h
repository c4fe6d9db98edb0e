// What split and concat share: a whole tensor, and its pieces along one axis.
#ifndef SRC_OPERATORS_PIECE_OPERATOR_H_
#define SRC_OPERATORS_PIECE_OPERATOR_H_

#include "src/operators/operator.h"
#include "src/planners/segments/segment_plan.h"

namespace spk {

// The whole's shape is output_shape, in both directions.
struct PieceOperator : spk_operator {
  bool splits;
  size_t count;
  Piece* pieces;  // behind the operator
  size_t axis;
  size_t rows;
  SegmentPlan plan;

  spk_status SetAxis(int64_t given, size_t rank);
  // Once the whole's shape and each piece's extent are set.
  void Plan(size_t bytes);

  Region RegionOf(size_t piece, const void* data) const {
    return {data, {0, data != nullptr ? Signed(pieces[piece].bytes * rows) : 0}};
  }
  // A piece that is one run of the whole may already lie there.
  bool IsInPlace(size_t piece, const void* data, const void* whole) const {
    return rows == 1 && AddressOf(data) == AddressOf(whole) + pieces[piece].offset;
  }
};

spk_status CreatePieceOperator(const Kind& kind, bool splits, size_t element_size, size_t count,
                               uint32_t flags, spk_operator_t* out);

}  // namespace spk

#endif  // SRC_OPERATORS_PIECE_OPERATOR_H_
