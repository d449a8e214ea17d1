#!/usr/bin/env bash
# Installs what muster needs and this machine lacks. CUDA and NCCL are yours to install.
# usage: ci/install.sh [build|test|lint|fuzz|cluster]   (lint includes test, and all include build)
# MUSTER_SKIP_INSTALL=1 makes it do nothing.
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=ci/apt.sh
source "$root/ci/apt.sh"
level=${1:-build}
if [[ ${MUSTER_SKIP_INSTALL:-} == 1 ]]; then exit 0; fi

# program:package
tools=("${CXX:-c++}:g++" cmake:cmake ninja:ninja-build)
libraries=()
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

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Sets `lacking` to the packages of the libraries that CMake does not find.
ask_cmake() {
  local options
  read -r -a options <<<"${MUSTER_CMAKE_ARGS:-}"
  if ! cmake -S "$root/ci/libraries" -B "$scratch" -G Ninja "${options[@]}" >"$scratch/log" 2>&1; then
    cat "$scratch/log" >&2
    exit 3
  fi
  read -r -a lacking <"$scratch/packages.txt"
}

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
can_install() { command -v apt-get >/dev/null && command -v "${as_root[0]}" >/dev/null; }

updated=false
update() {
  # One unreachable source must not stop packages that come from another.
  $updated || "${as_root[@]}" apt-get update -qq || true
  updated=true
}

install() {
  (($# > 0)) || return 0
  update
  echo "Installing $*"
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends --no-remove "$@"
}

# Ubuntu 22.04 has no toml++. The headers of the next release serve, since nothing is linked.
install_later_toml() {
  local release=(bookworm main)
  if grep -qE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then release=(noble universe); fi
  echo "Copying the headers of toml++ from ${release[0]} to /usr/local/include"
  apt_choose "$scratch/apt" "$(dpkg --print-architecture)" "${release[@]}"
  apt_unpack "$scratch/toml" libtomlplusplus-dev
  "${as_root[@]}" cp -R --preserve=mode "$scratch/toml/usr/include/toml++" /usr/local/include/
}

missing=()
for tool in "${tools[@]}"; do
  program=${tool%:*}
  command -v "${program%% *}" >/dev/null || missing+=("${tool##*:}")
done
if command -v apt-get >/dev/null; then
  for package in "${libraries[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
fi
if can_install; then
  install "${missing[@]}"
elif ((${#missing[@]} > 0)); then
  echo "Install what Debian calls: ${missing[*]}. MUSTER_SKIP_INSTALL=1 goes on without them." >&2
  exit 3
fi

ask_cmake
if ((${#lacking[@]} > 0)) && can_install; then
  update
  missing=()
  for package in "${lacking[@]}"; do
    if [[ $package == libtomlplusplus-dev ]] && ! apt-cache show "$package" &>/dev/null; then
      install_later_toml
    else
      missing+=("$package")
    fi
  done
  install "${missing[@]}"
  ask_cmake
fi
if [[ -s $scratch/lacks.txt ]]; then
  echo "muster needs" >&2
  cat "$scratch/lacks.txt" >&2
  if ! can_install && ((${#lacking[@]} > 0)); then echo "Debian calls them: ${lacking[*]}" >&2; fi
  echo "environment.yml has all of it, for conda: see docs/installing.md." >&2
  exit 3
fi
