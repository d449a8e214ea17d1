#pragma once

#include <string>
#include <vector>

namespace muster {

/// Whether a 64-bit ELF program takes any of these symbols from a shared library. False for any
/// other file.
bool imports_any(const std::string& program, const std::vector<std::string>& symbols);

}  // namespace muster
