#pragma once

// The layer in double, on the host. Every pointer here is a host pointer.

#include <vector>

#include "kernels/moe/moe.hpp"

namespace kernels::moe {

/// Both are [tokens, hidden].
struct Reference {
  std::vector<double> output;
  /// How far a right result may lie from `output`. It covers sums in f32 (2^-20 of the magnitudes
  /// of their terms), the two roundings to bf16, and each h that is so near a tie that requantising
  /// may take it either way.
  std::vector<double> allowance;
};

/// `weights` has every rank's, in rank order.
Reference reference(const Shape& shape, const std::vector<Weights>& weights, const Tokens& tokens);

}  // namespace kernels::moe
