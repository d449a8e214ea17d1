#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "reporters/github/annotations.hpp"

namespace muster {

/// Finds in the checkout at `workspace` a file that a test named. A relative name is tried from
/// `directory`, where the test ran, and from each folder above it. The name of a file on another
/// machine is matched by its longest ending.
std::optional<SourceFile> find_in_workspace(const std::filesystem::path& workspace,
                                            const std::filesystem::path& directory,
                                            const std::string& name);

}  // namespace muster
