# shellcheck shell=bash disable=SC2034
# What the tests of the packages share. Each takes BUILD CMAKE [cmake options], and keeps the last.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
build=$1
PATH=$(dirname "$2"):$PATH
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MUSTER_FLAGS MUSTER_RUNNER GITHUB_ACTIONS
export CUDA_VISIBLE_DEVICES=

fail() {
  echo "$1" >&2
  exit 1
}

skip() {
  echo "$1"
  exit 77
}

# usage: pack GENERATOR
pack() {
  cpack -G "$1" -B "$scratch" --config "$build/CPackConfig.cmake"
}
