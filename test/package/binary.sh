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
  [[ -z $unlisted ]] || fail "these undefined symbols are not on the list:"$'\n'"$unlisted"
  [[ ! $(readelf --sections --wide "$object") =~ \.(init_array|fini_array|ctors|dtors) ]] ||
    fail "the library has a static constructor or destructor"
}

# code_kib FILE: its instructions and constants.
code_kib() {
  size -A "$1" | awk '/^\.(text|rodata|data\.rel\.ro)/ { sum += $2 } END { print int((sum + 1023) / 1024) }'
}

# check_size NAME LIMIT_IN_KIB
check_size() {
  local kib
  kib=$(code_kib "$BUILD_ROOT/$1/libstridepack.a")
  say "Code and constants of the $1 build: $kib KiB of at most $2"
  ((kib > 0 && kib <= $2)) || fail "the library is too large"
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
  if grep -E 'vmovdqu(8|16|32|64) .*\(%r[^)]*\).*\{%k' "$WORK/code.txt" | grep -vE '%r(ip|sp|bp)\)'; then
    fail "a kernel moves bytes under a mask"
  fi
}

check_slice_only_program() {
  link_and_run user
  link_and_run slice_only -Wl,--gc-sections
  say "A program that only slices: $(code_kib "$WORK/slice_only") KiB"
  # A reduction kernel is reached through a table, and user.c shows what the tables are called.
  local table='spk::k[A-Za-z0-9]+Reduce'
  [[ $(nm --demangle "$WORK/user") =~ $table ]] || fail "a program that reduces has no $table"
  [[ ! $(nm --demangle "$WORK/slice_only") =~ $table ]] || fail "it carries ${BASH_REMATCH[0]}"
}
