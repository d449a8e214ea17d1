#!/usr/bin/env bash
# Installs what is missing, builds the kernel suites and runs them.
# usage: ci/run.sh [muster options]
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

"$root/ci/install.sh" build
build_targets muster_product kernel_tests
choose_ranks
suites=$root/muster.toml
if [[ ! $build -ef $root/build ]]; then
  suites=$build/muster.toml
  sed 's|"build/|"|' "$root/muster.toml" >"$suites"
fi
here() { realpath --relative-base=. "$1"; }
exec "$(here "$build/bin")/muster" test --config "$(here "$suites")" "$@"
