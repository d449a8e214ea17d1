#pragma once

// What the names of the files given to `muster merge` say.

#include <string>
#include <vector>

namespace muster {

/// Throws UsageError if two names are one file, which would stand in for a rank that left none.
void refuse_repeated_file(const std::vector<std::string>& files);

/// Each file's rank, if the names number the ranks: by a number after "rank", or by the one number
/// in which they differ. Otherwise empty. Throws UsageError for a rank beyond `rank_count`.
std::vector<int> ranks_in_names(const std::vector<std::string>& files, int rank_count);

}  // namespace muster
