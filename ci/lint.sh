#!/usr/bin/env bash
# Checks format, includes, shell scripts, Python and C++.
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

python_tools=$build/python-tools
if [[ ! -d $python_tools ]]; then
  pip3 install --quiet --disable-pip-version-check --target "$python_tools" \
    ruff==0.17.8 mypy==2.5.0 pytest==9.2.0
fi
files '*.py' | xargs -d '\n' "$python_tools/bin/ruff" check --quiet --no-cache
files '*.py' | xargs -d '\n' "$python_tools/bin/ruff" format --quiet --no-cache --check
files '*.py' ':!tests/pytest' ':!tests/campaign' ':!tests/benchmarks/many_tests.py' | PYTHONPATH=$python_tools xargs -d '\n' python3 -m mypy --strict --ignore-missing-imports \
  --cache-dir=/dev/null --no-error-summary

# Most of clang-tidy's time goes to headers, so it reads the build's batches. Named files it reads
# alone, which also shows an include that only their batch supplied.
commands=$build/lint
configure "$commands" "-DMUSTER_UNITY=$(($# == 0))" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
cmake --build "$commands" --target reporters/html_assets.cpp >/dev/null
# clang cannot read nvcc's command lines, so .cu files have nvcc's warnings alone. From version 21,
# clang-tidy passes over system headers, which halves its time.
mapfile -t built < <(sed -n 's/^ *"file": "\(.*\.\(cpp\|cxx\)\)",\?$/\1/p' "$commands/compile_commands.json" | sort -u)
if (($# > 0)); then built=("$@"); fi
# libstdc++ 12 calls deprecated functions of its own. The build warns of any that muster calls.
printf '%s\n' "${built[@]}" | xargs -d '\n' -n 1 -P "$(nproc)" \
  clang-tidy-22 -p "$commands" --config-file=.clang-tidy --quiet --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Wno-deprecated-declarations 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "Lint is clean; clang-tidy read ${#built[@]} files and batches."
