#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/model/machine.hpp"
#include "core/os/ports.hpp"
#include "core/text/placeholders.hpp"

namespace muster {

using Environment = std::map<std::string, std::string>;

/// The runner's environment, without the variables that it handles itself or sets for each rank.
Environment inherited_environment();

/// The runner's variables that select and order GoogleTest's tests. The runner cannot select the
/// tests of a command, so it passes these on to the command. The shard may have come from flags.
Environment selection_variables(int shard_index, int shard_count);

/// A rank's place on its node.
struct RankPlace {
  int node = 0;
  int local_index = 0;
  int node_ranks = 1;   ///< the ranks on its node, itself included
  int first_group = 0;  ///< the GROUP_RANK of its node's first rank
};

/// What a group's ranks have in common.
struct WorldSetup {
  int world_size = 1;
  std::vector<Gpu> gpus;
  int master_port = 0;
  std::uint64_t seed = 0;
  std::filesystem::path output;
  std::string master_address = "127.0.0.1";
  std::vector<RankPlace> places;  ///< by rank; empty if all are on one node
  std::filesystem::path scratch;

  /// Fills in `places`, once `gpus` are known.
  void spread_over(const std::vector<int>& node_by_rank);

  RankPlace place_of(int rank) const {
    return places.empty() ? RankPlace{0, rank, world_size} : places[rank];
  }

  /// Ranks that share GPUs are laid out as several nodes, each with one rank for every GPU.
  int ranks_per_node(const RankPlace& place) const;
};

/// `base` with torchrun's variables, the group's GPUs and NCCL's settings, and then `wanted`.
Environment rank_environment(Environment base, const WorldSetup& world, int rank,
                             Environment wanted);

/// Fills in {rank}, {local_rank}, {world_size}, {master_port}, {junit}, {output} and {scratch}.
std::string fill_placeholders(const std::string& text, const WorldSetup& world, int rank);

}  // namespace muster
