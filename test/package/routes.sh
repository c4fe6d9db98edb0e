# shellcheck shell=bash
# Builds and runs user.c by each route to the library, outside the checkout. Part of the package suite.

USER_PROJECT=$ROOT/test/package

# run_user PROGRAM
run_user() {
  [[ $(readelf --dynamic "$1") != *c++* ]] || fail "$1 needs a C++ runtime"
  "$1"
}

# cmake_user ROUTE BUILD_TYPE [CMAKE_ARGUMENT...]
cmake_user() {
  local folder=$WORK/user
  say "$1, $2"
  rm -rf "$folder"
  cmake -S "$USER_PROJECT" -B "$folder" -G Ninja --log-level=WARNING -DROUTE="$1" \
    -DCMAKE_BUILD_TYPE="$2" "${@:3}"
  cmake --build "$folder" --parallel "$JOBS"
  run_user "$folder/user"

  local commands
  commands=$(ninja -C "$folder" -t commands all)
  [[ $(grep -e '-o user ' <<<"$commands") != *++* ]] || fail "a C++ compiler or library links user"
  [[ ! $(grep -e '-o [^ ]*user\.dir/[a-z]*\.c\.o -c' <<<"$commands") =~ \ -(W|f|m|O2|DSPK) ]] ||
    fail "a flag of the library reaches the user's program"
  [[ ! $commands =~ stridepack/(test|bench|examples)/ ]] || fail "more than the library is built"
}

# installed_users PREFIX BUILD_TYPE
installed_users() {
  local -x PKG_CONFIG_PATH LD_LIBRARY_PATH
  PKG_CONFIG_PATH=$(find "$1" -name pkgconfig)
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir stridepack)
  cmake_user find_package "$2" -DCMAKE_PREFIX_PATH="$1" \
    -DVERSION="$(pkg-config --modversion stridepack)"

  say "pkg-config, $2"
  local flags
  read -ra flags < <(pkg-config --cflags --libs stridepack)
  cc -std=c99 -pedantic -Wall -Wextra -Werror "$USER_PROJECT/user.c" "${flags[@]}" -o "$WORK/pc_user"
  run_user "$WORK/pc_user"
}

# install_and_move NAME: installs that build, and moves it to $WORK/NAME to show it is relocatable.
install_and_move() {
  cmake --install "$BUILD_ROOT/$1" --prefix "$WORK/first-place" >/dev/null
  mv "$WORK/first-place" "$WORK/$1"
}

check_installed_routes() {
  install_and_move native
  installed_users "$WORK/native" Release
  install_and_move debug
  installed_users "$WORK/debug" Debug
  say "The shared library"
  install_and_move shared
  installed_users "$WORK/shared" Release

  say "The CPack archive"
  cpack --config "$BUILD_ROOT/native/CPackConfig.cmake" -B "$WORK/cpack" >/dev/null
  mkdir "$WORK/archive"
  tar -xf "$WORK"/cpack/stridepack-*.tar.gz -C "$WORK/archive" --strip-components=1
  installed_users "$WORK/archive" Release
}

check_source_routes() {
  # A repository of the files as they are now, committed or not.
  local repository=$WORK/repository build_type
  git init --quiet --initial-branch=main "$repository"
  cp -r "$ROOT"/{CMakeLists.txt,bench,cmake,examples,include,src,test} "$repository"
  git -C "$repository" add .
  git -C "$repository" -c user.name=test -c user.email= commit --quiet --message=snapshot

  # Both routes use one source folder, so that a compiler cache serves the second.
  for build_type in Debug Release; do
    cmake_user FetchContent $build_type -DSOURCE="$WORK/stridepack" -DURL="file://$repository"
    cmake_user add_subdirectory $build_type -DSOURCE="$WORK/stridepack"
  done
}

check_parent_float_flags() {
  local compiler fast="-Ofast -ffast-math -ffinite-math-only -fassociative-math -ffp-contract=fast"
  cmake_user add_subdirectory Release -DSOURCE="$ROOT" -DPROGRAM=floats \
    -DCMAKE_CXX_FLAGS="$fast -fsingle-precision-constant -mfpmath=387"
  cmake_user add_subdirectory Release -DSOURCE="$ROOT" -DPROGRAM=floats "${CLANG[@]}" \
    -DCMAKE_CXX_FLAGS="$fast"

  say "Float flags that come after the library's own are refused"
  for compiler in {g++,clang++}\ -ffast-math g++\ -{funsafe-math-optimizations,mfpmath=387}; do
    [[ $($compiler -fsyntax-only -xc++ "$ROOT/src/cpu/float_rules.h" 2>&1) == *"needs IEEE 754"* ]] ||
      fail "$compiler compiles the library"
  done
}
