// Makes shuffle programs. A planner runs its description over byte indices to get a ByteMap, and
// this turns the map into vector loads and lookups. Short rows, steps, reversal, narrow pieces,
// small padded planes and tiny transposes all end here.
#ifndef SRC_PLANNERS_SHUFFLE_PROGRAM_H_
#define SRC_PLANNERS_SHUFFLE_PROGRAM_H_

#include <cstddef>
#include <cstdint>

#include "src/microkernels/move_kernels.h"
#include "src/planners/move_costs.h"
#include "src/planners/table_arena.h"
#include "src/shapes/nest.h"

namespace spk {

// Where each target byte of one step of a loop comes from. The steps lie end to end in the target.
struct ByteMap {
  static constexpr size_t kMaxBytes = 1024;
  static constexpr ptrdiff_t kMaxReach = ptrdiff_t{1} << 29;
  static constexpr int32_t kConstant = INT32_MIN;  // plus the byte's value

  struct Byte {
    int32_t source;
    int32_t stride;  // from one step to the next

    bool is_constant() const { return source <= kConstant + UINT8_MAX; }
  };

  void Reset(size_t unit) {
    size = unit;
    for (size_t i = 0; i < unit; ++i) bytes[i] = {static_cast<int32_t>(i), 0};
  }

  // Copies `count` entries, with their sources `distance` further on.
  static void Move(const Byte* from, size_t count, ptrdiff_t distance, Byte* to) {
    for (size_t i = 0; i < count; ++i) {
      to[i] = {static_cast<int32_t>(from[i].source + (from[i].is_constant() ? 0 : distance)), 0};
    }
  }

  void SetStride(ptrdiff_t stride) {
    for (size_t i = 0; i < size; ++i) {
      if (!bytes[i].is_constant()) bytes[i].stride = static_cast<int32_t>(stride);
    }
  }

  size_t size;
  Byte bytes[kMaxBytes];
};

struct ShuffleRequest {
  // One step may read these source bytes, and the next step's lie `stride` further. An empty span
  // means that windows have their own sources, and may reach past the step that they serve.
  Span readable;
  ptrdiff_t stride;
  size_t max_steps;    // in a group
  size_t total_bytes;  // of all the work: a table must pay for the time that it takes to make
  size_t rival_cost;   // of the other way, in loads for each cache line of output
  // Target bytes that the map leaves out, before its byte `gap_at`. A group is then one step.
  size_t gap_at = 0;
  size_t gap = 0;
};

struct Shuffle {
  // A shorter run does not outweigh the second call.
  static constexpr size_t kMinOverlappedGroups = 4;

  const MoveKernels* table;  // NULL if there is no program
  ShuffleProgram program;
  // If there is one, a quicker program for all but a run's last group. Its one store is too long.
  ShuffleFn overlapping_run;
  ShuffleProgram overlapping;

  bool Takes(size_t steps) const { return table != nullptr && steps >= program.steps; }
  void Run(const uint8_t* source, uint8_t* target, const Loop& inner, const Loop& outer) const;
  __attribute__((cold)) void Describe(Text& text) const;
};

// Below this, no table pays.
constexpr size_t kMinShuffledBytes = 1024;

// The largest group whose table pays for itself.
size_t AffordableBytes(size_t total_bytes, size_t rival_cost);

// Gives a program for the widest kernel that can beat the rival, or none.
Shuffle MakeShuffle(const MoveKernels& widest, const ByteMap& map, const ShuffleRequest& request,
                    TableArena& arena);

// The same for copying a unit over `depth` loops and then `along` one more, to a dense target.
Shuffle MakeCopyShuffle(const MoveKernels& widest, size_t unit, const Loop* loops, size_t depth,
                        const Loop& along, size_t total_bytes, size_t rival_cost,
                        TableArena& arena);

// Points each window of a gather program at address_of(context, origin), where the origin is the
// source that the byte map gave it.
void BindWindows(const Shuffle& shuffle, uintptr_t (*address_of)(const void*, uint32_t origin),
                 const void* context);

}  // namespace spk

#endif  // SRC_PLANNERS_SHUFFLE_PROGRAM_H_
