#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/model/machine.hpp"

namespace muster {

using Environment = std::map<std::string, std::string>;

/// The runner's own, less what it settles for the whole run or sets for each rank.
Environment inherited_environment();

/// Those of the runner's variables that select and order GoogleTest's tests. The runner cannot do
/// that for a command, so they are left to it.
Environment selection_variables();

/// What a group's ranks have in common.
struct Seating {
  int world_size = 1;
  std::vector<Gpu> gpus;
  int master_port = 0;
  std::uint64_t seed = 0;
  std::filesystem::path output;

  /// Ranks that share GPUs are laid out as several nodes, each with one rank for every GPU.
  int ranks_per_node() const;
};

/// `base` with torchrun's variables, the group's GPUs and NCCL's settings, and then `wanted`.
Environment rank_environment(Environment base, const Seating& seating, int rank,
                             const Environment& wanted);

/// Fills in {rank}, {local_rank}, {world_size}, {master_port}, {junit} and {output}.
std::string fill_placeholders(const std::string& text, const Seating& seating, int rank);

/// The file that {junit} names.
std::filesystem::path junit_of(const std::filesystem::path& output, int rank);

/// Binds a TCP socket to a free port on loopback, and returns that. Throws MachineError.
int bind_to_loopback(int socket);

/// A TCP port that is free on loopback at this moment.
int free_port();

}  // namespace muster
