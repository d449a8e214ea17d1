// Checks the layers' arguments, and launches their kernels.

#include <algorithm>
#include <cmath>

#include "kernels/collective_gemm/column_sums.cuh"
#include "kernels/collective_gemm/gelu.cuh"
#include "kernels/collective_gemm/layers.hpp"
#include "kernels/collective_gemm/norm.cuh"
#include "kernels/cuda_check.hpp"

namespace kernels::collective_gemm {
namespace {

constexpr int most_backward_blocks = 1024;

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

template <class... Parameters, class... Arguments>
void launch(const char* name, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            cudaStream_t stream, Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = stream;
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), name);
}

int threads_for(const Norm& norm, int packs) {
  return static_cast<int>(divide_up(norm.hidden, Pack::size * packs * 32) * 32);
}

int resident_blocks(void (*kernel)(Backward), int threads) {
  int device = 0;
  int processors = 0;
  int on_each = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device),
             "counting the multiprocessors");
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&on_each, kernel, threads, 0),
             "asking for the norm's occupancy");
  return processors * on_each;
}

unsigned gelu_blocks(std::int64_t count) {
  require_size("the count", count, std::int64_t{INT32_MAX} * gelu_tile);
  return divide_up(count, gelu_tile);
}

template <int Width, class T>
void launch_column_sums(const T* matrix, std::int64_t rows, std::int64_t columns, int parts,
                        float* sums, cudaStream_t stream) {
  launch("the launch of column sums", column_sums_kernel<T, Width>,
         dim3(divide_up(columns, 32 * Width), parts), dim3(32, sum_warps), stream, matrix, rows,
         columns, sums);
}

int parts_of(std::int64_t rows) { return std::min<std::int64_t>(divide_up(rows, 64), 128); }

/// Adds up the rows of `parts`, in a fixed order.
void add_parts(const float* parts, int rows, std::int64_t columns, float* sums,
               cudaStream_t stream) {
  launch_column_sums<1>(parts, rows, columns, 1, sums, stream);
}

}  // namespace

void require_valid(const Norm& norm) {
  require_size("the norm's rows", norm.rows, most_rows);
  require_size("hidden", norm.hidden, most_hidden);
  if (norm.hidden % Pack::size != 0) {
    throw std::invalid_argument("hidden is " + std::to_string(norm.hidden) +
                                ", but the norm needs a multiple of 8");
  }
  if (!std::isfinite(norm.epsilon) || norm.epsilon <= 0) {
    throw std::invalid_argument("epsilon must be positive and finite");
  }
}

void norm_forward(const Norm& norm, const bf16* x, const bf16* gamma, const bf16* beta, bf16* y,
                  RowStatistics* statistics, cudaStream_t stream) {
  require_valid(norm);
  require_array("x", x, 16);
  require_array("gamma", gamma, 16);
  if (beta != nullptr) require_array("beta", beta, 16);
  require_array("y", y, 16);
  require_array("the array of statistics", statistics);
  launch("the norm's launch",
         norm.kind == NormKind::layer ? norm_forward_kernel<true> : norm_forward_kernel<false>,
         norm.rows, threads_for(norm, forward_packs), stream, x, gamma, beta, y, statistics,
         static_cast<int>(norm.hidden), norm.epsilon);
}

std::size_t norm_backward_workspace_bytes(const Norm& norm) {
  require_valid(norm);
  return 2 * std::min<std::size_t>(norm.rows, most_backward_blocks) * norm.hidden * sizeof(float);
}

void norm_backward(const Norm& norm, const bf16* x, const bf16* gamma,
                   const RowStatistics* statistics, const bf16* dy, const NormGradients& out,
                   Workspace workspace, cudaStream_t stream) {
  require_workspace(workspace, norm_backward_workspace_bytes(norm));
  require_array("x", x, 16);
  require_array("gamma", gamma, 16);
  require_array("the array of statistics", statistics);
  require_array("dy", dy, 16);
  require_array("the gradient of x", out.x, 16);
  require_array("the gradient of gamma", out.gamma);
  if (out.beta != nullptr) require_array("the gradient of beta", out.beta);

  // A block of over 512 threads has too few registers, so only the widest rows pay for spills.
  const int threads = threads_for(norm, backward_packs);
  const auto kernel = threads <= 512 ? norm_backward_kernel<512> : norm_backward_kernel<1024>;
  const int blocks = static_cast<int>(
      std::min<std::int64_t>({norm.rows, most_backward_blocks, resident_blocks(kernel, threads)}));
  auto* const gamma_parts = reinterpret_cast<float*>(workspace.data);
  float* const beta_parts = gamma_parts + blocks * norm.hidden;
  launch("the launch of the norm's gradients", kernel, blocks, threads, stream,
         Backward{x, gamma, statistics, dy, out.x, gamma_parts, beta_parts, norm.rows,
                  static_cast<int>(norm.hidden), norm.kind == NormKind::layer});
  add_parts(gamma_parts, blocks, norm.hidden, out.gamma, stream);
  if (out.beta != nullptr) add_parts(beta_parts, blocks, norm.hidden, out.beta, stream);
}

void gelu_forward(const bf16* x, bf16* y, std::int64_t count, cudaStream_t stream) {
  require_array("x", x, 16);
  require_array("y", y, 16);
  launch("GELU's launch", gelu_kernel<false>, gelu_blocks(count), gelu_threads, stream, x, nullptr,
         y, count);
}

void gelu_backward(const bf16* x, const bf16* dy, bf16* dx, std::int64_t count,
                   cudaStream_t stream) {
  require_array("x", x, 16);
  require_array("dy", dy, 16);
  require_array("dx", dx, 16);
  launch("the launch of GELU's gradient", gelu_kernel<true>, gelu_blocks(count), gelu_threads,
         stream, x, dy, dx, count);
}

std::size_t column_sums_workspace_bytes(std::int64_t rows, std::int64_t columns) {
  require_size("rows", rows, most_rows);
  require_size("columns", columns, INT32_MAX);
  return parts_of(rows) * columns * sizeof(float);
}

void column_sums(const bf16* matrix, std::int64_t rows, std::int64_t columns, float* sums,
                 Workspace workspace, cudaStream_t stream) {
  require_workspace(workspace, column_sums_workspace_bytes(rows, columns));
  require_array("the matrix", matrix);
  require_array("the array of sums", sums);
  auto* const parts = reinterpret_cast<float*>(workspace.data);
  if (columns % Pack::size == 0 && is_aligned(matrix, 16)) {
    launch_column_sums<Pack::size>(matrix, rows, columns, parts_of(rows), parts, stream);
  } else {
    launch_column_sums<1>(matrix, rows, columns, parts_of(rows), parts, stream);
  }
  add_parts(parts, parts_of(rows), columns, sums, stream);
}

}  // namespace kernels::collective_gemm
