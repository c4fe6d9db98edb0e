#ifndef SRC_MICROKERNELS_FLOAT_MODE_H_
#define SRC_MICROKERNELS_FLOAT_MODE_H_

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__) && !(defined(__arm__) && defined(__ARM_FP))
#include <cfenv>
#endif

namespace spk {

// Gives this thread IEEE 754's rounding and denormals while it lives. A host may have changed them
// on some threads only, and results would then depend on which thread ran a task.
//
// The compiler does not know that arithmetic depends on the mode, so keep it behind a call.
class DefaultFloatMode {
 public:
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

#if defined(__x86_64__) || defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP))
  // Writing the register is slow, and seldom needed.
  DefaultFloatMode() : saved_(Read()) {
    if (IsChanged()) Write((saved_ & ~kModeBits) | kDefaultMode);
  }
  ~DefaultFloatMode() {
    if (IsChanged()) Write(saved_);
  }

 private:
  bool IsChanged() const { return (saved_ & kModeBits) != kDefaultMode; }

#if defined(__x86_64__)
  // Flush to zero, rounding, the exception masks, and denormals are zero.
  static constexpr uint32_t kModeBits = 0xFFC0;
  static constexpr uint32_t kDefaultMode = 0x1F80;
  static uint32_t Read() { return _mm_getcsr(); }
  static void Write(uint32_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint32_t kModeBits = UINT32_MAX;
  static constexpr uint32_t kDefaultMode = 0;
#ifdef __clang__
  static uint32_t Read() { return static_cast<uint32_t>(__builtin_arm_rsr64("fpcr")); }
  static void Write(uint32_t mode) { __builtin_arm_wsr64("fpcr", mode); }
#else
  static uint32_t Read() { return __builtin_aarch64_get_fpcr(); }
  static void Write(uint32_t mode) { __builtin_aarch64_set_fpcr(mode); }
#endif
#else
  // The f16 format, default NaN, flush to zero, rounding, and the traps.
  static constexpr uint32_t kModeBits = 0x07C89F00;
  static constexpr uint32_t kDefaultMode = 0;
  static uint32_t Read() { return __builtin_arm_get_fpscr(); }
  static void Write(uint32_t mode) { __builtin_arm_set_fpscr(mode); }
#endif

  uint32_t saved_;
#else
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace spk

#endif  // SRC_MICROKERNELS_FLOAT_MODE_H_
