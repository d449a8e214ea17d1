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
#include <thread>
TEST(Host, FailsOnRequest) { EXPECT_FALSE(std::getenv("FAIL") && muster::world().rank() == 1); }
TEST(Host, IsSlowOnRequest) {
  if (const char* nap = std::getenv("NAP"))
    muster::measure("nap", [=] { std::this_thread::sleep_for(std::chrono::milliseconds(std::atoi(nap))); },
                    {.max_time = std::chrono::seconds(0)});
}
EOF
# The merge base builds a script that runs the same tests without the nap, which spares a compiler.
git init --quiet
mv CMakeLists.txt CMakeLists.new
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.22)
project(base NONE)
file(COPY my_tests DESTINATION .)
EOF
printf '#!/bin/sh\nNAP=0 exec "%s/build/my_tests" "$@"\n' "$PWD" >my_tests
chmod +x my_tests
git add CMakeLists.txt my_tests
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message base
mv CMakeLists.new CMakeLists.txt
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
  expect failed REQUIRED_GPUS=0 COMPARE_WITH=HEAD NAP=10
  grep -q 'is slower' muster-report/junit.xml || fail "$template did not compare with the merge base."
  # Last, so that results which an earlier job left would spoil it.
  expect passed REQUIRED_GPUS=0
done
