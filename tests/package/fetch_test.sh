#!/usr/bin/env bash
# Fetches this working tree by a git URL into another project, and checks what that would build.
# With MUSTER_FETCH_BUILD=1 it also builds and runs it, which compiles all of muster once more.
# usage: fetch_test.sh BUILD CMAKE [cmake options]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
git -C "$root" ls-files --error-unmatch CMakeLists.txt >/dev/null || skip "This is no git checkout."

in_copy() { git -C "$root" --git-dir="$scratch/muster.git" --work-tree="$root" "$@"; }
git init --quiet --bare "$scratch/muster.git"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  in_copy update-index --add --remove -z --stdin
commit=$(in_copy -c user.name=muster -c user.email=muster commit-tree --no-gpg-sign -m copy "$(in_copy write-tree)")
in_copy update-ref HEAD "$commit"

user=$scratch/user
cmake -S "$here/fetching" -B "$user" -DURL="file://$scratch/muster.git" -DTAG="$commit" \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"

# A file is compiled alone, or included by a batch.
folders=$(find "$user" \( -name compile_commands.json -o -name 'unity_*.cxx' \) -exec \
  sed -nE 's%.*("file":|#include) ".*/muster-src/([^/]+)/.*%\2%p' {} + | sort -u | paste -sd' ')
[[ $folders == "core docs fixtures harness reporters" ]] || fail "It would build from: $folders"
grep -qx 'CMAKE_BUILD_TYPE:STRING=' "$user/CMakeCache.txt" || fail "It chose the user's build type."
[[ ! -e $user/CPackConfig.cmake ]] || fail "It took over the user's packaging."
cmake --install "$user" --prefix "$scratch/prefix"
[[ ! -e $scratch/prefix ]] || fail "It added to the user's installation."
# Until it is built, the user's program is one entry.
ctest --test-dir "$user" --show-only | grep -x 'Total Tests: 1' || fail "It added tests of its own."

if [[ ${MUSTER_FETCH_BUILD:-} == 1 ]]; then
  cmake --build "$user" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  ctest --test-dir "$user" --output-on-failure --no-tests=error -R '^Host$'
  "$user/my_tests" --output "$scratch/out"
fi
