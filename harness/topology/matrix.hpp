#pragma once

#include <string>
#include <vector>

#include "harness/topology/cliques.hpp"

namespace muster {

/// Finds the matrix of `nvidia-smi topo -m` among other text, and says which of its GPUs are linked
/// by NVLink in both directions. Throws UsageError, with a message that starts with `file_name`.
Adjacency nvlink_matrix(const std::vector<std::string>& lines, const std::string& file_name);

}  // namespace muster
