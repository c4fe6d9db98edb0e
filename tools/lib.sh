# shellcheck shell=bash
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
# shellcheck disable=SC2034  # Used by the scripts that source this file.
ALL_TEST_PACKAGES=("${TEST_PACKAGES[@]}" libonnx-dev libonnx-testdata libprotobuf-dev)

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
  flock "$BUILD_ROOT/conda.lock" \
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/.specs"
}

# configure NAME [CMAKE_ARGUMENT...]: configures the project in $BUILD_ROOT/NAME.
configure() {
  local name=$1
  shift
  cmake -S "$ROOT" -B "$BUILD_ROOT/$name" -G Ninja --log-level=WARNING "$@"
}

# build NAME [TARGET...]: builds those targets of $BUILD_ROOT/NAME, or all.
build() {
  local name=$1
  shift
  cmake --build "$BUILD_ROOT/$name" --parallel "$JOBS" --target "${@:-all}"
}

# build_tests NAME [CMAKE_ARGUMENT...]: builds the library as it ships and the tests at -O1, which
# compiles faster. Warnings are errors.
build_tests() {
  configure "$1" -DSTRIDEPACK_BUILD_TESTS=ON -DSTRIDEPACK_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" "${@:2}"
  build "$1"
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
  local name=$1
  shift
  (cd "$BUILD_ROOT/$name" && ctest --parallel "$JOBS" --output-on-failure --no-tests=error "$@")
}
