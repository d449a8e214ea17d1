# shellcheck shell=bash
# What ci/run.sh and ci/test.sh share. MUSTER_BUILD_DIR moves the build, and MUSTER_CMAKE_ARGS adds
# to its configuration.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${MUSTER_BUILD_DIR:-$root/build}

# usage: configure FOLDER [cmake options]
configure() {
  local options=()
  read -r -a options <<<"${MUSTER_CMAKE_ARGS:-}"
  [[ -f $1/CMakeCache.txt ]] || options+=(-G Ninja)
  # NVIDIA's installers do not put nvcc on PATH.
  local nvcc=${CUDA_HOME:-/usr/local/cuda}/bin/nvcc
  if [[ -z ${CUDACXX:-} && -x $nvcc ]] && ! command -v nvcc >/dev/null; then export CUDACXX=$nvcc; fi
  cmake -S "$root" -B "$1" "${options[@]}" "${@:2}"
}

# usage: build_targets TARGET...
build_targets() {
  configure "$build"
  cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

has_gpus() {
  "$build/bin/muster" topology --require-gpus "$1" >/dev/null 2>&1
}

# Gives the suites several ranks on any machine. The user's own options still win.
choose_ranks() {
  if [[ -s $build/left-out.txt ]]; then cat "$build/left-out.txt"; fi
  if has_gpus 2; then return; fi
  if has_gpus 1; then
    echo "This machine has one GPU, so ranks share it: 4 of them, unless --ranks says otherwise."
    export MUSTER_FLAGS="--ranks 4 --share-gpus ${MUSTER_FLAGS:-}"
  else
    echo "This machine has no usable GPU: the host cases run, on 4 ranks, and the rest are skipped."
    export MUSTER_FLAGS="--ranks 4 ${MUSTER_FLAGS:-}"
  fi
}
