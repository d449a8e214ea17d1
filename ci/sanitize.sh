#!/usr/bin/env bash
# Builds the host code with sanitizers, in a folder of its own, and runs its tests.
# usage: ci/sanitize.sh address|thread [ctest options]   (address includes undefined behaviour)
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

case ${1:-} in
  address)
    flags="-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
    targets=(all)
    tests=()
    ;;
  thread)
    # The runner has one thread; the ranks of these tests are what is being checked.
    flags=-fsanitize=thread
    targets=(end_to_end_tests)
    tests=(--tests-regex end_to_end_tests)
    ;;
  *)
    echo "usage: ci/sanitize.sh address|thread [ctest options]" >&2
    exit 2
    ;;
esac
build=$build-$1
shift

"$root/ci/install.sh" test
export CXXFLAGS="$flags -g1"
MUSTER_CMAKE_ARGS="-DCMAKE_BUILD_TYPE=None -DMUSTER_CUDA=OFF ${MUSTER_CMAKE_ARGS:-}"
build_targets "${targets[@]}"

# Tests crash ranks on purpose and expect the signal itself. Many expect a failed run too, which
# would hide a finding, so findings go to files.
findings=$build/findings
rm -rf "$findings"
mkdir "$findings"
settings="log_path=$findings/report:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0"
export ASAN_OPTIONS=$settings UBSAN_OPTIONS=$settings TSAN_OPTIONS=$settings:die_after_fork=0:atexit_sleep_ms=0
status=0
ctest --test-dir "$build" --output-on-failure --no-tests=error "${tests[@]}" "$@" || status=$?
if grep -rlE 'ERROR: |WARNING: ThreadSanitizer|runtime error' "$findings"; then
  echo "The sanitizer's findings are in the files above." >&2
  exit 1
fi
exit $status
