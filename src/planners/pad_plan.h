// Pads in one sweep over the output.
//
// A tile is a range of one axis with everything inside it, and fits the L1 cache. Each axis of the
// tile falls into runs, and each run becomes a loop that is handed down, so that a kernel call
// covers many rows of many planes. Rows with narrow borders have a kernel of their own. Short rows,
// or whole small planes, are one shuffle. Wider borders are a shuffle after the body's copy.
// Anything else is a copy for each run.
//
// The body of a transposed view is left to a copy plan, and the sweep makes only the borders. If
// they repeat the body, it follows that plan and reads the output, where they lie in order.
#ifndef SRC_PLANNERS_PAD_PLAN_H_
#define SRC_PLANNERS_PAD_PLAN_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/copier.h"
#include "src/planners/copy_plan.h"
#include "src/planners/pad_axis.h"
#include "src/planners/shuffle_program.h"

namespace spk {

class PadPlan {
 public:
  static constexpr size_t kMinBytesForTables = 4096;

  // Axes are added innermost first, and at least one is padded. The value outlives the plan.
  void Reset(spk_pad_mode mode, size_t element_size, const uint8_t* value, ptrdiff_t source_offset);
  void AddAxis(size_t extent, size_t before, size_t after, ptrdiff_t stride);
  void Plan(const Cpu& cpu, TableArena& arena);

  size_t tiles() const { return EarlyTiles() + (copies_body_ ? body_.tiles() : 0); }
  void Run(const uint8_t* source, uint8_t* target, size_t begin, size_t end) const;
  // Follows all tiles.
  void Finish(uint8_t* target) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  // The two innermost loops outside the axis at hand.
  struct Repeats {
    Loop rows;
    Loop planes;
    bool skips_body;  // they pass over nothing but the body, and another plan copies it
  };

  size_t EarlyTiles() const { return copies_body_ && mode_ != spk_pad_constant ? 0 : tiles_; }

  // Fills the nest of `body_`, and returns its size.
  size_t DescribeBody();
  bool PlanPaddedRow(const Cpu& cpu);
  void PlanBlockShuffle(const Cpu& cpu, size_t bytes, TableArena& arena);
  void PlanRowShuffles(const Cpu& cpu, size_t bytes, TableArena& arena);
  void MapAxis(const PadAxis& axis, size_t head, size_t tail, ByteMap& map) const;
  size_t RowCost() const;

  void RunTile(const uint8_t* source, uint8_t* target, size_t tile) const;
  void Sweep(size_t level, const uint8_t* source, uint8_t* target, size_t begin, size_t end,
             const Repeats& repeats) const;
  void CopyRun(size_t level, const uint8_t* source, uint8_t* target, const Loop& run,
               const Repeats& repeats) const;
  void CopyUnits(const uint8_t* source, uint8_t* target, const Loop& run,
                 const Repeats& repeats) const;
  void Fill(uint8_t* target, size_t elements, const Repeats& repeats) const;

  spk_pad_mode mode_;
  const uint8_t* value_;
  size_t unit_;  // the element, unless a mode that repeats the input has folded an axis into it
  ptrdiff_t source_offset_;
  size_t depth_;
  PadAxis axes_[SPK_MAX_RANK];

  size_t cut_level_;
  size_t cut_size_;
  size_t cuts_;
  size_t tiles_;

  bool copies_body_;
  CopyPlan body_;
  ptrdiff_t body_start_;  // in the output
  Copier copier_;
  const MoveKernels* pad_table_;  // NULL unless the pad kernel makes the rows
  PaddedRow row_;
  Shuffle block_;  // of all the axes inside block_level_, along that one
  size_t block_level_;
  Shuffle borders_;   // of a row
  Shuffle forward_;   // along a row that is not contiguous
  Shuffle backward_;  // along a row, from its end
};

}  // namespace spk

#endif  // SRC_PLANNERS_PAD_PLAN_H_
