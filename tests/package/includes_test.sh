#!/usr/bin/env bash
# The include check must refuse an include that runs the wrong way, and name it.
set -euo pipefail
check=$(cd "$(dirname "$0")/../../ci" && pwd)/check-includes.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

while read -r folder header; do
  mkdir -p "$scratch/$folder"
  echo "#include $header" >"$scratch/$folder/wrong.cpp"
  if "$check" "$scratch" >"$scratch/said" || ! grep -qF "$folder/wrong.cpp" "$scratch/said"; then
    echo "$header in $folder went unnoticed"
    exit 1
  fi
  rm "$scratch/$folder/wrong.cpp"
done <<'END'
core/model "reporters/files.hpp"
core/model <fmt/core.h>
reporters "harness/run/queue.hpp"
harness/results "harness/run/queue.hpp"
harness/run <cuda_runtime.h>
fixtures/rank <gtest/gtest.h>
fixtures/include/muster "core/model/needs.hpp"
kernels/gemm <muster/cuda.hpp>
END
"$check" "$scratch"

echo 'result.held_up = true;' >"$scratch/harness/run/wrong.cpp"
if "$check" "$scratch" >"$scratch/said"; then
  echo "blame outside the supervisor went unnoticed"
  exit 1
fi
