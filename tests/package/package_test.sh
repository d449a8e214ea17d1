#!/usr/bin/env bash
# Unpacks the tarball, and uses it from another project through ctest.
# usage: package_test.sh BUILD CMAKE [cmake options]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

pack TGZ
prefix="$scratch/any prefix"
mkdir "$prefix"
tar -xf "$scratch"/muster-*.tar.gz -C "$prefix" --strip-components=1
if printf '%s\n' {\",\;,:}{"$root","$build"}/ | grep -rlF -f - --include='*.cmake' "$prefix"; then
  fail "These files of the package name the folder that it was built in."
fi

[[ $("$prefix/bin/muster" prefix) == "$(realpath "$prefix")" ]] || fail "muster prefix is not $prefix."
[[ $("$build/bin/muster" prefix 2>&1) == *"is not part of an installation"* ]] ||
  fail "muster prefix takes the build folder for an installation."

user="$scratch/user build"
# The package must serve an older NCCL than the one that it was built beside.
header=$(sed -n 's/^MusterNccl_INCLUDE_DIR:PATH=//p' "$build/CMakeCache.txt")/nccl.h
if [[ -f $header ]]; then
  export NCCL_ROOT="$scratch/old nccl"
  "$here/old_nccl.sh" "$header" "$NCCL_ROOT"
fi
cmake -S "$here/project" -B "$user" -DEXAMPLE="$prefix/share/doc/muster/docs/example" \
  -DCMAKE_PREFIX_PATH="$prefix" "$@"
cmake --build "$user" --parallel 2
if [[ -f $header ]]; then
  ldd "$user/example/my_tests" | grep -F "$NCCL_ROOT" || fail "The example does not use that NCCL."
  nm -D "$user/example/my_tests" | grep ' T ncclAllReduce$' || fail "Other libraries' calls go unrecorded."
fi

# usage: expect WANTED [ctest options]
expect() {
  local wanted=$1 got
  shift
  got=$(ctest --test-dir "$user" -E '^Sum$' "$@" 2>&1 |
    sed -nE 's/.*Test +#[0-9]+: ([^ ]+) \.+[ *]+([A-Za-z]+).*/\1 \2/p' | LC_ALL=C sort | paste -sd,) || true
  if [[ $got != "$wanted" ]]; then
    printf 'ctest %s\n  wanted: %s\n  got:    %s\n' "$*" "$wanted" "$got"
    exit 1
  fi
}

expect "Fails Failed,Host Passed,Passes Passed,Skips Skipped,each.Skips.First Skipped,\
each.Skips.Second Skipped,unbuilt Failed,whole.suites Passed"
expect "Passes Passed,whole.suites Passed" -L quick
MUSTER_FLAGS=--fail-on-skip expect "Skips Failed" -R '^Skips$'

# The binary finds the runner of the installation that it was built against.
"$user/example/my_tests" --gtest_filter='Host.*' --output "$scratch/out"
