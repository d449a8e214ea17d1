#include "core/text/placeholders.hpp"

#include <algorithm>
#include <map>

namespace muster {

std::string Placeholders::fill(const std::string& text) const {
  const std::map<std::string, std::string> values = {
      {"{rank}", std::to_string(rank)},
      {"{local_rank}", std::to_string(local_rank)},
      {"{world_size}", std::to_string(world_size)},
      {"{master_port}", std::to_string(master_port)},
      {"{junit}", junit_of(output, rank)},
      {"{output}", output},
      {"{scratch}", scratch},
  };
  std::string filled;
  for (std::size_t at = 0; at < text.size();) {
    const auto found = std::find_if(values.begin(), values.end(), [&](const auto& entry) {
      return text.compare(at, entry.first.size(), entry.first) == 0;
    });
    filled += found == values.end() ? text.substr(at, 1) : found->second;
    at += found == values.end() ? 1 : found->first.size();
  }
  return filled;
}

std::filesystem::path junit_of(const std::filesystem::path& output, int rank) {
  return output / "ranks" / ("rank-" + std::to_string(rank) + ".junit");
}

}  // namespace muster
