// Plans shuffles. Short rows, steps, reversal, narrow pieces, small padded planes and tiny
// transposes all end here.
//
// A planner first asks for a quote, which needs no table. If that wins, it runs its description
// over byte indices to get a ByteMap, and the map is turned into vector loads and lookups.
#ifndef SRC_PLANNERS_SHUFFLE_SHUFFLE_H_
#define SRC_PLANNERS_SHUFFLE_SHUFFLE_H_

#include "src/microkernels/dispatch.h"
#include "src/planners/memory.h"
#include "src/planners/shuffle/byte_map.h"
#include "src/shapes/nest.h"

namespace spk {

// Below this, no table pays.
constexpr size_t kMinShuffledBytes = 1024;

// A shuffle makes steps of a loop, several to a group.
struct ShuffleRequest {
  // A step, as far as its cost goes: `unit` contiguous bytes at each position of `depth` loops.
  size_t unit;
  const Loop* loops;
  size_t depth;

  size_t step_bytes;   // in the target
  Span readable;       // by one step
  ptrdiff_t stride;    // from one step's source to the next
  size_t max_steps;    // in a group; more than one must lie end to end in the target
  size_t total_bytes;  // of all the work, which must repay the time that the table takes to make
  size_t rival_cost;   // the line cost of the other way
  size_t slack = 0;    // readable after the source
  // Target bytes that the map leaves out, before its byte `gap_at`. A group is then one step.
  size_t gap_at = 0;
  size_t gap = 0;
  // Only in a join: each piece's stride. Windows may then reach past the step that they serve.
  const uint16_t* piece_strides = nullptr;
};

// For copying a unit over `depth` loops to a dense target, and then `along` one more.
ShuffleRequest CopyRequest(size_t unit, const Loop* loops, size_t depth, const Loop& along,
                           size_t total_bytes, size_t rival_cost);

struct ShuffleQuote {
  const MoveKernel* kernel;  // NULL if none is likely to beat the rival
  size_t steps;
  size_t line_cost;
};

ShuffleQuote QuoteShuffle(const Cpu& cpu, const ShuffleRequest& request,
                          size_t max_vector_bytes = SIZE_MAX);

class Shuffle {
 public:
  void Reset() { kernel_ = nullptr; }

  // The map is that of one step, and is used up. Returns false, and leaves no program, if the real
  // cost turns out to be above the rival's.
  bool Plan(const Cpu& cpu, const ShuffleRequest& request, ShuffleQuote quote, ByteMap& map,
            TableArena& arena);
  // The same for a CopyRequest, whose map it makes itself.
  bool PlanCopy(const Cpu& cpu, const ShuffleRequest& request, const ShuffleQuote& quote,
                TableArena& arena);

  const MoveKernel* kernel() const { return kernel_; }  // NULL if there is no program
  const ShuffleProgram& program() const { return program_; }
  bool Takes(size_t steps) const { return kernel_ != nullptr && steps >= program_.steps; }

  void Run(const uint8_t* source, uint8_t* target, const Loop& inner, const Loop& outer) const;
  __attribute__((cold)) void Describe(Text& text) const;

 private:
  // A shorter loop does not outweigh a second call.
  static constexpr size_t kMinOverlappedGroups = 4;

  void AddOverlapping(const Cpu& cpu, const ShuffleRequest& request, const ByteMap& group,
                      size_t group_cost, TableArena& arena);

  const MoveKernel* kernel_;
  ShuffleProgram program_;
  // If there is one, a quicker program for all but a loop's last group. Its one store is too long.
  const MoveKernel* overlapping_kernel_;
  ShuffleProgram overlapping_;
};

}  // namespace spk

#endif  // SRC_PLANNERS_SHUFFLE_SHUFFLE_H_
