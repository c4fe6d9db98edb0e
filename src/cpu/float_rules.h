// Refuses compiler flags that would change a float result. The CMake and Bazel builds undo them, so
// this stops only a flag that comes after theirs, or a build by other means.
#ifndef SRC_CPU_FLOAT_RULES_H_
#define SRC_CPU_FLOAT_RULES_H_

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "stridepack needs IEEE 754 arithmetic: end its flags with -fno-fast-math"
#endif

// The x87 unit rounds twice, and quiets whatever bytes look like a signalling NaN.
#if (defined(__i386__) || defined(__x86_64__)) && !defined(__SSE2_MATH__)
#error "stridepack needs IEEE 754 arithmetic: end its flags with -msse2 -mfpmath=sse"
#endif
#if __FLT_EVAL_METHOD__ < 0 || __FLT_EVAL_METHOD__ == 2
#error "stridepack needs IEEE 754 arithmetic: floats must not have excess precision"
#endif

static_assert(sizeof(0.1) == sizeof(double),
              "stridepack needs IEEE 754 arithmetic: leave out -fsingle-precision-constant");

// Clang has no macro for most of the parts of -ffast-math, but can turn them off from here.
#if defined(__clang__) && (defined(__i386__) || defined(__x86_64__))
#pragma float_control(precise, on)
#pragma clang fp contract(off)
#elif defined(__clang__)
#pragma clang fp reassociate(off) contract(off)
#endif

#endif  // SRC_CPU_FLOAT_RULES_H_
