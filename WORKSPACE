workspace(name = "stridepack")

load("//bazel:system_libraries.bzl", "stridepack_system_libraries")

stridepack_system_libraries()
