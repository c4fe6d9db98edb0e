// Turns a reduction, a type and its quantization into the formula that the kernels compute.
#ifndef SRC_OPERATORS_REDUCE_RECIPE_H_
#define SRC_OPERATORS_REDUCE_RECIPE_H_

#include "src/planners/reduce/reduce_plan.h"
#include "stridepack.h"

namespace spk {

// The enums are in range. Call it in the default float mode.
__attribute__((cold)) spk_status MakeRecipe(spk_reduction reduction, spk_datatype datatype,
                                            const spk_quantization* input,
                                            const spk_quantization* output, ReduceRecipe* recipe);

}  // namespace spk

#endif  // SRC_OPERATORS_REDUCE_RECIPE_H_
