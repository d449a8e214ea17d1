#!/usr/bin/env bash
# Fuzzes muster's parsers with libFuzzer, AddressSanitizer and UBSan, one after another.
# usage: ci/fuzz.sh [SECONDS [TARGET...]]   (600 seconds for each of the five, by default)
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
fuzz=$root/tests/fuzz
build=$build-fuzz

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(topology protocol journal baseline junit)
for target in "${targets[@]}"; do
  if [[ ! $seconds =~ ^[1-9][0-9]*$ || ! -f $fuzz/dictionaries/$target.dict ]]; then
    echo "usage: ci/fuzz.sh [SECONDS [topology|protocol|journal|baseline|junit]...]" >&2
    exit 2
  fi
done

"$root/ci/install.sh" fuzz
if command -v clang++-14 >/dev/null; then export CXX=clang++-14; else export CXX=clang++; fi
export CXXFLAGS="-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
MUSTER_CMAKE_ARGS="-DCMAKE_BUILD_TYPE=None -DMUSTER_CUDA=OFF -DMUSTER_LIBFUZZER=ON ${MUSTER_CMAKE_ARGS:-}"
build_targets "${targets[@]/#/fuzz_}"

status=0
for target in "${targets[@]}"; do
  # The corpus stays, so that the next run goes on from it.
  mkdir -p "$build/corpus/$target" "$build/findings"
  log=$build/findings/$target.log
  if "$build/bin/fuzz_$target" "$build/corpus/$target" "$fuzz/seeds/$target" \
    -dict="$fuzz/dictionaries/$target.dict" -max_total_time="$seconds" -max_len=4096 -timeout=20 \
    -artifact_prefix="$build/findings/$target-" >"$log" 2>&1; then
    echo "$target: no finding. $(tail -n 1 "$log")"
  else
    tail -n 40 "$log" >&2
    echo "$target: a finding; see $log. Once it is fixed, add its input to tests/fuzz/seeds/$target." >&2
    status=1
  fi
done
exit $status
