#pragma once

// Which tiles of queries each block of the Hopper kernel takes. It is fixed at the launch, so the
// kernel needs no counter in memory, and launches may overlap or be replayed.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>

#include "kernels/attention/shape.hpp"

namespace kernels::flash {

/// Divides numbers below 2³¹ by a multiplication. A division would hold up the tensor cores.
class Divisor {
 public:
  explicit Divisor(unsigned value) : value_(value) {
    while (std::uint64_t{1} << (shift_ - 31) < value) ++shift_;
    multiplier_ = ((std::uint64_t{1} << shift_) + value - 1) / value;
  }

  __host__ __device__ unsigned quotient(unsigned n) const {
    return std::uint64_t{n} * multiplier_ >> shift_;
  }
  __host__ __device__ unsigned remainder(unsigned n) const { return n - quotient(n) * value_; }

 private:
  unsigned value_;
  unsigned multiplier_;
  unsigned shift_ = 31;
};

/// A tile of one head's queries.
struct Task {
  unsigned head;  ///< counted through all batches
  int tile;       ///< negative after a block's last task

  __host__ __device__ bool exists() const { return tile >= 0; }
};

/// The blocks take units of work in turn, head by head, so that a head's keys are read while they
/// are in L2. A unit is one tile. But causal tiles cost from 1 to n steps, so if a block gets more
/// than one, a unit is the i-th tile from the end and the i-th from the start: n + 1 steps each.
class Schedule {
 public:
  Schedule(const AttentionShape& shape, int tile_rows, int most_blocks)
      : tiles_((shape.length - 1) / tile_rows + 1),
        mirrored_(shape.causal && shape.batch * shape.heads * tiles_ > most_blocks) {
    const int units_per_head = mirrored_ ? (tiles_ + 1) / 2 : tiles_;
    per_head_ = Divisor(units_per_head);
    units_ = shape.batch * shape.heads * units_per_head;
    blocks_ = std::min<unsigned>(units_, most_blocks);
  }

  int blocks() const { return blocks_; }

  /// Uses the fewest blocks that need no more turns. Where memory is the limit, they then share it
  /// to the end.
  void even_out() {
    const unsigned turns = (units_ - 1) / blocks_ + 1;
    blocks_ = (units_ - 1) / turns + 1;
  }

  /// A block's place in the schedule starts as this.
  __host__ __device__ static unsigned start(unsigned block) { return 2 * block; }

  /// Returns the task at `place`, and moves that on to the block's next.
  __host__ __device__ Task take(unsigned& place) const {
    const unsigned unit = place / 2;
    const int from_start = per_head_.remainder(unit);
    const int from_end = tiles_ - 1 - from_start;
    const bool second = place % 2 == 1;
    place = mirrored_ && !second && from_start != from_end ? place + 1 : 2 * (unit + blocks_);
    return {per_head_.quotient(unit), unit >= units_ ? -1 : second ? from_start : from_end};
  }

 private:
  int tiles_;
  bool mirrored_;
  Divisor per_head_{1};
  unsigned units_;
  unsigned blocks_;
};

}  // namespace kernels::flash
