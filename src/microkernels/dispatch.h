// The kernel lists and the tuning for the CPU at hand.
#ifndef SRC_MICROKERNELS_DISPATCH_H_
#define SRC_MICROKERNELS_DISPATCH_H_

#include "src/cpu/isa.h"
#include "src/cpu/tuning.h"
#include "src/microkernels/arg_reduce_kernels.h"
#include "src/microkernels/convert_kernels.h"
#include "src/microkernels/index_kernels.h"
#include "src/microkernels/move_kernels.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {

struct Cpu {
  Isa isa;
  Tuning tuning;
  const MoveKernels* move;  // the widest list

  // Selected once, since nearly every plan has a use for them.
  const MoveKernel* rows;
  const MoveKernel* long_rows;
  const MoveKernel* streamed_rows;  // NULL if the CPU cannot stream
  const MoveKernel* fill;
  const MoveKernel* units;
};

// This machine must be able to run `isa`.
Cpu MakeCpu(Isa isa, const Tuning& tuning);

// Detects it on the first call.
const Cpu& ThisCpu();

// Of this architecture's lists, one for each Isa from the portable one on, that for `isa`. The last
// also serves the wider ones.
template <class List, size_t kCount>
const List& ListFor(Isa isa, const List* const (&lists)[kCount]) {
  auto level = static_cast<size_t>(isa);
  if (isa >= Isa::kNeon) level -= static_cast<size_t>(Isa::kNeon) - 1;
  return *lists[level < kCount ? level : kCount - 1];
}

// Each is in a file of its own, so that a program links only the kernels of the operators it uses.
const ReduceKernels& ReduceKernelsFor(Isa isa);
const ConvertKernels& ConvertKernelsFor(Isa isa);
const IndexKernels& IndexKernelsFor(Isa isa);
const ArgReduceKernels& ArgReduceKernelsFor(Isa isa);

}  // namespace spk

#endif  // SRC_MICROKERNELS_DISPATCH_H_
