# shellcheck shell=bash disable=SC2034  # Other scripts use the variables.
# Helpers for the scripts in tools/. Sourcing this file makes any failing command end the script.

set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Every build, download and log goes under this folder.
BUILD_ROOT=${STRIDEPACK_BUILD_ROOT:-$ROOT/build}
JOBS=${STRIDEPACK_JOBS:-$(getconf _NPROCESSORS_ONLN)}
mkdir -p "$BUILD_ROOT"

LIBRARY_PACKAGES=(g++ cmake ninja-build libcpuinfo-dev libpthreadpool-dev)
TEST_PACKAGES=("${LIBRARY_PACKAGES[@]}" libgtest-dev libgmock-dev)
ALL_TEST_PACKAGES=("${TEST_PACKAGES[@]}" libonnx-dev libonnx-testdata libprotobuf-dev)
BENCHMARK_PACKAGES=(libbenchmark-dev nlohmann-json3-dev)
EXAMPLE_PACKAGES=(libstb-dev pkg-config)
CLANG=(-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)

say() { printf '== %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_packages PACKAGE...: installs the Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    say "Without apt, install the equivalents of these Debian packages yourself: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ ^installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  # Suites may run side by side, and apt does not wait for its own list and download locks.
  (
    flock 9
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
      -o DPkg::Lock::Timeout=600 "${missing[@]}" >/dev/null
  ) 9>"$BUILD_ROOT/apt.lock"
}

# need_conda_packages PREFIX SPEC...: makes PREFIX a conda-forge environment with those packages.
need_conda_packages() {
  local prefix=$1
  shift
  [[ -f $prefix/.specs && $(<"$prefix/.specs") == "$*" ]] && return
  command -v micromamba >/dev/null || fail "micromamba is needed to install $* from conda-forge"
  say "Installing $* from conda-forge into $prefix"
  local log
  log=$(flock "$BUILD_ROOT/conda.lock" \
    micromamba create --yes --prefix "$prefix" --override-channels -c conda-forge "$@" 2>&1) ||
    fail "$log"
  echo "$*" >"$prefix/.specs"
}

# configure NAME [CMAKE_ARGUMENT...]: configures the project in $BUILD_ROOT/NAME.
configure() {
  local name=$1
  shift
  flock "$BUILD_ROOT/$name.lock" \
    cmake -S "$ROOT" -B "$BUILD_ROOT/$name" -G Ninja --log-level=WARNING "$@"
}

# build NAME [TARGET...]: builds those targets of $BUILD_ROOT/NAME, or all.
build() {
  local name=$1
  shift
  flock "$BUILD_ROOT/$name.lock" \
    cmake --build "$BUILD_ROOT/$name" --parallel "$JOBS" --target "${@:-all}"
}

# configure_tests NAME [CMAKE_ARGUMENT...]: as configure, with the tests and warnings as errors.
configure_tests() {
  configure "$1" -DSTRIDEPACK_BUILD_TESTS=ON -DSTRIDEPACK_WARNINGS_AS_ERRORS=ON "${@:2}"
}

# build_native [TARGET...]: the library as it ships, and its tests, in $BUILD_ROOT/native. Several
# suites share this build.
build_native() {
  need_packages "${ALL_TEST_PACKAGES[@]}"
  configure_tests native -DSTRIDEPACK_TESTS="internal;api;onnx;docs;threads;large"
  build native "$@"
}

# build_debug: the library without optimization, in $BUILD_ROOT/debug.
build_debug() {
  configure debug -DCMAKE_BUILD_TYPE=Debug -DSTRIDEPACK_WARNINGS_AS_ERRORS=ON
  build debug
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
  local name=$1
  shift
  # The run that is capped at this CPU's best instruction set would repeat api_best.
  (cd "$BUILD_ROOT/$name" && GTEST_BRIEF=1 ctest --parallel "$JOBS" --output-on-failure \
    --no-tests=error --exclude-regex "^api_$(native_isas | tail -n 1)$" "$@")
  # ctest shows nothing of a program that passed, though it may have skipped a test.
  sed -n '/^Not checked: /p' "$BUILD_ROOT/$name/Testing/Temporary/LastTest.log" | sort -u
}

# run_slow_build NAME EFFORT: as run_tests, with EFFORT percent of the random cases, and the tests of
# big tensors on the best instruction set only.
run_slow_build() {
  local -x STRIDEPACK_TEST_EFFORT=$2
  run_tests "$1" --label-exclude capped
  GTEST_FILTER='-*Big*' run_tests "$1" --label-regex capped
}

# cpu_has FLAG...: whether this machine's CPU has all those flags of /proc/cpuinfo.
cpu_has() {
  local flag
  for flag in "$@"; do grep -qw "$flag" /proc/cpuinfo || return 1; done
}

# native_isas: the instruction sets that this machine's CPU runs, one to a line, the best last.
native_isas() {
  echo portable
  if cpu_has sse4_1; then echo sse41; fi
  if cpu_has avx2 f16c fma; then echo avx2; fi
  if cpu_has avx512f avx512bw avx512dq avx512vl; then echo avx512; fi
  if cpu_has asimd || cpu_has neon; then echo neon; fi
}
