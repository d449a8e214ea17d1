#!/usr/bin/env bash
# Writes each shell step of a template in ci/gates to a file, in their order.
# usage: ci/gate-steps.sh TEMPLATE FOLDER
set -euo pipefail
if (($# != 2)); then
  echo "usage: ci/gate-steps.sh TEMPLATE FOLDER" >&2
  exit 2
fi
mkdir -p "$2"
# A step is the lines that are indented below its opening.
folder=$2 awk -v opening="^ *(run: [|]|- [|]|sh ''')\$" '
  { indent = match($0, /[^ ]/) }
  step && (indent == 0 || indent > depth) { print > step; next }
  { step = "" }
  $0 ~ opening { depth = indent; step = sprintf("%s/%02d.sh", ENVIRON["folder"], ++count) }
  END { if (!count) { print FILENAME " has no shell steps" > "/dev/stderr"; exit 1 } }
' "$1"
