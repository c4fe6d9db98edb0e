// Plans an argmax or argmin of a dense tensor [outer, length, inner] over its middle axis.
//
// Kernels go along a contiguous row, or down contiguous columns. Where neither is long enough, a
// tile is first transposed into the scratch.
#ifndef SRC_PLANNERS_ARG_REDUCE_ARG_PLAN_H_
#define SRC_PLANNERS_ARG_REDUCE_ARG_PLAN_H_

#include "src/base/tasks.h"
#include "src/microkernels/dispatch.h"
#include "src/planners/tiling.h"

namespace spk {

// What an arg reduction computes, whatever the shape.
struct ArgRecipe {
  const ArgReduceKernels* kernels;
  size_t element_size;
  bool is_float;
  size_t index_size;
  ArgOrder order;
};

class ArgPlan {
 public:
  // No extent is 0.
  void Plan(const Cpu& cpu, const ArgRecipe& recipe, size_t outer, size_t length, size_t inner);
  void Run(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  enum class Method {
    kRows,           // inner is 1
    kSharedRows,     // and threads share each of a few long rows
    kPixels,         // or the rows have 2 to 4 values
    kColumns,        // inner is wide
    kPackedColumns,  // each step of outer is short, and becomes a column
    kPackedRows,     // inner is narrow, and each of its steps becomes a row
  };
  enum TileCut { kInner, kOuter };

  struct ColumnLayout {
    size_t columns;
    size_t row_stride;
    size_t target_stride;
    ptrdiff_t ahead;  // of each read, where to prefetch
  };

  const ArgReduceKernel* KernelFor(ArgRole role, size_t columns) const;
  void Merge(ArgBest& best, ArgBest later, size_t start) const;
  void WriteIndex(uint8_t* target, size_t position) const;
  void Transpose(const uint8_t* source, size_t rows, size_t columns, uint8_t* target) const;

  void RunSharedRow(const uint8_t* source, uint8_t* target, const Threads& threads) const;
  void RunTiles(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  void RunRows(const uint8_t* source, size_t rows, uint8_t* target) const;
  void RunPackedRows(const uint8_t* source, uint8_t* target, uint8_t* packed) const;
  void RunColumns(const uint8_t* source, const ColumnLayout& layout, uint8_t* target,
                  uint8_t* state) const;

  const Cpu* cpu_;
  const ArgRecipe* recipe_;
  Method method_;
  size_t outer_;
  size_t length_;
  size_t inner_;
  const ArgReduceKernel* pixels_;
  size_t rows_per_call_;  // of a columns kernel
  Tiling tiling_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_ARG_REDUCE_ARG_PLAN_H_
