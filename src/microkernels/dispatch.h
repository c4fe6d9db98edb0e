// Chooses kernels for the CPU at hand.
#ifndef SRC_MICROKERNELS_DISPATCH_H_
#define SRC_MICROKERNELS_DISPATCH_H_

#include <cstddef>

#include "src/cpu/isa.h"
#include "src/microkernels/move_kernels.h"
#include "src/microkernels/reduce_kernels.h"

namespace spk {

constexpr size_t kMinTileBytes = size_t{8} << 10;
constexpr size_t kMaxTileBytes = size_t{24} << 10;

struct Cpu {
  Isa isa;
  const MoveKernels* move;  // the widest table
  const CopyKernels* copy;  // the widest present
  size_t tile_bytes;        // a tile's source and target fit the L1 cache together
  // An output of this size and its input cannot both stay in the last-level cache.
  size_t uncached_bytes;
};

// Detects it on the first call.
const Cpu& ThisCpu();

// In a file of its own, so that a program that does not reduce links no reduction kernels.
const ReduceKernels& ReduceKernelsFor(Isa isa);

}  // namespace spk

#endif  // SRC_MICROKERNELS_DISPATCH_H_
