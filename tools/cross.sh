# shellcheck shell=bash
# Helpers for the suites that build for another CPU or run on an emulated one.
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

declare -A TRIPLES=([arm64]=aarch64-linux-gnu [armhf]=arm-linux-gnueabihf [i386]=i686-linux-gnu)
# shellcheck disable=SC2034  # The suites use it.
ARM_ARCHITECTURES=(arm64 armhf)

# unpack_packages FOLDER ARCHITECTURE PACKAGE...: unpacks Debian packages without installing them.
# Installing those of another architecture would remove the native pthreadpool, so apt gets a
# private state.
unpack_packages() (
  local folder=$1 architecture=$2 package
  shift 2
  exec 9>"$folder.lock"
  flock 9
  [[ -d $folder ]] && return
  say "Unpacking $* for $architecture into $folder"
  local work=$folder.partial
  rm -rf "$work"
  mkdir -p "$work"/{lists/partial,cache,root}
  cd "$work"
  local options=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
    -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
  apt-get -qq "${options[@]}" update
  apt-get -qq "${options[@]}" download "$@"
  for package in ./*.deb; do dpkg-deb --extract "$package" root; done
  mv root "$folder"
  rm -rf "$work"
)

# configure_cross NAME ARCHITECTURE [CMAKE_ARGUMENT...]: as configure_tests, for a key of TRIPLES.
configure_cross() {
  local name=$1 architecture=$2
  local triple=${TRIPLES[$architecture]} sysroot=$BUILD_ROOT/sysroot-$architecture
  need_packages "${LIBRARY_PACKAGES[@]}" "g++-$triple"
  unpack_packages "$sysroot" "$architecture" \
    libcpuinfo0 libcpuinfo-dev libpthreadpool0 libpthreadpool-dev libgtest-dev libgmock-dev
  configure_tests "$name" --no-warn-unused-cli -DSTRIDEPACK_TESTS="internal;api" \
    -DCMAKE_TOOLCHAIN_FILE="$ROOT/cmake/toolchains/debian-cross.cmake" -DTRIPLE="$triple" \
    -DCMAKE_FIND_ROOT_PATH="$sysroot" "${@:3}"
}

# emulate NAME ISA EFFORT EMULATOR...: runs the kernel and operator tests of the build NAME with
# EFFORT percent of their random cases, but none that match SKIP. The library must choose ISA.
SKIP='*Big*'
emulate() {
  local name=$1 isa=$2 effort=$3 program log=$BUILD_ROOT/emulated-$$.log
  shift 3
  echo "Not checked: tests that match $SKIP"
  for program in internal_test api_test; do
    say "$program on $*, expecting $isa"
    STRIDEPACK_EXPECTED_ISA=$isa STRIDEPACK_TEST_EFFORT=$effort \
      "$@" "$BUILD_ROOT/$name/test/$program" --gtest_brief=1 "--gtest_filter=-$SKIP" |
      tee "$log"
    grep -q 'PASSED  ] [1-9]' "$log" || fail "$program ran no tests"
  done
  rm "$log"
}
