# shellcheck shell=bash
# Helpers for the suites that build with Clang's sanitizers.
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

export UBSAN_OPTIONS=print_stacktrace=1

# configure_sanitized NAME FLAGS [CMAKE_ARGUMENT...]
configure_sanitized() {
  local flags="-O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all $2"
  need_packages "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm
  configure_tests "$1" "${CLANG[@]}" -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS_DEBUG="$flags" -DCMAKE_CXX_FLAGS_DEBUG="$flags" "${@:3}"
}

# build_with_asan TARGET...: in $BUILD_ROOT/asan, which the sanitize and fuzz suites share.
# A C caller may pass any int as an enum, and the tests do so to see it refused.
build_with_asan() {
  configure_sanitized asan "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=enum" \
    -DSTRIDEPACK_TESTS="internal;api;fuzz"
  build asan "$@"
}
