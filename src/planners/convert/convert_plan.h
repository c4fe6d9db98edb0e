// Plans a convert. Where both views have contiguous rows, a Converter goes from one to the other.
// Any other is a copy's pipeline in which the Converter takes the place of the pack or the unpack:
//
//   converts last    source --[pack]--kernel--> scratch --convert--[unpack]--> target
//   converts first   source --[pack]--convert--> scratch --kernel--[unpack]--> target
//
// So the kernel that changes the layout works on the narrower type, and memory is passed over once.
#ifndef SRC_PLANNERS_CONVERT_CONVERT_PLAN_H_
#define SRC_PLANNERS_CONVERT_CONVERT_PLAN_H_

#include "src/base/tasks.h"
#include "src/planners/convert/converter.h"
#include "src/planners/copy/box_grid.h"
#include "src/planners/copy/stage.h"

namespace spk {

class ConvertPlan {
 public:
  // The nest is in the order of its target strides, its unit is a source element, and its twin is
  // the scalings. `may_be_in_place` says that both views have the same strides in bytes.
  void Plan(const Cpu& cpu, const ConvertRecipe& recipe, TwinNest& nest, size_t elements,
            bool may_be_in_place, TableArena& arena);

  void Run(const uint8_t* source, uint8_t* target, ScalingArrays scalings, bool is_in_place,
           const Threads& threads) const;

  __attribute__((cold)) void Describe(Text& text) const;

 private:
  class Pipeline;

  // A loop along which boxes lie. A box's offset in the target tells its step of each.
  struct BoxAxis {
    size_t target;
    ptrdiff_t scalings[2];
  };

  bool PlanOneCall(const ConvertRecipe& recipe, const TwinNest& nest, size_t elements);
  void PlanBoxAxes(const TwinNest& nest);
  void RunTiles(const uint8_t* source, uint8_t* target, ScalingArrays scalings, bool is_in_place,
                size_t begin, size_t end) const;
  size_t tiles() const { return stage_count_ != 0 ? boxes_.tiles() : converter_.tiles(); }

  // Unless it is NULL, one call of this kernel is all the work.
  const ConvertKernel* only_kernel_;
  size_t elements_;

  Converter converter_;
  size_t touched_bytes_;
  size_t stage_count_;  // 0 for the Converter alone

  size_t stages_before_;  // the Converter
  Stage stages_[3];
  BoxGrid boxes_;
  size_t area_bytes_[2];  // each step of the pipeline writes to the one that it does not read
  ptrdiff_t source_offset_;
  ptrdiff_t target_offset_;
  ptrdiff_t source_end_;
  bool streams_;
  bool fetches_;

  size_t box_axis_count_;
  BoxAxis box_axes_[SPK_MAX_RANK];  // outermost first
  ptrdiff_t lowest_target_;         // of an element, from target_offset_
  ptrdiff_t lowest_scalings_[2];    // of that element
};

}  // namespace spk

#endif  // SRC_PLANNERS_CONVERT_CONVERT_PLAN_H_
