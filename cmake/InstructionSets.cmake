# The compiler flags of each directory under src/microkernels, for the target's architecture.
# bazel/instruction_sets.bzl is the same table for Bazel. A kernel file that is meant for another
# architecture compiles to an empty object, so every build takes every file.

include(CheckCXXSymbolExists)

set(x86_64_sse41 -msse4.1)
set(x86_64_avx2 -mavx2 -mf16c -mfma)
set(x86_64_avx512 ${x86_64_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(x86_64_avx512vbmi ${x86_64_avx512} -mavx512vbmi)
set(armv7_neon -mfpu=neon)
set(armv7_neonfp16 -mfpu=neon-fp16)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND armv7_neonfp16 -mfp16-format=ieee)
endif()

# Sets `result` to the flags for the directory `isa`, as one string.
function(stridepack_isa_flags isa result)
  if(APPLE)
    # One command may compile for several architectures, and Xcode picks them only at build time.
    set(flags ${x86_64_${isa}})
    list(TRANSFORM flags PREPEND "-Xarch_x86_64 ")
    list(APPEND flags -Wno-unused-command-line-argument)
  else()
    # The compiler knows its target; CMAKE_SYSTEM_PROCESSOR has many spellings and misses -m32.
    check_cxx_symbol_exists(__x86_64__ "" STRIDEPACK_TARGETS_X86_64)
    check_cxx_symbol_exists(__i386__ "" STRIDEPACK_TARGETS_X86_32)
    check_cxx_symbol_exists(__arm__ "" STRIDEPACK_TARGETS_ARMV7)
    set(flags "")
    if(STRIDEPACK_TARGETS_X86_64)
      set(flags ${x86_64_${isa}})
    elseif(STRIDEPACK_TARGETS_ARMV7)
      set(flags ${armv7_${isa}})
    endif()
  endif()
  list(JOIN flags " " flags)
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()
