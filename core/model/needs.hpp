#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/machine.hpp"
#include "core/model/report.hpp"

namespace muster {

/// One need as --needs spells it, such as {"min_compute", "9.0"}. MUSTER_NEEDS makes the same.
struct Need {
  std::string name;
  std::string value;
};

/// All that one test needs.
struct Needs {
  std::set<int> ranks;  ///< the sizes to run at; empty leaves the size to the plan
  int min_ranks = 1;
  std::optional<int> max_ranks;
  int ranks_multiple_of = 1;
  int min_nodes = 1;
  bool gpu = false;
  bool nccl = false;
  int gpus_per_rank = 1;
  bool own_gpu = false;
  bool nvlink = false;
  bool peer_access = false;
  std::optional<ComputeCapability> min_compute;
  double min_memory_gib = 0;
  std::map<std::string, std::string> env;
  bool exclusive = false;
  bool fresh_process = false;
  std::optional<Seconds> timeout;
  std::set<std::string> labels;
  std::vector<Axis> axes;

  /// Adds a need on top of these: a bound tightens, while `ranks`, `timeout`, an axis and a
  /// variable's value are replaced. Throws UsageError for an unknown name or a bad value.
  void add(const Need& need);

  /// The least world size that the needs themselves allow.
  int smallest_world() const;

  /// Whether the needs themselves allow this world size, whatever the machine.
  bool allow_world(int size) const;
};

/// Reads the value of --needs, as "nvlink,ranks=2,4,min_compute=9.0". Throws UsageError.
std::vector<Need> parse_needs(std::string_view list);

inline constexpr int largest_world = 1 << 16;

}  // namespace muster
