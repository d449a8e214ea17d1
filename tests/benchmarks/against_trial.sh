#!/usr/bin/env bash
# How often --against raises a false alarm, and how often it catches added work, on a real GPU.
# usage: against_trial.sh BIN [RUNS TESTS MORE_WORK [options]]
# BIN holds muster and gate_kernels. TESTS are names in its suite, with colons between them.
set -euo pipefail
bin=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
printf '#!/bin/sh\nMORE_WORK=0 exec "%s/gate_kernels" "$@"\n' "$bin" >"$scratch/old"
chmod +x "$scratch/old"

# More work seldom costs just as much more time, so each line also gives the changes that were seen.
trial() {
  local runs=$1 tests=$2 more=$3 longest=0 began took run test said
  shift 3
  : >"$scratch/all"
  for ((run = 0; run < runs; ++run)); do
    began=$(date +%s%3N)
    MORE_WORK=$more "$bin/muster" run "$bin/gate_kernels" --against "$scratch/old" --fail-on-skip \
      --gtest_filter="Gate.${tests//:/:Gate.}" --output "$scratch/out" "$@" >"$scratch/said" || true
    took=$(($(date +%s%3N) - began))
    longest=$((took > longest ? took : longest))
    for test in ${tests//:/ }; do
      # The test's line, and the next, which has its change if it was compared.
      said=$(grep -A1 -E "^(PASS|FAIL) +Gate\.$test " "$scratch/said" | paste -sd' ' |
        sed -nE 's/^(PASS|FAIL) .* ([-+][0-9.]+)% \[.*/\1 \2/p')
      [[ -n $said ]] || { cat "$scratch/said" && exit 1; }
      echo "$test $said" >>"$scratch/all"
    done
  done
  echo "$more% more work $*: the longest run took $longest ms"
  for test in ${tests//:/ }; do
    echo "  $test: $(grep -c "^$test FAIL" "$scratch/all" || true) of $runs red. Changes in percent:" \
      "$(grep "^$test " "$scratch/all" | cut -d' ' -f3 | paste -sd' ')"
  done
}

if (($# > 1)); then
  trial "${@:2}"
  exit
fi
trial 10 Gemm 3.125
trial 10 LargeCopy 2.34375
trial 10 Attention 2.34375
trial 10 Gemm 1.5625 --tolerance 1
trial 10 SmallCopy 62.5
trial 30 Gemm:LargeCopy:Attention 0
