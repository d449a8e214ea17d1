#include "kernels/moe/fused.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

#include "kernels/hopper/host.hpp"
#include "kernels/moe/checks.hpp"
#include "kernels/moe/fused/launch.hpp"

namespace kernels::moe {
namespace {

/// Deals out parts of one allocation.
class Offsets {
 public:
  std::size_t take(std::size_t bytes) {
    const std::size_t start = end_;
    end_ += (bytes + 255) / 256 * 256;
    return start;
  }
  std::size_t end() const { return end_; }

 private:
  std::size_t end_ = 0;
};

PeerLayout peer_layout(const Shape& shape) {
  const std::size_t tokens = shape.max_tokens;
  const std::size_t slots = tokens * shape.top_k;
  Offsets offsets;
  offsets.take(sizeof(Control));
  return {.values = offsets.take(tokens * shape.hidden),
          .scales = offsets.take(tokens * shape.hidden / block_size),
          .routes = offsets.take(shape.experts * slots * sizeof(Route)),
          .parts = offsets.take(slots * shape.hidden * sizeof(__nv_bfloat16)),
          .end = offsets.end()};
}

/// Room for every slot of every rank, since all may choose one expert.
struct PoolLayout {
  PoolLayout(const Shape& shape, int world_size) {
    const std::size_t own_experts = shape.experts / world_size;
    const std::size_t slots = static_cast<std::size_t>(world_size) * shape.max_tokens * shape.top_k;
    rows = (slots / 8 + own_experts) * 8;
    Offsets offsets;
    offsets.take((slots / chunk_rows + own_experts) * sizeof(Progress));
    infos = offsets.take(rows * sizeof(RowInfo));
    x = offsets.take(rows * shape.hidden * sizeof(__nv_bfloat16));
    h = offsets.take(rows * shape.intermediate * sizeof(__nv_bfloat16));
    end = offsets.end();
  }

  Pool in(std::byte* memory) const {
    return {rows, memory + x, memory + h, reinterpret_cast<RowInfo*>(memory + infos),
            reinterpret_cast<Progress*>(memory)};
  }

  std::size_t rows, infos, x, h, end;
};

/// Every rank judges every rank's offer, so that all refuse what one of them must.
Shape agreed(const PeerGroup& group, const Shape& shape, std::chrono::milliseconds timeout) {
  struct Offer {
    Shape shape;
    int has_timeout;
    int has_hopper;
  };
  const Offer own{shape, timeout.count() > 0, hopper::is_current_device()};
  std::vector<Shape> shapes;
  for (const auto& bytes : group.all_gather({reinterpret_cast<const char*>(&own), sizeof own})) {
    Offer offer{};
    std::memcpy(&offer, bytes.data(), std::min(bytes.size(), sizeof offer));
    const std::string rank = "rank " + std::to_string(shapes.size());
    if (offer.has_timeout == 0) throw std::invalid_argument(rank + "'s timeout must be positive");
    if (offer.has_hopper == 0) {
      throw std::runtime_error("the fused mixture of experts needs compute capability 9.0, which " +
                               rank + " lacks");
    }
    shapes.push_back(offer.shape);
  }
  check_agreement(shapes);
  return checked(shape, group.size);
}

}  // namespace

PackedExperts::PackedExperts(const Shape& shape, int world_size, const Weights& weights,
                             cudaStream_t stream)
    : shape_(checked(shape, world_size)), count_(shape.experts / world_size) {
  check_weights(weights);
  const std::size_t w2_bytes = count_ * w2_elements(shape) / tile_rows / slab_columns * slab_bytes;
  w1_ = device_array<std::byte>(2 * w2_bytes);
  w2_ = device_array<std::byte>(w2_bytes);

  const auto too_large = device_array<std::uint32_t>(1);
  std::uint32_t found = 0;
  check_cuda(cudaMemsetAsync(too_large.get(), 0, sizeof found, stream), "cudaMemsetAsync");
  launch_packing(weights.w1, count_, 2 * shape.intermediate, shape.hidden, true, w1_.get(),
                 too_large.get(), stream);
  launch_packing(weights.w2, count_, shape.hidden, shape.intermediate, false, w2_.get(),
                 too_large.get(), stream);
  check_cuda(cudaMemcpyAsync(&found, too_large.get(), sizeof found, cudaMemcpyDeviceToHost, stream),
             "cudaMemcpyAsync");
  check_cuda(cudaStreamSynchronize(stream), "packing the experts");
  if (found != 0) {
    throw std::invalid_argument("mixture of experts: a weight has the scale byte " +
                                std::to_string(found) + ", and the fused form takes at most " +
                                std::to_string(max_weight_scale_byte));
  }
}

FusedLayer::FusedLayer(const PeerGroup& group, const Shape& shape,
                       std::chrono::milliseconds timeout)
    : rank_(group.rank),
      world_size_(group.size),
      shape_(agreed(group, shape, timeout)),
      blocks_(prepare_fused_kernel()),
      pool_(device_array<std::byte>(PoolLayout(shape, group.size).end)),
      memory_(group, peer_layout(shape).end),
      watch_("the fused mixture of experts", timeout) {
  check_cuda(cudaMemset(pool_.get(), 0, PoolLayout(shape, group.size).infos), "cudaMemset");
  check_cuda(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
}

void FusedLayer::forward(const PackedExperts& experts, const Tokens& tokens, __nv_bfloat16* output,
                         std::int32_t* expert_counts, cudaStream_t stream) {
  check_fit(shape_, world_size_, experts.shape_, experts.count_);
  check_call(shape_, tokens, output, expert_counts);
  FusedLaunch launch{.layout = peer_layout(shape_),
                     .patience = watch_.patience(),
                     .rank = rank_,
                     .world_size = world_size_,
                     .shape = shape_,
                     .own_experts = experts.count_,
                     .pool = PoolLayout(shape_, world_size_).in(pool_.get()),
                     .w1 = experts.w1_.get(),
                     .w2 = experts.w2_.get(),
                     .tokens = tokens,
                     .output = output,
                     .expert_counts = expert_counts};
  std::copy(memory_.blocks().begin(), memory_.blocks().end(), launch.peers);
  launch_fused_kernel(launch, blocks_, stream);
}

void FusedLayer::check() {
  watch_.check();
  if (const std::uint32_t refused = watch_.take_refused()) {
    refuse_route(shape_, rank_, static_cast<int>(refused - 1));
  }
}

void FusedLayer::close() {
  watch_.close();
  memory_.close();
}

}  // namespace kernels::moe
