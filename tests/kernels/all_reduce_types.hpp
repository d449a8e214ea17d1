#pragma once

// The element types that the all-reduce suites run on, and what they ask of each.

#include <cuda_bf16.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/collectives/reference.hpp"

using AllReduceTypes = testing::Types<std::int64_t, float, __nv_bfloat16>;

struct AllReduceTypeNames {
  template <class T>
  static std::string GetName(int /*index*/) {
    if (std::is_same_v<T, std::int64_t>) return "int64";
    return std::is_same_v<T, float> ? "f32" : "bf16";
  }
};

/// The largest relative error of one rounding to T.
template <class T>
constexpr double roundoff = std::is_integral_v<T> ? 0 : (sizeof(T) == 4 ? 0x1p-24 : 0x1p-8);

/// Floats lie between -1 and 1. Integers go past 2^53, and 128 of them still cannot overflow.
template <class T>
muster::RandomDraw<T> random_terms(std::size_t count) {
  const double limit = std::is_integral_v<T> ? 0x1p55 : 1;
  return muster::RandomDraw<T>(count, muster::uniform(-limit, limit));
}

/// How far a sum of `random_terms` in T can be off: the partial sum of k terms is at most k, and is
/// rounded once.
template <class T>
double summation_error() {
  const int ranks = muster::world().size();
  return roundoff<T> * ranks * (ranks + 1) / 2;
}

template <class T>
auto reference_sum(const muster::RandomDraw<T>& terms) {
  std::vector<std::vector<T>> inputs(muster::world().size());
  for (int rank = 0; rank < muster::world().size(); ++rank) inputs[rank] = terms.on_host(rank);
  return kernels::reference_all_reduce(inputs);
}
