#!/usr/bin/env bash
# Checks what the .deb asks for and holds, without installing it.
# usage: deb_test.sh BUILD CMAKE [cmake options]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
command -v dpkg-shlibdeps >/dev/null || skip "A .deb needs dpkg-shlibdeps, of the package dpkg-dev."

needed=(g++ libgmock-dev libgtest-dev)
for name in $(objdump -p "$build/bin/muster" | awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }'); do
  library=$(ldd "$build/bin/muster" | awk -v name="$name" '$1 == name { print $3 }')
  # dpkg knows a library under /lib or under /usr/lib, which are one folder.
  owner=$(dpkg --search "*${library#/usr}" 2>/dev/null) || skip "$library is of no Debian package."
  needed+=("${owner%%:*}")
done

(umask 077 && pack DEB)
deb=("$scratch"/muster_*.deb)
depends=$(dpkg-deb --field "${deb[0]}" Depends)
for package in "${needed[@]}"; do
  [[ ", $depends," == *", $package"[\ ,]* ]] || fail "$package is missing from Depends: $depends"
done
if dpkg-deb --contents "${deb[0]}" | grep -vE '^(drwxr-xr-x|-rw.r-.r-.) root/root .* \./usr/'; then
  fail "These files lie outside /usr, or are not root's and readable by all."
fi

dpkg-deb --extract "${deb[0]}" "$scratch/system"
[[ $("$scratch/system/usr/bin/muster" --version) == "muster $(dpkg-deb --field "${deb[0]}" Version)" ]] ||
  fail "The runner and the package differ in their version."
cmake -S "$scratch/system/usr/share/doc/muster/docs/example" -B "$scratch/user" \
  -DCMAKE_PREFIX_PATH="$scratch/system/usr" "$@"
grep -F "muster_DIR:PATH=$scratch/system/" "$scratch/user/CMakeCache.txt"
