#pragma once

#include <vector>

namespace muster {

/// Square and symmetric. The diagonal is ignored.
using Adjacency = std::vector<std::vector<bool>>;

/// The ascending positions of a largest set of vertices that are joined pair by pair: none for no
/// vertices, one where there are no edges. Of several such sets, it is the first in lexicographic
/// order.
std::vector<int> largest_clique(const Adjacency& adjacency);

}  // namespace muster
