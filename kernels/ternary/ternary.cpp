// The entry points: each checks its arguments, and then picks a kernel.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "kernels/cuda_check.hpp"
#include "kernels/ternary/launch.hpp"
#include "kernels/ternary/packed_layout.hpp"
#include "kernels/ternary/spans.hpp"
#include "kernels/ternary/ternary.hpp"

namespace kernels::ternary {
namespace {

std::size_t elements(int rows, int columns) { return static_cast<std::size_t>(rows) * columns; }

Device tensor_core_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  const auto ask = [device](cudaDeviceAttr attribute) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
    return value;
  };
  const int major = ask(cudaDevAttrComputeCapabilityMajor);
  if (major < 8) throw std::runtime_error("a ternary GEMM needs compute capability 8.0 or later");
  return {major, ask(cudaDevAttrMultiProcessorCount), ask(cudaDevAttrMaxAccessPolicyWindowSize)};
}

// Rough costs for each step of 64 columns, in cycles of an H200.

double thin_cost(const Product& product, const Device& device) {
  const double passes = divide_up(product.rows, 2 * (group_columns / product.pieces));
  return 56 * std::max(2.0, passes * product.bands / device.multiprocessors);
}

double tiled_cost(const Product& product, int tile_rows, const Device& device) {
  const double tiles = static_cast<double>(divide_up(product.rows, tile_rows)) *
                       divide_up(product.w.rows, tile_outputs);
  return std::ceil(tiles / device.multiprocessors) * product.pieces * (8 * tile_rows + 192);
}

void launch_product(const Product& product, Kernel kernel, const Device& device,
                    cudaStream_t stream) {
  const int tile_rows =
      tiled_cost(product, 64, device) < tiled_cost(product, 128, device) ? 64 : 128;
  const bool tiles_pay =
      device.major == 9 && tiled_cost(product, tile_rows, device) < thin_cost(product, device);
  if (kernel == Kernel::tiled || (kernel == Kernel::automatic && tiles_pay)) {
    launch_tiled(product, tile_rows, device, stream);
  } else {
    launch_thin(product, device, stream);
  }
}

void check_workspace(const GemmOptions& options, std::size_t needed) {
  if (needed == 0) return;
  if (options.workspace_bytes < needed) {
    throw std::invalid_argument("this product needs a workspace of " + std::to_string(needed) +
                                " bytes, but has " + std::to_string(options.workspace_bytes));
  }
  check_array("the workspace", options.workspace, 1);
}

}  // namespace

template <Real T>
void quantize(const T* values, const Planes& planes, cudaStream_t stream, double threshold) {
  check("the ternary matrix", planes);
  check_array("the dense matrix", values, planes.rows);
  check_threshold(threshold);
  if (planes.rows == 0) return;
  Spans()
      .add("the dense matrix", Access::read, values, elements(planes.rows, planes.columns))
      .add("the ternary matrix", Access::write, planes)
      .check();
  launch_quantize(values, planes, threshold, stream);
}

template <Real T>
void dequantize(const Planes& planes, T* values, cudaStream_t stream) {
  check("the ternary matrix", planes);
  check_array("the dense matrix", values, planes.rows);
  if (planes.rows == 0) return;
  Spans()
      .add("the ternary matrix", Access::read, planes)
      .add("the dense matrix", Access::write, values, elements(planes.rows, planes.columns))
      .check();
  launch_dequantize(planes, values, stream);
}

Packed repack(const Planes& planes, std::uint32_t* words, cudaStream_t stream) {
  check("the ternary matrix", planes);
  check_array("the packed matrix", words, planes.rows);
  if (planes.rows > 0) {
    Spans()
        .add("the ternary matrix", Access::read, planes)
        .add("the packed matrix", Access::write, words, packed_words(planes.rows, planes.columns))
        .check();
    launch_repack(planes, words, stream);
  }
  return {planes.rows, planes.columns, words, planes.scales};
}

template <Real T>
std::size_t workspace_bytes(int rows, int columns) {
  check_shape("x", rows, columns);
  if (pieces_of<T> == 1 && columns % 8 == 0) return 0;
  return sizeof(__nv_bfloat16) * rows * pieces_of<T> * divide_up(columns, step_columns) *
         step_columns;
}

template <Real T>
void gemm(const T* x, int rows, const Packed& w, T* y, cudaStream_t stream,
          const GemmOptions& options) {
  check("w", w);
  const std::size_t staged_bytes = workspace_bytes<T>(rows, w.columns);
  check_array("x", x, rows);
  check_array("y", y, std::min(rows, w.rows));
  check_workspace(options, staged_bytes);
  if (rows == 0 || w.rows == 0) return;
  Spans()
      .add("x", Access::read, x, elements(rows, w.columns))
      .add("w's words", Access::read, w.words, packed_words(w.rows, w.columns))
      .add("w's scales", Access::read, w.scales, w.rows)
      .add("the workspace", Access::write, static_cast<std::byte*>(options.workspace), staged_bytes)
      .add("y", Access::write, y, elements(rows, w.rows))
      .check();
  const Device device = tensor_core_device();
  if (options.kernel == Kernel::tiled && device.major != 9) {
    throw std::runtime_error("the tiled ternary kernel needs compute capability 9.0");
  }

  Product product{.x = reinterpret_cast<const __nv_bfloat16*>(x),
                  .rows = rows,
                  .pieces = pieces_of<T>,
                  .pitch = w.columns,
                  .w = w,
                  .bands = divide_up(w.rows, band_rows),
                  .steps = divide_up(w.columns, step_columns),
                  .y = y};
  if (staged_bytes > 0) {
    auto* const staged = static_cast<__nv_bfloat16*>(options.workspace);
    product.x = staged;
    product.pitch = product.steps * step_columns;
    launch_stage(x, rows, w.columns, staged, product.pitch, stream);
  }
  launch_product(product, options.kernel, device, stream);
}

void popcount_gemm(const Planes& x, const Planes& w, std::int32_t* y, cudaStream_t stream) {
  check("x", x);
  check("w", w);
  check_array("y", y, std::min(x.rows, w.rows));
  if (x.columns != w.columns) {
    throw std::invalid_argument("x has " + std::to_string(x.columns) + " columns, but w has " +
                                std::to_string(w.columns));
  }
  if (x.rows == 0 || w.rows == 0) return;
  Spans()
      .add("x", Access::read, x)
      .add("w", Access::read, w)
      .add("y", Access::write, y, elements(x.rows, w.rows))
      .check();
  tensor_core_device();
  launch_popcount(x, w, y, stream);
}

template void quantize(const float*, const Planes&, cudaStream_t, double);
template void quantize(const __nv_bfloat16*, const Planes&, cudaStream_t, double);
template void dequantize(const Planes&, float*, cudaStream_t);
template void dequantize(const Planes&, __nv_bfloat16*, cudaStream_t);
template std::size_t workspace_bytes<float>(int, int);
template std::size_t workspace_bytes<__nv_bfloat16>(int, int);
template void gemm(const float*, int, const Packed&, float*, cudaStream_t, const GemmOptions&);
template void gemm(const __nv_bfloat16*, int, const Packed&, __nv_bfloat16*, cudaStream_t,
                   const GemmOptions&);

}  // namespace kernels::ternary
