#pragma once

// What the warps of the Hopper kernel share. hopper_kernel.cu describes the whole.

#include "kernels/attention/hopper_instructions.cuh"
#include "kernels/attention/schedule.hpp"
#include "kernels/attention/tile.cuh"

namespace kernels::flash {

inline constexpr int consumer_groups = 2;
inline constexpr int group_warps = 4;
inline constexpr int group_rows = group_warps * warp_rows;
inline constexpr int task_rows = consumer_groups * group_rows;
inline constexpr int stage_keys = task_rows;

template <int head_size>
struct SharedMemory {
  using KeyTile = Tile<stage_keys, head_size>;
  using GroupTile = Tile<group_rows, head_size>;
  static constexpr int stages = head_size == 64 ? 4 : 3;
  static constexpr int trays = 2;
  /// If not, the second trays lie in the last stage, and a launch uses either them or that.
  static constexpr bool has_room_for_all = head_size == 64;

  /// The keys of one step, and the values that go with the keys of the step before.
  char ring[stages][2][KeyTile::bytes];
  /// A consumer group takes its next queries from a tray, and leaves its last output on it.
  char tray_bytes[has_room_for_all ? trays : 1][consumer_groups][GroupTile::bytes];
  hopper::Mbarrier stage_full[stages];
  hopper::Mbarrier stage_empty[stages];
  hopper::Mbarrier tray_served[consumer_groups][trays];
  hopper::Mbarrier tray_returned[consumer_groups][trays];

  __device__ KeyTile keys(int stage) const { return {hopper::shared_address(ring[stage][0])}; }
  __device__ KeyTile values(int stage) const { return {hopper::shared_address(ring[stage][1])}; }
  __device__ GroupTile tray(int group, int index) const {
    return {hopper::shared_address(tray_bytes[has_room_for_all ? 1 : 0][group]) -
            index * consumer_groups * GroupTile::bytes};
  }
};

struct HopperArguments {
  CUtensorMap queries;
  CUtensorMap keys;
  CUtensorMap values;
  CUtensorMap output;
  AttentionShape shape;
  float scale_log2;
  Schedule schedule;
  Divisor heads;
  Divisor heads_per_key_head;
  int stages;  ///< that the launch uses
  int trays;

  /// A task goes from this block of keys down to the first. Only this one needs a mask.
  __device__ int last_block(const Task& task) const {
    return shape.causal ? task.tile : (shape.length - 1) / stage_keys;
  }
};

}  // namespace kernels::flash
