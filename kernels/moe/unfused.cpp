#include "kernels/moe/unfused.hpp"

#include "kernels/moe/checks.hpp"
#include "kernels/moe/unfused/steps.hpp"
#include "kernels/nccl_check.hpp"

namespace kernels::moe {
namespace {

/// Fills in the peers' equal parts of `all`, waits, and returns the whole.
template <class T>
std::vector<T> gather_to_host(T* all, std::size_t each, int rank, int world_size, ncclComm_t comm,
                              cudaStream_t stream) {
  if (world_size > 1) {
    check_nccl(ncclAllGather(all + rank * each, all, each * sizeof(T), ncclUint8, comm, stream),
               "ncclAllGather");
  }
  std::vector<T> values(each * world_size);
  check_cuda(cudaMemcpyAsync(values.data(), all, values.size() * sizeof(T), cudaMemcpyDeviceToHost,
                             stream),
             "cudaMemcpyAsync");
  check_cuda(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  return values;
}

}  // namespace

Bf16Experts::Bf16Experts(const Shape& shape, int world_size, const Weights& weights,
                         cudaStream_t stream)
    : shape_(checked(shape, world_size)), count_(shape.experts / world_size) {
  check_weights(weights);
  const std::size_t elements = count_ * w2_elements(shape);
  w1_ = device_array<__nv_bfloat16>(2 * elements);
  w2_ = device_array<__nv_bfloat16>(elements);
  expand_weights(weights.w1, 2 * elements, w1_.get(), stream);
  expand_weights(weights.w2, elements, w2_.get(), stream);
}

UnfusedLayer::UnfusedLayer(ncclComm_t comm, const Shape& shape)
    : comm_(comm), shape_(shape), lanes_(4) {
  check_nccl(ncclCommUserRank(comm, &rank_), "ncclCommUserRank");
  check_nccl(ncclCommCount(comm, &world_size_), "ncclCommCount");
  const auto shapes = device_array<Shape>(world_size_);
  cudaStream_t stream = lanes_[0].stream.get();
  check_cuda(
      cudaMemcpyAsync(shapes.get() + rank_, &shape, sizeof shape, cudaMemcpyHostToDevice, stream),
      "cudaMemcpyAsync");
  check_agreement(gather_to_host(shapes.get(), 1, rank_, world_size_, comm, stream));
  checked(shape, world_size_);

  const std::size_t slots = static_cast<std::size_t>(shape.max_tokens) * shape.top_k;
  const std::size_t rows = slots * world_size_;
  tallies_ = device_array<std::int32_t>(world_size_ * (shape.experts + 1));
  places_ = device_array<std::int32_t>(slots);
  sent_ = device_array<std::byte>(slots * message_bytes(shape));
  x_ = device_array<__nv_bfloat16>(rows * shape.hidden);
  gate_and_up_ = device_array<float>(rows * 2 * shape.intermediate);
  h_ = device_array<__nv_bfloat16>(rows * shape.intermediate);
  if (world_size_ == 1) return;
  received_ = device_array<std::byte>(rows * message_bytes(shape));
  parts_ = device_array<__nv_bfloat16>(slots * shape.hidden);
}

UnfusedLayer::Traffic UnfusedLayer::plan_traffic(cudaStream_t stream) {
  const int each = shape_.experts + 1;
  const auto tallies = gather_to_host(tallies_.get(), each, rank_, world_size_, comm_, stream);
  for (int rank = 0; rank < world_size_; ++rank) {
    if (const int refused = tallies[rank * each + shape_.experts]) {
      refuse_route(shape_, rank, refused - 1);
    }
  }

  const int own_experts = shape_.experts / world_size_;
  Traffic traffic;
  std::size_t sent = 0;
  for (int expert = 0; expert < shape_.experts; ++expert) {
    const std::size_t rows = tallies[rank_ * each + expert];
    if (rows > 0) traffic.from_tokens.push_back({expert / own_experts, sent, rows});
    sent += rows;
  }
  for (int expert = rank_ * own_experts; expert < (rank_ + 1) * own_experts; ++expert) {
    const int before = traffic.rows;
    for (int source = 0; source < world_size_; ++source) {
      const std::size_t rows = tallies[source * each + expert];
      const std::size_t first_row = traffic.rows;
      if (rows > 0) traffic.to_experts.push_back({source, first_row, rows});
      traffic.rows += static_cast<int>(rows);
    }
    traffic.expert_counts.push_back(traffic.rows - before);
  }
  return traffic;
}

void UnfusedLayer::exchange(const void* source, const std::vector<Run>& sends, void* target,
                            const std::vector<Run>& receives, std::size_t row_bytes,
                            cudaStream_t stream) {
  if (world_size_ == 1) return;
  check_nccl(ncclGroupStart(), "ncclGroupStart");
  // An error inside a group is also the result of its end.
  for (const Run& run : sends) {
    ncclSend(static_cast<const std::byte*>(source) + run.first_row * row_bytes,
             run.rows * row_bytes, ncclUint8, run.peer, comm_, stream);
  }
  for (const Run& run : receives) {
    ncclRecv(static_cast<std::byte*>(target) + run.first_row * row_bytes, run.rows * row_bytes,
             ncclUint8, run.peer, comm_, stream);
  }
  check_nccl(ncclGroupEnd(), "exchanging rows through NCCL");
}

template <class Output>
void UnfusedLayer::multiply(const Traffic& traffic, const __nv_bfloat16* rows,
                            const __nv_bfloat16* weights, Output* output, int outputs, int inputs,
                            cudaStream_t stream) {
  std::size_t launched = 0;
  for (const std::int64_t count : traffic.expert_counts) {
    if (count > 0) {
      Lane& lane = lanes_[launched % lanes_.size()];
      if (launched++ < lanes_.size()) lane.stream.order(stream, lane.stream.get());
      lane.blas.matmul({.m = count, .n = outputs, .k = inputs, .transpose_b = true}, rows, weights,
                       output, lane.stream.get());
    }
    rows += count * inputs;
    output += count * outputs;
    weights += static_cast<std::size_t>(outputs) * inputs;
  }
  for (std::size_t i = 0; i < lanes_.size() && i < launched; ++i) {
    lanes_[i].stream.order(lanes_[i].stream.get(), stream);
  }
}

void UnfusedLayer::forward(const Bf16Experts& experts, const Tokens& tokens, __nv_bfloat16* output,
                           std::int32_t* expert_counts, cudaStream_t stream) {
  check_fit(shape_, world_size_, experts.shape_, experts.count_);
  check_call(shape_, tokens, output, expert_counts);
  std::byte* const received = world_size_ == 1 ? sent_.get() : received_.get();
  __nv_bfloat16* const parts = world_size_ == 1 ? x_.get() : parts_.get();

  std::int32_t* const tally = tallies_.get() + rank_ * (shape_.experts + 1);
  tally_routes(shape_, tokens, tally, places_.get(), stream);
  write_messages(shape_, tokens, tally, places_.get(), sent_.get(), stream);
  const Traffic traffic = plan_traffic(stream);
  exchange(sent_.get(), traffic.from_tokens, received, traffic.to_experts, message_bytes(shape_),
           stream);

  expand_messages(shape_, received, traffic.rows, x_.get(), stream);
  multiply(traffic, x_.get(), experts.w1_.get(), gate_and_up_.get(), 2 * shape_.intermediate,
           shape_.hidden, stream);
  activate_rows(shape_, gate_and_up_.get(), received, traffic.rows, h_.get(), stream);
  multiply(traffic, h_.get(), experts.w2_.get(), x_.get(), shape_.hidden, shape_.intermediate,
           stream);

  exchange(x_.get(), traffic.to_experts, parts, traffic.from_tokens,
           shape_.hidden * sizeof(__nv_bfloat16), stream);
  sum_parts(shape_, tokens, places_.get(), parts, output, stream);
  total_tallies(shape_, tallies_.get(), rank_, world_size_, expert_counts, stream);
}

}  // namespace kernels::moe
