// Converts a nest strip by strip. A strip is part of the two innermost loops: some rows of some
// columns. Any nest will do, but only one whose rows are contiguous is quick.
//
// A strip has four operands: source, target, and the input's and the output's scaling. One that a
// kernel cannot take as it lies is staged, which is to copy it through the scratch. A staged
// scaling is kept while the strips that follow have the same, as those of pixels with a scale per
// channel do.
#ifndef SRC_PLANNERS_CONVERT_CONVERTER_H_
#define SRC_PLANNERS_CONVERT_CONVERTER_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/convert/recipe.h"
#include "src/planners/tiling.h"
#include "src/shapes/twin_nest.h"

namespace spk {

class Converter {
 public:
  // With that much scratch, a strip of any nest has room for this many elements.
  static constexpr size_t kMinScratchBytes = 7680;
  static constexpr size_t kLeastCapacity = 192;
  static constexpr size_t kTableBytes = 256;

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

  struct Operand {
    ptrdiff_t column_stride;
    ptrdiff_t row_stride;
    size_t size;
    bool is_staged;
    size_t area;  // in the scratch, if it is staged. Zero points follow their scales.
    // Unless it is 0, the columns start over after this many, and all rows are the same.
    size_t period;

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

  bool ChooseOperands(const Loop& columns, const Loop& rows);
  size_t CutStrips(const TwinNest& nest, size_t scratch_bytes, bool may_be_in_place);

  const Cpu* cpu_;
  ptrdiff_t starts_[kOperands];
  Operand operands_[kOperands];
  size_t step_count_;
  Step steps_[2];
  const ConvertKernel* look_up_;  // if there is one, it takes the place of the steps
  bool is_padded_;                // the only strip is shorter than any kernel takes
  size_t strip_elements_;         // at most
  size_t pivot_area_;
  size_t table_area_;
  size_t scratch_bytes_;
  Tiling strips_;
  Tiling twin_strips_;
};

// The arrays of one run, in the order of the API: the input's scales and zero points, and then the
// output's. Any may be NULL.
using ScalingArrays = const void* const*;

// What one thread keeps from strip to strip.
class ConverterTask {
 public:
  // The thread is in the default float mode, and stays there.
  ConverterTask(const Converter& plan, ScalingArrays scalings, uint8_t* scratch, bool is_in_place);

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
