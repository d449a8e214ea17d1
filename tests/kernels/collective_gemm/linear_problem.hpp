#pragma once

#include "tests/kernels/collective_gemm/mesh.hpp"

namespace collective_gemm_test {

inline std::string name_of(Mode mode) {
  return mode == Mode::all_gather       ? "all_gather"
         : mode == Mode::reduce_scatter ? "reduce_scatter"
                                        : "all_reduce";
}

/// Which part of each array a rank holds. A gradient is cut like its array.
struct Cuts {
  Cut x, w, bias, y;

  static Cuts of(Mode mode, const Place& place) {
    if (mode == Mode::all_gather) {
      return {place.by_sequence(), place.by_column(), place.by_column(), place.by_width()};
    }
    return {place.by_width(), place.by_row(), Cut{},
            mode == Mode::reduce_scatter ? place.by_sequence() : place.by_replica()};
  }
};

/// One random y = x × w + bias with its upstream gradient: the whole of it, and this rank's shards.
struct LinearProblem {
  LinearProblem(Mode how, const Shape& whole, const Place& where,
                const muster::Distribution& of_x = {}, const muster::Distribution& of_dy = {})
      : mode(how), shape(whole), place(where), x_values(of_x), dy_values(of_dy) {}

  void forward(MeshGemm& gemm, cudaStream_t on = stream()) {
    gemm.forward(mode, shape, {x.data(), w.data(), bias.data()}, y.data(), on);
  }

  void backward(MeshGemm& gemm, cudaStream_t on = stream()) {
    gemm.backward(mode, shape, {x.data(), w.data()}, dy.data(),
                  {dx.data(), dw.data(), dbias.data()}, on);
  }

  // A shard of a product takes whole rows of one factor and whole columns of the other. So each
  // rank works out just its own, with no communication.

  void expect_right_output(bool with_bias = true) const {
    muster::synchronize();
    const Tensor rows = whole_x.part({.batch = cuts.y.batch, .rows = cuts.y.rows});
    const Tensor columns = whole_w.part({.columns = cuts.y.columns});
    const int ranks_summed = mode == Mode::all_gather ? 1 : place.size.tensor;
    const auto addend = with_bias ? std::optional<reference::Matrix>(bias) : std::nullopt;
    EXPECT_THAT(y, IsWithinRounding(reference::linear(rows, columns, addend, ranks_summed)));
  }

  void expect_right_gradients(bool with_bias = true) const {
    muster::synchronize();
    const Tensor dy_rows = whole_dy.part({.batch = cuts.x.batch, .rows = cuts.x.rows});
    const Tensor w_rows = whole_w.part({.rows = cuts.x.columns});
    const int ranks_summed = mode == Mode::all_gather ? place.size.tensor : 1;
    EXPECT_THAT(dx, IsWithinRounding(reference::input_gradient(dy_rows, w_rows, ranks_summed)));

    const Tensor x_columns = whole_x.part({.columns = cuts.w.rows});
    const Tensor dy_columns = whole_dy.part({.columns = cuts.w.columns});
    EXPECT_THAT(dw, IsWithinRounding(reference::weight_gradient(x_columns, dy_columns)));
    if (with_bias) {
      EXPECT_THAT(dbias, IsWithinRounding(reference::column_sums(dy_columns)));
    }
  }

  /// For inputs whose sums fit in an f32 with no rounding.
  void expect_exact_sums() const {
    muster::synchronize();
    const Tensor x_columns = whole_x.part({.columns = cuts.w.rows});
    const Tensor dy_columns = whole_dy.part({.columns = cuts.w.columns});
    EXPECT_THAT(dw, IsExact(reference::weight_gradient(x_columns, dy_columns)));
    EXPECT_THAT(dbias, IsExact(reference::column_sums(dy_columns)));
  }

  const Mode mode;
  const Shape shape;
  const Place place;
  const muster::Distribution x_values;
  const muster::Distribution dy_values;
  const Cuts cuts = Cuts::of(mode, place);

  const Tensor whole_x{shape.batch, shape.sequence, shape.inputs, x_values};
  const Tensor whole_w = Tensor::weight(shape.inputs, shape.outputs);
  const Tensor whole_bias{1, 1, shape.outputs};
  const Tensor whole_dy{shape.batch, shape.sequence, shape.outputs, dy_values};

  const Tensor x = whole_x.part(cuts.x);
  const Tensor w = whole_w.part(cuts.w);
  const Tensor bias = whole_bias.part(cuts.bias);
  const Tensor dy = whole_dy.part(cuts.y);

  Buffer<bf16> y{dy.size()};
  Buffer<bf16> dx{x.size()};
  Buffer<float> dw{w.size()};
  Buffer<float> dbias{bias.size()};
  Scratch workspace{workspace_bytes(mode, shape, place.size)};
};

}  // namespace collective_gemm_test
