#!/usr/bin/env bash
# Builds the host code with warnings as errors, in a folder of its own, and runs its tests.
# usage: ci/portability.sh conda|oldest|clang [ctest options]
#   conda   against conda-forge's newest GoogleTest, Boost and tinyxml2; needs micromamba
#   oldest  with g++-11, CMake 3.22, conda-forge's builds of the oldest libraries that muster takes,
#           and no libbacktrace; needs micromamba
#   clang   with clang++, or the one that CXX names
# CMAKE_BUILD_PARALLEL_LEVEL limits the jobs.
set -euo pipefail
# shellcheck source=ci/common.sh
source "$(dirname "$0")/common.sh"

kind=${1:-}
if [[ $kind != conda && $kind != oldest && $kind != clang ]]; then
  echo "usage: ci/portability.sh conda|oldest|clang [ctest options]" >&2
  exit 2
fi
shift
build=$(realpath -m "${MUSTER_BUILD_DIR:-$build-$kind}")
options=(-G Ninja -DMUSTER_WERROR=ON -DMUSTER_CUDA=OFF)
"$root/ci/install.sh" test

packages=(gtest libboost-devel tinyxml2)
if [[ $kind == oldest ]]; then
  if ! command -v g++-11 >/dev/null; then
    echo "ci/portability.sh oldest needs g++-11, of the package g++-11." >&2
    exit 3
  fi
  packages=(gtest=1.11 gmock=1.11 boost-cpp=1.74 tinyxml2=9 fmt=8.1 nlohmann_json=3.10 cmake=3.22)
  options+=(-DCMAKE_CXX_COMPILER=g++-11 -DCMAKE_DISABLE_FIND_PACKAGE_MusterBacktrace=ON)
fi

cmake=cmake
if [[ $kind != clang ]]; then
  libraries=$build/libraries
  if [[ $kind == oldest ]]; then cmake=$libraries/bin/cmake; fi
  if [[ ! -d $libraries/lib/cmake ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "ci/portability.sh $kind needs micromamba on PATH." >&2
      exit 3
    fi
    micromamba create --yes --quiet --prefix "$libraries" --override-channels --channel conda-forge \
      "${packages[@]}"
  fi
  # These libraries need conda-forge's libstdc++, which is newer than the compiler's.
  options+=("-DCMAKE_PREFIX_PATH=$libraries"
    "-DCMAKE_EXE_LINKER_FLAGS=-L$libraries/lib -Wl,-rpath,$libraries/lib")
else
  compiler=${CXX:-clang++}
  if [[ $("$compiler" --version 2>/dev/null) != *clang* ]]; then
    echo "$compiler is missing, or is not clang. Install the package clang, or set CXX." >&2
    exit 3
  fi
  options+=("-DCMAKE_CXX_COMPILER=$compiler")
fi

read -r -a given <<<"${MUSTER_CMAKE_ARGS:-}"
"$cmake" -S "$root" -B "$build" "${options[@]}" "${given[@]}"
if [[ $kind != clang ]]; then
  # CMake falls back on the system's copy of a library without a word.
  for package in GTest Boost MUSTER_TINYXML2_INCLUDE; do
    if ! grep -qF "${package}_DIR:PATH=$libraries/" "$build/CMakeCache.txt"; then
      echo "$package was not taken from $libraries. Remove $build and try again." >&2
      exit 3
    fi
  done
  find "$libraries/conda-meta" -regex '.*/\(gtest\|libboost\|boost-cpp\|fmt\|nlohmann_json\|tinyxml2\)-[0-9].*' \
    -printf 'Using %f\n' | sed 's/-[^-]*$//'
fi
"$cmake" --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
choose_ranks
exec "${cmake%cmake}ctest" --test-dir "$build" --output-on-failure --no-tests=error "$@"
