#pragma once

#include "kernels/collective_gemm/reference/reference.hpp"

namespace collective_gemm_test {

namespace reference = kernels::collective_gemm::reference;

/// Replaces the values of `gradient` by the central differences of sum(output() × dy), with respect
/// to each element of `input`, which `output` must read. All are on the host, and the allowances
/// stay as they are. The step's own error is near 10⁻¹⁰, and so is that of the cancellation.
template <class Output>
void fill_with_differences(const reference::Matrix& gradient, const reference::Matrix& input,
                           const reference::Matrix& dy, const Output& output) {
  constexpr double step = 0x1p-17;
  for (std::int64_t i = 0; i < input.size(); ++i) {
    const double centre = input.values[i];
    input.values[i] = centre + step;
    const auto above = output();
    input.values[i] = centre - step;
    const auto below = output();
    input.values[i] = centre;
    gradient.values[i] = 0;
    for (std::int64_t j = 0; j < dy.size(); ++j) {
      gradient.values[i] += (above.values[j] - below.values[j]) * dy.values[j] / (2 * step);
    }
  }
}

/// All gradients of a block, from its forward pass alone, with the allowances of its backward pass.
inline auto finite_differences(const reference::Block& block, const reference::Matrix& x,
                               const reference::Matrix& dy) {
  auto gradients = block.backward(x, dy);
  const auto output = [&] { return block.forward(x); };
  fill_with_differences(gradients.norm.x, x, dy, output);
  fill_with_differences(gradients.norm.gamma, block.norm.gamma, dy, output);
  fill_with_differences(gradients.norm.beta, block.norm.beta.value(), dy, output);
  fill_with_differences(gradients.w1, block.w1, dy, output);
  fill_with_differences(gradients.b1, block.b1.value(), dy, output);
  fill_with_differences(gradients.w2, block.w2, dy, output);
  fill_with_differences(gradients.b2, block.b2.value(), dy, output);
  return gradients;
}

}  // namespace collective_gemm_test
