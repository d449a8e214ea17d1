#!/usr/bin/env bash
# Installs what is missing, builds the kernel suites and runs them.
# usage: ci/run.sh [muster options]
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

"$root/ci/install.sh" build
build_targets muster_product kernel_tests
choose_ranks
exec "$build/bin/muster" run "$(realpath --relative-base=. "$build/bin/kernel_tests")" "$@"
