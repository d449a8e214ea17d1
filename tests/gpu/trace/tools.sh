#!/usr/bin/env bash
# Checks `muster profile` against the real tools, on two ranks that may share one GPU.
# usage: tests/gpu/trace/tools.sh BIN_FOLDER OUTPUT_FOLDER
set -euo pipefail
bin=${1:?} out=${2:?}
status=0

# usage: profile FOLDER TOOL FILTER [OPTIONS]
profile() {
  "$bin/muster" profile "$bin/profile_subject" --ranks 2 --share-gpus --fail-on-skip --gtest_brief \
    -o "$out/$1" --tool "$2" --gtest_filter="$3" "${@:4}"
}

# usage: check CLAIM COMMAND...
check() {
  if "${@:2}"; then echo "holds: $1"; else echo "DOES NOT HOLD: $1" && status=1; fi
}

# Range, rank, kernel and calls, without the four times.
counts() { rev "$out/$1/profile-details.csv" | cut -d, -f5- | rev; }

check "trace captures both ranks" profile trace trace 'Work.*'
check "nsys captures both ranks" profile nsys nsys 'Work.*'
check "their counts are equal in every range" diff <(counts trace) <(counts nsys)
check "their times agree" "$bin/muster" align "$out/nsys" "$out/trace" --tolerance 3 --min-match 100 -o "$out"
check "nsys takes a capture range" profile range nsys Work.EagerAndInGraph --capture-range work
check "nsys takes graphs whole, in a folder with a %" profile 'whole%h' nsys Work.EagerAndInGraph --tool-arg=--cuda-graph-trace=graph
check "their 20 launches are counted" grep -q 'trace=node",20,' "$out/whole%h/profile-kernels.csv"
check "ncu captures both ranks" profile ncu ncu 'Work.*' --kernel increment --launch-count 2

for pair in memcheck:Overrun racecheck:Race initcheck:Uninitialised synccheck:WrongMask; do
  tool=${pair%:*} test=Fault.${pair#*:}
  profile "$tool" sanitizer "$test:Fault.None" --check "$tool" || true
  check "$tool fails $test on rank 1, and nothing else" python3 -c '
import json, sys
found = [(t["name"], t["outcome"], t["blamed_ranks"], "compute-sanitizer has" in t["message"])
         for t in json.load(open(sys.argv[1]))["tests"]]
sys.exit(found != [(sys.argv[2], "failed", [1], True), ("Fault.None", "passed", [], False)])
' "$out/$tool/result.json" "$test"
done
exit $status
