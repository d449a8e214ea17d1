#include "kernels/collective_gemm/reference/reference.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/cuda_check.hpp"

namespace kernels::collective_gemm::reference {

Matrix allocate(const Matrix& like, std::int64_t rows, std::int64_t columns) {
  const std::size_t count = rows * columns;
  Matrix matrix{{rows, columns}, like.on_device};
  // A double and two floats for each element.
  if (like.on_device) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, 2 * count * sizeof(double)), "cudaMalloc for a reference");
    matrix.memory.reset(memory, cudaFree);
  } else {
    matrix.memory.reset(operator new(2 * count * sizeof(double)),
                        [](void* memory) { operator delete(memory); });
  }
  matrix.values = static_cast<double*>(matrix.memory.get());
  matrix.allowances = static_cast<float*>(matrix.memory.get()) + 2 * count;
  matrix.variances = matrix.allowances + count;
  return matrix;
}

void require_match(const Matrix& matrix, std::int64_t rows, std::int64_t columns,
                   const Matrix& other) {
  if (matrix.on_device != other.on_device) {
    throw std::invalid_argument("a reference's operands must be all on the host or all on the GPU");
  }
  if (matrix.rows == rows && matrix.columns == columns) return;
  throw std::invalid_argument("a reference was given [" + std::to_string(matrix.rows) + ", " +
                              std::to_string(matrix.columns) + "] in place of [" +
                              std::to_string(rows) + ", " + std::to_string(columns) + "]");
}

Matrix on_device(const __nv_bfloat16* inputs, std::int64_t rows, std::int64_t columns) {
  return {{rows, columns, inputs}, true};
}

Matrix on_host(const std::vector<double>& values, std::int64_t rows, std::int64_t columns) {
  if (std::ssize(values) != rows * columns) {
    throw std::invalid_argument("a reference's values do not fill its shape");
  }
  Matrix matrix = allocate({}, rows, columns);
  std::copy(values.begin(), values.end(), matrix.values);
  std::fill_n(matrix.allowances, values.size(), 0);
  std::fill_n(matrix.variances, values.size(), 0);
  return matrix;
}

Matrix Block::forward(const Matrix& x) const {
  return linear(gelu(linear(norm.forward(x), w1, b1, 1)), w2, b2, ranks);
}

Block::Gradients Block::backward(const Matrix& x, const Matrix& dy) const {
  const Matrix normed = norm.forward(x);
  const Matrix inner = linear(normed, w1, b1, 1);
  const Matrix dinner = gelu_gradient(inner, input_gradient(dy, w2, 1));
  const Matrix dw2 = weight_gradient(gelu(inner), dy);
  return {.norm = norm.backward(x, input_gradient(dinner, w1, ranks)),
          .w1 = weight_gradient(normed, dinner),
          .b1 = column_sums(dinner),
          .w2 = dw2,
          .b2 = column_sums(dy)};
}

}  // namespace kernels::collective_gemm::reference
