"""The compiler flags of each directory under src/microkernels.

cmake/InstructionSets.cmake is the same table for CMake. A kernel file that is meant for another
architecture compiles to an empty object, so every build takes every file.
"""

_AVX2 = ["-mavx2", "-mf16c", "-mfma"]
_AVX512 = _AVX2 + ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]

def _on(condition, flags):
    return select({condition: flags, "//conditions:default": []})

INSTRUCTION_SETS = {
    "sse41": _on("@platforms//cpu:x86_64", ["-msse4.1"]),
    "avx2": _on("@platforms//cpu:x86_64", _AVX2),
    "avx512": _on("@platforms//cpu:x86_64", _AVX512),
    "avx512vbmi": _on("@platforms//cpu:x86_64", _AVX512 + ["-mavx512vbmi"]),
    "neon": _on("@platforms//cpu:armv7", ["-mfpu=neon"]),
    "neonfp16": _on("@platforms//cpu:armv7", ["-mfpu=neon-fp16"]) +
                _on("//bazel:armv7_gcc", ["-mfp16-format=ieee"]) +
                _on("//bazel:armv7_compiler", ["-mfp16-format=ieee"]),
}
