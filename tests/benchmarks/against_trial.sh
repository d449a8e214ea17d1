#!/usr/bin/env bash
# How often --against raises a false alarm, and how often it catches added work, on a real GPU.
# usage: against_trial.sh BIN   (the folder that holds muster and gate_kernels)
set -euo pipefail
bin=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
printf '#!/bin/sh\nMORE_WORK=0 exec "%s/gate_kernels" "$@"\n' "$bin" >"$scratch/old"
chmod +x "$scratch/old"

# usage: trial RUNS TEST MORE_WORK [options]
# More work seldom costs just as much more time, so each line also gives the changes that were seen.
trial() {
  local runs=$1 test=$2 more=$3 red=0 changes=() longest=0 began took status run
  shift 3
  for ((run = 0; run < runs; ++run)); do
    status=0
    began=$(date +%s%3N)
    MORE_WORK=$more "$bin/muster" run "$bin/gate_kernels" --against "$scratch/old" --fail-on-skip \
      --gtest_filter="$test" --output "$scratch/out" "$@" >"$scratch/said" || status=$?
    took=$(($(date +%s%3N) - began))
    longest=$((took > longest ? took : longest))
    if ((status == 1)) && grep -q 'pairs of processes' "$scratch/said"; then
      red=$((red + 1))
    elif ((status != 0)); then
      cat "$scratch/said"
      exit 1
    fi
    changes+=("$(sed -nE 's/.*: ([-+][0-9.]+)% \[.*/\1/p' "$scratch/said" | tail -n 1)")
  done
  echo "$test, $more% more work $*: $red of $runs red, in at most $longest ms. Changes in percent: ${changes[*]}"
}

for test in Gate.Gemm Gate.LargeCopy; do trial 10 $test 3.2; done
trial 10 Gate.Gemm 1.6 --tolerance 1
trial 10 Gate.SmallCopy 50
for test in Gate.Gemm Gate.LargeCopy Gate.SmallCopy; do trial 30 $test 0; done
