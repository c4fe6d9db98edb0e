# shellcheck shell=bash
# Checks what the compiled library exports, imports and weighs. Part of the package suite.

check_exported_symbols() {
  say "Exported symbols"
  nm --dynamic --defined-only --just-symbols "$BUILD_ROOT/shared/libstridepack.so" | LC_ALL=C sort |
    diff "$ROOT/test/package/exported_symbols.txt" - || fail "the exports differ from the list"
}

# check_archive NAME [TOOL_PREFIX]: the archive of that build runs nothing at start-up, and calls
# only what the list allows.
check_archive() {
  say "Undefined symbols and static constructors of the $1 build"
  local object=$WORK/$1.o unlisted
  "${2:-}ld" --relocatable --whole-archive "$BUILD_ROOT/$1/libstridepack.a" -o "$object"
  unlisted=$("${2:-}nm" --undefined-only --just-symbols "$object" | sort |
    comm -23 - <(sort "$ROOT/test/package/undefined_symbols.txt"))
  # Only a Debug build asserts. Any other must not print or abort.
  if [[ $1 == debug ]]; then unlisted=$(sed '/^__assert_fail$/d' <<<"$unlisted"); fi
  [[ -z $unlisted ]] || fail "these undefined symbols are not on the list:"$'\n'"$unlisted"
  [[ ! $(readelf --sections --wide "$object") =~ \.(init_array|fini_array|ctors|dtors) ]] ||
    fail "the library has a static constructor or destructor"
}

# code_kib FILE: its instructions and constants.
code_kib() {
  size -A "$1" | awk '/^\.(text|rodata|data\.rel\.ro)/ { sum += $2 } END { print int((sum + 1023) / 1024) }'
}

# link_for ARCHITECTURE NAME OUTPUT [CC_ARGUMENT...]: links test/package/NAME.c for x86-64 or arm64,
# without what it does not use. The dependencies are shared libraries, and so add nothing.
link_for() {
  local compiler=(cc) name=native
  if [[ $1 == arm64 ]]; then
    compiler=("${TRIPLES[arm64]}-gcc" -idirafter "$BUILD_ROOT/sysroot-arm64/usr/include"
      -L"$BUILD_ROOT/sysroot-arm64/usr/lib/${TRIPLES[arm64]}")
    name=package-arm64
  fi
  "${compiler[@]}" -std=c99 -O2 -I"$ROOT/include" "$ROOT/test/package/$2.c" \
    "$BUILD_ROOT/$name/libstridepack.a" -lcpuinfo -lpthreadpool -lm -Wl,--gc-sections -o "$3" "${@:4}"
}

# check_size PROGRAM DESCRIPTION LIMIT_IN_KIB. The program's own code, under 2 KiB, counts too.
check_size() {
  local kib
  kib=$(code_kib "$1")
  say "Code and constants of a program that $2: $kib KiB of at most $3"
  ((kib > 0 && kib <= $3)) || fail "the program links too much of the library"
}

# check_whole_program ARCHITECTURE LIMIT_IN_KIB: the linker must keep every public function.
check_whole_program() {
  local symbols
  mapfile -t symbols <"$ROOT/test/package/exported_symbols.txt"
  link_for "$1" user "$WORK/whole-$1" "${symbols[@]/#/-Wl,--require-defined=}"
  check_size "$WORK/whole-$1" "uses everything, on $1" "$2"
}

# check_small_program LIMIT_IN_KIB: on arm64. It is compared with the whole program.
check_small_program() {
  link_for x86-64 slice_pad_split "$WORK/small-x86-64"
  "$WORK/small-x86-64"
  link_for arm64 slice_pad_split "$WORK/small-arm64"
  # A kernel is reached through a list, and the whole program shows what those are called.
  local architecture family list
  for architecture in x86-64 arm64; do
    for family in Reduce Totals Convert Index ArgReduce; do
      list="spk::kPortable$family"
      [[ $(nm --demangle "$WORK/whole-$architecture") =~ $list ]] ||
        fail "a program that uses everything has no $list"
      [[ ! $(nm --demangle "$WORK/small-$architecture") =~ $list ]] ||
        fail "a program that only slices, pads and splits carries $list"
    done
  done
  check_size "$WORK/small-arm64" "slices, pads and splits, on arm64" "$1"
}

# link_and_run NAME [CC_ARGUMENT...]: the program test/package/NAME.c, against the plain archive.
link_and_run() {
  cc -std=c99 -I"$ROOT/include" "$ROOT/test/package/$1.c" "$BUILD_ROOT/native/libstridepack.a" \
    -lcpuinfo -lpthreadpool -lm -o "$WORK/$1" "${@:2}"
  "$WORK/$1"
}

check_no_memory() {
  say "The shared library, loaded by dlopen, while malloc fails"
  cc -std=gnu99 -I"$ROOT/include" "$ROOT/test/package/no_memory.c" -ldl -o "$WORK/no_memory"
  "$WORK/no_memory" "$BUILD_ROOT/shared/libstridepack.so"
}

# See src/microkernels/avx512/vector.h. Their cost shows in no result, so this reads the code.
check_no_masked_moves() {
  say "No masked load or store of a tensor"
  objdump --disassemble --no-show-raw-insn "$BUILD_ROOT/native/libstridepack.a" >"$WORK/code.txt"
  grep -q zmm "$WORK/code.txt" || fail "the library has no AVX-512 code"
  if grep -E 'vmov[a-z0-9]+ .*\(%r[^)]*\).*\{%k' "$WORK/code.txt" | grep -vE '%r(ip|sp|bp)\)'; then
    fail "a kernel moves bytes under a mask"
  fi
}
