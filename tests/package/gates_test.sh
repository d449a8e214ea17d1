#!/usr/bin/env bash
# Runs the shell steps of each template in ci/gates on the manual's example.
# usage: gates_test.sh BUILD CMAKE [cmake options]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
PATH=$scratch/prefix/bin:$PATH
mkdir "$scratch/a project"
cd "$scratch/a project"
cp "$root"/docs/example/{CMakeLists.txt,*.cpp} .
cat >>host_test.cpp <<'EOF'
TEST(Host, FailsOnRequest) { EXPECT_FALSE(std::getenv("FAIL") && muster::world().rank() == 1); }
EOF
# The GPU half of the example is package_test's, and would double the time.
cmake -B build -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON "$@"

# usage: expect VERDICT VARIABLE=VALUE...
expect() {
  local verdict=$1 job=passed step
  shift
  for step in "$scratch"/steps/*.sh; do
    env "$@" sh -e "$step" >>"$scratch/log" 2>&1 || job=failed
  done
  if [[ $job != "${verdict/error/failed}" || ! -s muster-report/junit.xml ]] ||
    ! grep -qE "\"verdict\": ?\"$verdict\"" muster-report/result.json; then
    cat "$scratch/log"
    fail "$template with $*: the job $job, and should have reported the verdict $verdict."
  fi
}

for template in "$root"/ci/gates/*; do
  rm -rf "$scratch/steps" "$scratch/log"
  "$root/ci/gate-steps.sh" "$template" "$scratch/steps"
  expect error REQUIRED_GPUS=2
  expect failed REQUIRED_GPUS=0 FAIL=1
  # Last, so that results which an earlier job left would spoil it.
  expect passed REQUIRED_GPUS=0
done
