#include "kernels/collective_gemm/mesh_gemm.hpp"

#include "kernels/collective_gemm/layers.hpp"
#include "kernels/collective_gemm/product.hpp"

namespace kernels::collective_gemm {
namespace {

/// How the workspace is divided.
struct Scratch {
  Scratch(Mode mode, const Shape& local, int ranks, std::byte* base) {
    if (mode == Mode::all_reduce) return;
    const std::int64_t rows = local.batch * local.sequence;
    const std::int64_t width = mode == Mode::all_gather ? local.inputs : local.outputs;
    Carver carver(base);
    staging = carver.take<bf16>(ranks > 1 ? rows * width : 0);
    gathered = carver.take<bf16>(ranks > 1 ? rows * width : 0);
    sums.bytes = column_sums_workspace_bytes(rows, local.outputs);
    sums.data = carver.take<std::byte>(sums.bytes);
    bytes = carver.used();
  }

  bf16* staging = nullptr;
  bf16* gathered = nullptr;
  Workspace sums;
  std::size_t bytes = 0;
};

Schedule checked(Schedule schedule) {
  if (schedule.overlapped) require_size("the number of chunks", schedule.chunks, INT32_MAX);
  int device = 0;
  int major = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
             "cudaDeviceGetAttribute");
  if (major < 8) throw std::runtime_error("a bf16 GEMM needs compute capability 8.0 or later");
  return schedule;
}

}  // namespace

std::size_t workspace_bytes(Mode mode, const Shape& shape, MeshSize mesh) {
  return Scratch(mode, local_shape(mode, shape, mesh), mesh.tensor, nullptr).bytes;
}

MeshGemm::MeshGemm(Mesh mesh, Schedule schedule, Workspace workspace)
    : schedule_(checked(schedule)), data_(mesh.data), tensor_(mesh.tensor), workspace_(workspace) {}

void MeshGemm::require_fit(Mode mode, const Shape& shape) const {
  require_workspace(workspace_, workspace_bytes(mode, shape, size()));
}

void MeshGemm::forward(Mode mode, const Shape& shape, const Operands& in, bf16* y,
                       cudaStream_t stream) {
  require_fit(mode, shape);
  require_array("x", in.x);
  require_array("w", in.w);
  require_array("y", y);
  if (in.bias != nullptr) require_array("the bias", in.bias);
  if (y == in.x) throw std::invalid_argument("y cannot take the place of x");

  const Shape local = local_shape(mode, shape, size());
  const Scratch scratch(mode, local, tensor_.size(), workspace_.data);
  // Where the ranks' products are summed, the bias must be in only one of them.
  const bool adds_bias = mode == Mode::all_gather || tensor_.rank() == 0;
  const Product product{local, in.x, in.w, adds_bias ? in.bias : nullptr, y};
  if (tensor_.size() == 1) {
    blas_.matmul(product.of_rows(product.rows()), in.x, in.w, y, stream, product.bias);
  } else if (mode == Mode::all_gather) {
    gather_multiply(product, scratch.staging, nullptr, stream);
  } else if (mode == Mode::reduce_scatter) {
    multiply_scatter(product, scratch.staging, stream);
  } else {
    multiply_reduce(product, stream);
  }
}

void MeshGemm::backward(Mode mode, const Shape& shape, const Operands& in, const bf16* dy,
                        const Gradients& out, cudaStream_t stream) {
  if (mode == Mode::all_reduce) {
    throw std::invalid_argument("only all_gather and reduce_scatter have gradients");
  }
  require_fit(mode, shape);
  require_array("x", in.x);
  require_array("w", in.w);
  require_array("dy", dy);
  require_array("the gradient of x", out.x);
  require_array("the gradient of w", out.w);
  if (out.bias != nullptr) require_array("the gradient of the bias", out.bias);
  if (out.x == in.x || out.x == dy) {
    throw std::invalid_argument("the gradient of x cannot take the place of x or dy");
  }

  const Shape local = local_shape(mode, shape, size());
  const auto [batch, sequence, inputs, outputs] = local;
  const std::int64_t rows = batch * sequence;
  const Scratch scratch(mode, local, tensor_.size(), workspace_.data);
  const Product dx{{batch, sequence, outputs, inputs}, dy, in.w, nullptr, out.x, true};
  // The gradients of the parameters are sums over all rows, so they need x and dy gathered.
  const bf16* whole_x = in.x;
  const bf16* whole_dy = dy;
  cudaStream_t side = stream;
  if (tensor_.size() == 1) {
    blas_.matmul(dx.of_rows(rows), dy, in.w, out.x, stream);
  } else if (mode == Mode::reduce_scatter) {
    gather_multiply(dx, scratch.staging, scratch.gathered, stream);
    whole_dy = scratch.gathered;
  } else {
    // Two GEMMs and two collectives need no chunks: x is gathered during the GEMM for dx, and dx is
    // scattered during the GEMM for dw.
    const std::int64_t own = sequence / tensor_.size() * inputs;
    side = beside(stream);
    side_.order(stream, side);
    tensor_.all_gather(in.x, scratch.gathered, {batch, own, own}, side);
    blas_.matmul(dx.of_rows(rows), dy, in.w, scratch.staging, stream);
    side_.order(side, stream);
    side_.order(stream, side);
    tensor_.reduce_scatter(scratch.staging, out.x, {batch, own, own}, side);
    whole_x = scratch.gathered;
  }
  blas_.matmul({.m = inputs, .n = outputs, .k = rows, .transpose_a = true}, whole_x, whole_dy,
               out.w, stream);
  if (out.bias != nullptr) column_sums(whole_dy, rows, outputs, out.bias, scratch.sums, stream);
  // Two communicators that run at once can deadlock, so the replicas' sum comes after the join.
  side_.order(side, stream);
  data_.all_reduce({{out.w, inputs * outputs}, {out.bias, outputs}}, stream);
}

}  // namespace kernels::collective_gemm
