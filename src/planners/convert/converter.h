// Converts a nest strip by strip. A strip is part of the two innermost loops: some rows of some
// columns. Any nest will do, but only one whose rows are contiguous is quick.
//
// A strip has four operands: source, target, and the input's and the output's scaling. One that a
// kernel cannot take as it lies is staged, which is to copy it through the scratch.
//
// Short loops that only a scaling tells apart, as the channels and pixels of an image, are joined
// into one row. That scaling then repeats along the row, and only one period of it is staged.
#ifndef SRC_PLANNERS_CONVERT_CONVERTER_H_
#define SRC_PLANNERS_CONVERT_CONVERTER_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/convert/recipe.h"
#include "src/planners/tiling.h"
#include "src/shapes/twin_nest.h"

namespace spk {

class Converter {
 public:
  static constexpr size_t kTableBytes = 256;

  // What is enough for any nest. `varies` says that not all elements have one scaling.
  static size_t LeastScratchBytes(const ConvertRecipe& recipe, bool varies) {
    constexpr size_t kElements = 4 * kWidestConvertBlock;
    if (recipe.step_count > 1) return 30 * kElements;
    return (recipe.source_size + recipe.target_size + (varies ? 16 : 0)) * kElements;
  }

  // The twin's source and target are the input's and the output's scaling. With `may_look_up`, all
  // elements are bytes and have one scaling, so that each task can convert every byte once to make
  // a table. With `may_be_in_place`, a task can be told that its target is its source.
  void Plan(const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest, size_t scratch_bytes,
            bool may_look_up, bool may_be_in_place);

  size_t tiles() const { return strips_.tiles(); }
  size_t scratch_bytes() const { return scratch_bytes_; }
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  friend class ConverterTask;
  enum OperandName { kSource, kTarget, kInputScaling, kOutputScaling, kOperands };
  enum StripCut { kColumns, kRows };
  static constexpr size_t kMostPatternLoops = 4;

  struct Operand {
    ptrdiff_t column_stride;
    ptrdiff_t row_stride;
    size_t size;
    bool is_staged;
    size_t area;  // in the scratch, if it is staged. Zero points follow their scales.

    bool IsDense(size_t columns, size_t rows) const {
      return column_stride == Signed(size) && (rows == 1 || row_stride == Signed(columns * size));
    }
    bool IsConstant() const { return column_stride == 0 && row_stride == 0; }
  };

  struct Step {
    const ConvertKernel* kernel;
    OperandName scaling;  // kOperands if it has none
    bool joins_rows;      // into one, which is all of the strip
  };

  void JoinShortLoops(TwinNest& nest, const ConvertRecipe& recipe, size_t scratch_bytes);
  size_t ChooseRows(TwinNest& nest) const;
  bool ChooseOperands(const Loop& columns, const Loop& rows);
  size_t CutStrips(const TwinNest& nest, size_t skipped, size_t scratch_bytes,
                   bool may_be_in_place);

  const Cpu* cpu_;
  ptrdiff_t starts_[kOperands];
  Operand operands_[kOperands];
  // The scalings' loops that were joined, as far as either differs along them.
  size_t pattern_depth_;
  Loop pattern_loops_[kMostPatternLoops];
  size_t period_;  // a multiple of their steps, or SIZE_MAX if no loops were joined
  bool is_periodic_[2];

  size_t step_count_;
  Step steps_[2];
  const ConvertKernel* look_up_;  // if there is one, it takes the place of the steps
  bool is_padded_;                // the only strip is shorter than any kernel takes
  size_t staged_values_;          // the room of each array of a scaling
  bool has_any_length_;  // nothing that grows with a strip is staged, so a task can join strips
  size_t pivot_area_;
  size_t table_area_;
  size_t scratch_bytes_;
  Tiling strips_;
  Tiling twin_strips_;
};

__attribute__((cold)) void DescribeKernel(const ConvertKernel& kernel, Text& text);

// The arrays of one run, in the order of the API: the input's scales and zero points, and then the
// output's. Any may be NULL.
using ScalingArrays = const void* const*;

// `member` is 0 for scales and 1 for zero points.
ScalingValues ValuesOf(const void* array, size_t member, ptrdiff_t offset = 0);

// What one thread keeps from strip to strip.
class ConverterTask {
 public:
  // The thread is in the default float mode, and stays there. A table is made with the scalings at
  // `table_offsets`.
  ConverterTask(const Converter& plan, ScalingArrays scalings, const ptrdiff_t (&table_offsets)[2],
                uint8_t* scratch, bool is_in_place);

  // Converts a range of tiles. The last two are offsets into the scalings.
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end,
           ptrdiff_t input_scaling = 0, ptrdiff_t output_scaling = 0);

 private:
  struct Strip {
    size_t columns;
    size_t rows;
    ptrdiff_t scalings[2];
  };

  void RunStrip(const uint8_t* source, uint8_t* target, const Strip& strip);
  void RunSteps(const uint8_t* source, uint8_t* target, const Loop& rows, const Strip& strip);
  void SetScaling(size_t side, const Strip& strip, ConvertRows& work);
  void StagePeriod(const uint8_t* values, size_t side, uint8_t* period) const;
  void Copy(const uint8_t* source, uint8_t* target, const Converter::Operand& operand,
            const Strip& strip, bool to_scratch) const;

  const Converter& plan_;
  ScalingArrays scalings_;
  uint8_t* scratch_;
  bool stages_source_;
  Strip staged_[2];  // the strip whose scaling the scratch holds, on each side
};

}  // namespace spk

#endif  // SRC_PLANNERS_CONVERT_CONVERTER_H_
