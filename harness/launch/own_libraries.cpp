#include "harness/launch/own_libraries.hpp"

#include "core/os/process.hpp"

namespace muster {

std::filesystem::path own_library(const std::string& name) {
  const std::filesystem::path beside = own_path().parent_path();
  if (std::error_code ignored; std::filesystem::exists(beside / name, ignored))
    return beside / name;
  return (beside / MUSTER_LIBRARY_FOLDER / name).lexically_normal();
}

}  // namespace muster
