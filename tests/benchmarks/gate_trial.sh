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

# usage: trial RUNS FILTER MORE_WORK [options]
trial() {
  local runs=$1 filter=$2 more=$3 red=0 changes=() status run
  shift 3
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
  echo "$filter, $more% more work $*: $red of $runs red. Changes in percent: ${changes[*]}"
}

kernels --save-baseline "$scratch/base.json"
cat "$scratch/said" "$scratch/base.json"
trial 30 'Gate.*' 0
trial 10 Gate.LargeCopy 10
trial 10 Gate.LargeCopy 2 --tolerance 1
trial 10 Gate.Gemm 10

# Most of the small copy's time is fixed, so the work that makes it 10% slower is found first.
more=100
for _ in 1 2; do
  MORE_WORK=$more kernels --gtest_filter=Gate.SmallCopy --save-baseline "$scratch/probe.json" --baseline-processes 3
  more=$(awk -v more="$more" -v change="$(change)" 'BEGIN { print int(more * 10 / (change > 2 ? change : 2)) }')
done
trial 10 Gate.SmallCopy "$more"
