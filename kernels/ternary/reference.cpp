#include "kernels/ternary/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace kernels::ternary::reference {
namespace {

template <class Sum, class Element>
std::vector<Sum> dot_products(const std::vector<Element>& x, const Matrix& w) {
  std::vector<Sum> y;
  for (auto row = x.begin(); row != x.end(); row += w.columns) {
    for (auto signs = w.signs.begin(); signs != w.signs.end(); signs += w.columns) {
      y.push_back(std::inner_product(row, row + w.columns, signs, Sum{0}));
    }
  }
  return y;
}

}  // namespace

Matrix quantize(const std::vector<double>& values, int columns, double threshold) {
  Matrix matrix{static_cast<int>(values.size() / columns), columns, {}, {}};
  for (std::size_t first = 0; first < values.size(); first += columns) {
    const std::span<const double> row(&values[first], columns);
    double largest = 0;
    bool finite = true;
    for (const double value : row) {
      largest = std::max(largest, std::abs(value));
      finite = finite && std::isfinite(value);
    }
    double total = 0;
    int count = 0;
    for (const double value : row) {
      const bool kept = finite && largest > 0 && std::abs(value) / largest > threshold;
      matrix.signs.push_back(!kept ? 0 : value > 0 ? 1 : -1);
      total += kept ? std::abs(value) : 0;
      count += kept ? 1 : 0;
    }
    const double mean = count == 0 ? 0 : total / count;
    matrix.scales.push_back(finite ? mean : std::numeric_limits<double>::quiet_NaN());
  }
  return matrix;
}

std::vector<double> gemm(const std::vector<double>& x, const Matrix& w) {
  std::vector<double> y = dot_products<double>(x, w);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] *= w.scales[i % w.rows];
  return y;
}

std::vector<std::int32_t> sign_gemm(const Matrix& x, const Matrix& w) {
  return dot_products<std::int32_t>(x.signs, w);
}

}  // namespace kernels::ternary::reference
