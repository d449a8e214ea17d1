#!/usr/bin/env bash
# Do layers 5 to 7, run alone, behave as they do in the stack of 8? Exits as `muster align` does.
# usage: tests/stack/align.sh BIN_FOLDER OUTPUT_FOLDER [--other-routing] [OPTIONS OF muster profile]
# TOOL=nsys takes the place of the built-in tracer, and TOLERANCE that of 5 percent.
set -euo pipefail
if (($# < 2)); then
  sed -n '3s/^# //p' "$0" >&2
  exit 2
fi
bin=$1 out=$2
shift 2
routing=$out/routing
if [[ ${1:-} == --other-routing ]]; then
  routing=$out/other-routing
  shift
fi
options=("$bin/stack_example" --tool "${TOOL:-trace}" --fail-on-skip "$@")
suite=Layers
if [[ " $* " =~ \ (--ranks[\ =]|-n\ ?)1\  ]]; then suite=LayersOnOneRank; fi

# usage: profile TEST FOLDER [OPTIONS]
profile() { "$bin/muster" profile "${options[@]}" --gtest_filter="$suite.$1" -o "$out/$2" "${@:3}"; }

profile AllInGraph full --collect "$out/routing"
if [[ $routing != "$out/routing" ]]; then profile AllRoutedEvenly other --collect "$routing"; fi
profile AllEagerly eager --replay "$out/routing"
profile LastThreeAlone alone --replay "$routing" --replay-iterations 0-19
"$bin/muster" align "$out/full" "$out/alone" --marks "$out/eager" --range 'layer [5-7]' --drop 5 \
  --tolerance "${TOLERANCE:-5}" -o "$out"
