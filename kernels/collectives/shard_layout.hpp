#pragma once

#include <cstddef>

namespace kernels {

/// The least multiple of `world_size` that is not below `count`.
std::size_t padded_count(std::size_t count, int world_size);

/// Elements divided into equal, consecutive shards, one for each rank.
class ShardLayout {
 public:
  /// Throws std::invalid_argument unless `count` is a multiple of `world_size`. Rounding down
  /// would leave the last elements out of the sum without a word.
  ShardLayout(std::size_t count, int world_size);

  std::size_t shard_size() const { return shard_size_; }

  /// Where the shard of `rank` starts. Throws std::out_of_range for a rank outside the world.
  std::size_t offset(int rank) const;

 private:
  std::size_t shard_size_;
  int world_size_;
};

}  // namespace kernels
