#pragma once

#include "kernels/collective_gemm/layers.hpp"
#include "tests/kernels/collective_gemm/mesh.hpp"

namespace collective_gemm_test {

/// One random norm with its upstream gradient, on this rank alone.
struct NormProblem {
  explicit NormProblem(const Norm& which, const muster::Distribution& of_x = muster::normal(1, 2))
      : norm(which), x(1, norm.rows, norm.hidden, of_x) {}

  void forward(cudaStream_t on = stream()) {
    norm_forward(norm, x.data(), gamma.data(), beta.data(), y.data(), statistics.data(), on);
  }

  void backward(cudaStream_t on = stream()) {
    norm_backward(norm, x.data(), gamma.data(), statistics.data(), dy.data(),
                  {dx.data(), dgamma.data(), dbeta.data()}, workspace, on);
  }

  reference::Norm exact() const {
    return {norm.kind == NormKind::layer, norm.epsilon, gamma, beta};
  }

  void expect_right() const {
    expect_right_output();
    expect_right_gradients();
  }

  void expect_right_output() const { EXPECT_THAT(y, IsWithinRounding(exact().forward(x))); }

  void expect_right_gradients() const {
    const auto gradients = exact().backward(x, dy);
    EXPECT_THAT(dx, IsWithinRounding(gradients.x));
    EXPECT_THAT(dgamma, IsWithinRounding(gradients.gamma));
    EXPECT_THAT(dbeta, IsWithinRounding(gradients.beta));
  }

  const Norm norm;
  const Tensor x;
  const Tensor gamma{1, 1, norm.hidden, muster::uniform(0.5, 1.5)};
  const Tensor beta{1, 1, norm.hidden};
  const Tensor dy{1, norm.rows, norm.hidden};

  Buffer<bf16> y{x.size()};
  Buffer<RowStatistics> statistics{static_cast<std::size_t>(norm.rows)};
  Buffer<bf16> dx{x.size()};
  Buffer<float> dgamma{gamma.size()};
  Buffer<float> dbeta{beta.size()};
  Scratch workspace{norm_backward_workspace_bytes(norm)};
};

}  // namespace collective_gemm_test
