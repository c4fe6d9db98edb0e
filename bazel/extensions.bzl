"""The module extension of MODULE.bazel. Bazel 4 cannot load this file."""

load(":system_libraries.bzl", "stridepack_system_libraries")

system_libraries = module_extension(implementation = lambda _: stridepack_system_libraries())
