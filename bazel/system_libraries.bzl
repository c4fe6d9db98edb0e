"""Presents libraries that are installed on the system as Bazel repositories."""

_BUILD = """cc_library(
    name = {target},
    defines = {defines},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _system_library_impl(ctx):
    ctx.file("BUILD.bazel", 'load("@rules_cc//cc:defs.bzl", "cc_library")\n' + _BUILD.format(
        target = repr(ctx.attr.target),
        defines = repr(ctx.attr.defines),
        linkopts = repr(ctx.attr.linkopts),
    ))

_system_library = repository_rule(
    implementation = _system_library_impl,
    attrs = {
        "target": attr.string(),
        "defines": attr.string_list(),
        "linkopts": attr.string_list(),
    },
)

# Repositories and targets have the names that their upstream projects use.
_LIBRARIES = {
    "cpuinfo": dict(target = "cpuinfo", linkopts = ["-lcpuinfo"]),
    "pthreadpool": dict(target = "pthreadpool", linkopts = ["-lpthreadpool", "-pthread"]),
    # Only the tests and benchmarks use the rest.
    "com_google_googletest": dict(
        target = "gtest_main",
        linkopts = ["-lgtest_main", "-lgmock", "-lgtest", "-pthread"],
    ),
    "com_github_google_benchmark": dict(
        target = "benchmark_main",
        linkopts = ["-lbenchmark_main", "-lbenchmark"],
    ),
    "nlohmann_json": dict(target = "json"),
    "onnx": dict(
        target = "onnx_proto",
        defines = ["ONNX_NAMESPACE=onnx", "ONNX_ML=1"],
        linkopts = ["-lonnx_proto", "-lprotobuf"],
    ),
}

def stridepack_system_libraries():
    """For a WORKSPACE file: defines each repository that the workspace has not defined itself."""
    for name, attributes in _LIBRARIES.items():
        if not native.existing_rule(name):
            _system_library(name = name, **attributes)
