// What a convert computes, whatever the shape: one kernel, or two with f32 or i32 between them.
#ifndef SRC_PLANNERS_CONVERT_RECIPE_H_
#define SRC_PLANNERS_CONVERT_RECIPE_H_

#include "src/microkernels/convert_kernels.h"

namespace spk {

struct ConvertRecipe {
  static constexpr size_t kPivotBytes = 4;

  // The role of a step that scales is the one for rows.
  struct Step {
    ConvertRole role;
    spk_datatype from;
    spk_datatype to;
  };

  ConvertRecipe(const ConvertKernels& widest, spk_datatype from, spk_datatype to, bool scales_input,
                bool scales_output);

  const ConvertKernels& kernels;
  size_t source_size;
  size_t target_size;
  size_t step_count;  // 0 if no bit changes
  Step steps[2];
};

}  // namespace spk

#endif  // SRC_PLANNERS_CONVERT_RECIPE_H_
