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
    ring.advance(arguments.stages);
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

/// Serves a group's trays in turn: with the queries of each task, and then empty. Each but the
/// first comes back with the output of the task before.
template <int head_size>
__device__ inline void serve_trays(const HopperArguments& arguments,
                                   SharedMemory<head_size>& shared, int group) {
  const Schedule& schedule = arguments.schedule;
  const auto corner_of = [&](const Task& task) {
    return make_int4(0, task.tile * task_rows + group * group_rows,
                     arguments.heads.remainder(task.head), arguments.heads.quotient(task.head));
  };
  unsigned to_serve = Schedule::start(blockIdx.x);
  Task next = schedule.take(to_serve);
  const auto serve = [&](int index) {
    const auto tray = shared.tray(group, index);
    hopper::Mbarrier& served = shared.tray_served[group][index];
    served.arrive_and_expect(next.exists() ? tray.bytes : 0);
    if (!next.exists()) return;
    load_tile(tray, arguments.queries, served, corner_of(next));
    next = schedule.take(to_serve);
  };

  for (int index = 0; index < arguments.trays; ++index) serve(index);
  hopper::RingPosition<SharedMemory<head_size>::trays> turn;
  shared.tray_returned[group][0].wait(0);
  unsigned to_store = Schedule::start(blockIdx.x);
  for (Task done = schedule.take(to_store); done.exists(); done = schedule.take(to_store)) {
    serve(turn.stage);
    turn.advance(arguments.trays);
    shared.tray_returned[group][turn.stage].wait(turn.parity);
    for_panels(shared.tray(group, turn.stage), corner_of(done),
               [&](Word panel, int4 corner) { store_box(panel, arguments.output, corner); });
    wait_for_stores();
  }
}

}  // namespace kernels::flash
