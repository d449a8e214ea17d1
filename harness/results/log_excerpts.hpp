#pragma once

#include <filesystem>
#include <vector>

#include "reporters/html/page.hpp"

namespace muster {

/// The head and tail of each ranks/rank-N.log in an output folder, by rank. The more logs there
/// are, the less of each is read.
std::vector<html::LogExcerpt> log_excerpts(const std::filesystem::path& folder);

}  // namespace muster
