#!/usr/bin/env bash
# Checks the templates in ci/gates: GitHub's with actionlint, GitLab's against its schema, and the
# shell steps of all with shellcheck. Missing tools come from conda-forge, into the build folder.
# tests/package/gates_test.sh runs the steps.
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

tools=$(realpath -m "$build/gate-tools")
PATH=$PATH:$tools/bin
missing=()
for tool in actionlint check-jsonschema shellcheck; do
  command -v "$tool" >/dev/null || missing+=("$tool")
done
if ((${#missing[@]} > 0)); then
  if ! command -v micromamba >/dev/null; then
    echo "ci/check-gates.sh needs ${missing[*]} on PATH, or micromamba to install them." >&2
    exit 3
  fi
  if [[ -d $tools/conda-meta ]]; then action=install; else action=create; fi
  micromamba "$action" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    "${missing[@]}"
fi

cd "$root/ci/gates"
actionlint github-actions.yml
check-jsonschema --builtin-schema vendor.gitlab-ci gitlab-ci.yml

steps=$(mktemp -d)
trap 'rm -rf "$steps"' EXIT
for template in *; do
  ../gate-steps.sh "$template" "$steps/$template"
done
shellcheck --shell=sh "$steps"/*/*.sh

# usage: holds TEMPLATE TEXT...
holds() {
  local text
  for text in "${@:2}"; do
    if ! grep -qF -- "$text" <(grep -vE '^ *(#|//)' "$1"); then
      echo "ci/gates/$1 lacks: $text" >&2
      exit 1
    fi
  done
}
holds github-actions.yml --require-gpus 'always()' actions/upload-artifact
holds gitlab-ci.yml --require-gpus 'when: always' 'junit: muster-report/junit.xml'
holds Jenkinsfile --require-gpus 'always {' archiveArtifacts "'muster-report/junit.xml'"
echo "The gate templates are clean."
