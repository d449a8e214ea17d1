#!/usr/bin/env bash
# How often the gate raises a false alarm, and how often it catches a slowdown, on a real GPU.
# usage: gate_trial.sh BIN   (the folder that holds muster and gate_kernels)
set -euo pipefail
bin=$1
export MUSTER_RUNNER=$bin/muster
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

kernels() { "$bin/gate_kernels" --output "$scratch/out" "$@" >"$scratch/said"; }

# Prints how much slower the last run's one measurement was, in percent.
change() {
  { "$bin/muster" compare "$scratch/base.json" "$scratch/out" || true; } |
    sed -nE 's/.* ([0-9.]+)% slower than.*/\1/p; s/.* ([0-9.]+)% faster than.*/-\1/p'
}

# usage: trial RUNS FILTER MORE_WORK SLOWER [options]
# More work seldom costs just as much more time. So a baseline whose times are divided by
# 1 + SLOWER percent gives a slowdown of exactly that size, with the kernel's real noise.
trial() {
  local runs=$1 filter=$2 more=$3 slower=$4 red=0 changes=() status run
  shift 4
  awk -F'"medians_us": .' -v slower="$slower" 'NF == 1 { print; next } {
      count = split($2, times, ", "); sub(/^[^]]*/, "", $2); printf "%s\"medians_us\": [", $1
      for (i = 1; i <= count; ++i) printf "%s%f", (i > 1 ? ", " : ""), times[i] / (1 + slower / 100)
      print $2 }' "$scratch/saved.json" >"$scratch/base.json"
  for ((run = 0; run < runs; ++run)); do
    status=0
    MORE_WORK=$more kernels --baseline "$scratch/base.json" --gtest_filter="$filter" "$@" || status=$?
    if ((status == 1)) && grep -q 'fresh processes' "$scratch/said"; then
      red=$((red + 1))
    elif ((status != 0)); then
      cat "$scratch/said"
      exit 1
    fi
    changes+=("$(change | paste -sd/)")
  done
  echo "$filter, $more% more work, baseline $slower% faster $*: $red of $runs red. Changes in percent: ${changes[*]}"
}

kernels --save-baseline "$scratch/saved.json"
cat "$scratch/said" "$scratch/saved.json"
for kernel in SmallCopy Gemm LargeCopy; do trial 10 Gate.$kernel 0 10; done
trial 10 Gate.LargeCopy 0 2 --tolerance 1
trial 30 'Gate.*' 0 0
trial 10 Gate.SmallCopy 25 0
trial 10 Gate.Gemm 10 0
trial 10 Gate.LargeCopy 10 0
trial 10 Gate.LargeCopy 2 0 --tolerance 1
