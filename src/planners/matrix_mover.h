// Transposes a Matrix exactly. A kernel that touches bytes past its rows gets only the part of the
// matrix where those bytes are the tensor's own, and the rest goes unit by unit.
#ifndef SRC_PLANNERS_MATRIX_MOVER_H_
#define SRC_PLANNERS_MATRIX_MOVER_H_

#include "src/microkernels/dispatch.h"

namespace spk {

// These two are NULL if no kernel fits. Of the tables they read only whether there are any.
const MoveKernel* SelectChannels(const Cpu& cpu, const Matrix& matrix);
const MoveKernel* SelectSquares(const Cpu& cpu, const Matrix& matrix, bool may_overread,
                                bool has_spread_rows);

size_t MatrixLineCost(const Cpu& cpu, const MoveKernel& kernel, const Matrix& matrix);

// Drops the first `count` rows of a matrix.
void SkipRows(size_t count, uintptr_t& source, uintptr_t& target, Matrix& matrix);

struct MatrixMover {
  const Cpu* cpu;
  const MoveKernel* kernel;
  ptrdiff_t highest_row;  // no source row of a table starts above this

  // Nothing from `source_end` on may be read.
  void Move(uintptr_t source, uintptr_t target, const Matrix& matrix, uintptr_t source_end) const {
    if ((kernel->overread | kernel->overwrite) == 0) {
      return kernel->run.transpose(source, target, matrix);
    }
    MoveWithin(source, target, matrix, source_end);
  }

 private:
  void MoveWithin(uintptr_t source, uintptr_t target, Matrix matrix, uintptr_t source_end) const;
  void MoveAtEdge(uintptr_t source, uintptr_t target, Matrix matrix, size_t safe_rows) const;
};

}  // namespace spk

#endif  // SRC_PLANNERS_MATRIX_MOVER_H_
