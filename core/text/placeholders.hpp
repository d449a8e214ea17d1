#pragma once

#include <filesystem>
#include <string>

namespace muster {

/// What {rank}, {local_rank}, {world_size}, {master_port}, {output}, {junit} and {scratch} stand
/// for.
struct Placeholders {
  int rank = 0;
  int local_rank = 0;
  int world_size = 1;
  int master_port = 0;
  std::filesystem::path output = ".";
  std::filesystem::path scratch = ".";

  std::string fill(const std::string& text) const;
};

/// The file that {junit} names.
std::filesystem::path junit_of(const std::filesystem::path& output, int rank);

}  // namespace muster
