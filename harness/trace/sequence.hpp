#pragma once

#include <cstddef>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "core/trace/timeline.hpp"

namespace muster::tracing {

using Sequence = std::vector<int>;
using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// The places, in both, of a longest common subsequence. It takes time for a.size() × b.size() / 64
/// steps however much they differ, and memory in proportion to their lengths.
Pairs common_subsequence(const Sequence& a, const Sequence& b);

/// Numbers kernels so that equal numbers mean an equal name, launch shape and label.
class KernelNumbering {
 public:
  int symbol(const Operation& kernel, Name label = {}) {
    const int next = static_cast<int>(symbols_.size());
    return symbols_.try_emplace({kernel.name, kernel.grid, kernel.block, label}, next)
        .first->second;
  }

 private:
  std::map<std::tuple<Name, std::array<int, 3>, std::array<int, 3>, Name>, int> symbols_;
};

}  // namespace muster::tracing
