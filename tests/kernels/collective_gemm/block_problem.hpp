#pragma once

#include "kernels/collective_gemm/mlp_block.hpp"
#include "tests/kernels/collective_gemm/mesh.hpp"

namespace collective_gemm_test {

inline std::string name_of(NormKind kind) { return kind == NormKind::rms ? "rms" : "layer"; }

/// One random block with its upstream gradient: the whole of it, and this rank's shards.
struct BlockProblem {
  BlockProblem(const BlockShape& whole, const Place& where, Schedule schedule, bool shifts = true)
      : shape(whole),
        place(where),
        with_shifts(shifts),
        gemm(place.mesh(), schedule, gemm_workspace) {}

  void forward(cudaStream_t on = stream()) { block.forward(x.data(), parameters(), y.data(), on); }

  void backward(cudaStream_t on = stream()) {
    block.backward(x.data(), parameters(), dy.data(), dx.data(),
                   {dgamma.data(), if_shifts(dbeta.data()), dw1.data(), if_shifts(db1.data()),
                    dw2.data(), if_shifts(db2.data())},
                   on);
  }

  BlockArrays<const bf16> parameters() const {
    return {gamma.data(), if_shifts(beta.data()), w1.data(), if_shifts(b1.data()),
            w2.data(),    if_shifts(b2.data())};
  }

  /// The whole block on one rank, with no mesh.
  reference::Block exact() const {
    const auto shift = [&](const Tensor& values) {
      return with_shifts ? std::optional<reference::Matrix>(values) : std::nullopt;
    };
    return {.norm = {shape.norm == NormKind::layer, shape.epsilon, gamma, shift(beta)},
            .w1 = whole_w1,
            .b1 = shift(whole_b1),
            .w2 = whole_w2,
            .b2 = shift(b2),
            .ranks = place.size.tensor};
  }

  void expect_right_output() const {
    muster::synchronize();
    // Rows do not affect each other, so the rank's own are enough.
    EXPECT_THAT(y, IsWithinRounding(exact().forward(x)));
  }

  void expect_right_gradients() const {
    muster::synchronize();
    expect_gradients(exact().backward(whole_x, whole_dy));
  }

  void expect_gradients(const reference::Block::Gradients& whole) const {
    using reference::part;
    EXPECT_THAT(dx, IsWithinRounding(part(whole.norm.x, shape.batch, place.by_sequence())));
    EXPECT_THAT(dgamma, IsWithinRounding(whole.norm.gamma));
    EXPECT_THAT(dw1, IsWithinRounding(part(whole.w1, 1, place.by_column())));
    EXPECT_THAT(dw2, IsWithinRounding(part(whole.w2, 1, place.by_row())));
    if (!with_shifts) return;
    EXPECT_THAT(dbeta, IsWithinRounding(whole.norm.beta));
    EXPECT_THAT(db1, IsWithinRounding(part(whole.b1, 1, place.by_column())));
    EXPECT_THAT(db2, IsWithinRounding(whole.b2));
  }

  template <class T>
  T* if_shifts(T* array) const {
    return with_shifts ? array : nullptr;
  }

  const BlockShape shape;
  const Place place;
  const bool with_shifts;  ///< beta and both biases

  // A mean that is not 0 and a deviation that is not 1 give either norm something to do.
  const Tensor whole_x{shape.batch, shape.sequence, shape.hidden, muster::normal(1, 2)};
  const Tensor whole_dy{shape.batch, shape.sequence, shape.hidden};
  const Tensor whole_w1 = Tensor::weight(shape.hidden, shape.inner);
  const Tensor whole_b1{1, 1, shape.inner};
  const Tensor whole_w2 = Tensor::weight(shape.inner, shape.hidden);
  const Tensor gamma{1, 1, shape.hidden, muster::uniform(0.5, 1.5)};
  const Tensor beta{1, 1, shape.hidden};
  const Tensor b2{1, 1, shape.hidden};

  const Tensor x = whole_x.part(place.by_sequence());
  const Tensor dy = whole_dy.part(place.by_sequence());
  const Tensor w1 = whole_w1.part(place.by_column());
  const Tensor b1 = whole_b1.part(place.by_column());
  const Tensor w2 = whole_w2.part(place.by_row());

  Buffer<bf16> y{x.size()};
  Buffer<bf16> dx{x.size()};
  Buffer<float> dgamma{gamma.size()};
  Buffer<float> dbeta{beta.size()};
  Buffer<float> dw1{w1.size()};
  Buffer<float> db1{b1.size()};
  Buffer<float> dw2{w2.size()};
  Buffer<float> db2{b2.size()};

  Scratch gemm_workspace{MlpBlock::gemm_workspace_bytes(shape, place.size)};
  Scratch workspace{MlpBlock::workspace_bytes(shape, place.size)};
  MeshGemm gemm;
  MlpBlock block{gemm, shape, workspace};
};

}  // namespace collective_gemm_test
