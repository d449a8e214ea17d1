#include "kernels/attention/hopper_consumer.cuh"
#include "kernels/attention/hopper_producers.cuh"
#include "kernels/attention/launch.cuh"
#include "kernels/attention/problem.hpp"
#include "kernels/hopper/host.hpp"

namespace kernels::flash {
namespace {

constexpr int threads = (1 + consumer_groups) * hopper::warpgroup_threads;

// One block stays on each multiprocessor, and works through tasks of 128 queries (schedule.hpp).
// Its first warpgroup only drives the copy engine: one thread fills a ring with keys and values,
// and one for each consumer group brings queries and takes output away.
//
// Each of the two consumer groups has 64 of the queries, in registers. In a step it queues two
// products: the scores of 128 new keys, and the step before's weights times their values. Then it
// turns the scores into weights. The groups take turns to queue, so the tensor cores work for one
// while the other weighs. The steps run on from task to task, so the pipeline fills only once.
template <class T, int head_size>
__global__ void __launch_bounds__(threads, 1)
    hopper_attention(const __grid_constant__ HopperArguments arguments) {
  extern __shared__ __align__(1024) char memory[];
  auto& shared = *reinterpret_cast<SharedMemory<head_size>*>(memory);
  if (threadIdx.x == 0) {
    prefetch(arguments.queries);
    prefetch(arguments.keys);
    prefetch(arguments.values);
    prefetch(arguments.output);
    for (int stage = 0; stage < shared.stages; ++stage) {
      shared.stage_full[stage].init(1);
      shared.stage_empty[stage].init(consumer_groups * group_warps);
    }
    for (int group = 0; group < consumer_groups; ++group) {
      for (int tray = 0; tray < shared.trays; ++tray) {
        shared.tray_served[group][tray].init(1);
        shared.tray_returned[group][tray].init(group_warps);
      }
    }
    hopper::fence_barrier_init();
  }
  __syncthreads();

  // The shuffle tells the compiler that the whole warp has one value.
  const int warp = __shfl_sync(whole_warp, threadIdx.x / 32, 0);
  if (warp < group_warps) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % 32 != 0) return;
    if (warp < consumer_groups) serve_trays(arguments, shared, warp);
    if (warp == consumer_groups) fill_ring(arguments, shared);
  } else {
    hopper::grow_registers<232>();
    Consumer<T, head_size>(arguments, shared, warp - group_warps).run();
  }
}

template <class T>
CUtensorMap map_of(const Array<T>& array, const AttentionShape& shape, int heads, int box_rows) {
  const auto dimension = [](std::uint64_t size, std::int64_t stride, unsigned box) {
    return hopper::Dimension{size, stride * sizeof(T), box};
  };
  return hopper::tensor_map(
      array.data, CU_TENSOR_MAP_DATA_TYPE_UINT16,
      {dimension(shape.head_size, 1, 64), dimension(shape.length, array.strides.position, box_rows),
       dimension(heads, array.strides.head, 1), dimension(shape.batch, array.strides.batch, 1)});
}

template <int head_size, class T>
HopperArguments arguments_of(const Problem<T>& problem, int multiprocessors) {
  using Shared = SharedMemory<head_size>;
  const AttentionShape& shape = problem.shape;
  // A task of a few steps leaves no time to store its output and fetch the next one's queries on
  // one tray. Longer ones gain more from a third stage.
  const bool is_short = shape.length <= (shape.causal ? 4 : 2) * stage_keys;
  Schedule schedule(shape, task_rows, multiprocessors);
  if (is_short) schedule.even_out();
  return {map_of(problem.queries, shape, shape.heads, group_rows),
          map_of(problem.keys, shape, shape.key_heads, stage_keys),
          map_of(problem.values, shape, shape.key_heads, stage_keys),
          map_of(problem.output, shape, shape.heads, group_rows),
          shape,
          problem.scale_log2,
          schedule,
          Divisor(shape.heads),
          Divisor(shape.heads / shape.key_heads),
          Shared::stages - (!Shared::has_room_for_all && is_short ? 1 : 0),
          Shared::has_room_for_all || is_short ? 2 : 1};
}

}  // namespace

template <class T>
void launch_hopper(const Problem<T>& problem, int multiprocessors, cudaStream_t stream) {
  with_head_size(problem.shape, [&](auto head_size) {
    const auto kernel = hopper_attention<T, head_size()>;
    constexpr int shared_bytes = sizeof(SharedMemory<head_size()>);
    reserve_shared_memory(kernel, shared_bytes);  // first, since the tensor maps need a context
    const HopperArguments arguments = arguments_of<head_size()>(problem, multiprocessors);
    launch(kernel, {arguments.schedule.blocks(), threads, shared_bytes}, stream, arguments);
  });
}

template void launch_hopper(const Problem<__nv_bfloat16>&, int, cudaStream_t);
template void launch_hopper(const Problem<__half>&, int, cudaStream_t);

}  // namespace kernels::flash
