#!/usr/bin/env bash
# How evenly --timings deals uneven tests to 8 shards, and how many launches `muster reduce` needs.
# usage: daily_loop.sh BIN   (needs the targets many_tests and looping)
set -euo pipefail
bin=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CUDA_VISIBLE_DEVICES=

# Runs each shard alone, and prints the slowest one's time over the fastest one's.
spread() {
  for shard in {0..7}; do
    local began=$EPOCHREALTIME
    GTEST_TOTAL_SHARDS=8 GTEST_SHARD_INDEX=$shard "$bin/muster" run "$bin/many_tests" -o "shards/$shard" "$@" >said
    echo "$began $EPOCHREALTIME"
  done | awk '{ time = $2 - $1; if (time > most) most = time; if (NR == 1 || time < least) least = time }
              END { printf "%.2f x (%.2f to %.2f s)", most / least, least, most }'
  "$bin/muster" report shards -o verdict >said
}

export TESTS=200 UNEVEN_MS=1000
in_turn=$(spread)
mv shards earlier
echo "slowest of 8 shards over the fastest: $in_turn in turn, $(spread --timings earlier) with --timings"

export COUNT=201 VICTIM=T200
for POLLUTERS in T0 T57 T123 T199; do
  export POLLUTERS
  # It needs every rank, so that each smaller world is tried too.
  LEAST_RANKS=8 "$bin/muster" run "$bin/looping" --ranks 8 -o polluted >said || (($? == 1))
  LEAST_RANKS=8 "$bin/muster" reduce polluted | grep '^it fails'
done
