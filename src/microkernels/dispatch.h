// The kernel lists and the tuning for the CPU at hand.
#ifndef SRC_MICROKERNELS_DISPATCH_H_
#define SRC_MICROKERNELS_DISPATCH_H_

#include "src/cpu/isa.h"
#include "src/cpu/tuning.h"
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

// In a file of its own, so that a program that does not reduce links no reduction kernels.
const ReduceKernels& ReduceKernelsFor(Isa isa);

}  // namespace spk

#endif  // SRC_MICROKERNELS_DISPATCH_H_
