#include "kernels/collective_gemm/mlp_block.hpp"

#include <algorithm>

namespace kernels::collective_gemm {
namespace {

/// Each stage checks its own arguments too, but by then the earlier ones have been launched.
template <class T>
void require_arrays(const std::string& prefix, const BlockArrays<T>& arrays,
                    std::size_t norm_alignment) {
  const auto require = [&](const char* name, const T* array, std::size_t alignment = alignof(T)) {
    require_array((prefix + name).c_str(), array, alignment);
  };
  require("gamma", arrays.gamma, norm_alignment);
  require("w1", arrays.w1);
  require("w2", arrays.w2);
  if (arrays.beta != nullptr) require("beta", arrays.beta, norm_alignment);
  if (arrays.b1 != nullptr) require("b1", arrays.b1);
  if (arrays.b2 != nullptr) require("b2", arrays.b2);
}

}  // namespace

MlpBlock::Layout::Layout(const BlockShape& shape, MeshSize mesh, std::byte* base)
    : first{shape.batch, shape.sequence, shape.hidden, shape.inner},
      second{shape.batch, shape.sequence, shape.inner, shape.hidden} {
  const Shape local = local_shape(Mode::all_gather, first, mesh);
  const std::int64_t rows = local.batch * local.sequence;
  norm = {shape.norm, rows / mesh.tensor, shape.hidden, shape.epsilon};
  norm_workspace.bytes = norm_backward_workspace_bytes(norm);
  inner_count = rows * local.outputs;

  Carver carver(base);
  statistics = carver.take<RowStatistics>(norm.rows);
  normed = carver.take<bf16>(norm.rows * norm.hidden);
  inner = carver.take<bf16>(inner_count);
  activated = carver.take<bf16>(inner_count);
  inner_gradient = carver.take<bf16>(inner_count);
  normed_gradient = carver.take<bf16>(norm.rows * norm.hidden);
  norm_workspace.data = carver.take<std::byte>(norm_workspace.bytes);
  bytes = carver.used();
}

std::size_t MlpBlock::gemm_workspace_bytes(const BlockShape& shape, MeshSize mesh) {
  const Layout layout(shape, mesh, nullptr);
  return std::max(collective_gemm::workspace_bytes(Mode::all_gather, layout.first, mesh),
                  collective_gemm::workspace_bytes(Mode::reduce_scatter, layout.second, mesh));
}

std::size_t MlpBlock::workspace_bytes(const BlockShape& shape, MeshSize mesh) {
  return Layout(shape, mesh, nullptr).bytes;
}

MlpBlock::MlpBlock(MeshGemm& gemm, const BlockShape& shape, Workspace workspace)
    : gemm_(&gemm), layout_(shape, gemm.size(), workspace.data) {
  require_workspace(workspace, layout_.bytes);
  gemm.require_fit(Mode::all_gather, layout_.first);
  gemm.require_fit(Mode::reduce_scatter, layout_.second);
}

void MlpBlock::forward(const bf16* x, const BlockArrays<const bf16>& parameters, bf16* y,
                       cudaStream_t stream) {
  require_array("x", x, 16);
  require_arrays("", parameters, 16);
  require_array("y", y);
  if (y == x) throw std::invalid_argument("y cannot take the place of x, which backward needs");

  const Layout& at = layout_;
  norm_forward(at.norm, x, parameters.gamma, parameters.beta, at.normed, at.statistics, stream);
  gemm_->forward(Mode::all_gather, at.first, {at.normed, parameters.w1, parameters.b1}, at.inner,
                 stream);
  gelu_forward(at.inner, at.activated, at.inner_count, stream);
  gemm_->forward(Mode::reduce_scatter, at.second, {at.activated, parameters.w2, parameters.b2}, y,
                 stream);
  has_activations_ = true;
}

void MlpBlock::backward(const bf16* x, const BlockArrays<const bf16>& parameters, const bf16* dy,
                        bf16* dx, const BlockArrays<float>& gradients, cudaStream_t stream) {
  require_array("x", x, 16);
  require_arrays("", parameters, 16);
  require_array("dy", dy);
  require_array("dx", dx, 16);
  require_arrays("the gradient of ", gradients, alignof(float));
  if (!has_activations_) throw std::logic_error("backward needs the activations of a forward");

  const Layout& at = layout_;
  gemm_->backward(Mode::reduce_scatter, at.second, {at.activated, parameters.w2}, dy,
                  {at.inner_gradient, gradients.w2, gradients.b2}, stream);
  gelu_backward(at.inner, at.inner_gradient, at.inner_gradient, at.inner_count, stream);
  gemm_->backward(Mode::all_gather, at.first, {at.normed, parameters.w1}, at.inner_gradient,
                  {at.normed_gradient, gradients.w1, gradients.b1}, stream);
  norm_backward(at.norm, x, parameters.gamma, at.statistics, at.normed_gradient,
                {dx, gradients.gamma, gradients.beta}, at.norm_workspace, stream);
  // Both axes divide the norm's rows.
  for (const Group* group : {&gemm_->tensor(), &gemm_->data()}) {
    group->all_reduce({{gradients.gamma, at.norm.hidden}, {gradients.beta, at.norm.hidden}},
                      stream);
  }
}

}  // namespace kernels::collective_gemm
