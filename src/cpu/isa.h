// The instruction sets that this CPU can run.
#ifndef SRC_CPU_ISA_H_
#define SRC_CPU_ISA_H_

namespace spk {

// Within an architecture, each includes those before it.
enum class Isa { kPortable, kSse41, kAvx2, kAvx512, kAvx512Vbmi, kNeon, kNeonFp16 };

// Asks the CPU or the system, and not cpuinfo. Its feature tests are inline reads of a struct whose
// layout changes between versions, and a program may link another version than we were built with.
Isa WidestIsa();

}  // namespace spk

#endif  // SRC_CPU_ISA_H_
