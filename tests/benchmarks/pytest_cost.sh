#!/usr/bin/env bash
# What `muster pytest` costs, beside its peers in the same run.
# usage: pytest_cost.sh BIN host|nccl   (python3 needs pytest; nccl also needs torch and a GPU)
set -euo pipefail
bin=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/many_tests.py" "$scratch"
cd "$scratch"

seconds() {
  local began=$EPOCHREALTIME
  "$@" >said 2>&1 || { cat said >&2 && return 1; }
  awk -v began="$began" -v ended="$EPOCHREALTIME" 'BEGIN { printf "%.3f\n", ended - began }'
}
muster=("$bin/muster" pytest --brief --output out many_tests.py)
alone=(python3 -m pytest -q many_tests.py)

if [[ $2 == nccl ]]; then
  warm=$(TESTS=100 seconds "${muster[@]}" --ranks 4 --share-gpus -- -k in_ranks)
  # The time of pytest's own start is taken out, and the rest scaled up.
  one=$(TESTS=1 seconds "${alone[@]}" -k spawns)
  four=$(TESTS=4 seconds "${alone[@]}" -k spawns)
  awk -v warm="$warm" -v one="$one" -v four="$four" 'BEGIN { each = (four - one) / 3
    printf "100 NCCL tests, 4 shared ranks: %s s; spawning takes %.1f s a test: %.0f x\n", warm, each, 100 * each / warm }'
  exit
fi

export CUDA_VISIBLE_DEVICES=
# usage: per_test COMMAND...   Prints the milliseconds that one more test takes, at best of three.
per_test() {
  for _ in 1 2 3; do echo "$(TESTS=1 seconds "$@") $(TESTS=2001 seconds "$@")"; done |
    awk 'NR == 1 || $1 < few { few = $1 } NR == 1 || $2 < many { many = $2 } END { printf "%.2f", (many - few) / 2 }'
}
echo "an empty test: $(per_test "${alone[@]}" -k empty) ms in pytest alone," \
  "$(per_test "${muster[@]}" --ranks 1 -- -k empty) ms on 1 rank," \
  "$(per_test "${muster[@]}" --ranks 2 -- -k empty) ms on 2"
