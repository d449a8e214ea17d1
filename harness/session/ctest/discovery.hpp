#pragma once

// What ctest's discovery found of one target, kept in a file for the target's entries.

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/listing.hpp"

namespace muster {

struct Discovery {
  /// The suites or tests that have one. For an old build's call, those that have a new one.
  std::vector<std::string> entries;
  int world_size = 0;  ///< that the binary was listed for; 0 if that was a guess
  std::string stamp;   ///< of the binary; empty if each entry must list it anew
  Listing listing;
};

/// Changes when the file is built again.
std::string stamp_of(const std::string& binary);

/// Returns the file, which is named after its content so that two ctests cannot mix theirs up.
/// Throws MachineError.
std::filesystem::path write_discovery(const Discovery& discovery,
                                      const std::filesystem::path& folder);

/// Throws UsageError.
Discovery read_discovery(const std::filesystem::path& file);

}  // namespace muster
