#!/usr/bin/env bash
# Checks format, includes, shell scripts and C++. Run ci/test.sh first: clang-tidy reads its build.
# usage: ci/lint.sh [FILE.cpp...]   (clang-tidy on these files only)
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
"$root/ci/install.sh" lint
cd "$root"

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -d '\n' clang-format-14 --dry-run --Werror
ci/check-includes.sh
files '*.sh' '*.bash' .ci/run | xargs -d '\n' shellcheck --external-sources

# clang cannot read nvcc's command lines, so .cu files have nvcc's warnings alone. From version 21,
# clang-tidy passes over system headers, which halves its time.
built=()
while read -r file; do
  if grep -qF "/$file\"" "$build/compile_commands.json"; then
    built+=("$file")
  else
    echo "clang-tidy leaves out $file, which this machine does not build"
  fi
done < <(files "${@:-*.cpp}")
# libstdc++ 12 calls deprecated functions of its own. The build warns of any that muster calls.
printf '%s\n' "${built[@]}" | xargs -d '\n' -n 1 -P "$(nproc)" \
  clang-tidy-22 -p "$build" --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Wno-deprecated-declarations 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "Lint is clean; clang-tidy read ${#built[@]} files."
