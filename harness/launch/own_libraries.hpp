#pragma once

#include <filesystem>
#include <string>

namespace muster {

inline constexpr const char* tracer_library = "libmuster_tracer.so";

/// Where a library of muster's is: beside a runner that was built, or else where it is installed.
std::filesystem::path own_library(const std::string& name);

}  // namespace muster
