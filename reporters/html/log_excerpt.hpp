#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace muster::html {

struct LogExcerpt {
  int rank = 0;
  std::uintmax_t size = 0;  ///< of the whole file
  std::string text;         ///< printable; it says what it leaves out
};

/// The head and tail of each ranks/rank-N.log under the output folder, by rank. It reads no more
/// than it returns, and less of each the more there are.
std::vector<LogExcerpt> log_excerpts(const std::filesystem::path& folder);

}  // namespace muster::html
