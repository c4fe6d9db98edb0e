// A thread's rounding mode, and the flags that tell when a float has left its range.
#ifndef SRC_CPU_FLOAT_MODE_H_
#define SRC_CPU_FLOAT_MODE_H_

#include <cstdint>

#include "src/cpu/float_rules.h"

#if defined(__x86_64__) || defined(__i386__)
#include <xmmintrin.h>
#define SPK_HAS_FLOAT_REGISTER
#elif defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP))
#define SPK_HAS_FLOAT_REGISTER
#else
#include <cfenv>
#endif

namespace spk {

// The ends of the range that FloatMode::LeftRange reports.
enum class RangeWatch {
  kNone,
  kOverflow,
  // Results too small to be normal also become 0. A denormal could lose its digits and then grow
  // again, as in 1e-30 * 1e-14 * 1e30, where a 0 stays to be seen in the output.
  kOverflowAndUnderflow,
};

// Gives this thread IEEE 754's rounding and denormals while it lives. A host may have changed them
// on some threads only, and results would then depend on which thread ran a task.
//
// The compiler does not know that arithmetic depends on the mode, so keep it behind a call.
class FloatMode {
 public:
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

#ifdef SPK_HAS_FLOAT_REGISTER
  static constexpr bool kCanFlush = true;

  // Writing the register is slow, and seldom needed.
  explicit FloatMode(RangeWatch watch = RangeWatch::kNone) : saved_(Read()) {
    const bool flushes = watch == RangeWatch::kOverflowAndUnderflow;
    watched_ = (watch != RangeWatch::kNone ? kOverflow : 0) | (flushes ? kUnderflow : 0);
    const State wanted = (saved_ & ~(kModeBits | watched_)) | kDefaultMode | (flushes ? kFlush : 0);
    is_changed_ = wanted != saved_;
    if (is_changed_) Write(wanted);
  }
  ~FloatMode() {
    if (is_changed_) Write(saved_);
  }

  // False only if nothing has left the range since the constructor.
  bool LeftRange() const { return watched_ != 0 && (Read() & watched_) != 0; }

 private:
#if defined(__x86_64__) || defined(__i386__)
  using State = uint32_t;
  // Flush to zero, rounding, the exception masks, and denormals are zero.
  static constexpr State kModeBits = 0xFFC0;
  static constexpr State kDefaultMode = 0x1F80;
  static constexpr State kFlush = 0x8000;
  static constexpr State kOverflow = 0x08;
  static constexpr State kUnderflow = 0x10;
  static State Read() { return _mm_getcsr(); }
  static void Write(State state) { _mm_setcsr(state); }
#else
  static constexpr uint32_t kDefaultMode = 0;
  static constexpr uint32_t kOverflow = 0x04;
  static constexpr uint32_t kUnderflow = 0x88;  // of a result, or of an operand that was flushed
#ifdef __aarch64__
  using State = uint64_t;                       // the control register, above the status register
  static constexpr State kModeBits = State{UINT32_MAX} << 32;
  static constexpr State kFlush = State{1} << (32 + 24);
#ifdef __clang__
  static State Read() { return __builtin_arm_rsr64("fpcr") << 32 | __builtin_arm_rsr64("fpsr"); }
  static void Write(State state) {
    __builtin_arm_wsr64("fpcr", state >> 32);
    __builtin_arm_wsr64("fpsr", state & UINT32_MAX);
  }
#else
  static State Read() {
    return State{__builtin_aarch64_get_fpcr()} << 32 | __builtin_aarch64_get_fpsr();
  }
  static void Write(State state) {
    __builtin_aarch64_set_fpcr(state >> 32);
    __builtin_aarch64_set_fpsr(state & UINT32_MAX);
  }
#endif
#else
  using State = uint32_t;
  // The f16 format, default NaN, flush to zero, rounding, and the traps.
  static constexpr State kModeBits = 0x07C89F00;
  static constexpr State kFlush = 1 << 24;
  static State Read() { return __builtin_arm_get_fpscr(); }
  static void Write(State state) { __builtin_arm_set_fpscr(state); }
#endif
#endif

  State saved_;
  State watched_;
  bool is_changed_;
#else
  // Standard C can neither flush nor promise that there are flags.
  static constexpr bool kCanFlush = false;

  explicit FloatMode(RangeWatch watch = RangeWatch::kNone) : watch_(watch) {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatMode() { std::fesetenv(&saved_); }

  bool LeftRange() const { return watch_ != RangeWatch::kNone; }

 private:
  RangeWatch watch_;
  std::fenv_t saved_;
#endif
};

}  // namespace spk

#endif  // SRC_CPU_FLOAT_MODE_H_
