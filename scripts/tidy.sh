# shellcheck shell=bash
# Runs clang-tidy on all that $SHEAF_BUILD compiles, a folder at a time as the build does. Sourced by the task lint.

# shellcheck source=scripts/environment.sh
source "$SHEAF_SOURCE/scripts/environment.sh"

# clang-tidy comes without Clang's own headers such as stddef.h, so it borrows the compiler's. Without SSE and AVX,
# the libraries leave out the compiler's intrinsics, which Clang could not read.
tidy_flags=("-idirafter$("${CXX:-c++}" -print-file-name=include)" -U__SSE2__ -U__SSE3__ -U__AVX2__ -Qunused-arguments)

# Parsing the standard library is most of clang-tidy's time, so that is done once where the versions match.
precompile_standard_library() {
  local clang header=$SHEAF_BUILD/standard.hpp folders
  [[ $(clang-tidy --version) == *'LLVM version 22.'* ]] && clang=$(install_clang)/bin/clang-22 || return 0
  printf '#include <%s>\n' algorithm array atomic chrono condition_variable filesystem format fstream functional \
    iostream list map memory mutex numeric optional random ranges set span sstream string thread variant vector >"$header"
  mapfile -t folders < <("${CXX:-c++}" -xc++ -E -v /dev/null 2>&1 | sed -n '/^#include </,/^End/s/^ /-isystem/p')
  "$clang" --no-default-config -nostdinc "${folders[@]}" -std=c++20 -O2 -fPIC -w -fpch-instantiate-templates \
    -xc++-header "$header" -o "$header.pch" || return
  # The sources differ in flags that mean nothing to these headers.
  tidy_flags+=(-Xclang -fno-validate-pch -include-pch "$header.pch")
}

tidy() {
  precompile_standard_library || return
  python -c 'import json, sys; print(*sorted({entry["file"] for entry in json.load(sys.stdin)}), sep="\0", end="")' \
    <"$SHEAF_BUILD/compile_commands.json" | grep -zvE '/(build_id|test_classes_dictionary)\.' |
    xargs -0 -n 1 -P "${SHEAF_JOBS:-$(nproc)}" clang-tidy -p "$SHEAF_BUILD" --quiet "${tidy_flags[@]/#/--extra-arg=}"
}
