#!/usr/bin/env bash
# Builds docs/example against one installation of muster, with several versions of CUDA and NCCL.
# It needs micromamba and pip, and 3 GB for their packages, but no GPU. With a GPU whose driver serves
# CUDA 13, --gpu also runs each build on 4 ranks.
# usage: ci/check-toolkits.sh [--gpu] PREFIX [CUDA:NCCL...]   as 12.4:2.18.1 or newest:newest
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

selection=(--gtest_filter='Host.*')
if [[ ${1:-} == --gpu ]]; then
  selection=(--share-gpus --require-gpus 1 --fail-on-skip)
  shift
fi
prefix=$(realpath -e "${1:?usage: ci/check-toolkits.sh [--gpu] PREFIX [CUDA:NCCL...]}")
shift
(($# > 0)) || set -- 12.4:2.18.1 12.4:2.27.7 13.0:2.27.7 newest:newest
work=$build/toolkits

fail() {
  echo "$1" >&2
  exit 1
}

# usage: install_wheels FOLDER REQUIREMENT...
install_wheels() {
  [[ -d $1 ]] || pip3 install --quiet --disable-pip-version-check --no-deps --target "$1" "${@:2}"
}

# Sets $cuda. NVIDIA's wheels hold nvcc only from CUDA 13.
install_cuda() {
  cuda=$work/cuda-$1
  if [[ $1 == 12.* ]]; then
    [[ -d $cuda ]] || micromamba create --yes --quiet --prefix "$cuda" --override-channels --channel conda-forge \
      "cuda-version=$1" cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-nvtx-dev cuda-cupti-dev >/dev/null
    return
  fi
  local wheels=(nvidia-{cuda-nvcc,cuda-crt,cuda-runtime,cuda-cccl,cuda-cupti,nvvm,nvtx})
  [[ $1 == newest ]] || wheels=("${wheels[@]/%/==$1.*}")
  install_wheels "$cuda" "${wheels[@]}"
  cuda=$(echo "$cuda"/nvidia/cu*)
  # CMake looks for the names that a toolkit's installer gives.
  ln -sfn lib "$cuda/lib64"
  ln -sf "$cuda"/lib/libcudart.so.* "$cuda/lib/libcudart.so"
}

# Sets $nccl.
install_nccl() {
  local wheel=nvidia-nccl-cu13
  [[ $1 != 12.* ]] || wheel=nvidia-nccl-cu12
  nccl=$work/$wheel-$2
  [[ $2 == newest ]] || wheel+="==$2"
  install_wheels "$nccl" "$wheel"
  nccl+=/nvidia/nccl
}

install_wheels "$work/cuobjdump" nvidia-cuda-cuobjdump
cuobjdump=$(echo "$work"/cuobjdump/nvidia/cu*/bin/cuobjdump)

for pair in "$@"; do
  install_cuda "${pair%:*}"
  install_nccl "${pair%:*}" "${pair#*:}"
  user=$work/example-${pair/:/-}
  rm -rf "$user"
  cmake -S "$root/docs/example" -B "$user" -G Ninja -DCMAKE_PREFIX_PATH="$prefix" \
    -DCUDAToolkit_ROOT="$cuda" -DNCCL_ROOT="$nccl" >/dev/null
  cmake --build "$user" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >"$user/log" || fail "$(cat "$user/log")"
  export LD_BIND_NOW=1 # so that a function which this NCCL lacks stops the program
  "$user/my_tests" --gtest_list_tests | grep CountsTheRanks >/dev/null || fail "$pair: there is no muster::nccl."
  ldd "$user/my_tests" | grep -F "$nccl/lib/libnccl.so.2" >/dev/null || fail "$pair: it loads another NCCL."
  "$user/my_tests" --ranks 4 "${selection[@]}" --output "$user/out" >"$user/log" || fail "$(cat "$user/log")"
  unset LD_BIND_NOW

  # A GPU runs the machine code of its major version, up to its own minor one.
  wanted=('7[05]' 80 90)
  if "$cuda/bin/nvcc" --list-gpu-code | grep -x sm_120 >/dev/null; then wanted+=(100 120); fi
  for object in "$user"/muster_kernels/*.o; do
    codes=$("$cuobjdump" --list-elf "$object" | grep -o 'sm_[0-9]*' | sort -uV | paste -sd' ')
    for code in "${wanted[@]}"; do
      [[ " $codes " =~ \ sm_$code\  ]] || fail "$pair: $object lacks sm_$code, and has $codes."
    done
  done
  versions=$(sed -nE 's/^ *"(CUDA runtime|NCCL)": "([0-9.]+)",?$/\2/p' "$user/out/result.json" | paste -sd:)
  # shellcheck disable=SC2053
  [[ $versions == ${pair//newest/*} ]] || fail "$pair: the program reports $versions."
  echo "$pair passed: $versions; $codes"
done
