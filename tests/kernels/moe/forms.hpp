#pragma once

// The layer's two forms, each with a model's weights, behind one call.

#include <chrono>

#include <muster/nccl.hpp>

#include "kernels/hopper/host.hpp"
#include "kernels/moe/fused.hpp"
#include "kernels/moe/unfused.hpp"
#include "tests/kernels/moe/inputs.hpp"
#include "tests/kernels/peer_fixture.hpp"

namespace moe_test {

template <class Layer>
struct Form {
  template <class Group, class... Options>
  Form(const Model& model, const Group& group, Options... options)
      : experts(model.shape, muster::world().size(), model.on_device(), muster::stream()),
        layer(group, model.shape, options...) {}

  void run(Batch& batch, cudaStream_t stream = muster::stream()) {
    layer.forward(experts, batch.tokens(), batch.output.data(), batch.expert_counts.data(), stream);
  }

  typename Layer::Experts experts;
  Layer layer;
};

struct Unfused : Form<moe::UnfusedLayer> {
  explicit Unfused(const Model& model) : Form(model, muster::comm()) {}
};

struct Fused : Form<moe::FusedLayer> {
  explicit Fused(const Model& model, std::chrono::milliseconds timeout = std::chrono::seconds(30))
      : Form(model, whole_world(), timeout) {}

  /// Collective.
  void finish() {
    muster::synchronize();
    EXPECT_NO_THROW(layer.check());
    layer.close();
  }

  muster::AbortGuard abort_guard = muster::on_abort([this] { layer.abort(); });
};

/// min_compute(9, 0) skips older GPUs. This skips newer ones, which have no wgmma.
class HopperTest : public muster::GpuTest {
 protected:
  void SetUp() override {
    if (!kernels::hopper::is_current_device()) GTEST_SKIP() << "needs compute capability 9.0";
  }
};

}  // namespace moe_test
