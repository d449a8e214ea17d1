# shellcheck shell=bash disable=SC2034
# What ci/wheel.sh and ci/check-install.sh share.

# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=ci/apt.sh
source "$root/ci/apt.sh"
build=$(realpath -m "${MUSTER_BUILD_DIR:-$build-wheel}")
dist=$root/dist
tools=$build/tools

# Tests link the wheel's static libraries only with a libstdc++ as new as this GCC's.
choose_processor() {
  processor=$1
  case $processor in
    x86_64) platform=linux-64 architecture=amd64 gcc=${MUSTER_WHEEL_GCC:-11} ;;
    aarch64) platform=linux-aarch64 architecture=arm64 gcc=${MUSTER_WHEEL_GCC:-14} ;;
    *)
      echo "The wheel is for x86_64 or aarch64, not for $processor." >&2
      exit 2
      ;;
  esac
  work=$build/$processor-gcc$gcc
  compiler=$work/toolchain/bin/$processor-conda-linux-gnu-g++
  libraries=$work/libraries
}

the_wheel() {
  local found=("$dist"/muster_gpu-*_"$processor".whl)
  if [[ ! -f ${found[0]} ]]; then
    echo "There is no wheel in $dist. Run ci/wheel.sh $processor first." >&2
    return 3
  fi
  echo "${found[0]}"
}
