#!/usr/bin/env bash
# Checks that includes run in the direction that docs/architecture.md gives.
# usage: ci/check-includes.sh [ROOT]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"
status=0

# usage: forbid FOLDER PATTERN REASON
forbid() {
  [[ -d $1 ]] || return 0
  if grep -rnE --include='*.[ch]pp' --include='*.cu' --include='*.cuh' \
    "^[[:space:]]*#[[:space:]]*include[[:space:]]*[<\"]($2)" "$1"; then
    echo "^ $3"
    status=1
  fi
}

third_party='boost/|fmt/|nlohmann/|tinyxml2|CLI/'
gpu='cuda[._]|nccl\.h|nvml\.h|nvtx'
googletest='gtest/|gmock/'

for folder in core reporters harness fixtures kernels; do
  forbid $folder '\.\./|tests/' "includes go by their path from the root, and never into tests"
done
forbid core "reporters/|harness/|fixtures/|kernels/|muster/|$third_party|$gpu|$googletest" "core uses nothing"
forbid reporters "harness/|fixtures/|kernels/|muster/|$gpu|$googletest" "reporters use only core"
forbid harness "fixtures/|kernels/|muster/|$gpu|$googletest" "the harness uses core and reporters, and no CUDA"
forbid harness/supervise 'reporters/|harness/(cli|cluster|launch|run)/|unistd|fstream|filesystem' "the supervisor does no I/O"
forbid harness/plan 'harness/(cli|cluster|launch|run|supervise)/|unistd|fstream' "the plan is a pure function"
forbid harness/run 'harness/(cli|cluster)/' "the run knows a launcher only as a LaunchBackend"
forbid fixtures "reporters/|harness/|kernels/|$third_party" "the fixtures use only core"
forbid fixtures/include 'core/|fixtures/' "public headers use only public headers"
forbid fixtures/gtest 'core/|fixtures/' "installed sources use only public headers"
forbid fixtures/rank "$gpu" "the rank library needs no CUDA"
forbid fixtures/cuda 'nccl\.h' "muster::cuda needs no NCCL"
for folder in fixtures/rank fixtures/cuda fixtures/nccl fixtures/trace; do
  forbid $folder "$googletest|muster/(muster|cuda|nccl)\.hpp" "the libraries work with any GoogleTest"
done
forbid kernels "core/|reporters/|harness/|fixtures/|muster/|$googletest" "kernels use nothing of muster"
exit $status
