#pragma once

// The warps of the Hopper kernel that compute.

#include "kernels/attention/hopper_layout.cuh"
#include "kernels/attention/softmax.cuh"

namespace kernels::flash {

template <class T, int head_size>
class Consumer {
 public:
  __device__ Consumer(const HopperArguments& arguments, SharedMemory<head_size>& shared, int warp)
      : arguments_(arguments), shared_(shared), warp_(warp) {}

  __device__ __forceinline__ void run() {
    unsigned place = Schedule::start(blockIdx.x);
    Task task = arguments_.schedule.take(place);
    if (group() == consumer_groups - 1) pass_turn();
    open_first(task);
    while (true) {
#pragma unroll
      for (int i = 0; i < head_size / 2; ++i) output_[i] = 0;
      const Task next = arguments_.schedule.take(place);
#pragma unroll 1
      for (int left = arguments_.last_block(task); left > 0; --left) step();
      if (!next.exists()) return close_last();
      task = next;
      close_and_open(task);
    }
  }

 private:
  using KeyTile = typename SharedMemory<head_size>::KeyTile;
  static constexpr int score_count = stage_keys / 2;

  __device__ __forceinline__ void open_first(const Task& task) {
    take_queries();
    return_tray();
    shared_.stage_full[0].wait(0);
    take_turn();
    hopper::wgmma_fence();
    queue_scores();
    pass_turn();
    await_scores<0>();
    start_softmax(task);
    release(ring_.stage);
    pack_weights();
    await_next_stage();
  }

  __device__ __forceinline__ void step() {
    queue_both();
    await_scores<1>();
    const bool is_foreseen =
        __builtin_expect(is_wary_, 0) && softmax_.is_too_large(scores_, arguments_.scale_log2);
    if (is_foreseen || !softmax_.try_add(scores_, arguments_.scale_log2)) {
      // At head size 64 the test of this flag alone would cost 2%.
      is_wary_ = head_size == 128;
      await_output();
      // By mma, since the group's other warps need not take part.
      if (!is_foreseen) multiply_keys<T>(scores_, queries_, shared_.keys(ring_.stage));
      softmax_.rebase(scores_, arguments_.scale_log2, output_);
    }
    await_output();
    release(ring_.stage);
    pack_weights();
    await_next_stage();
  }

  /// The last values of one task, and the first keys of the next.
  __device__ __forceinline__ void close_and_open(const Task& next) {
    take_queries();
    const float2 normalisers = softmax_.normalisers();
    queue_both();
    await_scores<1>();
    start_softmax(next);
    const int stage = ring_.stage;
    // Also keeps the compiler from waiting for the output before it has weighed.
    await_next_stage();
    await_output();
    release(stage);
    pack_weights();
    leave_output(normalisers);
  }

  __device__ __forceinline__ void close_last() {
    if (group() == 0) take_turn();
    hopper::pin(output_);
    hopper::wgmma_fence();
    queue_output();
    const float2 normalisers = softmax_.normalisers();
    await_tray();
    await_output();
    leave_output(normalisers);
  }

  __device__ int group() const { return warp_ / group_warps; }
  __device__ auto own_rows() const {
    return shared_.tray(group(), tray_.stage).of_warp(warp_ % group_warps);
  }

  __device__ void await_tray() const {
    shared_.tray_served[group()][tray_.stage].wait(tray_.parity);
  }

  __device__ __forceinline__ void take_queries() {
    await_tray();
    load_queries(queries_, own_rows());
  }

  __device__ __forceinline__ void leave_output(float2 normalisers) {
    const unsigned me = lane();
#pragma unroll
    for (int step = 0; step < head_size / 16; ++step) {
      Word four[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float factor = i % 2 == 0 ? normalisers.x : normalisers.y;
        four[i] =
            pack<T>(output_[8 * step + 2 * i] * factor, output_[8 * step + 2 * i + 1] * factor);
      }
      store_matrices(own_rows().at(me % 16, 2 * step + me / 16), four);
    }
    hopper::fence_async_shared();
    return_tray();
  }

  __device__ __forceinline__ void return_tray() {
    arrive_as_warp(shared_.tray_returned[group()][tray_.stage]);
    tray_.advance(arguments_.trays);
  }

  __device__ __forceinline__ void await_next_stage() {
    ring_.advance(arguments_.stages);
    shared_.stage_full[ring_.stage].wait(ring_.parity);
  }

  __device__ void release(int stage) const { arrive_as_warp(shared_.stage_empty[stage]); }

  __device__ static void arrive_as_warp(hopper::Mbarrier& barrier) {
    __syncwarp();
    if (threadIdx.x % 32 == 0) barrier.arrive();
  }

  __device__ void take_turn() const {
    hopper::named_sync(1 + group(), 2 * hopper::warpgroup_threads);
  }
  __device__ void pass_turn() const {
    hopper::named_arrive(2 - group(), 2 * hopper::warpgroup_threads);
  }

  __device__ __forceinline__ void queue_both() {
    take_turn();
    hopper::pin(output_);
    hopper::wgmma_fence();
    queue_scores();
    queue_output();
    pass_turn();
  }

  __device__ __forceinline__ void queue_scores() {
    const std::uint64_t keys = hopper::swizzled_tile(shared_.ring[ring_.stage][0]);
#pragma unroll
    for (int step = 0; step < head_size / 16; ++step) {
      const int offset = step / 4 * KeyTile::panel_bytes + step % 4 * 32;
      wgmma<T, false>(scores_, &queries_[4 * step], keys + offset / 16, step > 0);
    }
    hopper::wgmma_commit();
  }

  __device__ __forceinline__ void queue_output() {
    const std::uint64_t values =
        hopper::swizzled_tile(shared_.ring[ring_.stage][1], 1024, KeyTile::panel_bytes);
#pragma unroll
    for (int step = 0; step < stage_keys / 16; ++step) {
      wgmma<T, true>(output_, &weights_[4 * step], values + step * 128, true);
    }
    hopper::wgmma_commit();
  }

  template <int pending>
  __device__ __forceinline__ void await_scores() {
    hopper::wgmma_wait<pending>();
    hopper::pin(scores_);
  }

  __device__ __forceinline__ void await_output() {
    hopper::wgmma_wait<0>();
    hopper::pin(output_);
  }

  __device__ __forceinline__ void start_softmax(const Task& task) {
    mask(scores_, task.tile * task_rows + warp_ * warp_rows,
         arguments_.last_block(task) * stage_keys, arguments_.shape.length,
         arguments_.shape.causal);
    softmax_.start(scores_, arguments_.scale_log2);
    hopper::pin(scores_);
  }

  __device__ __forceinline__ void pack_weights() {
    pack_all<T>(weights_, scores_);
    hopper::pin(weights_);
  }

  const HopperArguments& arguments_;
  SharedMemory<head_size>& shared_;
  const int warp_;
  hopper::RingPosition<SharedMemory<head_size>::stages> ring_;
  hopper::RingPosition<SharedMemory<head_size>::trays> tray_;
  Softmax<T> softmax_;
  bool is_wary_ = false;  ///< a block has had to be computed twice, so the next are looked at first
  Word queries_[head_size / 4];
  float scores_[score_count];
  Word weights_[score_count / 2];
  float output_[head_size / 2];
};

}  // namespace kernels::flash
