#!/usr/bin/env bash
# Installs muster as a user would, outside the checkout. Then it builds and runs the manual's example
# and a plain suite.
# usage: ci/check-install.sh CHECK
#   wheel          the wheel of ci/wheel.sh, in a fresh virtual environment
#   git            the last commit, by pip from a git URL
#   conda          the same, with the compiler and libraries of environment.yml; needs micromamba
#   debian-13      the same, after ci/install.sh in a bootstrapped Debian 13; needs root and debootstrap
#   glibc x86_64   the wheel, in a root file system that has nothing but glibc 2.28
#   glibc aarch64  the same under qemu-aarch64-static, which needs Linux 6.7
set -euo pipefail
# shellcheck source=ci/wheel-common.sh
source "$(dirname "$0")/wheel-common.sh"
script=$root/ci/check-install.sh
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
cd "$scratch"
unset MUSTER_FLAGS MUSTER_RUNNER GITHUB_ACTIONS
export CUDA_VISIBLE_DEVICES=

fail() {
  echo "$1" >&2
  exit 1
}

# usage: build_suites PREFIX FOLDER [cmake options]
build_suites() {
  cmake -S "$root/tests/package/installed" -B "$2" -G Ninja -DINSTALLED_IN="$1" "${@:3}"
  grep -F "muster_DIR:PATH=$1/" "$2/CMakeCache.txt"
  cmake --build "$2"
}

# usage: run_suites FOLDER [COMMAND...]   (which runs its arguments where muster is installed)
run_suites() {
  local folder=$1 said status=0
  shift
  "$@" "$folder/my_tests" --ranks 4 --gtest_filter='Host.*'
  said=$("$@" muster run --ranks 4 "$folder/plain_suite") || status=$?
  echo "$said"
  [[ $status == 1 && $said == *"1 passed"* && $said == *"rank 1 "*SIGABRT*TestBody*plain_suite.cpp:[0-9]* ]] ||
    fail "One test should have passed, and one crashed on rank 1, with its line."
}

# usage: install_and_run WHAT_PIP_TAKES
install_and_run() {
  python3 -m venv venv
  PATH=$scratch/venv/bin:$PATH
  pip install "$1"
  [[ $(muster prefix) -ef venv ]] || fail "muster prefix is not the virtual environment."
  build_suites "$(muster prefix)" suites
  run_suites suites
  ctest --test-dir suites --output-on-failure --no-tests=error -R '^Host$'
  pip uninstall --yes --quiet muster-gpu
  if find venv -ipath 'venv/*muster*' ! -type d | grep .; then fail "pip uninstall left these."; fi
}

clone() { git clone --quiet --no-hardlinks "$root" "$1"; }

check_debian() {
  local mirror file
  mirror=$(apt_mirror)
  debootstrap --variant=minbase --include=ca-certificates,git,python3-venv trixie system "$mirror" >/dev/null
  clone system/muster
  # So that apt and pip reach what they reach here.
  for file in /etc/hosts /etc/pip.conf /etc/ssl/certs/ca-certificates.crt; do
    if [[ -f $file ]]; then cp "$file" "system$file"; fi
  done
  # shellcheck disable=SC2016  # for the inner shell
  env -u CUDA_HOME -u CUDACXX -u CMAKE_CXX_COMPILER_LAUNCHER -u TMPDIR PATH=/usr/sbin:/usr/bin \
    unshare --mount sh -ec 'for folder in proc dev; do mount --rbind /$folder system/$folder; done
      chroot system sh -ec "/muster/ci/install.sh; /muster/ci/check-install.sh git"'
}

check_glibc() {
  local wheel system=$scratch/system qemu=''
  wheel=$(the_wheel)
  mkdir -p "$system"/{proc,dev,tmp,lib64,binfmt}
  ln -s lib64 "$system/lib"
  cp -L "$work"/toolchain/*/sysroot/lib64/{ld-linux*,lib{c,m,dl,rt,pthread}.so.?} "$system/lib64/"
  grep -qa 'stable release version 2\.28' "$system/lib64/libc.so.6" || fail "This is not glibc 2.28."
  "$tools/bin/pip" install --quiet --no-index --only-binary :all: --platform "manylinux_2_28_$processor" \
    --target "$system/usr" "$wheel"
  build_suites "$system/usr" "$system/suites" --toolchain "$work/toolchain.cmake" \
    -Dmuster_DIR:PATH="$system/usr/muster-gpu/lib/cmake/muster" -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
  if [[ $processor != "$(uname -m)" ]]; then
    qemu=$(command -v "qemu-$processor-static") || fail "This needs the package qemu-user-static."
  fi
  # The user namespace has a binfmt_misc of its own, so the machine's stays as it is. The rule matches
  # the ELF header's number for aarch64.
  # shellcheck disable=SC2016  # for the inner shell
  run_suites /suites unshare --map-root-user --mount sh -ec '
    if [ -n "$0" ]; then
      mount -t binfmt_misc none system/binfmt
      printf %s ":qemu:M:18:\xb7\x00::$0:FP" >system/binfmt/register
    fi
    for folder in proc dev; do mount --rbind /$folder system/$folder; done
    exec "$(command -v env)" PATH=/usr/bin TMPDIR=/tmp "$(PATH=$PATH:/usr/sbin command -v chroot)" system "$@"' "$qemu"
}

case "$*" in
  wheel)
    choose_processor "$(uname -m)"
    wheel=$(the_wheel)
    install_and_run "$wheel"
    ;;
  git)
    clone muster
    install_and_run "git+file://$scratch/muster"
    ;;
  conda)
    micromamba create --yes --quiet --prefix "$scratch/conda" --file "$root/environment.yml"
    micromamba run --prefix "$scratch/conda" "$script" git
    ;;
  debian-13) check_debian ;;
  "glibc x86_64" | "glibc aarch64")
    choose_processor "$2"
    check_glibc
    ;;
  *)
    sed -n 's/^# \(usage: ci\|  \)/\1/p' "$script" >&2
    exit 2
    ;;
esac
echo "The check '$*' passed."
