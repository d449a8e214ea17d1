#!/usr/bin/env bash
# `muster merge` on 8 files of 100,000 cases, beside `xmllint --noout` on them in the same run.
# Fails above 3 x xmllint's time, or at 1 GiB. Needs GNU time.
# usage: merge_cost.sh BIN [googletest|pytest|bare]...   (the style of the files; all by default)
set -euo pipefail
bin=$(cd "${1:?usage: merge_cost.sh BIN [googletest|pytest|bare]...}" && pwd)
styles=("${@:2}")
((${#styles[@]} > 0)) || styles=(googletest pytest bare)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# One case in 100 is skipped, and one in 1,000 fails on one rank. A bare case has only names and a
# time, which leaves xmllint the least to do.
# usage: write_file STYLE RANK
write_file() {
  awk -v style="$1" -v rank="$2" 'BEGIN {
    print "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>"
    for (i = 0; i < 100000; i++) {
      suite = "Kernels" int(i / 100)
      if (i == 0 || (style == "googletest" && i % 100 == 0))
        printf "%s<testsuite name=\"%s\">\n", (i ? "</testsuite>\n" : ""), suite
      printf "<testcase classname=\"%s\" name=\"MatchesReference/%d\" time=\"0.%03d\"", suite, i, (i + rank) % 1000
      if (style != "bare") printf " file=\"tests/%s_test.cpp\" line=\"%d\"", suite, i % 900 + 1
      if (style == "googletest")
        printf " status=\"run\" result=\"completed\" timestamp=\"2026-01-01T12:00:00.000\""
      if (i % 100 == 50) print "><skipped message=\"needs 2 GPUs\"/></testcase>"
      else if (i % 8000 == 1000 * rank) print "><failure>a.cpp:7\n3 elements differ</failure></testcase>"
      else print "/>"
    }
    print "</testsuite>\n</testsuites>"
  }' >"rank-$2.xml"
}

timed() { /usr/bin/time --quiet -f '%e %U %S %M' -a -o "$1" "${@:2}" >said; }
# usage: median FILE EXPRESSION
median() { awk "{ print $2 }" "$1" | sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

status=0
for style in "${styles[@]}"; do
  if [[ ! $style =~ ^(googletest|pytest|bare)$ ]]; then
    echo "merge_cost.sh: the style is googletest, pytest or bare, not $style" >&2
    exit 2
  fi
  for rank in {0..7}; do write_file "$style" "$rank"; done
  rm -f ours theirs
  for _ in {1..5}; do
    rm -rf out
    timed theirs xmllint --noout rank-*.xml
    timed ours "$bin/muster" merge --ranks 8 --output out rank-*.xml || (($? == 1))
    if ! grep -q '100000 tests: 98900 passed, 1000 skipped, 100 failed' said; then
      echo "merge_cost.sh: the merge gave another result: $(tail -n 3 said)" >&2
      exit 1
    fi
  done
  # shellcheck disable=SC2016  # the expressions are awk's
  awk -v style="$style" -v mib="$(du -cm --apparent-size rank-*.xml | awk 'END { print $1 }')" \
    -v wall="$(median ours '$1')" -v peer_wall="$(median theirs '$1')" \
    -v cpu="$(median ours '$2 + $3')" -v peer_cpu="$(median theirs '$2 + $3')" \
    -v kib="$(awk '{ print $4 }' ours | sort -n | tail -n 1)" 'BEGIN {
      printf "%s, %d MiB: %.2f s, xmllint %.2f s: %.2f x; CPU %.2f s and %.2f s: %.2f x; peak %d MiB\n",
        style, mib, wall, peer_wall, wall / peer_wall, cpu, peer_cpu, cpu / peer_cpu, kib / 1024
      exit wall > 3 * peer_wall || kib >= 1024 * 1024
    }' || status=1
done
exit $status
