// Runs the tiles of an IndexPlan. What only the indices can tell is decided here, strip by strip.
#ifndef SRC_PLANNERS_INDEXING_INDEX_TASK_H_
#define SRC_PLANNERS_INDEXING_INDEX_TASK_H_

#include "src/planners/indexing/index_plan.h"

namespace spk {

struct IndexBuffers {
  const uint8_t* source;
  const uint8_t* indices;
  uint8_t* target;
};

// A task moves only the units whose offsets have these remainders.
struct Remainders {
  size_t begin;
  size_t end;
};

void RunIndexTask(const IndexPlan& plan, const IndexBuffers& buffers, size_t begin, size_t end,
                  Remainders remainders);

}  // namespace spk

#endif  // SRC_PLANNERS_INDEXING_INDEX_TASK_H_
