#!/usr/bin/env bash
# Stands in for nsys, ncu or compute-sanitizer, as $TOOL says. It leaves its own words in
# $SCRATCH/words-RANK. The rank's command starts at the word $FIRST.
if [[ $1 == --version ]]; then
  echo "Version ${VERSION:-2026.1.0.0}"
  exit "${VERSION_EXIT:-0}"
elif [[ $1 == --import ]]; then
  exec cat "$2"
fi
words=()
while [[ $1 != "$FIRST" ]]; do
  case $1 in
    --output=*) capture=${1#*=} ;;
    --export | --log-file) capture=$2 ;;
  esac
  words+=("$1")
  shift
done
capture=${capture//%%/%}
echo "${words[*]}" >"$SCRATCH/words-$RANK"

case $TOOL in
  nsys)
    "$@" || exit
    setsid sleep 600 &
    [[ $RANK == "${LOST_RANK:-}" || $capture == */"${LOST_NAME:-}" ]] || cp "$SAMPLE" "$capture.${ENDING:-sqlite}"
    ;;
  sanitizer)
    echo "========= COMPUTE-SANITIZER" >"$capture"
    "$@" || exit
    if [[ $capture == */"${NO_CUDA_IN:-}" ]]; then
      echo "========= Target application terminated before first instrumented API call" >>"$capture"
    fi
    if [[ $RANK == "${LATE_RANK:-}" ]]; then echo "========= Leaked 8 bytes at 0x1" >>"$capture"; fi
    echo "========= ERROR SUMMARY: ${TOTAL:-0} errors" >>"$capture"
    ;;
  ncu)
    passes=PASSES_$RANK
    for ((pass = 1; pass <= ${!passes:-${PASSES:-1}}; ++pass)); do
      if [[ $pass$RANK == "${BAD_PASS:-}1" ]]; then export BAD=1; fi
      if [[ ${words[*]} == *'--kill yes'* ]]; then
        "$@" &
        until (($(grep -c '^waiting' "$SCRATCH/out/ranks/rank-$RANK.log") >= pass)); do sleep 0.02; done
        kill -9 $!
        wait
      else
        "$@" || exit
      fi
    done
    cp "$SAMPLE" "$capture"
    exit "${TOOL_EXIT:-0}"
    ;;
esac
