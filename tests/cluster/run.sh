#!/usr/bin/env bash
# Runs the cluster's own tests, and then the tests of faults with mpirun starting the ranks on two
# nodes. They mostly wait, so several clusters share them.
# usage: run.sh BIN
set -euo pipefail
bin=$1
cluster=$(dirname "$0")/../../ci/cluster.sh
clusters=4

if [[ -n ${MUSTER_TEST_CLUSTER:-} ]]; then
  status=0
  "$bin/cluster_tests" --gtest_brief=1 || status=1
  MUSTER_TEST_FLAGS="--launcher mpirun.openmpi --launcher-arg '--host head,node1'" \
    "$bin/end_to_end_tests" --gtest_brief=1 --gtest_filter='InATest.*:OutsideTests.*' || status=1
  exit $status
fi

"$cluster" true
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
pids=()
for ((shard = 0; shard < clusters; ++shard)); do
  GTEST_TOTAL_SHARDS=$clusters GTEST_SHARD_INDEX=$shard "$cluster" "$0" "$bin" >"$logs/$shard" 2>&1 &
  pids+=($!)
done
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
cat "$logs"/*
exit $status
