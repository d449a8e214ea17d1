#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/model/machine.hpp"
#include "core/model/needs.hpp"

namespace muster {

/// Where a test runs, or why it cannot.
struct Placement {
  int world_size = 0;
  std::vector<int> gpus;  ///< positions in Machine::gpus; fewer than the ranks if they are shared
  std::optional<std::string> skip;
};

/// Fits needs to a machine.
class Placer {
 public:
  /// `ranks` is the default and largest world size.
  Placer(const Machine& machine, int ranks, bool share_gpus)
      : machine_(machine), ranks_(ranks), share_gpus_(share_gpus) {}

  /// One placement for each declared size, or else one at the largest size that fits.
  std::vector<Placement> place(const Needs& needs);

  /// The largest part of these GPUs, which ascend, that is fit for the needs at one rank each.
  std::vector<int> pool(const Needs& needs, const std::vector<int>& among);

 private:
  Placement at_size(const Needs& needs, int size);
  Placement on_gpus(const Needs& needs, int size);
  std::vector<int> capable(const Needs& needs, int ranks_per_gpu) const;
  const std::vector<int>& connected(const Needs& needs, const std::vector<int>& gpus);
  std::string why_incapable(const Needs& needs, int wanted, int found) const;

  const Machine& machine_;
  int ranks_;
  bool share_gpus_;
  std::map<std::tuple<bool, bool, std::vector<int>>, std::vector<int>> cliques_;
};

}  // namespace muster
