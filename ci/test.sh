#!/usr/bin/env bash
# Installs what is missing, builds everything and runs all tests through ctest.
# usage: ci/test.sh [ctest options]
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

"$root/ci/install.sh" test
# Only root can run the cluster's tests, so nobody else is made to install Slurm.
if ((EUID == 0)); then "$root/ci/cluster.sh" --install; fi
build_targets all
choose_ranks
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
