#!/usr/bin/env bash
# Installs muster, moves the installation, and uses it from another project through ctest.
# usage: package_test.sh BUILD CMAKE CTEST [cmake options]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1 cmake=$2 ctest=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MUSTER_FLAGS MUSTER_RUNNER
export CUDA_VISIBLE_DEVICES=

"$cmake" --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved prefix"
user="$scratch/user build"
"$cmake" -S "$here/project" -B "$user" -DEXAMPLE="$here/../../docs/example" \
  -DCMAKE_PREFIX_PATH="$scratch/moved prefix" "$@"
"$cmake" --build "$user" --parallel 2

# usage: expect WANTED [ctest options]
expect() {
  local wanted=$1 got
  shift
  got=$("$ctest" --test-dir "$user" -E '^Sum$' "$@" 2>&1 |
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
