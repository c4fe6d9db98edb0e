# shellcheck shell=bash disable=SC2034  # The scripts that source this use the variables.
# Builds the custom operators, for the onnxruntime suite and tools/bench. It needs tools/lib.sh.

ONNXRUNTIME_EXAMPLE=$ROOT/examples/onnxruntime
# The library needs only the header in onnxruntime-cpp. The rest is for the scripts that load it.
ONNXRUNTIME_SPECS=('onnxruntime-cpp=1.24=*cpu*' 'onnxruntime=1.24=*cpu*' python=3.12 onnx=1.21
  'numpy>=2')

# build_onnxruntime_example PREFIX: PREFIX is a conda environment with ONNXRUNTIME_SPECS. It
# also tells sessions.py where the library is.
build_onnxruntime_example() {
  need_packages "${LIBRARY_PACKAGES[@]}" "${EXAMPLE_PACKAGES[@]}"
  configure onnxruntime -DSTRIDEPACK_BUILD_EXAMPLES=ON -DSTRIDEPACK_BUILD_ONNXRUNTIME_EXAMPLE=ON \
    -DSTRIDEPACK_WARNINGS_AS_ERRORS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DONNXRUNTIME_INCLUDE_DIR="$1/include/onnxruntime/core/session"
  build onnxruntime stridepack_onnxruntime
  local output=$BUILD_ROOT/onnxruntime/examples/onnxruntime
  export STRIDEPACK_ONNXRUNTIME_LIBRARY=$output/libstridepack_onnxruntime.so
}
