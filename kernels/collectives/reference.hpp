#pragma once

// What an all-reduce should give, computed on the host.

#include <cstddef>
#include <type_traits>
#include <vector>

namespace kernels {

/// Integers are summed as they are, and floating-point types in double.
template <class T>
using ReferenceType = std::conditional_t<std::is_integral_v<T>, T, double>;

/// `inputs` holds one vector for each rank, all of one size.
template <class T>
std::vector<ReferenceType<T>> reference_all_reduce(const std::vector<std::vector<T>>& inputs) {
  std::vector<ReferenceType<T>> sum(inputs.at(0).size());
  for (const std::vector<T>& input : inputs) {
    for (std::size_t i = 0; i < sum.size(); ++i) {
      sum[i] += static_cast<ReferenceType<T>>(input.at(i));
    }
  }
  return sum;
}

}  // namespace kernels
