#!/usr/bin/env bash
# Opens sample reports in headless Chromium and runs checks.js in each. Exits 77 without Chromium.
# usage: run.sh HTML_PAGES
set -euo pipefail
if ! browser=$(command -v chromium); then
  echo "skipped: there is no chromium on PATH"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1" "$work"

# Chromium's sandbox does not start as root or in most containers, and the pages are our own.
flags=(--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run
  --disable-background-networking --disable-component-update --disable-sync --disable-extensions
  --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND' "--user-data-dir=$work/profile")
# Nor has it any business with the desktop's services.
export DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled:

status=0
for name in mixed hostile few swept many commits long wide; do
  page=$work/$name/report.html
  printf '<script>%s</script>' "$(<"$(dirname "$0")/checks.js")" >>"$page"
  if HOME=$work "$browser" "${flags[@]}" --dump-dom "file://$page#$name" >"$work/dom" 2>"$work/log" &&
    grep -qx 'all checks hold' "$work/dom"; then
    echo "$name: passed"
  else
    echo "$name: FAILED"
    head -c 4000 "$work/dom" "$work/log"
    status=1
  fi
done
exit $status
