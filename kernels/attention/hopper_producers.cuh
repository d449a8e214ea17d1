#pragma once

// The threads of the Hopper kernel that drive the copy engine.

#include "kernels/attention/hopper_layout.cuh"

namespace kernels::flash {

/// Calls `copy` with the address and the coordinates of each panel of a tile.
template <int rows, int head_size, class Copy>
__device__ inline void for_panels(Tile<rows, head_size> tile, int4 at, Copy copy) {
#pragma unroll
  for (int panel = 0; panel < head_size / 64; ++panel) {
    copy(tile.start + panel * tile.panel_bytes, int4{64 * panel, at.y, at.z, at.w});
  }
}

template <int rows, int head_size>
__device__ inline void load_tile(Tile<rows, head_size> tile, const CUtensorMap& map,
                                 hopper::Mbarrier& done, int4 at) {
  for_panels(tile, at, [&](Word panel, int4 corner) { load_box(panel, map, done, corner); });
}

/// Keeps the ring of keys and values full.
template <int head_size>
__device__ inline void fill_ring(const HopperArguments& arguments,
                                 SharedMemory<head_size>& shared) {
  hopper::RingPosition<SharedMemory<head_size>::stages> ring;
  int4 before{};
  bool with_values = false;
  const auto fill = [&](bool with_keys, int4 at) {
    hopper::Mbarrier& full = shared.stage_full[ring.stage];
    shared.stage_empty[ring.stage].wait(ring.parity ^ 1);
    full.arrive_and_expect((with_keys + with_values) * SharedMemory<head_size>::KeyTile::bytes);
    if (with_keys) load_tile(shared.keys(ring.stage), arguments.keys, full, at);
    if (with_values) load_tile(shared.values(ring.stage), arguments.values, full, before);
    before = at;
    with_values = true;
    ring.advance();
  };

  const Schedule& schedule = arguments.schedule;
  unsigned place = Schedule::start(blockIdx.x);
  for (Task task = schedule.take(place); task.exists(); task = schedule.take(place)) {
    const int batch = arguments.heads.quotient(task.head);
    const int head = arguments.heads_per_key_head.quotient(arguments.heads.remainder(task.head));
#pragma unroll 1
    for (int block = arguments.last_block(task); block >= 0; --block) {
      fill(true, {0, block * stage_keys, head, batch});
    }
  }
  fill(false, {});
}

/// Serves a group's tray with the queries of each task, and once more empty. All but the first time
/// it comes back with the output of the task before.
template <int head_size>
__device__ inline void serve_tray(const HopperArguments& arguments, SharedMemory<head_size>& shared,
                                  int group) {
  const auto tray = shared.tray(group);
  hopper::Mbarrier& served = shared.tray_served[group];
  const auto corner_of = [&](const Task& task) {
    return make_int4(0, task.tile * task_rows + group * group_rows,
                     arguments.heads.remainder(task.head), arguments.heads.quotient(task.head));
  };

  unsigned place = Schedule::start(blockIdx.x);
  Task before{0, -1};
  Task task = arguments.schedule.take(place);
  for (Word parity = 0; task.exists() || before.exists(); parity ^= 1) {
    served.arrive_and_expect(task.exists() ? tray.bytes : 0);
    if (task.exists()) load_tile(tray, arguments.queries, served, corner_of(task));
    // A short task leaves no time to fetch the next one's queries from memory.
    const Task next = arguments.schedule.take(place);
    if (next.exists()) {
      for_panels(tray, corner_of(next),
                 [&](Word, int4 corner) { prefetch_box(arguments.queries, corner); });
    }
    shared.tray_returned[group].wait(parity);
    if (before.exists()) {
      for_panels(tray, corner_of(before),
                 [&](Word panel, int4 corner) { store_box(panel, arguments.output, corner); });
      wait_for_stores();
    }
    before = task;
    task = next;
  }
}

}  // namespace kernels::flash
