#include "kernels/collective_gemm/reference/product.cuh"

namespace kernels::collective_gemm::reference {
namespace {

constexpr double gelu_f32_error = 0x1p-20;  // absolute, of Φ and of GELU's slope: 16 roundings
constexpr double gelu_bend = 0.8;           // bounds GELU's second and third derivatives
// Of a row's mean or scale, relative: a sum 42 additions deep, with the operations around it.
constexpr double row_f32_error = 64 * 0x1p-24;

ANYWHERE double cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }
ANYWHERE double density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * M_PI); }
ANYWHERE double gelu_slope(double x) { return cdf(x) + x * density(x); }

/// The variance of f(x), from the steepest that f can be within the error of x.
ANYWHERE double variance_through(double slope, double variance) {
  return square(std::fabs(slope) + gelu_bend * deviations * std::sqrt(variance)) * variance;
}

/// A row of x with its statistics.
struct Row {
  ANYWHERE Row(const Elements& matrix, Index row, bool centred, double epsilon)
      : x(matrix), start(row * matrix.columns) {
    double squares = 0;
    for (Index j = 0; centred && j < x.columns; ++j) {
      mean += value_at(x, start + j) / x.columns;
      mean_size += std::fabs(value_at(x, start + j)) / x.columns;
    }
    for (Index j = 0; j < x.columns; ++j) squares += square(value_at(x, start + j) - mean);
    scale = 1 / std::sqrt(squares / x.columns + epsilon);
  }

  ANYWHERE double normed(Index j) const { return (value_at(x, start + j) - mean) * scale; }
  /// What the f32 error of `normed` is relative to. That of the mean goes by the size of x.
  ANYWHERE double normed_size(Index j) const { return std::fabs(normed(j)) + mean_size * scale; }

  Elements x;
  Index start;
  double mean = 0;
  double mean_size = 0;
  double scale = 0;
};

}  // namespace

Matrix part(const Matrix& whole, Index batch, const Cut& cut) {
  const Index whole_rows = whole.rows / batch;
  const Index batches = batch / cut.batch.parts;
  const Index rows = whole_rows / cut.rows.parts;
  const Index columns = whole.columns / cut.columns.parts;
  require_match(whole, batches * cut.batch.parts * rows * cut.rows.parts,
                columns * cut.columns.parts, whole);
  const Matrix result = allocate(whole, batches * rows, columns);
  const Elements from = whole;
  const Elements to = result;
  each(result, result.size(), [=] ANYWHERE(Index i) {
    const Index b = cut.batch.index * batches + i / columns / rows;
    const Index row = cut.rows.index * rows + i / columns % rows;
    const Index j =
        (b * whole_rows + row) * from.columns + cut.columns.index * columns + i % columns;
    to.values[i] = value_at(from, j);
    to.variances[i] = variance_at(from, j);
    to.allowances[i] = from.inputs != nullptr ? 0 : from.allowances[j];
  });
  return result;
}

Matrix linear(const Matrix& x, const Matrix& w, const std::optional<Matrix>& bias, int ranks) {
  return product(x, false, w, false, bias, ranks, true);
}

Matrix input_gradient(const Matrix& dy, const Matrix& w, int ranks) {
  return product(dy, false, w, true, std::nullopt, ranks, true);
}

Matrix weight_gradient(const Matrix& x, const Matrix& dy) {
  return product(x, true, dy, false, std::nullopt, 1, false);
}

Matrix column_sums(const Matrix& matrix) {
  const Matrix ones = allocate(matrix, matrix.rows, 1);
  const Elements to = ones;
  each(ones, ones.size(), [=] ANYWHERE(Index i) { store(to, i, 1, 0, {}); });
  return weight_gradient(ones, matrix);
}

Matrix gelu(const Matrix& x) {
  const Matrix result = allocate(x, x.rows, x.columns);
  const Elements in = x;
  const Elements out = result;
  each(x, x.size(), [=] ANYWHERE(Index i) {
    const double h = value_at(in, i);
    store(out, i, h * cdf(h), variance_through(gelu_slope(h), variance_at(in, i)),
          Roundings().of_at_most(gelu_f32_error * std::fabs(h)).to_bf16(h * cdf(h)));
  });
  return result;
}

Matrix gelu_gradient(const Matrix& x, const Matrix& dy) {
  require_match(dy, x.rows, x.columns, x);
  const Matrix result = allocate(x, x.rows, x.columns);
  const Elements in = x;
  const Elements upstream = dy;
  const Elements out = result;
  each(x, x.size(), [=] ANYWHERE(Index i) {
    const double h = value_at(in, i);
    const double g = value_at(upstream, i);
    const double slope = gelu_slope(h);
    const double of_slope = variance_through((2 - h * h) * density(h), variance_at(in, i));
    const double variance =
        (square(slope) + of_slope) * variance_at(upstream, i) + square(g) * of_slope;
    store(out, i, g * slope, variance,
          Roundings().of_at_most(gelu_f32_error * std::fabs(g)).to_bf16(g * slope));
  });
  return result;
}

Matrix Norm::forward(const Matrix& x) const {
  require_match(gamma, 1, x.columns, x);
  if (beta) require_match(*beta, 1, x.columns, x);
  const Matrix result = allocate(x, x.rows, x.columns);
  const Elements in = x;
  const Elements gains = gamma;
  const Elements shifts = beta.value_or(Matrix());
  const Elements out = result;
  const bool centre = centred;
  const double eps = epsilon;
  each(x, x.rows, [=] ANYWHERE(Index r) {
    const Row row(in, r, centre, eps);
    for (Index j = 0; j < in.columns; ++j) {
      const double gain = value_at(gains, j);
      const double shift = shifts.columns > 0 ? value_at(shifts, j) : 0;
      const double y = row.normed(j) * gain + shift;
      const double size = row.normed_size(j) * std::fabs(gain) + std::fabs(shift);
      store(out, row.start + j, y, 0, Roundings().of_at_most(row_f32_error * size).to_bf16(y));
    }
  });
  return result;
}

Norm::Gradients Norm::backward(const Matrix& x, const Matrix& dy) const {
  require_match(gamma, 1, x.columns, x);
  require_match(dy, x.rows, x.columns, x);
  const Matrix dx = allocate(x, x.rows, x.columns);
  const Matrix gamma_terms = allocate(x, x.rows, x.columns);
  const Elements in = x;
  const Elements gains = gamma;
  const Elements upstream = dy;
  const Elements out = dx;
  const Elements terms = gamma_terms;
  const bool centre = centred;
  const double eps = epsilon;
  each(x, x.rows, [=] ANYWHERE(Index r) {
    const Row row(in, r, centre, eps);
    const double n = in.columns;
    const auto g = [&](Index j) { return value_at(gains, j) * value_at(upstream, row.start + j); };
    const auto g_variance = [&](Index j) {
      return square(value_at(gains, j)) * variance_at(upstream, row.start + j);
    };
    // The means of g and of g × normed, each with the size of its terms and its variance.
    struct {
      double value, size, variance;
    } plain{}, weighted{};
    for (Index j = 0; j < in.columns; ++j) {
      plain.value += centre * g(j) / n;
      plain.size += centre * std::fabs(g(j)) / n;
      plain.variance += centre * g_variance(j) / square(n);
      weighted.value += g(j) * row.normed(j) / n;
      weighted.size += std::fabs(g(j)) * row.normed_size(j) / n;
      weighted.variance += g_variance(j) * square(row.normed(j) / n);
    }
    for (Index j = 0; j < in.columns; ++j) {
      const Index i = row.start + j;
      const double normed = row.normed(j);
      const double value = row.scale * (g(j) - plain.value - normed * weighted.value);
      const double variance =
          g_variance(j) + 2 * (plain.variance + square(normed) * weighted.variance);
      const double size = std::fabs(g(j)) + plain.size + row.normed_size(j) * weighted.size;
      // The last term has four factors that err: the scale, normed twice, and a mean.
      store(out, i, value, square(row.scale) * variance,
            Roundings().of_at_most(4 * row_f32_error * row.scale * size).to_bf16(value));

      const double d = value_at(upstream, i);
      store(terms, i, d * normed, square(normed) * variance_at(upstream, i),
            Roundings().of_at_most(row_f32_error * std::fabs(d) * row.normed_size(j)));
    }
  });
  return {dx, column_sums(gamma_terms), column_sums(dy)};
}

}  // namespace kernels::collective_gemm::reference
