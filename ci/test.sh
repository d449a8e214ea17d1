#!/usr/bin/env bash
# Installs what is missing, builds everything and runs all tests through ctest.
# usage: ci/test.sh [ctest options]
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

"$root/ci/install.sh" test
# ctest would not say why it skips the cluster's tests.
"$root/ci/cluster.sh" --install true || (($? == 77))
build_targets all
choose_ranks
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
