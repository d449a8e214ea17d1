#!/usr/bin/env bash
# Installs what muster needs and this machine lacks. CUDA and NCCL are yours to install.
# usage: ci/install.sh [build|test|lint|fuzz|cluster]   (lint includes test, and all include build)
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
level=${1:-build}

# program:package
tools=(c++:g++ cmake:cmake ninja:ninja-build)
libraries=(libgtest-dev libgmock-dev libtinyxml2-dev libcli11-dev nlohmann-json3-dev libfmt-dev
  libsqlite3-dev rapidjson-dev libtomlplusplus-dev)
case $level in
  build) ;;
  test)
    tools+=(gdb:gdb valgrind:valgrind unshare:util-linux git:git dpkg-shlibdeps:dpkg-dev file:file)
    libraries+=(libexpat1-dev python3-pytest)
    ;;
  lint)
    tools+=(gdb:gdb valgrind:valgrind unshare:util-linux chromium:chromium git:git make:make
      xmllint:libxml2-utils pip3:python3-pip
      clang-format-14:clang-format-14 clang-tidy-22:clang-tidy-22 shellcheck:shellcheck dpkg-shlibdeps:dpkg-dev file:file)
    libraries+=(libexpat1-dev libopenmpi-dev python3-pytest)
    ;;
  fuzz)
    tools+=(clang++-14:clang-14)
    libraries+=(libclang-rt-14-dev libexpat1-dev)
    ;;
  cluster)
    PATH=$PATH:/usr/sbin:/sbin
    tools+=(ip:iproute2 unshare:util-linux mpirun.openmpi:openmpi-bin mpirun.mpich:mpich munged:munge
      slurmctld:slurmctld slurmd:slurmd srun:slurm-client)
    libraries+=(libopenmpi-dev libmpich-dev)
    ;;
  *)
    echo "usage: ci/install.sh [build|test|lint|fuzz|cluster]" >&2
    exit 2
    ;;
esac

# Debian 12 has version 4, whose ranks answer a peer's death in another way.
open_mpi_5=$(realpath -m "$build/open-mpi-5")
if [[ $level == cluster && ! -x $open_mpi_5/bin/mpirun ]]; then
  micromamba create --yes --quiet --prefix "$open_mpi_5" --override-channels --channel conda-forge \
    openmpi=5 >/dev/null || echo "micromamba did not install Open MPI 5, so its tests are skipped." >&2
fi

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. muster needs ${tools[*]%%:*},"
  echo "and the development files of GoogleTest and GoogleMock 1.12, Boost 1.81 with Filesystem,"
  echo "tinyxml2, CLI11 2.1, nlohmann/json 3.10, RapidJSON, toml++ 3, fmt and libbacktrace, or later versions."
  echo "With SQLite's, it also reads the exports of nsys."
  exit 0
fi

installed_versions() {
  dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null | sed -n 's/^installed //p' || true
}

has_boost() {
  local version
  for version in $(installed_versions 'libboost-filesystem*-dev'); do
    if dpkg --compare-versions "$version" ge 1.81; then return 0; fi
  done
  return 1
}

missing=()
for tool in "${tools[@]}"; do
  command -v "${tool%%:*}" >/dev/null || missing+=("${tool#*:}")
done
for package in "${libraries[@]}"; do
  [[ -n $(installed_versions "$package") ]] || missing+=("$package")
done
if ((${#missing[@]} == 0)) && has_boost; then exit 0; fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    has_boost || missing+=("and libboost-filesystem-dev 1.81 or later")
    echo "Ask an administrator to install: ${missing[*]}" >&2
    exit 3
  fi
  as_root=(sudo "${as_root[@]}")
fi
# One unreachable source must not stop packages that come from another.
"${as_root[@]}" apt-get update -qq || true

if ! has_boost; then
  boost=$(apt-cache pkgnames libboost-filesystem1. | grep -- '-dev$' | sort -V | tail -n 1 || true)
  if ! dpkg --compare-versions "0${boost#libboost-filesystem}" ge 1.81; then
    echo "muster needs Boost 1.81, as in Debian 12 and Ubuntu 24.04. This system offers ${boost:-none}." >&2
    exit 3
  fi
  missing+=("$boost")
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}"
