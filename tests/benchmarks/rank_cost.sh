#!/usr/bin/env bash
# The runner's own time and memory per test as the world grows. Each figure is the difference between
# a run of many tests and a run of few, so start-up is apart.
# usage: rank_cost.sh BIN [muster's options]   (needs the target many_tests)
set -euo pipefail
bin=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUDA_VISIBLE_DEVICES=
exec {never}<> <(:)

# Prints wall seconds, and the CPU seconds and peak KiB of the runner without its children.
# usage: cost TESTS RANKS [OPTION...]
cost() {
  local began=$EPOCHREALTIME ticks=0 peak=0 stat key value
  TESTS=$1 "$bin/muster" run "$bin/many_tests" --ranks "$2" --output "$scratch/out" --gtest_brief "${@:3}" \
    >"$scratch/said" 2>&1 &
  while read -r -a stat 2>/dev/null <"/proc/$!/stat"; do
    ticks=$((stat[13] + stat[14]))
    while read -r key value _; do
      if [[ $key == VmHWM: ]]; then peak=$value; fi
    done 2>/dev/null <"/proc/$!/status" || true
    read -r -t 0.01 -u "$never" || true
  done
  wait $! || { cat "$scratch/said" >&2 && return 1; }
  echo "$began $EPOCHREALTIME $ticks $(getconf CLK_TCK) $peak" | awk '{ print $2 - $1, $3 / $4, $5 }'
}

printf '%6s %6s %12s %14s %14s %14s\n' ranks tests 'start-up s' 'wall ms/test' 'CPU ms/test' 'KiB/test'
for size in 4:4000 32:500 256:100; do
  ranks=${size%:*} tests=${size#*:}
  few=$(cost 1 "$ranks" "${@:2}")
  many=$(cost $((tests + 1)) "$ranks" "${@:2}")
  echo "$few $many" | awk -v ranks="$ranks" -v tests="$tests" '{
    printf "%6d %6d %12.2f %14.3f %14.3f %14.1f   (%.0f MiB at the start)\n", ranks, tests, $1,
      1000 * ($4 - $1) / tests, 1000 * ($5 - $2) / tests, ($6 - $3) / tests, $3 / 1024 }'
done
