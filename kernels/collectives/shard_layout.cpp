#include "kernels/collectives/shard_layout.hpp"

#include <stdexcept>
#include <string>

namespace kernels {

std::size_t padded_count(std::size_t count, int world_size) {
  if (world_size < 1) throw std::invalid_argument("a world needs at least one rank");
  return (count + world_size - 1) / world_size * world_size;
}

ShardLayout::ShardLayout(std::size_t count, int world_size) : world_size_(world_size) {
  const std::size_t padded = padded_count(count, world_size);
  if (padded != count) {
    throw std::invalid_argument(std::to_string(count) + " elements do not divide among " +
                                std::to_string(world_size) + " ranks; pad them to " +
                                std::to_string(padded));
  }
  shard_size_ = count / world_size;
}

std::size_t ShardLayout::offset(int rank) const {
  if (rank < 0 || rank >= world_size_) {
    throw std::out_of_range("there is no rank " + std::to_string(rank) + " in a world of " +
                            std::to_string(world_size_));
  }
  return rank * shard_size_;
}

}  // namespace kernels
