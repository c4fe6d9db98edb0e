// Copies between two views of one buffer, whose strides are equal. There is nothing to plan: what
// to do depends on the distance between them, which only the pointers tell.
#ifndef SRC_PLANNERS_COPY_SHIFT_H_
#define SRC_PLANNERS_COPY_SHIFT_H_

#include "src/base/tasks.h"
#include "src/microkernels/dispatch.h"
#include "src/shapes/nest.h"

namespace spk {

// The nest's strides ascend, and each steps past all that the loops inside it reach.

// Whether the views have a byte in common.
bool ViewsMeet(const Nest& nest, size_t distance);

// Acts as if it had read all before writing.
void Shift(const Cpu& cpu, const Nest& nest, const uint8_t* source, uint8_t* target,
           const Threads& threads);

}  // namespace spk

#endif  // SRC_PLANNERS_COPY_SHIFT_H_
