#!/usr/bin/env bash
# Configures muster with a compiler and libraries that claim to be too old.
# usage: too_old_test.sh BUILD CMAKE [cmake options]
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

old=$scratch/old
mkdir -p "$old/usr/include/toml++" "$old/usr/lib/cmake/Boost"
printf '#define TOML_LIB_%s\n' 'MAJOR 2' 'MINOR 5' >"$old/usr/include/toml++/toml.h"
printf '#define TINYXML2_%s\n' 'MAJOR_VERSION 6' 'MINOR_VERSION 2' >"$old/usr/include/tinyxml2.h"
touch "$old/usr/lib/cmake/Boost/BoostConfig.cmake"
echo 'set(PACKAGE_VERSION 1.66.0)' >"$old/usr/lib/cmake/Boost/BoostConfigVersion.cmake"
cat >"$old/compiler.cmake" <<'END'
set(CMAKE_CXX_COMPILER_ID GNU)
set(CMAKE_CXX_COMPILER_VERSION 8.5.0)
END
options=("$@" "-DCMAKE_FIND_ROOT_PATH=$old" -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,INCLUDE}"=ONLY"
  "-DCMAKE_PROJECT_INCLUDE=$old/compiler.cmake")

if said=$(cmake -S "$root" -B "$scratch/muster" "${options[@]}" 2>&1); then fail "It was configured."; fi
for wanted in 'g++ 11 or later, and found 8.5.0' 'Boost 1.74 or later, and found 1.66.0' \
  'toml++ 3 or later, and found 2.5' 'tinyxml2 9 or later, and found 6.2' 'fmt 8 or later, and found none'; do
  [[ $said == *"$wanted"* ]] || fail "It should say '$wanted', and says: $said"
done
