#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "harness/profile/installed.hpp"
#include "reporters/data/table.hpp"

namespace muster::profile {

struct Summary {
  std::vector<Table> tables;
  std::vector<std::string> problems;  ///< captures that are missing or not whole, and what to do
};

/// Reads the captures of a run in this output folder, and writes its trace.json if the tool gives
/// timelines. Each of `ranks` must have a capture.
Summary summarise(const ProfileOptions& options, const Installed& tool,
                  const std::filesystem::path& folder, const std::set<int>& ranks);

/// Empty if it cannot be read.
std::string whole_file(const std::filesystem::path& path);

}  // namespace muster::profile
