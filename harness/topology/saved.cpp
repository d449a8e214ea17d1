#include "harness/topology/saved.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <system_error>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"
#include "harness/topology/matrix.hpp"
#include "harness/topology/plain_lines.hpp"
#include "reporters/text/encoding.hpp"

namespace muster {
namespace {

// A matrix of 576 GPUs in UTF-16, padded with spaces, is about 5 MiB.
constexpr std::size_t largest_file_mib = 8;
constexpr std::size_t largest_file = largest_file_mib << 20;

std::vector<int> visible_rows(int count, const std::optional<std::string>& visible_devices,
                              const std::string& file_name) {
  std::vector<int> rows;
  if (!visible_devices) {
    rows.resize(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  for (const std::string& entry : split(*visible_devices, ',')) {
    if (trim(entry).starts_with("GPU-") || trim(entry).starts_with("MIG-")) {
      throw UsageError(
          fmt::format("{}: a saved topology has no UUIDs, so it cannot resolve {} in "
                      "CUDA_VISIBLE_DEVICES; unset the variable, or give row numbers",
                      file_name, trim(entry)));
    }
    // CUDA, too, takes the number that an entry starts with.
    char* end = nullptr;
    const long row = std::strtol(entry.c_str(), &end, 10);
    if (end == entry.c_str() || row < 0 || row >= count) break;
    // CUDA then gives no GPU at all. Doing the same here would silently skip every GPU test.
    if (std::find(rows.begin(), rows.end(), row) != rows.end()) {
      throw UsageError(
          fmt::format("{}: CUDA_VISIBLE_DEVICES={} names GPU {} twice, which CUDA refuses",
                      file_name, *visible_devices, row));
    }
    rows.push_back(static_cast<int>(row));
  }
  return rows;
}

}  // namespace

Machine read_topology(const std::filesystem::path& file,
                      const std::optional<std::string>& visible_devices) {
  try {
    return parse_topology(read_file(file, largest_file), file.string(), visible_devices);
  } catch (const std::system_error& error) {
    throw UsageError(file.string() + ": cannot read the topology file: " + error.what());
  }
}

Machine parse_topology(std::string_view bytes, const std::string& file_name,
                       const std::optional<std::string>& visible_devices) {
  if (bytes.size() > largest_file) {
    throw UsageError(
        fmt::format("{}: over {} MiB, too large to be saved `nvidia-smi topo -m` output", file_name,
                    largest_file_mib));
  }
  Adjacency linked;
  try {
    linked = nvlink_matrix(plain_lines(bytes), file_name);
  } catch (const BadEncoding& error) {
    throw UsageError(file_name + ": " + error.what());
  }
  const std::vector<int> rows =
      visible_rows(static_cast<int>(linked.size()), visible_devices, file_name);

  Machine machine{.topology_file = file_name};
  for (const int row : rows) {
    machine.gpus.push_back({.index = row});
    std::vector<Link>& links = machine.links.emplace_back();
    for (const int column : rows) {
      links.push_back({.nvlink = linked[row][column], .peer_access = linked[row][column]});
    }
  }
  return machine;
}

}  // namespace muster
